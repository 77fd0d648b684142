"""A clock for the time limits that moves only when a bot says so, whatever the machine is doing.

A bot from `timed` has three functions. `work(seconds)` and `nap(seconds)` add to its CPU time and
to its sleep, and return at once. `linger(seconds)` stays on its line while the clock passes them.
It holds only with `workers=1`, since it is patched into this process.
"""

import os
from pathlib import Path

import numpy as np

from classroom import written
from hn_tournaments.isolation import process, watchdog
from hn_tournaments.isolation.usage import BotClock

WORKED, NAPPED, LINGERING, LINE = range(4)
STEP = 0.25

# Under this name no fault is placed inside these functions.
_TOOLS = f"""
import numpy
_own = os.path.join(os.environ["BOT_CLOCKS"], str(os.getpid()))
_clock = numpy.memmap(_own, float, "r+")
def work(seconds): _clock[{WORKED}] += seconds
def nap(seconds): _clock[{NAPPED}] += seconds
def linger(seconds):
    _clock[{LINE}], _clock[{LINGERING}] = sys._getframe(1).f_lineno, seconds
    while _clock[{LINGERING}] > 0:
        time.sleep(0.001)
"""


def timed(path, text):
    """As `written`, whose first line it shares, so that the lines of `text` keep their numbers."""
    tools = f"exec(compile({_TOOLS!r}, '<frozen clock>', 'exec'))"
    path.write_text(written(path, text).read_text().replace("\n", f"; {tools}\n", 1))
    return path


class ToldClock(BotClock):
    # For a bot that can't call `linger`: time passes once its process has said this of it.
    stalls_on = ""

    def __init__(self, tree):
        self._file = np.memmap(
            Path(os.environ["BOT_CLOCKS"], str(tree.root.pid)), float, "w+", 0, 4
        )
        self._lingered = 0.0
        self.place = ""

    @property
    def computed(self):
        return self._file[WORKED]

    @property
    def slept(self):
        return self._file[NAPPED] + self._lingered

    def tick(self, elapsed, referee):
        # A real clock is slow enough that the bot's process has always said where it is.
        if self._file[LINGERING] > 0 and f"line {self._file[LINE]:.0f})" in self.place:
            self._file[LINGERING] -= STEP
            self._lingered += STEP
        elif self.stalls_on and self.stalls_on in self.place:
            self._lingered += STEP


def install(folder, monkeypatch):
    hear = process.BotProcess._hear

    def hear_and_note(self, kind, payload):
        hear(self, kind, payload)
        self.meter.clock.place = self._stuck.summary

    monkeypatch.setenv("BOT_CLOCKS", str(folder))
    monkeypatch.setattr(process.BotProcess, "_hear", hear_and_note)
    monkeypatch.setattr(process, "PULSE", 0.01)
    monkeypatch.setattr(watchdog, "TICK", 0.002)
    monkeypatch.setattr(ToldClock, "stalls_on", "")
    monkeypatch.setattr(watchdog, "BotClock", ToldClock)
    return ToldClock
