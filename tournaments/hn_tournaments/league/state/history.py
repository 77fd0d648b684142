"""The standings over time, and how each version did."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from hn_agents import ALL_BUILT_INS
from hn_env.support.formats import Format
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.naming import clean_name
from hn_tournaments.entrants.submissions import DamagedError, Submission
from hn_tournaments.league.deadline import now
from hn_tournaments.league.state import ledger
from hn_tournaments.league.state.folder import League

if TYPE_CHECKING:
    from hn_tournaments.checking import CheckReport
    from hn_tournaments.results import Result

CHECK_FILE = "check.json"
CHECK_FORMAT = Format[dict[str, Any]]("check")


@dataclass(frozen=True)
class Place:
    name: str
    version: int | None
    """None for a built-in."""
    rank: int
    margin: float
    win_share: float


@dataclass(frozen=True)
class Round:
    """The standings after one run."""

    at: datetime
    rows: list[Place]


@dataclass(frozen=True)
class VersionRecord:
    """For its author's eyes, and the organiser's."""

    version: int
    at: datetime | None
    late: bool
    same_as: int | None
    current: bool
    entrant: str
    check: dict[str, Any] | None
    sample: dict[str, Any] | None
    """A replay from its check, on draws that count for nothing."""
    row: dict[str, Any] | None
    """Its row when it last played."""
    log: str
    fault: dict[str, str] | None


def board_name(name: str) -> str:
    """A participant's name on the leaderboard, where nobody can pass for a built-in."""
    return f"{name} (participant)" if name in ALL_BUILT_INS else clean_name(name)


def check_text(report: "CheckReport") -> str:
    document = {"check": report.to_dict(), "sample": report.sample}
    return json.dumps({"version": CHECK_FORMAT.version, **document})


def record(league: League, result: "Result", played: Iterable[Submission], field: str) -> None:
    """`field` stands for the entries and settings, and shows later whether any has changed."""
    owners = {board_name(each.name): each for each in played}
    with ledger.writing(league.folder) as book:
        query = "INSERT INTO rounds (at, field) VALUES (?, ?)"
        number = book.execute(query, (now().isoformat(), field)).lastrowid
        for row in result.leaderboard:
            owner, fault = owners.get(row.name), result.first_faults.get(row.name)
            if row.rank:
                place = (row.name, owner and owner.version, row.rank, row.margin, row.win_share)
                book.execute("INSERT INTO places VALUES (?, ?, ?, ?, ?, ?)", (number, *place))
            if owner:
                log = result.logs.get(row.name, "")
                texts = (json.dumps(row.to_dict()), log, fault and json.dumps(asdict(fault)))
                query = "REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?)"
                book.execute(query, (owner.name, owner.version, *texts))


def record_nobody(league: League, field: str) -> None:
    with ledger.writing(league.folder) as book:
        book.execute("INSERT INTO rounds (at, field) VALUES (?, ?)", (now().isoformat(), field))


def last_field(league: League) -> str | None:
    with ledger.reading(league.folder) as book:
        row = book.execute("SELECT field FROM rounds ORDER BY round DESC LIMIT 1").fetchone()
    return row["field"] if row else None


def history(league: League, last: int = 200) -> list[Round]:
    """The `last` rounds, oldest first."""
    places = "SELECT name, version, rank, margin, win_share FROM places WHERE round = ?"
    with ledger.reading(league.folder) as book:
        rounds = book.execute("SELECT * FROM rounds ORDER BY round DESC LIMIT ?", (last,))
        return [
            Round(
                datetime.fromisoformat(each["at"]),
                [Place(*row) for row in book.execute(f"{places} ORDER BY rank", (each["round"],))],
            )
            for each in reversed(rounds.fetchall())
        ]


def ranks_before(league: League) -> dict[str, int]:
    """In the round before the latest."""
    return {place.name: place.rank for each in history(league, 2)[:-1] for place in each.rows}


def versions(league: League, name: str) -> list[VersionRecord]:
    """A participant's sound versions, newest first."""
    with ledger.reading(league.folder) as book:
        rows = book.execute("SELECT * FROM outcomes WHERE name = ?", (name,))
        outcomes = {row["version"]: dict(row) for row in rows}
    numbers, records = submissions.numbers(league.folder, name), []
    for number in reversed(numbers):
        try:
            stored = submissions.read(league.folder, name, number)
        except DamagedError:
            continue
        checked, outcome = _check_of(league, stored), outcomes.get(number, {})
        records.append(
            VersionRecord(
                number,
                stored.at,
                stored.late,
                stored.same_as,
                current=number == numbers[-1],
                entrant=board_name(name),
                check=checked.get("check"),
                sample=checked.get("sample"),
                row=json.loads(outcome.get("row") or "null"),
                log=outcome.get("log", ""),
                fault=json.loads(outcome.get("fault") or "null"),
            )
        )
    return records


def _check_of(league: League, stored: Submission) -> Mapping[str, Any]:
    """Empty where there is none to show. The first release kept no checks."""
    path = submissions.version_folder(league.folder, stored.name, stored.version) / CHECK_FILE
    try:
        document = json.loads(path.read_bytes())
        return CHECK_FORMAT.upgrade(document, document["version"], path)
    except (OSError, ValueError, KeyError, TypeError):
        return {}
