"""`hn tournament`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from hn_cli import leaderboard, options
from hn_cli.terminal import err, plain, print_json


def tournament(
    entrants: Annotated[
        list[str] | None,
        Argument(
            metavar="ENTRANT",
            help="A built-in, file.py, file.py:Class, module:Class, a folder with a bot.py, "
            "a trained agent's folder, a notebook, a zip, a course's download, a league, or a "
            "folder of any of these.",
        ),
    ] = None,
    no_baselines: options.NoBaselines = False,
    matches: Annotated[
        int | None, Option(help="The least that each entrant plays. Default: 20000.")
    ] = None,
    format: Annotated[
        Literal["tables", "duels"] | None,
        Option(help="Mixed tables (the default), or each alone among copies of each other."),
    ] = None,
    rank_by: Annotated[Literal["margin", "wins"] | None, Option(help="Default: margin.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Store the results and write the report here.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the run in --out.")] = False,
    json: options.Json = False,
    *,
    game: options.Game,
    running: options.Running,
) -> None:
    """Play a round robin, and show the leaderboard."""
    from hn_tournaments import run_tournament

    try:
        with leaderboard.live() as progress:
            result = run_tournament(
                entrants or (),
                rules=game.rules_if_given,
                matches=matches,
                seed=game.seed,
                baselines=False if no_baselines else None,
                format=format,
                rank_by=rank_by,
                **running.keywords,
                out=out,
                resume=resume,
                overwrite=overwrite,
                progress=None if running.in_process else progress,
            )
    except KeyboardInterrupt:
        err.print("Stopped. Add --resume to go on." if out else "Stopped.")
        sys.exit(130)
    if json:
        print_json(result.to_dict())
    else:
        leaderboard.show(result)
    if out:
        err.print(plain(f"Report: {out / 'report.html'}"), soft_wrap=True)
    if not any(row.status == "ok" for row in result.leaderboard):
        err.print("Everyone was disqualified, so there is no ranking.", style="bold red")
        sys.exit(1)
