"""Entrants: from what the user gave to snapshots, and from bots to distinct names."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from hn_agents import BUILT_INS
from hn_agents.built_in import built_in_name
from hn_agents.loading.sources import Source, find_sources, named_built_in
from hn_env import InputError
from hn_env.bot import BotSource, bot_name, is_bot
from hn_env.support.text import printable
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.snapshots import Snapshot, snapshot_object, take_snapshot
from hn_tournaments.entrants.submissions import MAX_NAME
from hn_tournaments.settings import MAX_ENTRANTS

# What names an entrant on the command line, or a bot's class, or an instance to be copied.
EntrantLike = str | os.PathLike[str] | BotSource


def as_list(entrants: Iterable[EntrantLike] | EntrantLike) -> list[EntrantLike]:
    """The API takes one entrant wherever it takes several."""
    if isinstance(entrants, str) or not isinstance(entrants, Iterable):
        return [entrants]
    return list(entrants)


class Entry(NamedTuple):
    """A snapshot that has not been loaded yet, and the name to give its bot, if one is fixed."""

    snapshot: Snapshot
    name: str | None = None


@dataclass(frozen=True)
class Entrant:
    name: str
    snapshot: Snapshot
    index: int = 0
    """Which of the snapshot's bots it is."""

    @property
    def key(self) -> tuple[Snapshot, int]:
        return self.snapshot, self.index

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        snapshot = {**values["snapshot"], "source": Source(**values["snapshot"]["source"])}
        return cls(values["name"], Snapshot(**snapshot), values["index"])


class Intake:
    """Takes snapshots of what the user gave into a run's scratch folder."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._slots = 0

    def _slot(self) -> str:
        self._slots += 1
        if self._slots > 2 * MAX_ENTRANTS:
            raise InputError(f"A tournament may have at most {MAX_ENTRANTS:,} entrants.")
        return str(self._slots)

    def snapshot(self, source: Source) -> Snapshot:
        return take_snapshot(source, self._scratch, self._slot())

    def one(self, entrant: EntrantLike) -> list[Entry]:
        if isinstance(entrant, str | os.PathLike):
            if not named_built_in(entrant) and (held := submissions.current(Path(entrant))):
                return [Entry(self.snapshot(each.source), each.name) for each in held]
            return [Entry(self.snapshot(source)) for source in find_sources(entrant)]
        if not is_bot(entrant):
            raise InputError(f"An entrant is a name, a path or a subclass of Bot, not {entrant!r}.")
        if name := built_in_name(entrant):
            return [Entry(self.snapshot(Source("built-in", name)))]
        source = Source("object", bot_name(entrant))
        return [Entry(snapshot_object(source, entrant, self._scratch, self._slot()))]

    def many(
        self, entrants: Iterable[EntrantLike] | EntrantLike, baselines: bool | Iterable[str]
    ) -> list[Entry]:
        """Each source once, however often it is named. `baselines` may list the built-ins."""
        entries: dict[object, Entry] = {}
        for entry in (entry for entrant in as_list(entrants) for entry in self.one(entrant)):
            source = entry.snapshot.source
            identity = entry if source.kind == "object" else source
            if entries.setdefault(identity, entry) is not entry:
                logging.getLogger(__name__).info(
                    "%s is named twice, and plays once.", source.location
                )
        for name in BUILT_INS if baselines is True else baselines or ():
            source = Source("built-in", name)
            entries.setdefault(source, Entry(self.snapshot(source)))
        return list(entries.values())


def clean_name(name: str) -> str:
    """One line of visible text, of a length that fits a table."""
    name = printable(" ".join(name.split()))
    return name if len(name) <= MAX_NAME else name[: MAX_NAME - 1] + "…"


def distinct_names(wanted: Sequence[str], trails: Sequence[Sequence[str]]) -> list[str]:
    """The names wanted, with as much of each one's trail as tells namesakes apart."""
    wanted = [clean_name(name) for name in wanted]
    names = list(wanted)
    for name, count in Counter(wanted).items():
        namesakes = [index for index, other in enumerate(wanted) if other == name] * (count > 1)
        rivals = [trails[index] for index in namesakes if trails[index]]
        for index in namesakes:
            if trails[index]:
                names[index] = f"{name} ({clean_name(_telling_part(trails[index], rivals))})"
    taken: set[str] = set()
    # Those with no trail come first, so that nobody can take a built-in's name from it.
    for index in sorted(
        range(len(names)), key=lambda index: (names[index] != wanted[index], trails[index])
    ):
        name, number = names[index], 1
        while names[index] in taken:
            number += 1
            names[index] = f"{name} #{number}"
        taken.add(names[index])
    return names


def _telling_part(trail: Sequence[str], rivals: Sequence[Sequence[str]]) -> str:
    """The shortest end of a trail that no rival shares, less the end that all of them share."""
    others = [tuple(rival) for rival in rivals if rival != trail]
    trail = tuple(trail)
    while others and len(trail) > 1 and all(other[-1:] == trail[-1:] for other in others):
        trail, others = trail[:-1], [other[:-1] for other in others]
    length = 1
    while length < len(trail) and any(other[-length:] == trail[-length:] for other in others):
        length += 1
    return "/".join(trail[-length:])
