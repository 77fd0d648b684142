"""From the paths that an organiser gives to a hand-in for each participant."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hn_agents.loading.sources import absolute
from hn_env import InputError
from hn_tournaments.entrants import hand_ins, submissions
from hn_tournaments.entrants.hand_ins import Author, HandIn
from hn_tournaments.entrants.submissions import DamagedError
from hn_tournaments.league.people import participants
from hn_tournaments.league.people.participants import People
from hn_tournaments.league.state.folder import League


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
    owners = {each.folder: each.name for each in known.values() if league.is_at(home)}
    name = name or owners.get(folder) or submissions.read_owner(home, folder).get("name", folder)
    try:
        return HandIn(Author(name, name), str(path), submissions.read(*found).source)
    except DamagedError:
        if not (left := sorted(files.glob("*"))):
            raise InputError(f"The files of {text} are lost. Submit another version.") from None
        return replace(hand_ins.read_hand_in(left, scratch, Author(name, name)), origin=str(path))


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
