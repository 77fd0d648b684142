"""What a bot's processes have used, as the system sees it from outside."""

import re
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from hn_tournaments.isolation.trees import UNREADABLE, of_each_thread, walk

_LINUX = sys.platform == "linux"
# No machine is taken to be more times slower than the clock than this, so that every wait ends.
SLOWEST = 30
_SECOND_LOOK = 0.1


def _has_work(stat: bytes) -> bool:
    """Whether a thread is running, or is waiting for a core or the disk."""
    return stat.rpartition(b") ")[2][:1] in (b"R", b"D")


def _thread_has_work(thread: int) -> bool:
    """Of a thread of this process, where the system says."""
    with suppress(OSError):
        return _has_work(Path(f"/proc/self/task/{thread}/stat").read_bytes())
    return False


class ProcessTree:
    """A process and all that it has started. The figures are those of the last `read`."""

    def __init__(self, root: psutil.Process) -> None:
        self.root = root
        self.members = [root]
        self.cpu_seconds = 0.0
        self.resident = 0
        self._own_seconds: dict[psutil.Process, float] = {}
        self._departed_seconds = 0.0
        self._cpu_share, self._read_at = 0.0, time.monotonic()

    @property
    def known(self) -> list[psutil.Process]:
        """Whom to kill. The first may be gone, and yet have left a process group."""
        return [self.root, *self.members]

    def look(self) -> None:
        # From every member, since a child may outlive its parent.
        self.members = list(walk(self.members))
        self.read()

    def read(self) -> None:
        """Without a search for new members, which outside Linux goes through every process."""
        with_reaped, self.resident = 0.0, 0
        for process in self.members:
            with suppress(*UNREADABLE):
                times = process.cpu_times()
                self._own_seconds[process] = times.user + times.system
                with_reaped += sum(times[:4])
                self.resident += process.memory_info().rss
        for gone in self._own_seconds.keys() - self.members:
            self._departed_seconds += self._own_seconds.pop(gone)
        # One sum misses children that came and went between looks, and the other those that
        # nobody waited for.
        used = max(with_reaped, self._departed_seconds + sum(self._own_seconds.values()))
        before, self._read_at = self._read_at, time.monotonic()
        if self._read_at > before:
            self._cpu_share = (used - self.cpu_seconds) / (self._read_at - before)
        self.cpu_seconds = max(self.cpu_seconds, used)

    def has_ended(self) -> bool:
        """Whether the first process is gone, though its children may hold its pipes open."""
        with suppress(*UNREADABLE):
            return self.root not in self.members or self.root.status() == psutil.STATUS_ZOMBIE
        return not self.root.is_running()

    def has_work(self) -> bool:
        """False if all of it is asleep. Waiting for a turn on a busy machine is not sleep."""
        if not _LINUX:
            return self._cpu_share > 1 / SLOWEST
        return any(
            _has_work(stat) for each in self.members for stat in of_each_thread(each, "stat")
        )

    def holds_more_than(self, limit: float) -> bool:
        """Whether one process ever has, or all do now, with the pages that they share once."""
        if any(_peak(process) > limit for process in self.members):
            return True
        if self.resident <= limit or self._shared_once() <= limit:
            return False
        # While a child starts or ends, its parent's pages can show twice.
        time.sleep(_SECOND_LOOK)
        self.look()
        return self._shared_once() > limit

    def _shared_once(self) -> int:
        total = 0
        for process in self.members:
            with suppress(*UNREADABLE):
                try:
                    memory = process.memory_full_info()
                    total += getattr(memory, "pss", memory.uss)
                except (psutil.AccessDenied, OSError):
                    total += process.memory_info().rss
        return total


class BotClock:
    """A bot's own time: what it computes, plus what it sleeps while it is being waited for.

    What it spends waiting for a core or a disk is the machine's.
    """

    def __init__(self, tree: ProcessTree) -> None:
        self._tree = tree
        self._slept = 0.0

    @property
    def computed(self) -> float:
        """As of the tree's last `read`."""
        return self._tree.cpu_seconds

    @property
    def slept(self) -> float:
        return self._slept

    def tick(self, elapsed: float, referee: int) -> None:
        """Count a moment for which the thread `referee` has waited."""
        # A bot also sleeps while its referee has yet to write to it, or to read its answer.
        if not (self._tree.has_work() or _thread_has_work(referee)):
            self._slept += elapsed


def _peak(process: psutil.Process) -> int:
    """The most that it has had resident, or on macOS what it has now."""
    with suppress(*UNREADABLE):
        if not _LINUX:
            memory = process.memory_info()
            return int(getattr(memory, "peak_wset", memory.rss))
        status = Path(f"/proc/{process.pid}/status").read_bytes()
        if peak := re.search(rb"^VmHWM:\s*(\d+)", status, re.MULTILINE):
            return int(peak[1]) * 1024
    return 0
