"""`hn compare`."""

from typing import Annotated, Literal

from rich.table import Table
from typer import Argument, Option

from hn_cli import leaderboard, options
from hn_cli.terminal import out, plain, print_json


def compare(
    a: Annotated[str, Argument(metavar="A", help="The new version.")],
    b: Annotated[str, Argument(metavar="B", help="The bot to compare it with.")],
    field: options.Field = None,
    rank_by: Annotated[Literal["margin", "wins"], Option(help="What to compare.")] = "margin",
    tolerance: Annotated[
        float | None,
        Option(help="A difference too small to matter. Default: 0.05 of margin, 0.002 of wins."),
    ] = None,
    matches: Annotated[int, Option(help="Stop after this many each, at the latest.")] = 200_000,
    json: options.Json = False,
    *,
    game: options.Game,
    running: Annotated[options.Running, "scheduler"],
) -> None:
    """Find out whether A is better than B, on the same draws against the same field."""
    import hn_tournaments
    from hn_tournaments.report import wording

    with leaderboard.live(with_table=False) as progress:
        result = hn_tournaments.compare(
            a,
            b,
            field=field or (),
            rank_by=rank_by,
            tolerance=tolerance,
            rules=game.rules,
            matches=matches,
            seed=game.seed,
            **running.keywords,
            progress=None if running.in_process else progress,
        )
    if json:
        print_json(result.to_dict())
        return
    verdict, difference = wording.comparison(result)
    out.print(plain(verdict, "bold"), soft_wrap=True)
    out.print(f"{difference}\n")
    table = Table("", "Margin", "Win share", box=None, pad_edge=False)
    for row in (result.a, result.b):
        margin = leaderboard.margin_text(row.margin, row.margin_ci)
        table.add_row(plain(row.name), margin, leaderboard.share_text(row))
    out.print(table)
    for row in (result.a, result.b):
        if row.faults:
            out.print(plain(f"{row.name} had {row.faults:,} faults. See `hn check`.", "yellow"))
    out.print(f"\n{result.matches:,} matches each. Seed {result.seed}")
