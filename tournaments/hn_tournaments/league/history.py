"""The standings over time, and how each version did."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from hn_agents.loading.sources import Source
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.submissions import DamagedError
from hn_tournaments.league.deadline import now
from hn_tournaments.league.entering.entries import entry_of
from hn_tournaments.league.state import database
from hn_tournaments.league.state.database import Database
from hn_tournaments.league.state.folder import League
from hn_tournaments.league.state.rounds import PlayedVersion
from hn_tournaments.logs import shown_log
from hn_tournaments.results import Result


@dataclass(frozen=True)
class PastRank:
    name: str
    """As the leaderboard has it today."""
    participant: int | None
    version: int | None
    """Both are None for a baseline."""
    rank: int
    margin: float
    win_share: float


@dataclass(frozen=True)
class Update:
    """The standings after one run."""

    at: datetime
    round: int
    rows: list[PastRank]


@dataclass(frozen=True)
class BestOfUpdate:
    at: datetime
    round: int
    places: dict[int, int]
    """By id, each one's place among the participants."""


@dataclass(frozen=True)
class VersionRecord:
    """For its author's eyes, and the organiser's."""

    version: int
    at: datetime | None
    late: bool
    late_to_return: bool
    """Whether going back to it now would be late."""
    same_as: int | None
    current: bool
    source: Source
    check: dict[str, Any] | None
    sample: dict[str, Any] | None
    """A replay from its check, on draws that count for nothing. The version has seat 0."""
    rows: dict[int, dict[str, Any]]
    """By round, its row when it last played in that one."""
    log: str
    fault: dict[str, str] | None

    @property
    def row(self) -> dict[str, Any] | None:
        """When it last played."""
        return self.rows[max(self.rows)] if self.rows else None


def record(db: Database, round: int, result: Result, field: Mapping[str, PlayedVersion]) -> None:
    query = "INSERT INTO updates (round, at) VALUES (?, ?)"
    update = db.execute(query, (round, now().isoformat())).lastrowid
    for row in result.leaderboard:
        played, fault = field.get(row.name), result.first_faults.get(row.name)
        if row.rank:
            whose = (*played, None) if played else (None, None, row.name)
            cells = (update, *whose, row.rank, row.margin, row.win_share)
            db.execute("INSERT INTO ranks VALUES (?, ?, ?, ?, ?, ?, ?)", cells)
        if played:
            log = result.logs.get(row.name, "")
            texts = (json.dumps(row.to_dict()), log, fault and json.dumps(asdict(fault)))
            db.execute("REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?, ?)", (*played, round, *texts))
        if played and row.status == "disqualified":
            query = "UPDATE versions SET disqualified = 1 WHERE participant = ? AND number = ?"
            db.execute(query, played)


def history(league: League, last: int | None = None) -> list[Update]:
    """All the updates, or the `last` of them, oldest first. Those who were removed are left out."""
    query = (
        "SELECT coalesce(entrant, baseline), participant, version, rank, margin, win_share "
        "FROM ranks LEFT JOIN participants ON id = participant "
        "WHERE update_id = ? AND removed IS NOT 1 ORDER BY rank"
    )
    with database.reading(league.folder) as db:
        updates = db.execute("SELECT * FROM updates ORDER BY id DESC LIMIT ?", (last or -1,))
        return [
            Update(
                datetime.fromisoformat(each["at"]),
                each["round"],
                [PastRank(*row) for row in db.execute(query, (each["id"],))],
            )
            for each in reversed(updates.fetchall())
        ]


def best_over_time(league: League, places: int) -> list[BestOfUpdate]:
    """For every update, oldest first, the participants who held the first so many `places`."""
    query = """
        SELECT * FROM (
            SELECT update_id, participant, rank() OVER (PARTITION BY update_id ORDER BY rank) place
            FROM ranks JOIN participants ON id = participant WHERE NOT removed
        ) WHERE place <= ?"""
    best: dict[int, dict[int, int]] = defaultdict(dict)
    with database.reading(league.folder) as db:
        for update, participant, place in db.execute(query, (places,)):
            best[update][participant] = place
        rows = db.execute("SELECT id, round, at FROM updates ORDER BY id").fetchall()
    return [BestOfUpdate(datetime.fromisoformat(at), round, best[id]) for id, round, at in rows]


def ranks_before(league: League) -> dict[str, int]:
    """In the update before the latest."""
    return {past.name: past.rank for each in history(league, 2)[:-1] for past in each.rows}


def versions(league: League, author: int) -> list[VersionRecord]:
    """An author's sound versions, newest first."""
    entry, outcomes = entry_of(league, author), defaultdict(list)
    with database.reading(league.folder) as db:
        query = "SELECT * FROM outcomes WHERE participant = ? ORDER BY round"
        for row in db.execute(query, (author,)):
            outcomes[row["version"]].append(row)
    records = []
    for each in reversed(entry.versions):
        try:
            source = entry.source(league, each.number)
        except DamagedError:
            continue
        checked = submissions.read_check(league.folder, entry.author.folder, each.number)
        played = outcomes[each.number]
        records.append(
            VersionRecord(
                each.number,
                each.at,
                entry.is_late(each),
                entry.is_late(entry.return_to(each.number, now())),
                each.same_as,
                current=each is entry.latest,
                source=source,
                check=checked.get("check"),
                sample=checked.get("sample"),
                rows={row["round"]: json.loads(row["row"]) for row in played},
                log=shown_log(played[-1]["log"].encode()) if played else "",
                fault=json.loads(played[-1]["fault"] or "null") if played else None,
            )
        )
    return records
