"""From what an organiser hands in to a verdict for each participant."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from hn_env import InputError
from hn_env.support.shell import quoted
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.hand_ins import HandIn
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.deadline import now
from hn_tournaments.league.entering.admission import Arrival, admit, identified
from hn_tournaments.league.entering.entries import Entry, Version, entries
from hn_tournaments.league.entering.verdicts import Verdict
from hn_tournaments.league.people import downloads, enrolling, participants
from hn_tournaments.league.people.participants import Participant
from hn_tournaments.league.state import database
from hn_tournaments.league.state.folder import League

_log = logging.getLogger(__name__)


def judge(
    league: League,
    settings: LeagueSettings,
    workspace: Workspace,
    handed: Sequence[HandIn],
    at: datetime,
) -> list[Verdict]:
    """The caller holds the league's lock."""
    owners = _owners(league, settings, handed)
    known = entries(league, settings)
    arrivals: list[Arrival] = []
    for hand_in, owner in zip(handed, owners, strict=True):
        entry = known[owner.author] if owner else None
        arrivals.append(_arrival(league, settings, hand_in, entry, at))
    arrivals = _one_for_each_team(arrivals)
    _warn_of_lateness(league, settings, known, arrivals)
    _warn_of_unknown_times(known, arrivals)
    # What came in time is kept, even if a late attempt then takes its place.
    late = [each for each in arrivals if _is_past_the_deadline(known, each)]
    _keep_attempts_in_time(league, settings, workspace, late)
    verdicts = [each for each in admit(league, settings, workspace, arrivals) if each]
    verdicts = _with_attempts_that_pass(league, settings, workspace, arrivals, verdicts)
    if league.exists:
        _note_refusals(league, arrivals, verdicts)
    return [
        _addressed(verdict, each, known.get(each.author or 0))
        for each, verdict in zip(arrivals, verdicts, strict=True)
    ]


def _owners(
    league: League, settings: LeagueSettings, handed: Sequence[HandIn]
) -> list[Participant | None]:
    enrolled = {}
    if listed := [each.participant for each in handed if each.participant.course]:
        league.keep_settings(settings)
        enrolled = downloads.owners(league, listed)
    known = participants.everyone(league)
    authors = [each.participant for each in handed]
    return [enrolled.get(who) or participants.called(league, who.name, known) for who in authors]


def _arrival(
    league: League, settings: LeagueSettings, hand_in: HandIn, entry: Entry | None, at: datetime
) -> Arrival:
    who = hand_in.participant
    if not entry:
        try:
            return Arrival(hand_in, submissions.valid_name(who.name), None, Version(0, at))
        except InputError as error:
            return Arrival(replace(hand_in, refusal=str(error)), who.name, None, Version(0, at))
    version = Version(0, at)
    if who.course and who.at:
        # The course's clock names no zone, and is taken to be the deadline's.
        zone = settings.deadline.moment.tzinfo if settings.deadline else None
        version = Version(0, who.at.replace(tzinfo=zone).astimezone(UTC))
    elif who.course and not (who.late and entry.came_late(at)):
        # A teacher downloads after the deadline, so only the course's own mark counts.
        version = Version(0, at, marked_late=who.late)
    elif old := _brought_back(league, hand_in, entry):
        version = Version(0, old.at, old.marked_late, same_as=old.number)
    return Arrival(hand_in, entry.author.name, entry.author.id, version)


def _brought_back(league: League, hand_in: HandIn, entry: Entry) -> Version | None:
    """The author's own stored version that the organiser has named, which keeps its time."""
    home, folder, number = submissions.stored_at(Path(hand_in.origin)) or (None, None, None)
    own = home and folder == entry.author.folder and league.is_at(home)
    return entry.version(number) if own else None


def _one_for_each_team(arrivals: Sequence[Arrival]) -> list[Arrival]:
    """Members may each hand in a copy. If those differ, we can't tell which is the team's."""
    groups: dict[object, list[Arrival]] = {}
    for place, each in enumerate(arrivals):
        groups.setdefault(each.author or -place - 1, []).append(each)
    chosen = []
    for group in groups.values():
        if len({each.hand_in.participant.name for each in group}) == 1:
            chosen += group
            continue
        sound = [each for each in group if each.hand_in.source] or group[:1]
        contents = {identified(Version(0), s) for each in sound if (s := each.hand_in.source)}
        first = min(sound, key=lambda each: (each.hand_in.participant.late, each.version.at))
        if len(contents) > 1:
            senders = " and ".join(each.hand_in.participant.name for each in sound)
            refusal = (
                f"{senders} handed in different bots for one team. The organiser can enter the "
                "right one with --name."
            )
            first = replace(first, hand_in=replace(first.hand_in, source=None, refusal=refusal))
        chosen.append(first)
    return chosen


def _is_past_the_deadline(known: dict[int, Entry], arrival: Arrival) -> bool:
    entry, version = known.get(arrival.author or 0), arrival.version
    return bool(entry and entry.came_late(version.at, version.marked_late))


