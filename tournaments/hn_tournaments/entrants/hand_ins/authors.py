"""Who handed something in, as far as its name tells."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from hn_tournaments.entrants.hand_ins.contents import Item

Course = Literal["moodle", "canvas", "blackboard", "brightspace"]

# What Moodle calls everybody under blind marking, without the slash that a file's name loses.
MOODLE_PARTICIPANT = (
    *("Participant", "Participante", "Partecipante", "Teilnehmerin", "Teilnehmer", "Deelnemer"),
    *("Deltagare", "Uczestnik", "Участник"),
)


@dataclass(frozen=True)
class Author:
    """Outside a course, `id` and `name` are both the name of a file or a folder."""

    id: str
    name: str
    late: bool = False
    """Whether the course marked it so."""
    course: Course | None = None
    named_after_file: bool = field(default=False, compare=False)
    """Whether the name is only that of what was given, and so may well be another's too."""
    username: str | None = None
    anonymous: bool = False
    """Whether the course hides the name."""
    at: datetime | None = None
    """When the course received it, on the course's own clock, which names no zone."""
    team: str | None = None
    """Only where the download shows that it is a team's. Most name a team like a person."""
    members: tuple["Author", ...] = ()


@dataclass
class Bundle:
    """All that one author handed in, under its original names."""

    participant: Author
    place: Path
    items: list[Item]
    member: str | None = None
    first: str | None = None
    """The name of the bot's file, where the others are only its neighbours."""
    earlier: list["Bundle"] = field(default_factory=list)
    """The attempts before this one, oldest first."""


def anonymous(id: str) -> str:
    """The name of someone whom a course calls only by a number."""
    return f"Participant {id}"
