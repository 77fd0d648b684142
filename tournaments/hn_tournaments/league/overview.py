"""A league as its organiser sees it, with nothing held back."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from hn_agents.file_names import RESULTS_FILE
from hn_env import InputError
from hn_env.support.shell import quoted
from hn_tournaments.entrants.submissions import DamagedError
from hn_tournaments.league.deadline import Deadline
from hn_tournaments.league.entering.entries import Entry, entries
from hn_tournaments.league.entering.uploads import Upload, queue
from hn_tournaments.league.finals import final_result
from hn_tournaments.league.people.mismatches import mismatches
from hn_tournaments.league.people.participants import Participant
from hn_tournaments.league.settling import needs_settling
from hn_tournaments.league.standings import is_stale
from hn_tournaments.league.state import rounds
from hn_tournaments.league.state.folder import League, PathText
from hn_tournaments.league.state.rounds import Round
from hn_tournaments.results import RankedRow, Result

State = Literal["ranked", "disqualified", "unplayed", "withdrawn", "damaged", "refused", "nothing"]


@dataclass(frozen=True)
class Standing:
    """Where one person stands. The members of a team share all but their own names."""

    name: str
    """No two are alike."""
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
    team: str | None = None
    alias: str | None = None
    username: str | None = None
    entrant: str | None = None
    """What the leaderboard calls their entry today."""
    until: datetime | None = None
    """Their extension, or their team's, if it is later than the league's deadline."""
    participant: int = 0
    author: int = 0
    """Their id in the league, and that of their entry's author: their team, or themselves."""

    def to_dict(self) -> dict[str, Any]:
        values = {key: getattr(self, key) for key in self.__dataclass_fields__}
        values |= {key: values[key] and values[key].isoformat() for key in ("at", "until")}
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
    rounds: Sequence[dict[str, Any]] = ()
    """For each, its number as `round`, its `rules`, and whether it is `final` and `current`."""
    warnings: Sequence[str] = ()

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


def status(folder: PathText, *, round: int | None = None) -> Status:
    """What `hn league status` shows. It plays nothing, and waits for nothing.

    With `round`, the result and the participants' rows are that round's.
    """
    league = League.open(folder)
    settings = league.settings()
    shown = rounds.standings_round(league) if round is None else rounds.find_round(league, round)
    result = final_result(shown) if shown and not _is_standings(shown) else league.result()
    return Status(
        league.title,
        settings.deadline,
        settings.late,
        settings.sandbox,
        league.frozen,
        _is_current(league) and bool(result or not (shown and shown.field)),
        standings_of(league, shown, result),
        queue(league),
        result,
        _sound_final(league) if round is None else None,
        [each.to_dict() for each in rounds.all_rounds(league)],
        mismatches(league),
    )


def _is_current(league: League) -> bool:
    try:
        return not is_stale(league)
    except InputError as error:
        # As when one of the organiser's own baselines has been moved.
        logging.getLogger(__name__).warning(error)
        return False


def _is_standings(round: Round) -> bool:
    return round.current and not round.is_final


def _sound_final(league: League) -> Result | None:
    try:
        final = rounds.final_round(league)
        return final_result(final) if final else None
    except InputError as error:
        logging.getLogger(__name__).warning(error)
        return None


def to_grade(league: League, number: int | None = None) -> tuple[Round | None, Result | None]:
    """The round of this number, or else the final, or else the standings. It must be complete."""
    folder = quoted(league.folder)
    round = rounds.final_round(league) if number is None else rounds.find_round(league, number)
    if round and not _is_standings(round):
        result = final_result(round)
        if not (result and result.finished):
            if round.current:
                raise InputError(f"The final is unfinished. Run: hn league final {folder}")
            raise InputError(f"{round.folder / RESULTS_FILE} is missing. Put back a copy of it.")
        return round, result
    result = league.result()
    if needs_settling(league) or (not result and (league.folder / RESULTS_FILE).exists()):
        raise InputError(
            "The standings are not of today's entries and settings. First run hn league final "
            f"{folder}, or hn submit --to {folder}"
        )
    if number is None:
        logging.getLogger(__name__).warning(
            "No final has been played, so these grades are of the standings as they are."
        )
    return rounds.standings_round(league), result


def standings_of(league: League, round: Round | None, result: Result | None) -> list[Standing]:
    """One for each person, and for each team of which no member is known, by name."""
    rows = {row.name: row for row in result.leaderboard} if result else {}
    field = round.field.items() if round else ()
    played = {each.participant: (each.version, rows.get(name)) for name, each in field}
    frozen = bool(round and not _is_standings(round))
    listed = []
    for id, entry in entries(league).items():
        number, row = played.get(id, (None, None))
        if not (frozen and number):
            number = entry.latest.number if entry.latest else None
        people = entry.members or [entry.author]
        listed += [_standing(league, entry, who, number, row) for who in people]
    return sorted(listed, key=lambda each: each.name)


def _standing(
    league: League, entry: Entry, who: Participant, number: int | None, row: RankedRow | None
) -> Standing:
    author, version = entry.author, entry.version(number)
    problem = author.refusal["message"] if author.refusal else None
    state: State = "refused" if problem else "nothing"
    if number:
        state = "unplayed" if not row else "ranked" if row.rank else "disqualified"
        problem = (row and row.reason) or problem
        try:
            entry.source(league, number)
        except DamagedError as error:
            state, problem = "damaged", str(error)
    if author.withdrawn:
        state, row = "withdrawn", None
    return Standing(
        who.name,
        who.person.full_name,
        who.number,
        who.person.email,
        who.invited,
        status=state,
        version=number,
        at=version.at if version else None,
        late=entry.is_late(version),
        row=row,
        problem=problem,
        team=author.name if author.is_team else None,
        alias=who.alias,
        username=who.person.username,
        entrant=author.entrant,
        until=entry.more_time.moment if entry.more_time else None,
        participant=who.id,
        author=author.id,
    )