def _keep_attempts_in_time(
    league: League, settings: LeagueSettings, workspace: Workspace, arrivals: Sequence[Arrival]
) -> dict[int | None, int | None]:
    """Store each one's last earlier attempt that came in time and passes. Gives their numbers."""
    known, kept = entries(league, settings), {}
    waiting = [_attempts_to_try(league, settings, known[e.author], e) for e in arrivals if e.author]
    while waiting := [attempts for attempts in waiting if attempts]:
        tried = [attempts.pop(0) for attempts in waiting]
        for each, attempts, verdict in zip(
            tried, waiting, admit(league, settings, workspace, tried), strict=True
        ):
            if verdict and verdict.status != "refused":
                kept[each.author] = verdict.version
                attempts.clear()
    return kept


def _attempts_to_try(
    league: League, settings: LeagueSettings, entry: Entry, last: Arrival
) -> list[Arrival]:
    """The earlier ones that came in time, newest first, and back to what is stored already."""
    found = []
    in_time = [each.at for each in entry.free_returns if each.at]
    for hand_in in reversed(last.hand_in.earlier):
        earlier = _arrival(league, settings, hand_in, entry, last.version.at or now())
        version = earlier.version
        if not hand_in.source or entry.is_late(version):
            continue
        stored = any(map(identified(version, hand_in.source).has_files_of, entry.versions))
        if stored or any(version.at and version.at < at for at in in_time):
            break
        found.append(earlier)
    return found


def _with_attempts_that_pass(
    league: League,
    settings: LeagueSettings,
    workspace: Workspace,
    arrivals: Sequence[Arrival],
    verdicts: Sequence[Verdict],
) -> list[Verdict]:
    """A last attempt that is refused, such as a report sent afterwards, leaves the one before."""
    judged = list(zip(arrivals, verdicts, strict=True))
    refused = [each for each, v in judged if v.status == "refused" and not v.late]
    kept = _keep_attempts_in_time(league, settings, workspace, refused)
    return [replace(v, version=kept.get(each.author, v.version)) for each, v in judged]


def _warn_of_unknown_times(known: dict[int, Entry], arrivals: Sequence[Arrival]) -> None:
    for each in arrivals:
        who, entry = each.hand_in.participant, known.get(each.author or 0)
        if not entry:
            continue
        if who.late and entry.extension and entry.is_late(each.version):
            _log.warning(
                "%s had until %s, but Canvas marks the entry late and gives no time. It counts as "
                "late, unless you extend their time to now.",
                *(each.name, entry.extension),
            )
        elif who.course == "brightspace" and not who.at and entry.deadline:
            _log.warning("The date of %s can't be read, so it counts as in time.", each.name)


def _warn_of_lateness(
    league: League, settings: LeagueSettings, known: dict[int, Entry], arrivals: Sequence[Arrival]
) -> None:
    """Of what is late only because the organiser enters it now."""
    late = [
        each.name
        for each in arrivals
        if not each.hand_in.participant.course
        and (known.get(each.author or 0) or Entry.of_a_stranger(each.name, settings)).is_late(
            each.version
        )
    ]
    if late:
        _log.warning(
            "The deadline has passed, so anything new from %s is late. To give more time, "
            "afterwards too: hn league extend %s NAME --until TIME",
            ", ".join(late[:5]) + " and others" * (len(late) > 5),
            quoted(league.folder),
        )


def _note_refusals(
    league: League, arrivals: Sequence[Arrival], verdicts: Sequence[Verdict]
) -> None:
    """A stray file that is refused makes no participant, but a person's folder does."""
    with database.writing(league.folder) as db:
        ids = {each.name: each.id for each in participants.select(db).values()}
        for each, verdict in zip(arrivals, verdicts, strict=True):
            id, name = each.author or ids.get(each.name), each.name
            by_path = each.hand_in.participant.named_after_file
            if not (id or by_path) and name == submissions.nearest_valid_name(name):
                id = ids[name] = enrolling.add(db, league, name)
            if id:
                refusal = verdict.to_dict() if verdict.status == "refused" else None
                participants.note_refusals(db, {id: refusal})


def _addressed(verdict: Verdict, arrival: Arrival, entry: Entry | None) -> Verdict:
    if entry:
        emails = filter(None, (each.person.email for each in (entry.author, *entry.members)))
        verdict = replace(verdict, id=entry.author.number, email=", ".join(emails) or None)
    by_path = arrival.hand_in.participant.named_after_file
    if verdict.status != "accepted" or not by_path or verdict.version == 1:
        return verdict
    warning = (
        f"{arrival.hand_in.origin} has replaced the entry called {verdict.name}, only because it "
        "has that name. If that entry was someone else's, give each author a --name of their own. "
        "The earlier version is kept."
    )
    return replace(verdict, warning=warning)
