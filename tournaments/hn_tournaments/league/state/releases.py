"""The grades that the organiser has let each person see."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hn_tournaments.league.deadline import now
from hn_tournaments.league.state import database
from hn_tournaments.league.state.folder import League


@dataclass(frozen=True)
class ReleasedGrade:
    at: datetime
    grade: dict[str, Any]
    page: str
    """The feedback page."""


def release(league: League, grades: Mapping[int, tuple[dict[str, Any], str]]) -> None:
    """By person's id, a grade and a feedback page. They replace all that were released before."""
    at = now().isoformat()
    rows = [(id, at, json.dumps(grade), page) for id, (grade, page) in grades.items()]
    with database.writing(league.folder) as db:
        db.execute("DELETE FROM released_grades")
        db.executemany("INSERT INTO released_grades VALUES (?, ?, ?, ?)", rows)


def released_to(league: League, participant: int) -> ReleasedGrade | None:
    with database.reading(league.folder) as db:
        query = "SELECT at, grade, page FROM released_grades WHERE participant = ?"
        row = db.execute(query, (participant,)).fetchone()
    return row and ReleasedGrade(datetime.fromisoformat(row[0]), json.loads(row[1]), row[2])
