"""Who a tournament's entrants are, from the names and paths given, before any is copied."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hn_agents.built_in import built_in_name
from hn_agents.file_names import FAMILY_FILE
from hn_agents.loading.sources import Source, absolute, find_sources, named_built_in
from hn_env import InputError
from hn_env.bot import BotSource, bot_name, is_bot
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.hand_ins import HandIn
from hn_tournaments.entrants.hand_ins.classes import named_by_a_course, needs_unpacking, read_all
from hn_tournaments.entrants.hand_ins.hand_in import PathText
from hn_tournaments.entrants.naming import clean_name, distinct_names

# What names an entrant on the command line, or a bot's class, or an instance to be copied.
EntrantLike = PathText | BotSource

_log = logging.getLogger(__name__)


class Found(NamedTuple):
    source: Source
    name: str | None = None
    hand_in: HandIn | None = None
    """What was unpacked for it, if `source` only says where it came from."""
    family: str | None = None
    """The folder of the family that it is a seed of, and in the end that family's name."""
    bot: BotSource | None = None


def find(entrants: Sequence[EntrantLike], scratch: Path | None) -> list[Found]:
    """Hand-ins are unpacked under `scratch`. With None they are skipped."""
    named = [each for each in entrants if isinstance(each, str | os.PathLike)]
    paths = {each: absolute(os.fspath(each)) for each in named if not named_built_in(each)}
    # As a shell gives them for `download/*`.
    real = list(filter(os.path.exists, paths.values())) if scratch else []
    of_a_course = named_by_a_course(real)
    found: list[Found] = []
    for entrant in entrants:
        if not isinstance(entrant, str | os.PathLike):
            found.append(_from_python(entrant))
        elif entrant not in paths:
            found += map(Found, find_sources(entrant))
        elif paths[entrant] not in of_a_course:
            found += _at(entrant, paths[entrant], scratch)
    if scratch and of_a_course:
        hand_ins = read_all(sorted(of_a_course), scratch)
        found += [_entered(each, Path(each.origin).parent) for each in hand_ins]
    return _told_apart(found)


def _from_python(bot: BotSource) -> Found:
    if not is_bot(bot):
        raise InputError(f"An entrant is a name, a path or a subclass of Bot, not {bot!r}.")
    if name := built_in_name(bot):
        return Found(Source("built-in", name))
    return Found(Source("object", bot_name(bot)), bot=bot)


def _at(entrant: PathText, path: Path, scratch: Path | None) -> list[Found]:
    if held := submissions.current(path):
        return [Found(source, name) for name, source in held.items()]
    if not scratch:
        return [Found(source) for source in find_sources(entrant)]
    packed = path if os.path.exists(path) else absolute(str(path).rpartition(":")[0])  # noqa: PTH110
    if needs_unpacking(packed):
        return [_entered(each, packed) for each in read_all(entrant, scratch)]
    claimed: list[Found] = []

    def claim(paths: list[Path]) -> list[Path]:
        taken = named_by_a_course(paths).union(filter(needs_unpacking, paths))
        for each in read_all(sorted(taken), scratch):
            if each.has_no_bot and not each.participant.course:
                # Such as a model or an analysis, beside the bots.
                _log.warning("Skipped %s: it holds no bot.", each.origin)
            else:
                claimed.append(_entered(each, path))
        return [each for each in paths if each not in taken]

    if found := [_with_family(source, path) for source in find_sources(entrant, claim)] + claimed:
        return found
    raise InputError(f"The folder {os.fspath(entrant)!r} holds no bot.")


def _entered(hand_in: HandIn, within: Path) -> Found:
    who = hand_in.participant
    for note in hand_in.notes:
        _log.info("%s: %s", who.name, note)
    source = replace(hand_in.source or Source("file", ""), location=hand_in.origin)
    return Found(replace(source, within=str(within)), who.name if who.course else None, hand_in)


def _with_family(source: Source, given: Path) -> Found:
    family = Path(source.location).parent.parent
    if (
        source.kind == "policy"
        and family.is_relative_to(given)
        and (family / FAMILY_FILE).is_file()
    ):
        return Found(source, family=str(family))
    return Found(source)


def _told_apart(found: list[Found]) -> list[Found]:
    """Namesakes in a course go by their numbers, and a family's members by its folder."""
    people = {each.hand_in.participant: each for each in found if each.hand_in and each.name}
    # Of two downloads, the later counts.
    latest = {(who.course, who.id): each for who, each in people.items()}
    counts = Counter(clean_name(each.name or "") for each in latest.values())
    folders = list({Path(each.family): None for each in found if each.family})
    names = distinct_names([path.name for path in folders], [path.parts for path in folders])
    families = dict(zip(folders, names, strict=True))
    named = []
    for each in found:
        if each.hand_in and each.name:
            who = each.hand_in.participant
            if latest[who.course, who.id] is not each:
                continue
            if counts[clean_name(each.name)] > 1:
                each = each._replace(name=clean_name(each.name, f" ({who.id})"))
        elif each.family:
            family, seed = families[Path(each.family)], f"/{each.source.trail[-1]}"
            each = each._replace(name=clean_name(family, seed), family=family)
        named.append(each)
    return named
