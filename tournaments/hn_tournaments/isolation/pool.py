"""A worker's live bot processes: started on demand, kept for the next unit, and bounded."""

import os
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import psutil

from hn_agents.loading.confinement import refuse_unconfined
from hn_env.bot import BotSource
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.entrants.working_copies import built_copy
from hn_tournaments.faults import DisqualifiedError, Fault, StoppedError
from hn_tournaments.isolation import sandbox
from hn_tournaments.isolation.building import build_once, names_a_build
from hn_tournaments.isolation.fork_server import CAN_FORK, HOST, Child, ForkServer, launch
from hn_tournaments.isolation.loading import compile_kernels, load
from hn_tournaments.isolation.process import BotProcess
from hn_tournaments.isolation.reaper import Reaper
from hn_tournaments.isolation.streams import python_module
from hn_tournaments.isolation.trees import kill_trees
from hn_tournaments.isolation.watchdog import Meter, Stage, Watchdog
from hn_tournaments.settings import Limits

# Beyond a unit's needs, a worker keeps no more idle processes than these, nor more of their memory.
MAX_IDLE = 250
MAX_IDLE_BYTES = 2 * 2**30
# Each process takes three, and the usual limit is 256 or 1,024.
_OPEN_FILES = 10_240

# A snapshot, and which of its bots.
Key = tuple[Snapshot, int]


@dataclass(frozen=True)
class WorkerSetup:
    """What a worker must know of the run to load its entrants."""

    scratch: str
    """Text, since a path made on Windows can't be unpickled on a Linux worker."""
    limits: Limits
    sandbox: bool = False
    in_process: bool = False
    remote: bool = False
    """Whether the organiser's files are out of reach."""
    hidden: tuple[str, ...] = ()
    search: tuple[str, ...] = field(default_factory=lambda: tuple(sys.path))

    def copy_of(self, snapshot: Snapshot) -> Path:
        """The files that play: a program's are those that its build has left."""
        copy = Path(self.scratch, snapshot.copy or "")
        return built_copy(copy) if snapshot.program and built_copy(copy).exists() else copy

    def loader(self, snapshot: Snapshot, apart: bool) -> "partial[list[BotSource]]":
        """The call that loads a snapshot, in this process or `apart` in its own."""
        source = snapshot.source
        at_home = not (self.sandbox or self.remote or snapshot.detached)
        search = (*self.search, str(Path.cwd())) if at_home else ()
        if snapshot.copy is None:
            return partial(load, source, search_last=search)
        copy = self.copy_of(snapshot)
        if self.sandbox and apart:
            copy = sandbox.INSIDE / copy.name
        if source.kind == "object":
            return partial(load, source, code=str(copy), search_last=search)
        if self.in_process and not (apart or snapshot.detached):
            return partial(load, source)
        if source.kind == "module":
            return partial(load, source, search_first=[str(copy.parent)], search_last=search)
        if source.kind == "file" and at_home:
            # Under its own path, so that it finds the files beside it.
            return partial(load, source, code=str(copy), home=str(Path(source.location).parent))
        home = {"file": str(copy.parent), "folder": str(copy)}.get(source.kind)
        return partial(load, replace(source, location=str(copy)), home=home if apart else None)

    def tidy(self, fault: Fault, snapshot: Snapshot) -> Fault:
        """The fault with none of this machine's folders in it, since its author may be shown it."""
        copy = self.copy_of(snapshot)
        places = [Path(snapshot.source.location), copy, sandbox.INSIDE / copy.name]
        homes = places if snapshot.source.kind == "folder" else [place.parent for place in places]
        folders = [*homes, copy.parent, self.scratch, sandbox.INSIDE, *self.search, *sys.path]
        return fault.without(map(str, [*folders, *sandbox.package_roots()]))


