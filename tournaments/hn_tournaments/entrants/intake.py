"""Entrants: from what the user gave to snapshots."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from hn_agents import BUILT_INS
from hn_agents.loading.sources import Source
from hn_env import InputError
from hn_env.bot import BotSource
from hn_tournaments.entrants.finding import EntrantLike, find
from hn_tournaments.entrants.hand_ins import HandIn
from hn_tournaments.entrants.snapshots import Snapshot, snapshot_object, take_snapshot
from hn_tournaments.entrants.working_copies import share_build
from hn_tournaments.settings import MAX_ENTRANTS


def as_list(entrants: Iterable[EntrantLike] | EntrantLike) -> list[EntrantLike]:
    """The API takes one entrant wherever it takes several."""
    if isinstance(entrants, str) or not isinstance(entrants, Iterable):
        return [entrants]
    return list(entrants)


@dataclass(frozen=True)
class Entrant:
    name: str
    snapshot: Snapshot
    index: int = 0
    """Which of the snapshot's bots it is."""

    @property
    def key(self) -> tuple[Snapshot, int]:
        return self.snapshot, self.index

    @property
    def family(self) -> str | None:
        return self.snapshot.family

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        snapshot = {**values["snapshot"], "source": Source(**values["snapshot"]["source"])}
        return cls(values["name"], Snapshot(**snapshot), values["index"])


class Intake:
    """Takes snapshots of what the user gave into a run's scratch folder.

    If that folder is to be `shipped` to other machines, it gets every copy.
    """

    def __init__(self, scratch: Path, shipped: bool = False) -> None:
        self._scratch, self._shipped = scratch, shipped
        # By digest, the first copy of each program.
        self._programs: dict[str, Path] = {}
        self._slots = map(str, count(1))
        # What each author would be told of how their hand-in was read.
        self.notes: dict[Source, tuple[str, ...]] = {}

    def snapshot(self, source: Source, name: str | None = None) -> Snapshot:
        taken = take_snapshot(source, self._scratch, next(self._slots), reuse=not self._shipped)
        if taken.program and taken.copy:
            copy = self._scratch / taken.copy
            if (first := self._programs.setdefault(taken.digest, copy)) != copy:
                share_build(first, copy)
        return replace(taken, name=name)

    def one(self, entrant: EntrantLike) -> list[Snapshot]:
        return self.many([entrant], baselines=False)

    def many(
        self,
        entrants: Iterable[EntrantLike] | EntrantLike,
        baselines: bool | Iterable[str],
        unpack: bool = True,
    ) -> list[Snapshot]:
        """Each source once, however often it is named. `baselines` may list the built-ins."""
        with TemporaryDirectory(dir=self._scratch) as unpacked:
            given, hand_ins = find(as_list(entrants), Path(unpacked) if unpack else None)
            found: dict[Source | int, Snapshot | BotSource] = {}
            for each in given:
                if not isinstance(each, Snapshot):
                    found[len(found)] = each
                elif found.setdefault(each.source, each) is not each:
                    logging.getLogger(__name__).info(
                        "%s is named twice, and plays once.", each.source.location
                    )
            for name in BUILT_INS if baselines is True else baselines or ():
                found.setdefault(source := Source("built-in", name), Snapshot(source))
            if len(found) > MAX_ENTRANTS:
                raise InputError(
                    f"A tournament may have at most {MAX_ENTRANTS:,} entrants, built-ins included, "
                    f"and this has {len(found):,}."
                )
            return [self._take(each, hand_ins) for each in found.values()]

    def again(self, stored: Sequence[tuple[Source, str | None]]) -> list[Snapshot]:
        """A stored run's sources as they are now, under their names. Objects can't be found."""
        places = {source.within: None for source, _ in stored if source.within}
        unpacked = {each.source: each for place in places for each in self.one(place)}
        return [
            unpacked[source] if source.within else self.snapshot(source, name)
            for source, name in stored
            if source.kind != "object" and (source in unpacked or not source.within)
        ]

    def _take(self, wanted: Snapshot | BotSource, hand_ins: Mapping[Source, HandIn]) -> Snapshot:
        if not isinstance(wanted, Snapshot):
            return snapshot_object(wanted, self._scratch, next(self._slots))
        if not (hand_in := hand_ins.get(wanted.source)):
            return replace(self.snapshot(wanted.source, wanted.name), family=wanted.family)
        if not hand_in.source:
            return replace(wanted, problem=hand_in.refusal)
        for note in () if wanted.source in self.notes else hand_in.notes:
            logging.getLogger(__name__).info("%s: %s", hand_in.participant.name, note)
        self.notes[wanted.source] = hand_in.notes
        copy = self.snapshot(hand_in.source, wanted.name)
        return replace(copy, source=wanted.source, detached=True, surroundings=None)
