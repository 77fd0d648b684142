"""From the paths that an organiser gives to a verdict for each participant."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from hn_agents.loading.sources import absolute
from hn_env import InputError
from hn_env.support.shell import quoted
from hn_tournaments.entrants import hand_ins, submissions
from hn_tournaments.entrants.hand_ins import Author, HandIn
from hn_tournaments.entrants.submissions import DamagedError
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.entering.admission import Arrival, admit, identified
from hn_tournaments.league.entering.entries import Entry, Version, entries
from hn_tournaments.league.entering.verdicts import Verdict
from hn_tournaments.league.people import downloads, enrolling, participants
from hn_tournaments.league.people.participants import Participant, People
from hn_tournaments.league.state import database
from hn_tournaments.league.state.folder import League

_log = logging.getLogger(__name__)


def read(league: League, paths: Sequence[str], name: str | None, scratch: Path) -> list[HandIn]:
    """Nothing is run or stored. Only a path that was typed stays `named_after_file`."""
    known = participants.everyone(league)
    if name is not None:
        if not paths:
            raise InputError("--name is for one submission, and there are 0.")
        who = participants.look_up(league, name, known)
        name = who.name if who else submissions.valid_name(name)
    stored = {p: _stored(league, known, p, name, scratch / str(i)) for i, p in enumerate(paths)}
    handed = [each for each in stored.values() if each]
    if fresh := [path for path, found in stored.items() if not found]:
        if name is not None:
            handed.append(hand_ins.read_hand_in(fresh, scratch / "new", Author(name, name)))
        else:
            typed = {str(absolute(text)) for p in fresh for text in (p, p.rpartition(":")[0])}
            for each in hand_ins.read_hand_ins(fresh, scratch / "new"):
                who_sent = each.participant
                by_path = who_sent.named_after_file and each.origin in typed
                who_sent = replace(who_sent, named_after_file=by_path)
                handed.append(replace(each, participant=_renamed(who_sent, known)))
    _refuse_clashes(handed, [each for each in stored.values() if each])
    return handed


def _renamed(who: Author, known: People) -> Author:
    """A file or folder that keeps coming under someone's first name is still theirs."""
    if who.course or any(each.name == who.name for each in known.values()):
        return who
    name = next((each.name for each in known.values() if each.folder == who.name), who.name)
    return replace(who, name=name)


def _stored(
    league: League, known: People, text: str, name: str | None, scratch: Path
) -> HandIn | None:
    """If the path is of a version that a league has stored, that version under its own name."""
    path = absolute(text)
    if not (found := submissions.stored_at(path)) or not path.exists():
        return None
    home, folder, _ = found
    files = submissions.version_folder(*found) / submissions.FILES
    if files in path.parents[1:]:
        return None
    owners = {each.folder: each.name for each in known.values() if _is_ours(league, home)}
    name = name or owners.get(folder) or submissions.read_owner(home, folder).get("name", folder)
    try:
        return HandIn(Author(name, name), str(path), submissions.read(*found).source)
    except DamagedError:
        if not (left := sorted(files.glob("*"))):
            raise InputError(f"The files of {text} are lost. Submit another version.") from None
        return replace(hand_ins.read_hand_in(left, scratch, Author(name, name)), origin=str(path))


def _is_ours(league: League, home: Path) -> bool:
    return league.folder.exists() and home.samefile(league.folder)


def _refuse_clashes(handed: Sequence[HandIn], stored: Sequence[HandIn]) -> None:
    """Two paths that the organiser typed are the organiser's to tell apart."""
    seen: dict[str, HandIn] = {}
    for new in handed:
        if (new.participant.named_after_file or new in stored) and (
            first := seen.setdefault(new.participant.name, new)
        ) is not new:
            raise InputError(
                f"{first.origin} and {new.origin} would both be {new.participant.name!r}. "
                "Submit them one at a time, each with its own --name."
            )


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
    # What came in time is kept, even if a late attempt then takes its place.
    if in_time := [
        e for each in arrivals if (e := _attempt_in_time(league, settings, known, each))
    ]:
        admit(league, settings, workspace, in_time)
    verdicts = [each for each in admit(league, settings, workspace, arrivals) if each]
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
    own = home and folder == entry.author.folder and _is_ours(league, home)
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


def _attempt_in_time(
    league: League, settings: LeagueSettings, known: dict[int, Entry], last: Arrival
) -> Arrival | None:
    """The one that stood at the deadline, if the last is late and this isn't stored yet."""
    entry = known.get(last.author or 0)
    if not (
        entry and last.version.at and entry.came_late(last.version.at, last.version.marked_late)
    ):
        return None
    for hand_in in reversed(last.hand_in.earlier):
        earlier = _arrival(league, settings, hand_in, entry, last.version.at)
        if hand_in.source and not entry.is_late(earlier.version):
            version = identified(earlier.version, hand_in.source)
            return None if any(map(version.has_files_of, entry.versions)) else earlier
    return None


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
