"""`hn duel`."""

from typing import Annotated

from rich.table import Table
from typer import Argument, Option

from hn_cli import leaderboard, options
from hn_cli.terminal import out, plain, print_json


def duel(
    hero: Annotated[str, Argument(metavar="HERO", help="The bot to measure.")],
    field: Annotated[str, Argument(metavar="FIELD", help="The bot in all the other seats.")],
    matches: Annotated[int, Option(help="The least that HERO plays.")] = 20_000,
    json: options.Json = False,
    *,
    game: options.Game,
    running: Annotated[options.Running, "scheduler"],
) -> None:
    """Play HERO alone among copies of FIELD."""
    import hn_tournaments

    rules = game.rules
    with leaderboard.live(with_table=False) as progress:
        row = hn_tournaments.duel(
            hero,
            field,
            rules=rules,
            matches=matches,
            seed=game.seed,
            **running.keywords,
            progress=None if running.in_process else progress,
        )
    if json:
        print_json(row.to_dict())
        return
    if row.status == "disqualified":
        out.print(plain("Disqualified:", "red"), plain(f"{row.name}: {row.reason}"), soft_wrap=True)
    else:
        copies = f"{rules.players - 1} copies of {row.field}"
        out.print(plain(row.name, "bold"), plain(f"among {copies}, {row.matches:,} matches\n"))
        table = Table.grid(padding=(0, 2))
        margin = leaderboard.margin_text(row.margin, row.margin_ci)
        table.add_row("Margin", margin, "with the luck taken out; an equal scores 0")
        raw = leaderboard.margin_text(row.raw_margin, row.raw_margin_ci)
        table.add_row("Raw margin", raw, "as the cards fell")
        even = f"an equal wins {1 / rules.players:.1%}"
        table.add_row("Win share", leaderboard.share_text(row), even)
        out.print(table)
        if row.first_fault:
            faults = f"\n{row.faults:,} faults. The first: {row.first_fault.summary}"
            out.print(plain(faults, "yellow"), soft_wrap=True)
    if row.first_fault:
        leaderboard.show_fault(row.first_fault)
    out.print(f"\nSeed {row.seed}")
