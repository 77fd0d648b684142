"""What the subcommands of `hn league` share."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.table import Table
from typer import Argument, Option

from hn_cli import leaderboard, options
from hn_cli.terminal import err, out, plain, print_json
from hn_env.support.text import printable

if TYPE_CHECKING:
    from hn_tournaments.league import Changed

Folder = Annotated[Path, Argument(metavar="DIR", help="The league's folder.")]
Names = Annotated[list[str], Argument(metavar="NAME", help="Participants, by name, id or email.")]
Matches = Annotated[
    int | None, Option(help="The least that each entrant plays. Default: the league's.")
]
# A league's bots never run in this process.
Running = Annotated[options.Running, "in_process"]


def say(text: str) -> None:
    out.print(plain(text), soft_wrap=True)


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A name and a status, and then numbers. Each row keeps to one line."""
    from rich.cells import cell_len

    from hn_tournaments.report.wording import short_names

    shown = Table(box=None, pad_edge=False)
    for place, heading in enumerate(headings):
        shown.add_column(heading, justify="left" if place < 2 else "right", no_wrap=True)
    room = max(12, out.width - 20 - sum(len(heading) + 2 for heading in headings[2:]))
    names = short_names([printable(str(row[0])) for row in rows], room, cell_len)
    for name, (_, *cells) in zip(names, rows, strict=True):
        shown.add_row(plain(name, "bold"), *("" if cell is None else str(cell) for cell in cells))
    if rows:
        out.print("", shown)


def show_change(change: Callable[..., "Changed"], done: str, json: bool) -> None:
    with resumable(), leaderboard.live() as progress:
        changed = change(progress=progress)
    if json:
        print_json(changed.to_dict())
        return
    if changed.result:
        leaderboard.show(changed.result, changed.ranks_before)
    say(f"{done}: {', '.join(changed.names)}.")


@contextmanager
def resumable(how: str = "") -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        err.print(f"Stopped. Run the same command {how}to go on.")
        sys.exit(130)
