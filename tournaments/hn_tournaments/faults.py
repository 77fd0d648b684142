"""A bot's mistakes: the ones that count as a pass, and the ones that end its tournament."""

import traceback
from bdb import BdbQuit
from dataclasses import dataclass

from hn_agents.loading.importing import describe, is_users_file
from hn_env import View

MAX_TEXT = 8_000


@dataclass(frozen=True)
class Fault:
    """One mistake: a line that says what and where, its traceback, and the view that caused it."""

    summary: str
    traceback: str = ""
    view: str = ""

    @classmethod
    def of(cls, error: BaseException, view: View | None = None, prefix: str = "") -> "Fault":
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if is_users_file(frame.filename)]
        text = "".join(report.format())
        return cls((prefix + describe(error))[:500], text[-MAX_TEXT:], repr(view) if view else "")


class DisqualifiedError(Exception):
    """A bot can take no further part."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault)
        self.fault = fault


def fatal(error: BaseException, view: View | None = None) -> Fault:
    """The reason to give for an exception that a bot does not come back from."""
    ending = "ran out of memory" if isinstance(error, MemoryError) else "exited"
    return Fault.of(error, view, f"{ending}: ")


@dataclass
class FaultCount:
    """How many of a bot's decisions were faults, and the first of them."""

    decisions: int = 0
    faults: int = 0
    first: Fault | None = None

    def record(self, error: Exception, view: View | None, count: int) -> None:
        if isinstance(error, BdbQuit):
            raise KeyboardInterrupt
        if isinstance(error, MemoryError):
            raise DisqualifiedError(fatal(error, view))
        self.faults += count
        if self.first is None or (view and not self.first.view and not self.faults - count):
            self.first = Fault.of(error, view)

    def add(self, other: "FaultCount") -> None:
        self.decisions += other.decisions
        self.faults += other.faults
        self.first = self.first or other.first

    def as_reason(self) -> Fault:
        first = self.first or Fault("")
        share = f"{min(self.faults / self.decisions, 1):.0%}"
        summary = f"faulted on {share} of its bids. The first: {first.summary}"
        return Fault(summary, first.traceback, first.view)
