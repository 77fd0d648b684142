"""A bot's mistakes: the ones that count as a pass, and the ones that end its tournament."""

import errno
import re
import shutil
import tempfile
import traceback
from bdb import BdbQuit
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from enum import Enum, auto
from pathlib import Path

from hn_agents.loading.blame import describe, is_users_file
from hn_env import InputError, View

MAX_TEXT = 8_000
_NEARLY_FULL = 64 * 2**20


@dataclass(frozen=True)
class Fault:
    """One mistake: a line that says what and where, its traceback, and the view that caused it."""

    summary: str
    traceback: str = ""
    view: str = ""

    @classmethod
    def of(cls, error: BaseException, view: View | None = None, prefix: str = "") -> "Fault":
        report = traceback.TracebackException.from_exception(error)
        chain = [report]
        for link in chain:
            link.stack[:] = [frame for frame in link.stack if is_users_file(frame.filename)]
            chain += filter(None, (link.__cause__, link.__context__))
        text = "".join(report.format())
        return cls((prefix + describe(error))[:500], text[-MAX_TEXT:], repr(view) if view else "")

    def without(self, folders: Iterable[str]) -> "Fault":
        """With each path given from the deepest of these folders that it lies in."""
        named = {folder for folder in folders if len(Path(folder).parts) > 1}
        # An error's message may hold a path's repr, with its backslashes doubled.
        spellings = sorted(named | {repr(folder)[1:-1] for folder in named}, key=len, reverse=True)
        start = re.compile(rf"(?<![\w/\\])(?:{'|'.join(map(re.escape, spellings))})[/\\]+")
        return Fault(*(start.sub("", text) for text in astuple(self))) if named else self


class RetryReason(Enum):
    """Why a verdict may not be the bot's own doing, so that it gets a second try."""

    SHUTDOWN = auto()
    """Its process was told to end, perhaps by the machine."""
    KILLED = auto()
    """Its process was killed, perhaps to free the machine's memory."""
    LEFTOVERS = auto()
    """Its memory may be left from earlier units, whose number depends on the workers."""
    LUMPY = auto()
    """It may think in a few long calls, whose length depends on the unit's size."""


class DisqualifiedError(Exception):
    """A bot can take no further part."""

    def __init__(self, fault: Fault, retry_reason: RetryReason | None = None) -> None:
        super().__init__(fault)
        self.fault, self.retry_reason = fault, retry_reason


class StoppedError(InputError):
    """The machine failed, or we did. It is no bot's fault, and the run can be tried again."""

    def __str__(self) -> str:
        resume = "No bot is to blame. A tournament with --out can go on with --resume."
        return f"{self.args[0]}\n{resume}"


@contextmanager
def naming_a_full_disk(scratch: Path | None = None) -> Iterator[None]:
    """A copy that finds no room names the file that it reads, or none at all."""
    try:
        yield
    except OSError as error:
        written = error.filename2 or error.filename
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        if scratch and written and not Path(written).is_relative_to(scratch):
            raise
        if scratch and not written and shutil.disk_usage(scratch).free > _NEARLY_FULL:
            raise
        raise StoppedError(
            f"There is no room in {tempfile.gettempdir()}, where a run keeps copies of its "
            "entrants. Make some, or name another folder in the variable TMPDIR."
        ) from None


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
        if self.first is None:
            # A bot that can't be built has spoiled no decision yet.
            self.first = Fault.of(error, view, "" if count else "__init__ raised ")

    def add(self, other: "FaultCount") -> None:
        self.decisions += other.decisions
        self.faults += other.faults
        self.first = self.first or other.first

    def as_reason(self) -> Fault:
        first = self.first or Fault("")
        share = f"{min(self.faults / self.decisions, 1):.0%}"
        summary = f"faulted on {share} of its bids. The first: {first.summary}"
        return Fault(summary, first.traceback, first.view)
