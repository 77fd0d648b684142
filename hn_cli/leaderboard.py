"""The leaderboard in the terminal, while it is played and when it is done."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.segment import Segments
from rich.table import Table
from rich.text import Text

from hn_cli.terminal import err, out, plain
from hn_tournaments.report import wording
from hn_tournaments.report.wording import signed

if TYPE_CHECKING:
    from hn_tournaments import Fault, RankedRow, Result, Row
    from hn_tournaments.results import FamilyRow, Flag

_REFRESH_SECONDS = 0.5
_PLAIN_REFRESH_SECONDS = 10
_SHORTEST_NAME = 8
_WITHOUT_GIVER = 5


def margin_text(margin: float | None, interval: tuple[float, float] | None) -> Text:
    if margin is None:
        return Text("")
    spread = f" ± {wording.half(interval):.3f}" if interval else ""
    return Text.assemble(signed(margin), (spread, "dim"))


def share_text(row: "Row | FamilyRow") -> Text:
    if row.win_share is None:
        return Text("")
    spread = f" ± {100 * wording.half(row.win_share_ci):.1f}" if row.win_share_ci else ""
    return Text.assemble(f"{row.win_share:.1%}", (spread, "dim"))


def _movement(row: "RankedRow", before: Mapping[str, int]) -> Text:
    if row.name not in before:
        return Text("new", "cyan")
    climbed = before[row.name] - (row.rank or 0)
    return (
        Text(f"up {climbed}", "green")
        if climbed > 0
        else Text(f"down {-climbed}" * (climbed < 0), "red")
    )


def _fitted(columns: Mapping[str, Sequence[Text]], names: Sequence[str]) -> Segments:
    """A table of one line to a row. On a terminal, the columns of `names` are cut to fit."""
    sizes = {
        title: max([len(title), *(cell.cell_len for cell in cells)])
        for title, cells in columns.items()
    }
    drawn = Table(box=box.SIMPLE_HEAD if out.is_terminal else None, show_edge=False, pad_edge=False)
    gaps = len(columns) - 1
    width = out.width if out.is_terminal else sum(sizes.values()) + 2 * gaps
    room = width - gaps * (2 + out.is_terminal) - sum(sizes[t] for t in sizes if t not in names)
    if out.is_terminal and room < sum(sizes.get(title, 0) for title in names):
        drawn.padding, room = 0, room + 2 * gaps
    shown = dict(columns)
    # The narrowest takes its share first, and leaves the rest to the others.
    waiting = sorted(columns.keys() & names, key=lambda title: (sizes[title], title))
    for done, title in enumerate(waiting):
        size = min(sizes[title], max(_SHORTEST_NAME, room // (len(waiting) - done)))
        short = wording.short_names([cell.plain for cell in columns[title]], size, cell_len)
        shown[title] = [Text(name, c.style) for name, c in zip(short, columns[title], strict=True)]
        room -= size
    for title in shown:
        drawn.add_column(title, justify="left" if title in names else "right", no_wrap=True)
    for cells in zip(*shown.values(), strict=True):
        drawn.add_row(*cells)
    return Segments(list(out.render(drawn, out.options.update_width(width))))


def table(
    rows: Sequence["RankedRow"],
    before: Mapping[str, int] | None = None,
    rank_by: str = "margin",
    places: Mapping[str, str] | None = None,
) -> Segments:
    """The ranked rows. With `before`, the ranks of an earlier run, it shows who has moved."""
    ranked = [row for row in rows if row.rank]
    shared = Counter(row.rank for row in ranked)
    columns: dict[str, Callable[[RankedRow], Text]] = {
        "Rank": lambda row: Text(f"{'=' * (shared[row.rank] > 1)}{row.rank}"),
        "Range": lambda row: Text("-".join(map(str, dict.fromkeys(row.rank_range or ()))), "dim"),
        "Entrant": lambda row: plain(row.name, "bold"),
        "Margin": lambda row: margin_text(row.margin, row.margin_ci),
        "Win share": share_text,
    }
    if places:
        columns = {"Place": lambda row: Text(places.get(row.name, ""), "bold"), **columns}
    if any(row.worst_case for row in ranked):
        columns["Worst margin" if rank_by == "margin" else "Worst share"] = lambda row: Text(
            wording.worst(row.worst_case, rank_by) if row.worst_case else ""
        )
        columns["among"] = lambda row: plain(row.worst_case.rival if row.worst_case else "")
    if any(row.faults for row in ranked):
        columns["Faults"] = lambda row: Text(f"{row.faults:,}" * bool(row.faults), "yellow")
    if before is not None:
        columns["Change"] = lambda row: _movement(row, before)
    cells = {title: list(map(cell, ranked)) for title, cell in columns.items()}
    return _fitted(cells, ("Entrant", "among"))


def _families(families: Sequence["FamilyRow"]) -> Segments:
    cells = {
        "Family": [plain(each.name, "bold") for each in families],
        "Seeds": [Text(str(len(each.members))) for each in families],
        "Margin": [margin_text(each.margin, each.margin_ci) for each in families],
        "Win share": list(map(share_text, families)),
        "Surely beats": [plain(wording.listed(each.beats)) for each in families],
    }
    return _fitted(cells, ("Family", "Surely beats"))


def _say(label: str, style: str, text: str) -> None:
    out.print(plain(label, style), plain(text), soft_wrap=True)


def show(result: "Result", before: Mapping[str, int] | None = None) -> None:
    ranked = [row for row in result.leaderboard if row.rank]
    if ranked:
        fewest = min(row.matches for row in ranked)
        out.print(
            f"{wording.counted(len(ranked), 'entrant')}, {result.rules.players} to a table, "
            f"{result.schedule}, {wording.counted(fewest, 'match', 'matches')} each\n"
        )
        out.print(table(ranked, before, result.rank_by, wording.place_marks(result)), crop=False)
        if result.families:
            out.print()
            out.print(_families(result.families), crop=False)
        out.print(
            f"\nMargin is {wording.unit(result.rules)} a match above the table's mean, with the "
            "luck taken out.\n"
            "± is a 95% interval, and the range is the ranks that an entrant could hold.",
            style="dim",
        )
    for remark in wording.remarks(result):
        out.print(plain(remark), soft_wrap=True)
    for row in result.leaderboard:
        source = result.sources.get(row.name, row.name)
        who = row.name if source == row.name else f"{row.name} ({source})"
        if row.status == "disqualified":
            _say("Disqualified:", "red", f"{who}: {row.reason}")
        elif row.name in result.first_faults:
            _say("First fault:", "yellow", f"{who}: {result.first_faults[row.name].summary}")
    for flag in result.flags:
        show_flag(flag, result.rank_by)
    if result.flags:
        out.print()
    if result.kept_share is not None:
        out.print(wording.in_parts(result.kept_share), soft_wrap=True)
    elif result.finished:
        out.print(f"Seed {result.seed}")
    else:
        out.print(f"Unfinished: {result.progress:.0%} played")


def show_flag(flag: "Flag", rank_by: str) -> None:
    out.print()
    out.print(plain(flag.headline, "magenta"), soft_wrap=True)
    for sentence in flag.evidence:
        out.print(plain(f"  {sentence}"), soft_wrap=True)
    if flag.without_giver:
        out.print(plain(f"  The best, at the tables without {flag.entrants[0]}:\n"), soft_wrap=True)
        out.print(table(flag.without_giver[:_WITHOUT_GIVER], rank_by=rank_by), crop=False)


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
    rows = result.leaderboard[: max(1, err.height - 6)]
    return Group(table(rows, rank_by=result.rank_by), "", bar)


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
