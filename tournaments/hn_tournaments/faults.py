"""A bot's mistakes: the ones that count as a pass, and the ones that end its tournament."""

import errno
import re
import shutil
import tempfile
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import Any, Literal, get_args

from hn_agents.loading.blame import describe, is_users_file
from hn_agents.programs.program import ProgramError
from hn_env import InputError, View
from hn_tournaments.old_releases import with_fault_kind

MAX_TEXT = 8_000
# The different mistakes of one bot that are counted apart.
MAX_CAUSES = 32
_NEARLY_FULL = 64 * 2**20

FaultKind = Literal[
    "error", "load", "rules", "slow", "hung", "memory", "exit", "protocol", "faulty", "withdrawn"
]


@dataclass(frozen=True)
class Fault:
    """One mistake: a line that says what and where, its traceback, and the view that caused it."""

    summary: str
    traceback: str = ""
    view: str = ""
    kind: FaultKind = "error"
    """An `error` in a decision counts as a pass. Every other kind puts the bot out: it can't
    `load`, or play under these `rules`, it is too `slow`, has `hung`, has used too much `memory`,
    made an `exit`, broken the `protocol`, been `faulty` too often, or been `withdrawn`."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(with_fault_kind(state))

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "Fault":
        """From a store, or from a bot's process, which could have sent anything."""
        texts = (str(values[part])[:MAX_TEXT] for part in ("summary", "traceback", "view"))
        summary, trace, view = (text.encode(errors="replace").decode() for text in texts)
        kind = with_fault_kind(values | {"summary": summary})["kind"]
        if kind not in get_args(FaultKind):
            raise ValueError(f"{kind!r} is no kind of fault")
        return cls(summary, trace, view, kind)

    @classmethod
    def cant_load(cls, reason: str) -> "Fault":
        return cls(f"can't load: {reason}", kind="load")

    @classmethod
    def of(
        cls,
        error: BaseException,
        view: View | None = None,
        prefix: str = "",
        kind: FaultKind = "error",
    ) -> "Fault":
        report = traceback.TracebackException.from_exception(error)
        chain = [report]
        for link in chain:
            link.stack[:] = [frame for frame in link.stack if is_users_file(frame.filename)]
            chain += filter(None, (link.__cause__, link.__context__))
        text = "".join(report.format())
        summary = (prefix + describe(error))[:500]
        return cls(summary, text[-MAX_TEXT:], repr(view) if view else "", kind)

    def without(self, folders: Iterable[str]) -> "Fault":
        """With each path given from the deepest of these folders that it lies in."""
        named = {folder for folder in folders if len(Path(folder).parts) > 1}
        # An error's message may hold a path's repr, with its backslashes doubled.
        spellings = sorted(named | {repr(folder)[1:-1] for folder in named}, key=len, reverse=True)
        start = re.compile(rf"(?<![\w/\\])(?:{'|'.join(map(re.escape, spellings))})[/\\]+")
        summary, trace, view = (start.sub("", t) for t in (self.summary, self.traceback, self.view))
        return Fault(summary, trace, view, self.kind) if named else self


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


class CancelledRunError(Exception):
    """The run was told to stop, by `Workspace.stop`."""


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
    if isinstance(error, MemoryError):
        return Fault.of(error, view, "ran out of memory: ", "memory")
    return Fault.of(error, view, "exited: ", "exit")


def _cause(error: BaseException) -> str:
    """The same for errors of one type from one line, whatever values their messages hold."""
    lines = (line for _, line in traceback.walk_tb(error.__traceback__))
    return " ".join(map(str, (type(error).__name__, *lines)))[:100]


@dataclass
class FaultCount:
    """How many of a bot's decisions were faults, the first of them, and what caused them."""

    decisions: int = 0
    faults: int = 0
    first: Fault | None = None
    causes: dict[str, tuple[int, Fault]] = field(default_factory=dict)
    """Each cause's number of faults and its first one, in the order in which they arose."""

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "FaultCount":
        """From a store, or from a bot's process, which could have sent anything."""
        first = Fault.from_dict(values["first"]) if values["first"] else None
        total = cls(int(values["decisions"]), int(values["faults"]), first)
        for cause, (count, fault) in dict(values.get("causes", {})).items():
            total._count(str(cause)[:100], int(count), Fault.from_dict(fault))
        return total

    def _count(self, cause: str, count: int, fault: Fault) -> None:
        if cause in self.causes or len(self.causes) < MAX_CAUSES:
            before, first = self.causes.get(cause, (0, fault))
            self.causes[cause] = before + count, first

    def record(self, error: Exception, view: View | None, count: int) -> None:
        if isinstance(error, BdbQuit):
            raise KeyboardInterrupt
        if isinstance(error, MemoryError):
            raise DisqualifiedError(fatal(error, view))
        if isinstance(error, ProgramError):
            raise DisqualifiedError(Fault(str(error), kind=error.kind))
        self.faults += count
        if (cause := _cause(error)) in self.causes:
            self._count(cause, count, self.causes[cause][1])
        elif len(self.causes) < MAX_CAUSES:
            # A bot that can't be built has spoiled no decision yet.
            fault = Fault.of(error, view, "" if count else "__init__ raised ")
            self._count(cause, count, fault)
            self.first = self.first or fault

    def add(self, other: "FaultCount") -> None:
        self.decisions += other.decisions
        self.faults += other.faults
        self.first = self.first or other.first
        for cause, (count, fault) in other.causes.items():
            self._count(cause, count, fault)

    def hear(self, sent: dict[str, Any]) -> None:
        """Take what a bot's process has counted so far. It can't take a fault back."""
        heard = FaultCount.from_dict(sent)
        self.faults = max(self.faults, heard.faults)
        self.first, self.causes = self.first or heard.first, heard.causes

    def reword(self, change: Callable[[Fault], Fault]) -> None:
        self.first = self.first and change(self.first)
        self.causes = {key: (count, change(fault)) for key, (count, fault) in self.causes.items()}

    def as_reason(self) -> Fault:
        """Where its commonest fault is not its first, the traceback is the commonest's."""
        first = self.first or Fault("")
        count, commonest = max(self.causes.values(), key=lambda each: each[0], default=(0, first))
        summary = f"faulted on {min(self.faults / self.decisions, 1):.0%} of its bids. "
        # What stops a bot from being built is also what spoils each of its bids.
        if first.summary.endswith(commonest.summary):
            return replace(first, summary=f"{summary}The first: {first.summary}", kind="faulty")
        share = min(count / max(self.faults, 1), 1)
        summary += f"The commonest, {share:.0%} of them: {commonest.summary}. "
        return replace(commonest, summary=f"{summary}The first: {first.summary}", kind="faulty")