class ProcessPool:
    def __init__(self, setup: WorkerSetup, interrupted: Callable[[], bool] = lambda: False) -> None:
        self.setup = setup
        # The least recently used first.
        self._live: dict[Key, BotProcess] = {}
        self._reaper = Reaper()
        self._watchdog = Watchdog(interrupted)
        self._fork_server = ForkServer()
        self._last_words: dict[Key, bytes] = {}
        # Every core may have a worker, and most of the memory is left for the bots that play.
        share = psutil.virtual_memory().available // (4 * (os.cpu_count() or 1))
        self._idle_bytes = min(share, MAX_IDLE_BYTES)
        # What a forked process has in common with its template.
        self._shared_bytes = 0

    def make_room(self, needed: Collection[Key]) -> None:
        """End the idle processes that there is no room to keep."""
        idle = [key for key in reversed(self._live) if key not in needed]
        held = 0
        for kept, key in enumerate(idle):
            held += self._live[key].meter.tree.resident - self._shared_bytes
            if kept == MAX_IDLE or held > self._idle_bytes:
                self.end(idle[kept:])
                return

    def has_played(self, key: Key) -> bool:
        return key in self._live and self._live[key].meter.stage is Stage.PLAYING

    def get(self, key: Key) -> BotProcess:
        """The loaded process for one bot."""
        if key in self._live:
            self._live[key] = self._live.pop(key)
            return self._live[key]
        setup, snapshot = self.setup, key[0]
        if not setup.sandbox:
            refuse_unconfined(snapshot.source)
        if snapshot.program and names_a_build(copy := Path(setup.scratch, snapshot.copy or "")):
            build_once(copy, partial(self._build, key, copy))
        process = self._greeted(key, setup.limits)
        process.load(setup.loader(snapshot, apart=True))
        return process

    def _build(self, key: Key, copy: Path, work: str) -> bytes:
        limits = self.setup.limits
        limits = replace(
            limits, load_seconds=limits.build_seconds, memory_mb=limits.build_memory_mb
        )
        if self.setup.sandbox:
            copy, work = sandbox.INSIDE / copy.name, "/tmp"
        try:
            return self._greeted(key, limits).build(copy, Path(work))
        finally:
            self.end([key])

    def _greeted(self, key: Key, limits: Limits) -> BotProcess:
        """A new process, in which none of the entrant's code has run."""
        setup = self.setup
        child = self._start(key[0])
        meter = Meter(self._reaper.watch(child.pid), limits)
        process = self._live[key] = BotProcess(child, meter, self._watchdog, setup.sandbox)
        self._watchdog.meters.append(meter)
        try:
            process.greet()
        except DisqualifiedError as error:
            self.end([key])
            said = (
                self.take_log(key).decode(errors="replace").strip() or f"It {error.fault.summary}."
            )
            raise StoppedError(
                sandbox.explain(said) if setup.sandbox else f"A bot's process can't start: {said}"
            ) from None
        if CAN_FORK and not setup.sandbox:
            self._shared_bytes = meter.tree.resident
        return process

    def _start(self, snapshot: Snapshot) -> Child:
        _allow_open_files()
        compile_kernels()
        if not self.setup.sandbox:
            return self._fork_server.start()
        own = self.setup.copy_of(snapshot).parent if snapshot.copy else None
        # The sandbox's first process shows its environment to the bot.
        return launch(self._sandbox.confine(python_module(HOST), own), env={})

    @cached_property
    def _sandbox(self) -> sandbox.Sandbox:
        return sandbox.Sandbox((*self.setup.hidden, self.setup.scratch))

    def take_log(self, key: Key) -> bytes:
        live = self._live[key].take_log() if key in self._live else b""
        return self._last_words.pop(key, b"") + live

    def end(self, keys: Collection[Key]) -> None:
        ended = {key: self._live.pop(key) for key in keys if key in self._live}
        kill_trees(each for process in ended.values() for each in process.meter.tree.known)
        for key, process in ended.items():
            self._watchdog.meters.remove(process.meter)
            self._reaper.forget(process.child.pid)
            process.release()
            self._last_words[key] = process.take_log()

    def end_all(self) -> None:
        self.end(list(self._live))
        self._fork_server.close()

    def close(self) -> None:
        self._watchdog.close()
        self.end_all()
        self._reaper.close()


def _allow_open_files() -> None:
    if sys.platform != "win32":
        import resource

        now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= now < _OPEN_FILES:
            wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(most, _OPEN_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
