"""Holding a bot's process to its limits, and ending it when it passes one."""

import threading
import time
from collections.abc import Callable
from enum import Enum, auto

import psutil

from hn_tournaments.faults import DisqualifiedError, Fault, FaultKind, RetryReason
from hn_tournaments.isolation.trees import kill_trees
from hn_tournaments.isolation.usage import SLOWEST, BotClock, ProcessTree
from hn_tournaments.settings import Limits

TICK = 0.1
# A bot that sleeps uses no CPU, so the time spent waiting for it is bounded too.
WAIT_FACTOR = 3
# For Python, NumPy and our own kernels to start in a bot's process.
OUR_SECONDS = 120
# What a new child process is given to reach its size, before a verdict on memory.
_SETTLING_SECONDS = 1.0


class Stage(Enum):
    STARTING = auto()
    BUILDING = auto()
    LOADING = auto()
    WARMING = auto()
    PLAYING = auto()


class Meter:
    """What one bot's process has used. `breach` says which limit it passed, if any."""

    def __init__(self, root: psutil.Process, limits: Limits) -> None:
        self.tree = ProcessTree(root)
        self.clock = BotClock(self.tree)
        self.limits = limits
        self.stage = Stage.STARTING
        self.breach: DisqualifiedError | None = None
        self.decisions = 0
        self._lock = threading.RLock()
        self._prepaid = self._rows = 0
        self._seconds_a_row = self._silence = self._slept_before = self._cpu_before = 0.0
        self._ticking = False
        self._settled: set[psutil.Process] = set()

    def admit(self) -> None:
        """Our own program is up, with whatever started it. From now on it is the bot's."""
        self.weigh()
        self._settled = set(self.tree.members)
        self.stage = Stage.LOADING

    def open_bank(self, prepaid: int, lump: float) -> None:
        """For a unit. The bot may draw on `prepaid` decisions early, and take `lump` for a row."""
        with self._lock:
            self.tree.read()
            self._cpu_before, self._slept_before = self.clock.computed, self.clock.slept
            self.decisions, self._prepaid = 0, prepaid
            self._seconds_a_row = WAIT_FACTOR * max(lump, self.limits.cpu_ms_per_bid / 1000)

    def expect(self, decisions: int, rows: int) -> None:
        """An answer is now due. `rows` are those that the bot gets in a single call."""
        self.decisions += decisions
        self._rows = rows
        self.heard()

    def heard(self) -> None:
        with self._lock:
            self._silence, self._ticking = 0.0, False

    def drawn(self) -> float:
        """The seconds drawn on the bank."""
        with self._lock:
            self.tree.read()
            return self._drawn()

    def taken(self) -> float:
        """The seconds that it has worked or slept, as of the last reading."""
        with self._lock:
            return self.clock.computed - self._cpu_before + self.clock.slept - self._slept_before

    def _drawn(self) -> float:
        cpu = self.clock.computed - self._cpu_before
        return max(cpu, (cpu + self.clock.slept - self._slept_before) / WAIT_FACTOR)

    def tick(self, elapsed: float, referee: int) -> None:
        """Count a moment for which the thread `referee` has waited."""
        with self._lock:
            clock = self.clock
            before = clock.computed + clock.slept
            self.tree.look()
            clock.tick(elapsed, referee)
            if self._ticking:
                self._silence += max(clock.computed + clock.slept - before, elapsed / SLOWEST)
            self._ticking = True
            self.breach = self.breach or self._too_large() or self._hung() or self._too_slow()

    def weigh(self) -> None:
        with self._lock:
            self.tree.look()
            self.breach = self.breach or self._too_large()

    def inspect(self) -> None:
        """The verdict after a load or a unit, which may have been too quick for any tick."""
        self.weigh()
        self.breach = self.breach or self._too_slow()
        if self.stage is Stage.PLAYING and not self._settled.issuperset(self.tree.members):
            self._let_children_settle()
            self._settled = set(self.tree.members)

    def _let_children_settle(self) -> None:
        tree = self.tree
        cpu, deadline = tree.cpu_seconds, time.monotonic() + SLOWEST * _SETTLING_SECONDS
        busy = True
        while busy and not self.breach and time.monotonic() < deadline:
            time.sleep(TICK / 2)
            self.weigh()
            busy = tree.has_work() and tree.cpu_seconds - cpu < _SETTLING_SECONDS

    def _too_large(self) -> DisqualifiedError | None:
        megabytes = self.limits.memory_mb
        if self.stage is not Stage.STARTING and self.tree.holds_more_than(megabytes * 2**20):
            who = "can't load: Its build " * (self.stage is Stage.BUILDING)
            reason = f"{who}used more than its {megabytes:g} MB of memory"
            return _breach("memory", reason, RetryReason.LEFTOVERS)
        return None

    def _hung(self) -> DisqualifiedError | None:
        if self.stage is not Stage.PLAYING:
            ours = self.stage in (Stage.STARTING, Stage.WARMING)
            seconds = OUR_SECONDS if ours else self.limits.load_seconds
            building = self.stage is Stage.BUILDING
            what = "can't load: Its build ran" if building else "hung while loading,"
            reason = f"{what} for over {seconds:g} s"
            return _breach("load", reason) if self._silence > seconds else None
        seconds = self.limits.hang_seconds
        if self._silence <= seconds + self._rows * self._seconds_a_row:
            return None
        reason = f"hung: no answer in {seconds:g} s"
        if self._rows:
            return _breach(
                "hung", f"{reason}, plus its time for {self._rows:,} rows", RetryReason.LUMPY
            )
        return _breach("hung", reason)

    def _too_slow(self) -> DisqualifiedError | None:
        limits = self.limits
        earned = max(self.decisions, self._prepaid) * limits.cpu_ms_per_bid / 1000
        bank = limits.cpu_seconds + earned
        if self.stage is not Stage.PLAYING or self._drawn() <= bank:
            return None
        computing = self.clock.computed - self._cpu_before > bank
        how = f"kept the table waiting {WAIT_FACTOR} times its time"
        how = "used up its bank of CPU time" if computing else how
        allowance = f"{limits.cpu_seconds:g} s, plus {limits.cpu_ms_per_bid:g} ms a bid"
        return _breach("slow", f"too slow: {how} ({allowance})", RetryReason.LUMPY)

    def kill(self) -> None:
        kill_trees(self.tree.known)


def _breach(
    kind: FaultKind, reason: str, retry_reason: RetryReason | None = None
) -> DisqualifiedError:
    return DisqualifiedError(Fault(reason, kind=kind), retry_reason)


class Watchdog:
    """Watches whichever process is being waited for, and the others' memory in turn.

    Killing a process ends the wait for it, which is also done while the run is `interrupted`.
    """

    def __init__(self, interrupted: Callable[[], bool]) -> None:
        self._interrupted = interrupted
        self.meters: list[Meter] = []
        self.awaited: tuple[Meter, int] | None = None
        """With the thread that waits."""
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        before, turn = time.monotonic(), 0
        while not self._closed.wait(TICK):
            # Capped, so that a suspended laptop or Ctrl-Z is not held against a bot.
            elapsed, before = min(time.monotonic() - before, 3 * TICK), time.monotonic()
            if awaited := self.awaited:
                meter, referee = awaited
                meter.tick(elapsed, referee)
                if meter.breach or meter.tree.has_ended() or self._interrupted():
                    meter.kill()
            turn = (turn + 1) % max(1, len(self.meters))
            for meter in self.meters[turn : turn + 1]:
                meter.weigh()
                if meter.breach:
                    meter.kill()

    def close(self) -> None:
        self._closed.set()
