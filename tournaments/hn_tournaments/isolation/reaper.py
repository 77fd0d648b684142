"""Ending child processes, even when their parent is killed without warning.

The reaper is a small process in a session of its own. It is told of each child and each scratch
folder. When its pipe closes, which happens however the parent ends, it removes what is left.
"""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from hn_tournaments.faults import StoppedError
from hn_tournaments.isolation import trees
from hn_tournaments.isolation.streams import start_apart


class Reaper:
    """The parent's end. The process starts when there is first something to tell it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def watch(self, pid: int) -> psutil.Process:
        """Take on a child that has just been started, and give the handle to end it by."""
        try:
            process = psutil.Process(pid)
            self._tell("watch", pid, trees.started(process))
        except trees.UNREADABLE:
            raise StoppedError("One of the run's own processes was killed.") from None
        return process

    def forget(self, pid: int) -> None:
        with suppress(OSError):
            self._tell("forget", pid)

    def remove_later(self, folder: Path) -> None:
        self._tell("remove", str(folder))

    def _tell(self, *message: object) -> None:
        if self._process is None:
            self._process = start_apart(
                [sys.executable, "-P", trees.__file__],
                outlives_console=True,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        assert self._process.stdin
        self._process.stdin.write(json.dumps(message).encode() + b"\n")

    def close(self) -> None:
        if self._process:
            self._process.communicate()
            self._process = None
