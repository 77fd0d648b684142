"""The grades as files of our own making: `grades.csv`, and what Canvas or Moodle imports."""

import logging
import re
from collections.abc import Sequence

from hn_env.support.text import printable
from hn_tournaments.league.grading.points import Grade
from hn_tournaments.league.people.matching import Person, is_blind
from hn_tournaments.league.people.participants import People
from hn_tournaments.league.people.roster import CANVAS_COLUMNS
from hn_tournaments.report.files import csv_text
from hn_tournaments.report.wording import listed

GRADES_FILE = "grades.csv"
CANVAS_FILE = "canvas-import.csv"
MOODLE_FILE = "moodle-import.csv"
# Canvas takes a column with such words for one of its own totals, and drops it.
CANVAS_DROPS = re.compile(r"(?i)\b(current|final|override) (score|points|grade|status)")
MOST_NAMED = 200


def default_heading(title: str) -> str:
    return "High Hopes: " + CANVAS_DROPS.sub(r"\1-\2", printable(" ".join(title.split())))


def canvas_id(person: Person) -> str | None:
    return person.course_id if person.course == "canvas" and not is_blind(person) else None


def gradebook_ids(people: People) -> dict[int, str | None]:
    """By participant. Most numbers in a download's names would be someone else's in a gradebook."""
    if not any(who.number or who.person.email or who.person.username for who in people.values()):
        return {id: who.name for id, who in people.items()}
    numbered = [who.person for who in people.values() if who.person.id]
    # Beside a roster's own numbers, one of Canvas's would be read as another of those.
    by_canvas = not numbered or any(each.id == canvas_id(each) for each in numbered)
    return {
        id: who.person.id or (canvas_id(who.person) if by_canvas else None) or who.person.username
        for id, who in people.items()
    }


def own_sheets(title: str, grades: Sequence[Grade], people: People) -> dict[str, str]:
    """By the name of each file, its text."""
    sheets = {GRADES_FILE: [_row(each) for each in _without_email_first(grades)]}
    heading = default_heading(title)
    persons = [people[each.standing.participant].person for each in grades]
    sheets[CANVAS_FILE] = [
        _canvas_cells(person) | {heading: grade.points}
        for grade, person in zip(grades, persons, strict=True)
        if canvas_id(person)
    ]
    if any(who.person.course == "moodle" or who.person.groups for who in people.values()):
        sheets[MOODLE_FILE] = _for_moodle(heading, grades)
    return {name: csv_text(rows) for name, rows in sheets.items() if rows}


def _without_email_first(grades: Sequence[Grade]) -> list[Grade]:
    """An older Moodle gives a row with no email to the student of the row above."""
    return sorted(grades, key=lambda each: bool(each.standing.email))


def _row(grade: Grade) -> dict[str, object]:
    cells = grade.to_dict()
    return {
        **cells,
        **{key: "yes" if cells[key] else "no" for key in ("late", "tied")},
        "beats": " ".join(grade.beats),
        "feedback": grade.feedback.name,
        "undecided": "; ".join(cells["undecided"]),
        "flags": " ".join(grade.flags),
    }


def _canvas_cells(person: Person) -> dict[str, object]:
    """Canvas takes every further column for an assignment, so it gets the points alone."""
    own = {"Student": person.full_name, "ID": person.course_id, **person.gradebook}
    return {key: own.get(key) for key in CANVAS_COLUMNS}


def _for_moodle(heading: str, grades: Sequence[Grade]) -> list[dict[str, object]]:
    """Only those whom it can find, since one unknown row stops the whole import."""
    key, cells = "Email address", [each.standing.email for each in grades]
    if not any(cells):
        key, cells = "ID number", [each.id for each in grades]
    known = list(zip(cells, grades, strict=True))
    if any(cells) and (unknown := [each.standing.name for cell, each in known if not cell]):
        message = "%s leaves out these, who have no %s: %s."
        logging.getLogger(__name__).warning(message, MOODLE_FILE, key, listed(unknown, MOST_NAMED))
    return [{key: cell, heading: each.points} for cell, each in known if cell]
