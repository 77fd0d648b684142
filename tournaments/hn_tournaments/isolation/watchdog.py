"""Measuring a bot's process from outside, and ending it when it passes a limit."""

import threading
import time
from contextlib import suppress

import psutil

from hn_tournaments.isolation.reaper import kill_trees
from hn_tournaments.settings import Limits

TICK = 0.1
# A bot that sleeps uses no CPU, so the time spent waiting for it is bounded too.
WAIT_FACTOR = 3


class Meter:
    """What one bot's process has used. `breach` says which limit it passed, if any."""

    def __init__(self, pid: int, limits: Limits) -> None:
        self.pid = pid
        self.limits = limits
        self.family = [psutil.Process(pid)]
        self.loading = True
        self.breach: str | None = None
        self.silence = self.waited = self._cpu_before = 0.0
        self.decisions = 0

    def find_family(self) -> None:
        with suppress(psutil.Error):
            self.family[1:] = self.family[0].children(recursive=True)

    def _usage(self) -> tuple[float, int]:
        cpu, memory = 0.0, 0
        for process in list(self.family):
            with suppress(psutil.Error):
                cpu += sum(process.cpu_times()[:4])
                memory += process.memory_info().rss
        return cpu, memory

    def open_bank(self) -> None:
        self._cpu_before = self._usage()[0]
        self.waited, self.decisions = 0.0, 0

    def cpu_seconds(self) -> float:
        return self._usage()[0] - self._cpu_before

    def inspect(self) -> None:
        limits = self.limits
        cpu, memory = self._usage()
        bank = limits.cpu_seconds + self.decisions * limits.cpu_ms_per_bid / 1000
        allowance = f"{limits.cpu_seconds:g} s, plus {limits.cpu_ms_per_bid:g} ms a bid"
        if memory > limits.memory_mb * 2**20:
            breach = f"used more than its {limits.memory_mb:g} MB of memory"
        elif self.loading:
            late = self.silence > limits.load_seconds
            breach = f"hung while loading, for over {limits.load_seconds:g} s" if late else ""
        elif self.silence > limits.hang_seconds:
            breach = f"hung: no answer in {limits.hang_seconds:g} s"
        elif cpu - self._cpu_before > bank:
            breach = f"too slow: used up its bank of CPU time ({allowance})"
        elif self.waited > WAIT_FACTOR * bank:
            breach = f"too slow: kept the table waiting {WAIT_FACTOR} times its time ({allowance})"
        else:
            breach = ""
        self.breach = self.breach or breach or None


class Watchdog:
    """Watches whichever process is being waited for. Killing it ends the wait."""

    def __init__(self) -> None:
        self.awaited: Meter | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        before = time.monotonic()
        while not self._closed.wait(TICK):
            # Capped, so that a suspended laptop or Ctrl-Z is not held against a bot.
            elapsed, before = min(time.monotonic() - before, 3 * TICK), time.monotonic()
            if meter := self.awaited:
                meter.silence += elapsed
                meter.waited += elapsed
                if meter.silence > 3 * TICK:
                    meter.find_family()
                meter.inspect()
                if meter.breach:
                    kill_trees([meter.pid])

    def close(self) -> None:
        self._closed.set()
