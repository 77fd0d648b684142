"""The referee's end of a bot's process."""

import json
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NoReturn, cast

import numpy as np

from hn_env.view import Ints
from hn_tournaments.entrants.copying import MAX_BYTES
from hn_tournaments.faults import (
    DisqualifiedError,
    Fault,
    FaultCount,
    RetryReason,
    StoppedError,
)
from hn_tournaments.isolation import wire
from hn_tournaments.isolation.fork_server import Child
from hn_tournaments.isolation.loading import Traits
from hn_tournaments.isolation.usage import SLOWEST
from hn_tournaments.isolation.watchdog import Meter, Stage, Watchdog
from hn_tournaments.logs import cut_log
from hn_tournaments.settings import MAX_ENTRANTS

# How often a bot's process says how a long call is going.
PULSE = 0.5
_MAX_REPLY = 2**22
# How a process ends when it is told to: SIGHUP, SIGINT and SIGTERM, or on Windows a closed console
# and a log-off. SIGKILL is also how Linux makes room when the machine's memory is full.
_TOLD_TO_END = (0xC000013A, 0x40010004) if sys.platform == "win32" else (-1, -2, -15)
_KILLED = -9
_NONSENSE = Fault("wrote something other than bids to the organiser's pipe", kind="protocol")


class BotProcess:
    """Asks a bot's process, and turns every way in which that can fail into a disqualification."""

    def __init__(self, child: Child, meter: Meter, watchdog: Watchdog, confined: bool) -> None:
        self.child = child
        self.meter = meter
        self.found: list[Traits] = []
        self.count = FaultCount()
        self._requests = cast(IO[bytes], self.child.stdin)
        self._replies = cast(IO[bytes], self.child.stdout)
        self._watchdog = watchdog
        self._confined = confined
        self._stuck = Fault("")
        self._log, self._logging = b"", threading.Lock()
        self._drainer = threading.Thread(target=self._drain, daemon=True)
        self._drainer.start()

    def _drain(self) -> None:
        with cast(IO[bytes], self.child.stderr) as output:
            while chunk := os.read(output.fileno(), 2**16):
                with self._logging:
                    self._log = cut_log(self._log + chunk)

    def take_log(self) -> bytes:
        """What the bot has printed since this was last called, up to its cap."""
        with self._logging:
            taken, self._log = self._log, b""
        return taken

    def greet(self) -> None:
        """Wait until our own program is up. None of the bot's code has run yet."""
        self.ask("greet", min(PULSE, self.meter.limits.hang_seconds / 4))
        self.meter.admit()

    def build(self, source: Path, work: Path) -> bytes:
        """The folder that a program's build makes of `source`, packed."""
        self.meter.stage = Stage.BUILDING
        self.meter.heard()
        packed = self._exchange(("build", source, work), MAX_BYTES + _MAX_REPLY)
        self.enforce()
        return packed

    def load(self, loader: Callable[[], object]) -> None:
        self.ask("load", loader)
        self.meter.stage = Stage.WARMING
        self.ask("warm")
        self.enforce()

    def begin(self, prepaid: int, lump: float) -> None:
        self.meter.open_bank(prepaid, lump)
        self.meter.stage = Stage.PLAYING

    def enforce(self) -> None:
        self.meter.inspect()
        if self.meter.breach:
            self._fail(self.meter.breach)

    def ask(self, *request: Any, answers: int = 0, rows: int = 0) -> Ints:
        """`rows` are those that the bot gets in a single call, which may take that much longer."""
        self.meter.expect(answers, rows)
        reply = self._exchange(request, _MAX_REPLY)
        if len(reply) != answers * np.dtype(np.int64).itemsize:
            self._fail(DisqualifiedError(_NONSENSE))
        return np.frombuffer(reply, np.int64)

    def _exchange(self, request: tuple[Any, ...], most: int) -> bytes:
        meter = self.meter
        self._watchdog.awaited = meter, threading.get_native_id()
        try:
            wire.send(self._requests, wire.REQUEST, pickle.dumps(request, pickle.HIGHEST_PROTOCOL))
            while (frame := wire.receive(self._replies, most))[0] != wire.ANSWERS:
                self._hear(*frame)
            self._stuck = Fault("")
            return frame[1]
        except (EOFError, OSError):
            self._fail(meter.breach or self._ending())
        except (ValueError, TypeError, KeyError, RecursionError):
            self._fail(DisqualifiedError(_NONSENSE))
        finally:
            self._watchdog.awaited = None

    def _hear(self, kind: bytes, payload: bytes) -> None:
        if kind == wire.BEAT:
            self._stuck = Fault("")
            if self.meter.stage is Stage.PLAYING:
                self.meter.heard()
            return
        news = json.loads(payload)
        if kind == wire.STUCK:
            self._stuck = Fault.from_dict(news)
        elif kind == wire.FAULTS:
            self.count.hear(news)
        elif kind == wire.LOADED and self.meter.stage is Stage.LOADING:
            self.found = [Traits.from_dict(each) for each in news[: MAX_ENTRANTS + 1]]
        # Only the organiser withdraws an entrant, which then has no row.
        elif kind == wire.FATAL and (fault := Fault.from_dict(news)).kind != "withdrawn":
            raise DisqualifiedError(fault)
        else:
            raise ValueError(kind)

    def _ending(self) -> DisqualifiedError:
        # The wait is on the clock. One that lives on with its pipe closed meets the watchdog.
        try:
            code = self.child.wait(SLOWEST)
        except subprocess.TimeoutExpired:
            code = None
        if code is None or self.meter.breach:
            return DisqualifiedError(Fault("closed its pipe to the organiser", kind="protocol"))
        retry_reason = RetryReason.SHUTDOWN if code in _TOLD_TO_END else None
        if self._confined and 128 < code < 160:
            # Bubblewrap's way to report a signal inside it, which the bot may have sent itself.
            code = 128 - code
        if code in (*_TOLD_TO_END, _KILLED):
            retry_reason = retry_reason or RetryReason.KILLED
        how = f"exited with code {code}" if code >= 0 else f"exited, killed by signal {-code}"
        return DisqualifiedError(Fault(how, kind="exit"), retry_reason)

    def _fail(self, error: DisqualifiedError) -> NoReturn:
        summary = error.fault.summary + self._stuck.summary
        fault = Fault(summary, self._stuck.traceback, kind=error.fault.kind)
        raise DisqualifiedError(fault, error.retry_reason) from None

    def release(self) -> None:
        """Free what is held for a process that has been killed."""
        with suppress(OSError, StoppedError):
            self.child.wait()
        self._drainer.join(0.5)
        for stream in (self._requests, self._replies):
            with suppress(OSError):
                stream.close()
