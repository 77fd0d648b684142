"""A league as its organiser sees it, with nothing held back."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.submissions import DamagedError
from hn_tournaments.league.deadline import Deadline
from hn_tournaments.league.entering.uploads import Upload, queue
from hn_tournaments.league.finals import final_result
from hn_tournaments.league.people.participants import Participant, everyone
from hn_tournaments.league.standings import is_stale
from hn_tournaments.league.state.folder import League, PathText
from hn_tournaments.league.state.history import board_name
from hn_tournaments.results import RankedRow, Result
from hn_tournaments.storage.sqlite import DamagedStoreError

State = Literal["ranked", "disqualified", "unplayed", "withdrawn", "damaged", "refused", "nothing"]


@dataclass(frozen=True)
class Standing:
    """Where one participant stands."""

    name: str
    """On the leaderboard, where no two are alike."""
    full_name: str
    id: str | None
    email: str | None
    invited: bool
    """Whether a token of theirs works."""
    status: State
    version: int | None
    at: datetime | None
    """When that version was handed in."""
    late: bool
    row: RankedRow | None
    problem: str | None
    """Why the entry doesn't play, or why the last thing handed in was refused."""

    def to_dict(self) -> dict[str, Any]:
        values = {**vars(self), "at": self.at and self.at.isoformat()}
        return {**values, "row": self.row and self.row.to_dict()}


@dataclass(frozen=True)
class Status:
    """A league's terms, its participants, its queue and its results."""

    title: str
    deadline: Deadline | None
    late: str
    """What a late entry gets: `"mark"` or `"refuse"`."""
    sandbox: bool
    frozen: bool
    """Whether a final has begun."""
    up_to_date: bool
    """Whether the standings are of today's entries and settings."""
    participants: list[Standing]
    queue: list[Upload]
    """The uploads that have no final status yet, oldest first."""
    result: Result | None
    """The standings, with their flags."""
    final: Result | None

    def to_dict(self) -> dict[str, Any]:
        """The standings' own document, with its seed, flags and reasons, and then the rest."""
        standings = self.result.to_dict() if self.result else {"leaderboard": [], "flags": []}
        return {
            **standings,
            **{key: value for key, value in vars(self).items() if key != "result"},
            "deadline": self.deadline and self.deadline.moment.isoformat(),
            "participants": [each.to_dict() for each in self.participants],
            "queue": [each.to_dict() for each in self.queue],
            "final": self.final and self.final.to_dict(),
        }


def status(folder: PathText) -> Status:
    """What `hn league status` shows. It plays nothing, and waits for nothing."""
    league = League.open(folder)
    settings, result = league.settings(), league.result()
    people = standings_of(league, everyone(league), result)
    return Status(
        league.title,
        settings.deadline,
        settings.late,
        settings.sandbox,
        league.frozen,
        not is_stale(league) and (result is not None or not submissions.survey(league.folder)[0]),
        people,
        queue(league),
        result,
        _sound_final(league),
    )


def _sound_final(league: League) -> Result | None:
    try:
        return final_result(league)
    except DamagedStoreError as error:
        logging.getLogger(__name__).warning(error)
        return None


def standings_of(
    league: League,
    people: Mapping[str, Participant],
    result: Result | None,
    versions: Mapping[str, int] | None = None,
) -> list[Standing]:
    """`versions` are those that played, where they may not be the latest."""
    rows = {row.name: row for row in result.leaderboard} if result else {}
    return [
        _standing(league, who, rows.get(board_name(name)), (versions or {}).get(name))
        for name, who in people.items()
    ]


def _standing(
    league: League, who: Participant, row: RankedRow | None, version: int | None
) -> Standing:
    version = version or max(submissions.numbers(league.folder, who.name), default=None)
    problem = who.refusal["message"] if who.refusal else None
    state: State = "refused" if problem else "nothing"
    at, late = None, False
    if version:
        state = "unplayed" if not row else "ranked" if row.rank else "disqualified"
        problem = (row and row.reason) or problem
        try:
            stored = submissions.read(league.folder, who.name, version)
            at, late = stored.at, stored.late
        except DamagedError as error:
            state, problem = "damaged", str(error)
    if who.withdrawn:
        state, row = "withdrawn", None
    person = (who.name, who.person.full_name, who.id, who.person.email, who.invited)
    return Standing(*person, state, version, at, late, row, problem)
