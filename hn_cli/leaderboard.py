"""The leaderboard in the terminal, while it is played and when it is done."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from hn_cli.terminal import err, out, plain

if TYPE_CHECKING:
    from hn_tournaments import Fault, RankedRow, Result, Row

_REFRESH_SECONDS = 0.5
_PLAIN_REFRESH_SECONDS = 10


def margin_text(margin: float | None, interval: tuple[float, float] | None) -> Text:
    if margin is None or interval is None:
        return Text("")
    return Text.assemble(signed(margin), (f" ± {(interval[1] - interval[0]) / 2:.3f}", "dim"))


def share_text(row: "Row") -> Text:
    if row.win_share is None or row.win_share_ci is None:
        return Text("")
    half = 50 * (row.win_share_ci[1] - row.win_share_ci[0])
    return Text.assemble(f"{row.win_share:.1%}", (f" ± {half:.1f}", "dim"))


def signed(number: float, digits: int = 3) -> str:
    return f"{round(number, digits) + 0.0:+.{digits}f}"


def _movement(row: "RankedRow", before: Mapping[str, int]) -> Text:
    if row.name not in before:
        return Text("new", "cyan")
    climbed = before[row.name] - (row.rank or 0)
    return (
        Text(f"up {climbed}", "green")
        if climbed > 0
        else Text(f"down {-climbed}" * (climbed < 0), "red")
    )


def table(rows: Sequence["RankedRow"], before: Mapping[str, int] | None = None) -> Table:
    """The ranked rows. With `before`, the ranks of an earlier run, it shows who has moved."""
    ranked = [row for row in rows if row.rank]
    shared = Counter(row.rank for row in ranked)
    columns: dict[str, Callable[[RankedRow], Text | str]] = {
        "Rank": lambda row: f"{'=' * (shared[row.rank] > 1)}{row.rank}",
        "Range": lambda row: Text("-".join(map(str, dict.fromkeys(row.rank_range or ()))), "dim"),
        "Entrant": lambda row: plain(row.name, "bold"),
        "Margin": lambda row: margin_text(row.margin, row.margin_ci),
        "Win share": share_text,
    }
    if any(row.worst_case for row in ranked):
        columns["Worst"] = lambda row: signed(row.worst_case.margin, 2) if row.worst_case else ""
        columns["among"] = lambda row: plain(row.worst_case.rival if row.worst_case else "")
    if any(row.faults for row in ranked):
        columns["Faults"] = lambda row: Text(f"{row.faults:,}" * bool(row.faults), "yellow")
    if before is not None:
        columns["Change"] = lambda row: _movement(row, before)
    drawn = Table(box=box.SIMPLE_HEAD if out.is_terminal else None, show_edge=False, pad_edge=False)
    if len(columns) > 6:
        drawn.padding = (0, 0 if out.is_terminal else 1, 0, 0)
    for title in columns:
        if title in ("Entrant", "among"):
            drawn.add_column(title, overflow="fold")
        else:
            drawn.add_column(title, justify="right", no_wrap=True)
    for row in ranked:
        drawn.add_row(*(cell(row) for cell in columns.values()))
    return drawn


def show(result: "Result", before: Mapping[str, int] | None = None) -> None:
    ranked = [row for row in result.leaderboard if row.rank]
    rules = result.rules
    if ranked:
        fewest = min(row.matches for row in ranked)
        out.print(
            f"{len(ranked)} entrant{'s' * (len(ranked) > 1)}, {rules.players} to a table, "
            f"{result.schedule}, {fewest:,} matches each\n"
        )
        out.print(table(ranked, before))
        unit = "stakes" if rules.scoring == "stakes" else "tokens"
        out.print(
            f"\nMargin is {unit} a match above the table's mean, with the luck taken out.\n"
            "± is a 95% interval, and the range is the ranks that an entrant could hold.",
            style="dim",
        )
    for row in result.leaderboard:
        if row.status == "disqualified":
            out.print(
                plain("Disqualified:", "red"), plain(f"{row.name}: {row.reason}"), soft_wrap=True
            )
        elif row.faults:
            first = result.first_faults[row.name].summary
            out.print(
                plain("First fault:", "yellow"), plain(f"{row.name}: {first}"), soft_wrap=True
            )
    out.print(
        f"Seed {result.seed}" if result.finished else f"Unfinished: {result.progress:.0%} played"
    )


def show_fault(fault: "Fault") -> None:
    for part in (fault.traceback.rstrip(), fault.view and f"It was looking at {fault.view}"):
        if part:
            out.print(plain("    " + part.replace("\n", "\n    "), "dim"), soft_wrap=True)


def _frame(result: "Result", with_table: bool) -> RenderableType:
    bar = Table.grid(padding=(0, 1))
    doing = f"{result.progress:.0%}, {result.bids:,} bids" if result.bids else "Loading the bots"
    bar.add_row(ProgressBar(1, result.progress, width=30, pulse=not result.bids), doing)
    if not (with_table and result.bids):
        return bar
    return Group(table(result.leaderboard[: max(3, err.height - 6)]), "", bar)


@contextmanager
def live(with_table: bool = True) -> Iterator[Callable[[Callable[[], "Result"]], None]]:
    """A `progress` callback that draws on standard error, and leaves nothing on a terminal."""
    period = _REFRESH_SECONDS if err.is_terminal else _PLAIN_REFRESH_SECONDS
    due = time.monotonic() + (0 if err.is_terminal else period)
    display = Live(
        console=err,
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )

    def update(standings: Callable[[], "Result"]) -> None:
        nonlocal due
        if time.monotonic() >= due:
            result = standings()
            if err.is_terminal:
                display.start()
                display.update(_frame(result, with_table), refresh=True)
            else:
                err.print(f"{result.progress:.0%} played")
            due = time.monotonic() + period

    try:
        yield update
    finally:
        display.stop()
