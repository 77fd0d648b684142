"""A running program, and the bot that puts a match's questions to it."""

import json
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, Literal

from hn_agents.programs import messages
from hn_agents.programs.launching import launch
from hn_agents.programs.manifest import Manifest
from hn_agents.programs.messages import Buffer
from hn_env import BatchBot, Event, Outcries, Rules, Views

MAX_ANSWER_BYTES = 2**24
_SHOWN = 80
_PIPE_BYTES = 2**18
# A program that has closed its pipes is given this long to exit, so that its code can be told.
_EXIT_SECONDS = 3


class ProgramError(Exception):
    """A program has exited or broken the protocol, so no later answer could be trusted."""

    def __init__(self, reason: str, kind: Literal["exit", "protocol"] = "protocol") -> None:
        super().__init__(reason)
        self.kind = kind


class Program:
    """One process, which plays all of its bot's batches. It ends when its bot is forgotten."""

    def __init__(self, manifest: Manifest, folder: Path) -> None:
        self._manifest, self._folder = manifest, folder
        self._batches = count(1)
        self._lock = threading.Lock()
        self._launch()

    def _launch(self) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": _PIPE_BYTES}
        self._process = launch(self._manifest.command, self._folder, **pipes)
        _widen(self._process.stdin)
        self._parent = os.getpid()
        self._unread = b""
        self._finished: list[int] = []
        weakref.finalize(self, _stop, self._process, self._parent)

    def begin(self, owner: object, rows: int, seed: int, rules: Rules) -> int:
        """Announce a batch, which lasts as long as `owner`, and give its number."""
        if self._parent != os.getpid():
            # A forked worker must not share its parent's pipes.
            self._launch()
        while self._finished:
            self.tell(messages.end(self._finished.pop(0)))
        batch = next(self._batches)
        weakref.finalize(owner, self._finished.append, batch)
        self.tell(messages.start(batch, rows, seed, rules))
        return batch

    def tell(self, message: bytes) -> None:
        with self._lock:
            self._write(message)

    def ask(self, message: Sequence[Buffer], size: int) -> list[Any]:
        with self._lock:
            self._write(*message)
            line = self._read_line()
            extra = self._unread.strip()
        try:
            answers = json.loads(line)
        except (ValueError, RecursionError):
            answers = None
        if not isinstance(answers, list):
            raise ProgramError(
                f"wrote a line that is no answer: {_shown(line)}. An answer is a JSON list with a "
                "number for each view. Print anything else to standard error"
            )
        if len(answers) != size:
            raise ProgramError(
                f"wrote a line that is no answer: {_shown(line)} has {len(answers):,} numbers, "
                f'for {size:,} views. A message that has no "views" takes no answer'
            )
        if extra:
            raise ProgramError(
                f"wrote a line that is no answer, after its answer: {_shown(extra)}. "
                "Print anything else to standard error"
            )
        return answers

    def why_silent(self) -> str:
        """What to tell the author of a program that is being waited for."""
        if self._unread.strip():
            return f"It has written {_shown(self._unread)}, but must end that line and flush it"
        return "A program must answer each line as it comes, and then flush its standard output"

    def _write(self, *parts: Buffer) -> None:
        assert self._process.stdin
        # If it has gone, the next read says how, after whatever it wrote first.
        with suppress(OSError):
            self._process.stdin.writelines(parts)
            self._process.stdin.flush()

    def _read_line(self) -> bytes:
        assert self._process.stdout
        while b"\n" not in (waiting := self._unread.lstrip()):
            if len(waiting) > MAX_ANSWER_BYTES:
                raise ProgramError(f"wrote a line that is no answer: {_shown(waiting)} never ends")
            if not (more := os.read(self._process.stdout.fileno(), 2**16)):
                raise self._ending()
            self._unread = waiting + more
        line, _, self._unread = waiting.partition(b"\n")
        return line

    def _ending(self) -> ProgramError:
        try:
            code = self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return ProgramError("closed its standard output")
        how = f"exited with code {code}" if code >= 0 else f"exited, killed by signal {-code}"
        advice = "Its log may say why" if code else "It must go on until its input ends"
        return ProgramError(f"{how}. {advice}", "exit")


def _widen(pipe: Any) -> None:
    """So that a long line takes the two processes fewer turns. The system may refuse."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _shown(line: bytes) -> str:
    text = line.strip()[: _SHOWN + 1].decode(errors="replace")
    return repr(text[:_SHOWN] + "…" * (len(text) > _SHOWN))


def _stop(process: "subprocess.Popen[bytes]", parent: int) -> None:
    if os.getpid() == parent:
        process.kill()
        with suppress(OSError), process:
            pass


class ProgramBot(BatchBot):
    """One batch of a program's seats. `program_bot` makes the subclass for a program."""

    program: ClassVar[Program]
    _batch = _rows = 0

    def bid_batch(self, views: Views) -> list[Any]:
        self._begin(views.rules, len(views))
        return self._ask("bid", views)

    def _begin(self, rules: Rules, rows: int) -> None:
        if rows != self._rows:
            seed = int(self.rng.integers(2**63))
            self._batch, self._rows = self.program.begin(self, rows, seed, rules), rows

    def _ask(self, kind: str, views: Views, outcries: Outcries | None = None) -> list[Any]:
        # Where the rules leave no lots, the till's question comes before any bid.
        self._begin(views.rules, self._rows or int(views.rows.max()) + 1)
        return self.program.ask(messages.question(kind, self._batch, views, outcries), len(views))


class _Observes(ProgramBot):
    def observe_batch(self, events: Sequence[Event]) -> None:
        if self._batch:
            self.program.tell(messages.news(self._batch, events))


class _Revises(ProgramBot):
    def revise_batch(self, views: Views, outcries: Outcries) -> list[Any]:
        return self._ask("revise", views, outcries)


class _AddsToStakes(ProgramBot):
    def add_to_stakes_batch(self, views: Views) -> list[Any]:
        return self._ask("add_to_stakes", views)


def program_bot(manifest: Manifest, folder: Path) -> type[ProgramBot]:
    """Start the program in a folder that has been built.

    Its class has only the methods that `bot.toml` asks for, so a match never calls the others.
    """
    asked = {
        _Observes: manifest.observe,
        _Revises: manifest.revise,
        _AddsToStakes: manifest.add_to_stakes,
    }
    bases = (*filter(asked.get, asked), ProgramBot)
    attributes = {"program": Program(manifest, folder), "name": manifest.name or folder.name}
    return type("Program", bases, attributes)
