"""The files that a tournament leaves for people: the page, the leaderboard and the bots' logs."""

import csv
import io
import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hn_env.support.files import write_whole
from hn_env.support.text import printable
from hn_tournaments.report.page import render_page
from hn_tournaments.results import RankedRow, Result
from hn_tournaments.storage.stored_run import load_result


def write_report(folder: str | os.PathLike[str]) -> Result:
    """Rebuild the files of the run stored in `folder`, finished or not, as `hn report` does."""
    result = load_result(folder)
    write_files(result, Path(folder))
    return result


def write_files(result: Result, folder: Path) -> None:
    write_whole(folder / "leaderboard.json", json.dumps(result.to_dict(), indent=2) + "\n")
    write_whole(folder / "report.html", render_page(result))
    table = _csv(result)
    with _unless_open_elsewhere(folder):
        # Excel reads other alphabets rightly only after a byte order mark.
        write_whole(folder / "leaderboard.csv", table if table.isascii() else "\ufeff" + table)
    _write_logs(result, folder / "logs")


def remove_files(folder: Path) -> None:
    """Remove what `write_files` wrote, which would pass for the next run's."""
    for name in ("leaderboard.json", "report.html"):
        (folder / name).unlink(missing_ok=True)
    with _unless_open_elsewhere(folder):
        (folder / "leaderboard.csv").unlink(missing_ok=True)
    _remove_logs(folder / "logs")


@contextmanager
def _unless_open_elsewhere(folder: Path) -> Iterator[None]:
    """On Windows, a file that is open in Excel can't be replaced."""
    try:
        yield
    except PermissionError:
        logging.getLogger(__name__).warning(
            "%s is out of date, since another program has it open. Close it, and run: hn report %s",
            folder / "leaderboard.csv",
            folder,
        )


def _remove_logs(logs: Path) -> None:
    for stale in logs.glob("*.bot.log"):
        stale.unlink(missing_ok=True)


def _write_logs(result: Result, logs: Path) -> None:
    _remove_logs(logs)
    taken: set[str] = set()
    for name, text in result.logs.items():
        stem = re.sub(r"[^\w-]+", "_", name).strip("_")[:50] or "bot"
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        logs.mkdir(exist_ok=True)
        write_whole(logs / f"{stem}.bot.log", printable(text, lines=True))


def _as_text(cell: str | None) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    cell = printable(cell or "")
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _cells(row: RankedRow, duels: bool) -> dict[str, object]:
    cells: dict[str, object] = {
        "rank": row.rank,
        "name": _as_text(row.name),
        "matches": row.matches,
    }
    for measure in ("margin", "raw_margin", "win_share"):
        low, high = getattr(row, f"{measure}_ci") or (None, None)
        cells |= {measure: getattr(row, measure), f"{measure}_low": low, f"{measure}_high": high}
    cells["rank_best"], cells["rank_worst"] = row.rank_range or (None, None)
    if duels:
        cells["worst_case_margin"] = row.worst_case and row.worst_case.margin
        cells["worst_case_rival"] = _as_text(row.worst_case.rival if row.worst_case else None)
    cells |= {"faults": row.faults, "status": row.status, "reason": _as_text(row.reason)}
    if duels:
        # Last, so that the columns before it stay where a program expects them.
        cells["worst_case_win_share"] = row.worst_case and row.worst_case.win_share
    return cells


def _csv(result: Result) -> str:
    duels = result.format == "duels"
    text = io.StringIO()
    # Text is quoted, so that a spreadsheet that splits at semicolons finds no formula inside it.
    writer = csv.DictWriter(text, _cells(RankedRow(""), duels), quoting=csv.QUOTE_NONNUMERIC)
    text.write(",".join(writer.fieldnames) + "\r\n")
    writer.writerows(_cells(row, duels) for row in result.leaderboard)
    return text.getvalue()
