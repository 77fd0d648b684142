"""From the paths that an organiser gives to a verdict for each participant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from hn_agents.loading.sources import absolute
from hn_env import InputError
from hn_tournaments.entrants import hand_ins, submissions
from hn_tournaments.entrants.hand_ins import HandIn
from hn_tournaments.entrants.submissions import DamagedError
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.entering.admission import Candidate, admit
from hn_tournaments.league.entering.closing import is_late
from hn_tournaments.league.entering.verdicts import Verdict
from hn_tournaments.league.people import participants
from hn_tournaments.league.people.matching import Person
from hn_tournaments.league.people.participants import Participant
from hn_tournaments.league.state.folder import League


@dataclass(frozen=True)
class Handed:
    """A hand-in, and what its path says beyond that."""

    hand_in: HandIn
    named_by_path: bool = False
    """Whether its name is only that of the file or folder given, which anybody's could share."""
    brought_back: int | None = None
    """Which of the participant's own stored versions it is."""


def read(league: League, paths: Sequence[str], name: str | None, scratch: Path) -> list[Handed]:
    """Nothing is run or stored."""
    if name is not None:
        if not paths:
            raise InputError("--name is for one submission, and there are 0.")
        if not participants.called(league, name, participants.everyone(league)):
            name = submissions.valid_name(name)
    stored = {path: _stored(league, path, name, scratch / str(i)) for i, path in enumerate(paths)}
    handed = [each for each in stored.values() if each]
    if fresh := [path for path, found in stored.items() if not found]:
        if name is not None:
            who = hand_ins.Author(name, name)
            handed.append(Handed(hand_ins.read_hand_in(fresh, scratch / "new", who)))
        else:
            typed = {
                str(absolute(text)) for path in fresh for text in (path, path.rpartition(":")[0])
            }
            handed += [
                Handed(each, each.participant.named_after_file and each.origin in typed)
                for each in hand_ins.read_hand_ins(fresh, scratch / "new")
            ]
    _refuse_clashes(handed)
    return handed


def _stored(league: League, text: str, name: str | None, scratch: Path) -> Handed | None:
    """If the path is of a version that a league has stored, that version under its own name."""
    path = absolute(text)
    if not (found := submissions.stored_at(path)) or not path.exists():
        return None
    home, owner, version = found
    files = submissions.version_folder(*found) / submissions.FILES
    if files in path.parents[1:]:
        return None
    who = hand_ins.Author(name or owner, name or owner)
    try:
        hand_in = HandIn(who, text, submissions.read(*found).source, None, ())
    except DamagedError:
        if not (left := sorted(files.glob("*"))):
            raise InputError(f"The files of {text} are lost. Submit another version.") from None
        hand_in = hand_ins.read_hand_in(left, scratch, who)
    own = who.name == owner and league.folder.exists() and home.samefile(league.folder)
    return Handed(hand_in, brought_back=version if own else None)


def _refuse_clashes(handed: Sequence[Handed]) -> None:
    """Two paths that the organiser typed are the organiser's to tell apart."""
    seen: dict[str, HandIn] = {}
    for each in handed:
        new = each.hand_in
        if (each.named_by_path or each.brought_back) and (
            first := seen.setdefault(new.participant.name, new)
        ) is not new:
            raise InputError(
                f"{first.origin} and {new.origin} would both be {new.participant.name!r}. "
                "Submit them one at a time, each with its own --name."
            )


def judge(
    league: League,
    settings: LeagueSettings,
    run: Workspace,
    handed: Sequence[Handed],
    at: datetime,
) -> list[Verdict]:
    """The caller holds the league's lock."""
    listed = [each.hand_in.participant for each in handed if each.hand_in.participant.course]
    enrolled = {}
    if listed:
        league.keep_settings(settings)
        people = [Person(each.name, course=each.course, course_id=each.id) for each in listed]
        enrolled = dict(zip(listed, participants.enrol(league, people), strict=True))
    known = participants.everyone(league)
    candidates = [_candidate(league, settings, each, at, enrolled, known) for each in handed]
    verdicts = [
        _addressed(verdict, each, known.get(verdict.name))
        for each, verdict in zip(handed, admit(league, settings, run, candidates), strict=True)
    ]
    # A stray file that is refused makes no participant, but a person's folder does.
    people_told = {
        verdict.name: verdict.to_dict() if verdict.status == "refused" else None
        for each, verdict in zip(handed, verdicts, strict=True)
        if verdict.name in known
        or (not each.named_by_path and verdict.name == submissions.nearest_valid_name(verdict.name))
    }
    if people_told and league.exists:
        participants.note_refusals(league, people_told)
    return verdicts


def _candidate(
    league: League,
    settings: LeagueSettings,
    handed: Handed,
    at: datetime,
    enrolled: Mapping[hand_ins.Author, Participant],
    known: Mapping[str, Participant],
) -> Candidate:
    hand_in, who = handed.hand_in, handed.hand_in.participant
    # A teacher downloads after the deadline, so only the course's own mark counts.
    late = who.late if who.course else is_late(settings, at)
    if handed.brought_back:
        late = _was_late(league, who.name, handed.brought_back)
    candidate = Candidate(
        who.name, at, hand_in.source, hand_in.refusal, late, hand_in.notes, handed.brought_back
    )
    if owner := enrolled.get(who) or participants.called(league, who.name, known):
        return replace(candidate, name=owner.name)
    try:
        return replace(candidate, name=submissions.valid_name(who.name))
    except InputError as error:
        return replace(candidate, refusal=str(error))


def _was_late(league: League, name: str, version: int) -> bool:
    try:
        return submissions.read(league.folder, name, version).late
    except DamagedError:
        return False


def _addressed(verdict: Verdict, handed: Handed, owner: Participant | None) -> Verdict:
    if owner:
        verdict = replace(verdict, id=owner.id, email=owner.person.email)
    if verdict.status != "accepted" or not handed.named_by_path or verdict.version == 1:
        return verdict
    warning = (
        f"{handed.hand_in.origin} has replaced the entry called {verdict.name}, only because it "
        "has that name. If that entry was someone else's, give each author a --name of their own. "
        "The earlier version is kept."
    )
    return replace(verdict, warning=warning)
