"""Each author's entry: its versions, which of them are late, and whether it plays."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Self

from hn_agents.loading.sources import Source
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.submissions import DamagedError
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.deadline import Deadline, now
from hn_tournaments.league.people import participants
from hn_tournaments.league.people.matching import Person
from hn_tournaments.league.people.participants import Participant
from hn_tournaments.league.state import database
from hn_tournaments.league.state.database import Database
from hn_tournaments.league.state.folder import League

FROZEN = "The entries are frozen for the final."


@dataclass(frozen=True)
class Version:
    number: int
    at: datetime | None = None
    """When it arrived. The first release didn't record that."""
    marked_late: bool | None = None
    """What its course says, where `at` is only when the download was handed in."""
    same_as: int | None = None
    """The earlier version that it brought back."""
    digest: str | None = None
    member: str | None = None
    upload: str | None = None
    slow: bool = False
    disqualified: bool = False

    def has_files_of(self, other: "Version") -> bool:
        return bool(self.digest) and (self.digest, self.member) == (other.digest, other.member)

    def is_like(self, other: "Version") -> bool:
        return self.has_files_of(other) or other.number in (self.number, self.same_as)


@dataclass(frozen=True)
class Entry:
    author: Participant
    members: list[Participant]
    versions: list[Version]
    """Oldest first. The last one plays."""
    league_deadline: Deadline | None
    refuses_late: bool

    @classmethod
    def of_a_stranger(cls, name: str, settings: LeagueSettings) -> Self:
        """For a name that is nobody's yet."""
        stranger = Participant(0, name, None, name, name, Person(name))
        return cls(stranger, [], [], settings.deadline, settings.late == "refuse")

    @property
    def latest(self) -> Version | None:
        return self.versions[-1] if self.versions else None

    def version(self, number: int | None) -> Version | None:
        return next((each for each in self.versions if each.number == number), None)

    def source(self, league: League, number: int) -> Source:
        """Raises a `DamagedError` if the version's folder is not as it was stored."""
        return submissions.read(league.folder, self.author.folder, number).source

    @cached_property
    def extension(self) -> Deadline | None:
        """A team has the latest of its members'."""
        given = [each.extension for each in (self.author, *self.members) if each.extension]
        return max(given, key=lambda each: each.ends, default=None)

    @property
    def more_time(self) -> Deadline | None:
        """The extension, unless the league's own deadline is as late."""
        league, own = self.league_deadline, self.extension
        return None if league and own and own.ends <= league.ends else own

    @property
    def deadline(self) -> Deadline | None:
        """The one in force for this author."""
        return self.league_deadline and (self.more_time or self.league_deadline)

    def came_late(self, at: datetime | None, marked_late: bool | None = None) -> bool:
        if at is None or marked_late is False:
            return False
        if marked_late:
            # By the course's own deadline, which only more time for this author overrules.
            return not self.extension or self.extension.passed(at)
        return self.deadline is not None and self.deadline.passed(at)

    @cached_property
    def free_returns(self) -> list[Version]:
        """What may play after the deadline without being late, the best choice last.

        That is the version which stood at the deadline, and if it is disqualified, any before it.
        """
        in_time = [each for each in self.versions if not self.came_late(each.at, each.marked_late)]
        if in_time and any(
            each.disqualified and each.is_like(in_time[-1]) for each in self.versions
        ):
            return in_time
        return in_time[-1:]

    def is_late(self, version: Version | None) -> bool:
        """Also for a version that is not stored yet."""
        if not version or not self.came_late(version.at, version.marked_late):
            return False
        return not any(map(version.is_like, self.free_returns))

    def return_to(self, number: int, at: datetime) -> Version:
        """The version that going back to this one would make."""
        return replace(
            self.version(number) or Version(0), number=0, at=at, marked_late=None, same_as=number
        )

    def late_refusal(self, version: Version) -> str | None:
        """Why the league won't take this version for being late, if it won't."""
        if not (self.refuses_late and self.is_late(version)):
            return None
        when = f" The deadline was {self.deadline}." if self.deadline else ""
        return f"It is late, and this league takes no late entries.{when}{self.way_back()}"

    def late_warning(self) -> str | None:
        """What its author should know before sending anything new now."""
        if not self.came_late(now()):
            return None
        fate = "refused" if self.refuses_late else "marked late"
        warning = f"The deadline, {self.deadline}, has passed, so anything new will be {fate}."
        if self.latest and not self.is_late(self.latest) and not self.latest.disqualified:
            return f"{warning} Your version {self.latest.number} is on time as it stands."
        return warning + self.way_back()

    def way_back(self) -> str:
        """A sentence that tells of a free return, after a space, if the author needs one."""
        latest = self.latest
        sound = [each.number for each in self.free_returns if not each.disqualified]
        if (
            self.came_late(now())
            and latest
            and sound
            and (latest.disqualified or self.is_late(latest))
        ):
            return f" You can go back to version {sound[-1]} without being late."
        return ""


def _version(row: sqlite3.Row) -> Version:
    return Version(
        **{key: row[key] for key in ("number", "same_as", "digest", "member", "upload")},
        slow=bool(row["slow"]),
        disqualified=bool(row["disqualified"]),
        at=row["at"] and datetime.fromisoformat(row["at"]),
        marked_late=None if row["marked_late"] is None else bool(row["marked_late"]),
    )


def read_entries(
    db: Database, settings: LeagueSettings, only: int | None = None
) -> dict[int, Entry]:
    """By author: of each team and each person who is in none, or `only` of this participant."""
    if only:
        people = participants.select(db, "id = ? OR (team = ? AND NOT removed)", only, only)
        rows = db.execute("SELECT * FROM versions WHERE participant = ? ORDER BY number", (only,))
    else:
        people = participants.select(db)
        rows = db.execute("SELECT * FROM versions ORDER BY participant, number")
    members, versions = participants.members(people), defaultdict(list)
    for row in rows:
        versions[row["participant"]].append(_version(row))
    terms = settings.deadline, settings.late == "refuse"
    return {
        id: Entry(who, members[id], versions[id], *terms)
        for id, who in people.items()
        if (id == only if only else not who.team)
    }


def entries(league: League, settings: LeagueSettings | None = None) -> dict[int, Entry]:
    settings = settings or league.settings()
    with database.reading(league.folder) as db:
        return read_entries(db, settings)


def entry_of(league: League, author: int) -> Entry:
    settings = league.settings()
    with database.reading(league.folder) as db:
        return read_entries(db, settings, author)[author]


@dataclass(frozen=True)
class Playing:
    """An entry's latest version, which is in the field."""

    author: Participant
    version: Version
    source: Source


def survey(
    league: League, settings: LeagueSettings | None = None
) -> tuple[list[Playing], list[str]]:
    """Of those who aren't withdrawn: the latest versions, and what is wrong with any.

    An older version never stands in for a damaged one.
    """
    sound, damaged = [], []
    for entry in entries(league, settings).values():
        if entry.latest and not entry.author.withdrawn:
            try:
                source = entry.source(league, entry.latest.number)
                sound.append(Playing(entry.author, entry.latest, source))
            except DamagedError as error:
                damaged.append(str(error))
    return sound, damaged
