"""Who a tournament's entrants are, from the names and paths given, before any is copied."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hn_agents.built_in import built_in_name
from hn_agents.file_names import FAMILY_FILE
from hn_agents.loading.sources import Source, absolute, find_sources, named_built_in
from hn_env import InputError
from hn_env.bot import BotSource, is_bot
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.hand_ins import HandIn
from hn_tournaments.entrants.hand_ins.classes import named_by_a_course, needs_unpacking, read_all
from hn_tournaments.entrants.hand_ins.hand_in import PathText
from hn_tournaments.entrants.naming import clean_name, distinct_names
from hn_tournaments.entrants.snapshots import Snapshot

# What names an entrant on the command line, or a bot's class, or an instance to be copied.
EntrantLike = PathText | BotSource

_log = logging.getLogger(__name__)


def find(
    entrants: Sequence[EntrantLike], scratch: Path | None
) -> tuple[list[Snapshot | BotSource], dict[Source, HandIn]]:
    """The snapshots that are yet to be taken, among the Python objects that were given.

    A source that only says where a hand-in came from is a key of the second result, whose files
    are unpacked under `scratch`. With None for that, hand-ins are skipped.
    """
    named = [each for each in entrants if isinstance(each, str | os.PathLike)]
    paths = {each: absolute(os.fspath(each)) for each in named if not named_built_in(each)}
    # As a shell gives them for `download/*`.
    real = list(filter(os.path.exists, paths.values())) if scratch else []
    of_a_course = named_by_a_course(real)
    found: list[Snapshot | BotSource] = []
    hand_ins: dict[Source, HandIn] = {}
    for entrant in entrants:
        if not isinstance(entrant, str | os.PathLike):
            found.append(_from_python(entrant))
        elif entrant not in paths:
            found += map(Snapshot, find_sources(entrant))
        elif paths[entrant] not in of_a_course:
            found += _at(entrant, paths[entrant], scratch, hand_ins)
    if scratch and of_a_course:
        for each in read_all(sorted(of_a_course), scratch):
            found.append(_entered(each, Path(each.origin).parent, hand_ins))
    return _told_apart(found, hand_ins), hand_ins


def _from_python(bot: BotSource) -> Snapshot | BotSource:
    if not is_bot(bot):
        raise InputError(f"An entrant is a name, a path or a subclass of Bot, not {bot!r}.")
    return Snapshot(Source("built-in", name)) if (name := built_in_name(bot)) else bot


def _at(
    entrant: PathText, path: Path, scratch: Path | None, hand_ins: dict[Source, HandIn]
) -> list[Snapshot]:
    if held := submissions.current(path):
        return [Snapshot(source, name=name) for name, source in held.items()]
    if not scratch:
        return [Snapshot(source) for source in find_sources(entrant)]
    packed = path if os.path.exists(path) else absolute(str(path).rpartition(":")[0])  # noqa: PTH110
    if needs_unpacking(packed):
        return [_entered(each, packed, hand_ins) for each in read_all(entrant, scratch)]
    claimed: list[Snapshot] = []

    def claim(paths: list[Path]) -> list[Path]:
        taken = named_by_a_course(paths).union(filter(needs_unpacking, paths))
        for each in read_all(sorted(taken), scratch):
            if each.has_no_bot and not each.participant.course:
                # Such as a model or an analysis, beside the bots.
                _log.warning("Skipped %s: it holds no bot.", each.origin)
            else:
                claimed.append(_entered(each, path, hand_ins))
        return [each for each in paths if each not in taken]

    if found := [_with_family(source, path) for source in find_sources(entrant, claim)] + claimed:
        return found
    raise InputError(f"The folder {os.fspath(entrant)!r} holds no bot.")


def _entered(hand_in: HandIn, within: Path, hand_ins: dict[Source, HandIn]) -> Snapshot:
    who = hand_in.participant
    source = hand_in.source or Source("file", "")
    source = replace(source, location=hand_in.origin, within=str(within))
    hand_ins.setdefault(source, hand_in)
    return Snapshot(source, name=who.name if who.course else None)


def _with_family(source: Source, given: Path) -> Snapshot:
    """Its `family` is a folder, until `_told_apart` has given that a name."""
    family = Path(source.location).parent.parent
    if (
        source.kind == "policy"
        and family.is_relative_to(given)
        and (family / FAMILY_FILE).is_file()
    ):
        return Snapshot(source, family=str(family))
    return Snapshot(source)


def _told_apart(
    found: list[Snapshot | BotSource], hand_ins: dict[Source, HandIn]
) -> list[Snapshot | BotSource]:
    """Namesakes in a course go by their numbers, and a family's members by its folder."""
    snapshots = [each for each in found if isinstance(each, Snapshot)]
    authors = {s: hand_ins[s.source].participant for s in snapshots if s.name and s.source.within}
    # Of two downloads, the later counts.
    latest = {(who.course, who.id): each for each, who in authors.items()}
    counts = Counter(clean_name(each.name or "") for each in latest.values())
    folders = list({Path(each.family): None for each in snapshots if each.family})
    names = distinct_names([path.name for path in folders], [path.parts for path in folders])
    families = dict(zip(folders, names, strict=True))
    named = []
    for each in found:
        if isinstance(each, Snapshot) and (who := authors.get(each)):
            if latest[who.course, who.id] is not each:
                continue
            if counts[clean_name(who.name)] > 1:
                each = replace(each, name=clean_name(who.name, f" ({who.id})"))
        elif isinstance(each, Snapshot) and each.family:
            family, seed = families[Path(each.family)], f"/{each.source.trail[-1]}"
            each = replace(each, name=clean_name(family, seed), family=family)
        named.append(each)
    return named
