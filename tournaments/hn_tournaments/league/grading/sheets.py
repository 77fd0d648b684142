"""The grades as files that a gradebook imports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hn_env.support.text import printable
from hn_tournaments.league.overview import Standing
from hn_tournaments.league.people.participants import Participant
from hn_tournaments.league.people.roster import CANVAS_COLUMNS
from hn_tournaments.report.files import csv_text
from hn_tournaments.results import RankedRow


@dataclass(frozen=True)
class Grade:
    """One participant's grade."""

    standing: Standing
    points: float | None
    """None without a `[grades]` section, and for an entry that is withdrawn or damaged."""
    place: int | None
    """Among the participants, without the built-ins."""
    beats: list[str]
    """The baselines that it surely beats."""
    feedback: Path
    """Their page."""

    def to_dict(self) -> dict[str, Any]:
        """Its row of `grades.csv`."""
        who = self.standing
        row = who.row or RankedRow(who.name)
        cells: dict[str, Any] = {
            "id": who.id or who.name,
            "name": who.full_name,
            "email": who.email,
            "points": self.points,
            "status": who.status,
            "late": who.late,
            "version": who.version,
            "place": self.place,
            "rank": row.rank,
            "matches": row.matches,
        }
        for measure in ("margin", "win_share"):
            values = (getattr(row, measure), *(getattr(row, f"{measure}_ci") or (None, None)))
            for suffix, value in zip(("", "_low", "_high"), values, strict=True):
                cells[measure + suffix] = value and round(value, 5)
        return cells | {"beats": self.beats, "entrant": who.name, "feedback": str(self.feedback)}


def grade_sheet(grades: Sequence[Grade]) -> str:
    return csv_text(
        [
            {
                **each.to_dict(),
                "late": "yes" if each.standing.late else "no",
                "beats": " ".join(each.beats),
                "feedback": each.feedback.name,
            }
            for each in grades
        ]
    )


def canvas_sheet(
    title: str, grades: Sequence[Grade], people: Mapping[int, Participant]
) -> str | None:
    """Canvas takes every further column for an assignment, so it gets the points alone."""
    rows = []
    for grade in grades:
        person = people[grade.standing.participant].person
        if person.course == "canvas":
            own = {"Student": person.full_name, "ID": person.course_id, **person.gradebook}
            cells: dict[str, object] = {key: own.get(key) for key in CANVAS_COLUMNS}
            rows.append(cells | {f"High Hopes: {printable(title)}": grade.points})
    return csv_text(rows) if rows else None
