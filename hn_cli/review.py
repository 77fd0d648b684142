"""`hn review`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from hn_cli import options
from hn_cli.progress_bar import progress_bar
from hn_cli.terminal import err, plain, print_json
from hn_cli.terminal import out as screen


def review(
    entrant: Annotated[str, Argument(metavar="ENTRANT", help="The bot to review.")],
    field: options.Field = None,
    rank_by: Annotated[
        Literal["margin", "wins"], Option("--rank-by", "--objective", help="What to gain.")
    ] = "margin",
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE.py",
            help="Write the bot with the tips applied. A folder also gets a copy of the original.",
        ),
    ] = None,
    matches: Annotated[
        int, Option(help="Fresh matches to measure the gains on. The search grows with it.")
    ] = 20_000,
    json: options.Json = False,
    *,
    game: options.Game,
    running: options.Running,
) -> None:
    """Find the few changes that would gain ENTRANT the most."""
    from hn_tournaments.analysis.review.search import review
    from hn_tournaments.report import wording

    with progress_bar("Trying changes", shown=not running.in_process) as progress:
        result = review(
            entrant,
            field=field or (),
            rank_by=rank_by,
            out=out,
            rules=game.rules,
            matches=matches,
            seed=game.seed,
            **running.keywords,
            progress=progress,
        )
    if json:
        print_json(result.to_dict())
    else:
        among = f"{wording.before_tips(result)}\n"
        screen.print(plain(result.name, "bold"), plain(among), soft_wrap=True)
        *tips, total = result.sentences()
        for number, tip in enumerate(tips, 1):
            screen.print(f"{number}. {tip}", soft_wrap=True)
        screen.print(plain("\n" * bool(tips) + total, "bold"), soft_wrap=True)
        if len(tips) > 1:
            screen.print("Each gain is on top of the tips above it.", style="dim")
        screen.print(f"\nMeasured on {result.matches:,} fresh matches. Seed {result.seed}")
    if out:
        err.print(plain(f"The bot with the tips applied: {out}"), soft_wrap=True)
