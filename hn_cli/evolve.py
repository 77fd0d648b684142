"""`hn evolve`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.table import Column, Table
from typer import Argument, Option

from hn_cli import options
from hn_cli.progress_bar import progress_bar
from hn_cli.terminal import err, plain, print_json
from hn_cli.terminal import out as screen

if TYPE_CHECKING:
    from hn_tournaments.analysis.evolution.outcome import Evolution


def evolve(
    entrants: Annotated[
        list[str] | None, Argument(metavar="ENTRANT", help="Anything that a tournament takes.")
    ] = None,
    no_baselines: options.NoBaselines = False,
    population: Annotated[int, Option(help="How many players there are.")] = 50,
    selection: Annotated[
        float, Option(help="How strongly players copy those with a higher margin.")
    ] = 1.0,
    matches: Annotated[
        int | None,
        Option(help="The least for each mix of two. Default: enough for payoffs good to ± 0.1."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Store the results and write the page here.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on with the run in --out, or reuse its matches.")
    ] = False,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
    *,
    game: options.Game,
    running: options.Running,
) -> None:
    """Find which strategies survive in a population, and who can invade whom."""
    from hn_tournaments.analysis.evolution.page import PAGE
    from hn_tournaments.analysis.evolution.run import evolve

    try:
        with progress_bar("Playing every mix", shown=not running.in_process) as progress:
            result = evolve(
                entrants or (),
                baselines=False if no_baselines else None,
                population=population,
                selection=selection,
                rules=game.rules_if_given,
                matches=matches,
                seed=game.seed,
                **running.keywords,
                out=out,
                resume=resume,
                overwrite=overwrite,
                progress=progress,
            )
    except KeyboardInterrupt:
        err.print("Stopped. Add --resume to go on." if out else "Stopped.")
        sys.exit(130)
    if json:
        print_json(result.to_dict())
    else:
        _show(result)
    if out:
        err.print(plain(f"Page: {out / PAGE}"), soft_wrap=True)


def _show(result: "Evolution") -> None:
    from hn_tournaments.analysis.evolution.page import standings
    from hn_tournaments.report import wording

    about = f"Long-run shares in a population of {result.population:,}"
    screen.print(plain(f"{about}, at a selection of {result.selection:g}\n", "bold"))
    numbers = (Column(title, justify="right") for title in ("Share", "95% interval", "Invades"))
    table = Table("Strategy", *numbers, "Is invaded by", box=None, pad_edge=False)
    for row in standings(result):
        interval = plain("{:.1%} to {:.1%}".format(*row.interval), "dim")
        figures = f"{row.share:.1%}", interval, str(len(row.invades))
        table.add_row(plain(row.name), *figures, plain(row.invaders))
    screen.print(table)
    for name, reason in result.disqualified.items():
        screen.print(plain("Disqualified:", "red"), plain(f"{name}: {reason}"), soft_wrap=True)
    widest = max(wording.half(ends) for row in result.payoffs_ci for mix in row for ends in mix)
    screen.print(f"\n{result.matches:,} matches. Every payoff is good to ± {widest:.2f}.")
    screen.print(f"Seed {result.seed}")
