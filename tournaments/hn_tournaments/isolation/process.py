"""The keeper's end of a bot's process."""

import json
import os
import pickle
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NoReturn, cast

import numpy as np

from hn_env.view import Ints
from hn_tournaments.faults import MAX_TEXT, DisqualifiedError, Fault, FaultCount
from hn_tournaments.isolation import wire
from hn_tournaments.isolation.nursery import Child
from hn_tournaments.isolation.order import Found, Order
from hn_tournaments.isolation.watchdog import Meter, Watchdog
from hn_tournaments.settings import MAX_ENTRANTS, MAX_LOG, Limits

_MAX_REPLY = 2**22


class BotProcess:
    """Asks a bot's process, and turns every way in which that can fail into a disqualification.

    `tidy` rewrites the paths of the run's private copies in the bot's tracebacks.
    """

    def __init__(
        self, child: Child, limits: Limits, watchdog: Watchdog, tidy: Callable[[str], str]
    ) -> None:
        self.child = child
        self.meter = Meter(self.child.pid, limits)
        self.found: list[Found] = []
        self.count = FaultCount()
        self._requests = cast(IO[bytes], self.child.stdin)
        self._replies = cast(IO[bytes], self.child.stdout)
        self._watchdog = watchdog
        self._tidy = tidy
        self._stuck = Fault("")
        self._log: list[bytes] = []
        self._drainer = threading.Thread(target=self._drain, daemon=True)
        self._drainer.start()

    def _drain(self) -> None:
        room = MAX_LOG + 1
        with cast(IO[bytes], self.child.stderr) as output:
            while chunk := os.read(output.fileno(), 2**16):
                if room > 0:
                    self._log.append(chunk[:room])
                    room -= len(chunk)

    def take_log(self) -> bytes:
        """What the bot has printed since this was last called, up to its cap."""
        return b"".join([self._log.pop(0) for _ in range(len(self._log))])

    def load(self, order: Order) -> None:
        self.ask("load", order, min(0.5, self.meter.limits.hang_seconds / 4))
        self.meter.loading = False
        self.enforce()

    def enforce(self) -> None:
        self.meter.inspect()
        if self.meter.breach:
            self._fail(self.meter.breach)

    def ask(self, *request: Any, answers: int = 0) -> Ints:
        meter = self.meter
        meter.silence = 0.0
        meter.decisions += answers
        self._watchdog.awaited = meter
        try:
            wire.send(self._requests, wire.REQUEST, pickle.dumps(request, pickle.HIGHEST_PROTOCOL))
            while (frame := wire.receive(self._replies, _MAX_REPLY))[0] != wire.ANSWERS:
                self._hear(*frame)
            self._stuck = Fault("")
            return np.frombuffer(frame[1], np.int64).reshape(answers)
        except (EOFError, OSError):
            self._fail(meter.breach or self._ending())
        except (ValueError, TypeError, KeyError, RecursionError):
            self._fail("wrote something other than bids to the organiser's pipe")
        finally:
            self._watchdog.awaited = None

    def _hear(self, kind: bytes, payload: bytes) -> None:
        if kind == wire.BEAT:
            self.meter.silence, self._stuck = 0.0, Fault("")
            return
        news = json.loads(payload)
        if kind == wire.STUCK:
            self._stuck = self._fault(news)
        elif kind == wire.FAULTS:
            self.count.faults = max(self.count.faults, int(news["faults"]))
            self.count.first = self.count.first or self._fault(news["first"])
        elif kind == wire.LOADED and self.meter.loading:
            self.found = [
                Found(
                    str(f["name"]),
                    str(f["member"]),
                    bool(f["listens"]),
                    f["flaw"] and str(f["flaw"]),
                )
                for f in news[: MAX_ENTRANTS + 1]
            ]
        elif kind == wire.FATAL:
            raise DisqualifiedError(self._fault(news))
        else:
            raise ValueError(kind)

    def _fault(self, sent: dict[str, Any]) -> Fault:
        texts = (str(sent[part])[:MAX_TEXT] for part in ("summary", "traceback", "view"))
        return Fault(*(self._tidy(text).encode(errors="replace").decode() for text in texts))

    def _ending(self) -> str:
        with suppress(subprocess.TimeoutExpired, OSError):
            code = self.child.wait(2)
            return f"exited with code {code}" if code >= 0 else f"exited, killed by signal {-code}"
        return "closed its pipe to the organiser"

    def _fail(self, reason: str) -> NoReturn:
        raise DisqualifiedError(
            Fault(reason + self._stuck.summary, self._stuck.traceback)
        ) from None

    def release(self) -> None:
        """Free what is held for a process that has been killed."""
        with suppress(OSError):
            self.child.wait()
        self._drainer.join(0.5)
        for stream in (self._requests, self._replies):
            with suppress(OSError):
                stream.close()
