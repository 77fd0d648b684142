"""Viewings: an author's requests to watch matches with a rival, and what came of them."""

import json
import sqlite3
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from hn_tournaments.league.deadline import now
from hn_tournaments.league.entering.permits import HOUR, require_quota
from hn_tournaments.league.entering.uploads import UploadRefused, refusing_when_full
from hn_tournaments.league.practice.rivals import RivalKey, names_by_key, rivals_of
from hn_tournaments.league.state import database
from hn_tournaments.league.state.board import Board, current_board
from hn_tournaments.league.state.folder import League

# Of an author's viewings, the latest so many outlast their hour.
_KEPT = 10

ViewingStatus = Literal["queued", "played", "failed", "superseded"]


@dataclass(frozen=True)
class WatchedMatch:
    replay: dict[str, Any]
    """With its seed and every limit, so it must be shown only as `seat` saw it."""
    lineup: list[RivalKey]
    seat: int
    rival_seat: int
    cost: float
    """How far the rival came out ahead, on the measure that the league ranks by."""

    def named(self, board: Board) -> dict[str, Any]:
        """The replay, under today's names."""
        names = names_by_key(board)
        return {**self.replay, "names": [names.get(key, "a former entrant") for key in self.lineup]}


@dataclass(frozen=True)
class Viewing:
    id: int
    author: int
    rival: RivalKey
    at: datetime
    status: ViewingStatus
    message: str = ""
    """Why it failed."""
    version: int | None = None
    """The author's that played."""
    rank_by: str = "margin"
    played: int = 0
    matches: list[WatchedMatch] = field(default_factory=list)
    """The costliest of those that were played, in order."""


def _viewing(row: sqlite3.Row) -> Viewing:
    outcome = json.loads(row["outcome"])
    outcome["matches"] = [WatchedMatch(**each) for each in outcome.get("matches", ())]
    at = datetime.fromisoformat(row["at"])
    return Viewing(row["id"], row["participant"], row["rival"], at, row["status"], **outcome)


def _first(league: League, condition: str, *values: object) -> Viewing | None:
    with database.reading(league.folder) as db:
        row = db.execute(f"SELECT * FROM viewings WHERE {condition} LIMIT 1", values).fetchone()
    return _viewing(row) if row else None


def latest_viewing(league: League, author: int, rival: RivalKey) -> Viewing | None:
    return _first(league, "participant = ? AND rival = ? ORDER BY id DESC", author, rival)


def next_viewing(league: League) -> Viewing | None:
    return _first(league, "status = 'queued' ORDER BY id")


def ask_to_watch(league: League, author: int, rival: str) -> None:
    """Queue matches with the rival of this name, in place of any that the author waits for."""
    if not (most := league.settings().uploads.viewings_per_hour):
        raise UploadRefused("closed", "This league plays no matches to watch.")
    keys = {each.name: each.key for each in rivals_of(current_board(league), author)}
    if rival not in keys:
        raise UploadRefused("empty", f"Your bot has no rival called {rival}.")
    at = now()
    with refusing_when_full(), database.writing(league.folder) as db:
        query = "SELECT id, rival, at, status FROM viewings WHERE participant = ? ORDER BY id DESC"
        before = db.execute(query, (author,)).fetchall()
        if before and (before[0]["rival"], before[0]["status"]) == (keys[rival], "queued"):
            return
        times = {row["id"]: datetime.fromisoformat(row["at"]) for row in before}
        used = [each.timestamp() for each in times.values()]
        require_quota(used, most, at.timestamp(), "ask for matches to watch")
        old = [(id,) for id in [*times][_KEPT:] if times[id] < at - timedelta(seconds=HOUR)]
        db.executemany("DELETE FROM viewings WHERE id = ?", old)
        db.execute(
            "UPDATE viewings SET status = 'superseded' WHERE participant = ? AND status = 'queued'",
            (author,),
        )
        query = "INSERT INTO viewings (participant, rival, at) VALUES (?, ?, ?)"
        db.execute(query, (author, keys[rival], at.isoformat()))


def conclude(league: League, viewing: Viewing, status: ViewingStatus, **outcome: Any) -> None:
    with database.writing(league.folder) as db:
        query = "UPDATE viewings SET status = ?, outcome = ? WHERE id = ?"
        db.execute(query, (status, json.dumps(outcome, default=vars), viewing.id))
