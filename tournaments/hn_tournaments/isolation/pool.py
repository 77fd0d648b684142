"""A worker's live bot processes: started on demand, kept for the next unit, and bounded."""

import sys
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.isolation import sandbox
from hn_tournaments.isolation.nursery import HOST, Nursery, launch
from hn_tournaments.isolation.order import Order
from hn_tournaments.isolation.process import BotProcess
from hn_tournaments.isolation.reaper import Reaper, kill_trees
from hn_tournaments.isolation.streams import python_module
from hn_tournaments.isolation.watchdog import Watchdog
from hn_tournaments.settings import Limits

# A unit may need more than this at once. Beyond its needs, idle processes are ended.
KEPT = 40

# A snapshot, and which of its bots.
Key = tuple[Snapshot, int]


@dataclass(frozen=True)
class Venue:
    """What a worker must know of the run to load its entrants."""

    scratch: Path
    limits: Limits
    sandbox: bool = False
    in_process: bool = False
    remote: bool = False
    """Whether the organiser's files are out of reach."""
    hidden: tuple[str, ...] = ()
    search: tuple[str, ...] = field(default_factory=lambda: tuple(sys.path))

    def order(self, snapshot: Snapshot) -> Order:
        """How to load a snapshot here."""
        source = snapshot.source
        at_home = not (self.sandbox or self.remote or snapshot.detached)
        search = (*self.search, str(Path.cwd())) if at_home else ()
        if snapshot.copy is None:
            return Order(source, search_last=search)
        copy = self.scratch / snapshot.copy
        if self.sandbox and source.is_code:
            copy = sandbox.INSIDE / copy.name
        if source.kind == "object":
            return Order(source, code=str(copy), search_last=search)
        if self.in_process:
            return Order(source)
        if source.kind == "module":
            return Order(source, search_first=(str(copy.parent),), search_last=search)
        if source.kind == "file" and at_home:
            # Under its own path, so that it finds the files beside it.
            return Order(source, code=str(copy), home=str(Path(source.location).parent))
        home = {"file": str(copy.parent), "folder": str(copy)}.get(source.kind)
        return Order(replace(source, location=str(copy)), home=home)


class Pool:
    def __init__(self, venue: Venue) -> None:
        self.venue = venue
        self._live: dict[Key, BotProcess] = {}
        self._reaper = Reaper()
        self._watchdog = Watchdog()
        self._nursery = Nursery()
        self._last_words: dict[Key, bytes] = {}

    def make_room(self, needed: Collection[Key]) -> None:
        idle = [key for key in self._live if key not in needed]
        self.end(idle[: max(0, len(idle) + len(needed) - KEPT)])

    def get(self, key: Key) -> BotProcess:
        """The loaded process for one bot."""
        if key in self._live:
            self._live[key] = self._live.pop(key)
            return self._live[key]
        venue, snapshot = self.venue, key[0]
        order = venue.order(snapshot)
        if venue.sandbox:
            own = (venue.scratch / snapshot.copy).parent if snapshot.copy else None
            hidden = (*venue.hidden, str(venue.scratch))
            child = launch(sandbox.confine(python_module(HOST), own, hidden))
        else:
            child = self._nursery.start()
        self._reaper.watch(child.pid)
        process = self._live[key] = BotProcess(
            child,
            venue.limits,
            self._watchdog,
            lambda text: text.replace(order.source.location, snapshot.source.location),
        )
        process.load(order)
        if venue.sandbox:
            process.meter.find_family()
        return process

    def take_log(self, key: Key) -> bytes:
        live = self._live[key].take_log() if key in self._live else b""
        return self._last_words.pop(key, b"") + live

    def end(self, keys: Collection[Key]) -> None:
        ended = {key: self._live.pop(key) for key in keys if key in self._live}
        kill_trees(process.child.pid for process in ended.values())
        for key, process in ended.items():
            self._reaper.forget(process.child.pid)
            process.release()
            self._last_words[key] = process.take_log()

    def end_all(self) -> None:
        self.end(list(self._live))
        self._nursery.close()

    def close(self) -> None:
        self._watchdog.close()
        self.end_all()
        self._reaper.close()
