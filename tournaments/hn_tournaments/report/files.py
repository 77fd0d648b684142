"""The files that a tournament leaves for people: the page, the leaderboard and the bots' logs."""

import csv
import io
import json
import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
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
    """Write `report.html`, `leaderboard.json`, `leaderboard.csv` and `logs/` in `folder`."""
    write_whole(folder / "leaderboard.json", json.dumps(result.to_dict(), indent=2) + "\n")
    write_whole(folder / "report.html", render_page(result))
    rows = [_cells(row, result.format == "duels") for row in result.leaderboard]
    with _unless_open_elsewhere(folder):
        write_whole(folder / "leaderboard.csv", csv_text(rows))
    _write_logs(result, folder / "logs")


def remove_files(folder: Path) -> None:
    """Remove a tournament's or an evolution's files, which would pass for the next run's."""
    for name in ("leaderboard.json", "report.html", "evolution.json", "evolution.html"):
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


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _cells(row: RankedRow, duels: bool) -> dict[str, object]:
    cells: dict[str, object] = {"rank": row.rank, "name": row.name, "matches": row.matches}
    for measure in ("margin", "raw_margin", "win_share"):
        low, high = getattr(row, f"{measure}_ci") or (None, None)
        cells |= {measure: getattr(row, measure), f"{measure}_low": low, f"{measure}_high": high}
    cells["rank_best"], cells["rank_worst"] = row.rank_range or (None, None)
    if duels:
        cells["worst_case_margin"] = row.worst_case and row.worst_case.margin
        cells["worst_case_rival"] = row.worst_case and row.worst_case.rival
    cells |= {"faults": row.faults, "status": row.status, "reason": row.reason}
    if duels:
        # Last, so that the columns before it stay where a program expects them.
        cells["worst_case_win_share"] = row.worst_case and row.worst_case.win_share
    return cells


def csv_text(rows: Sequence[Mapping[str, object]]) -> str:
    """For a spreadsheet, with the first row's keys as its header. Text stays text."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, row) for row in rows[:1])
    # Text is quoted, so that a spreadsheet that splits at semicolons finds no formula inside it.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [_as_text(row[key]) for key in rows[0]] for row in rows
    )
    # Excel reads other alphabets rightly only after a byte order mark.
    return text.getvalue() if text.getvalue().isascii() else "\ufeff" + text.getvalue()
