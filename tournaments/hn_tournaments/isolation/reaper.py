"""Ending child processes, even when their parent is killed without warning.

The reaper is a small process in a session of its own. It is told of each child and each scratch
folder. When its pipe closes, which happens however the parent ends, it removes what is left.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from hn_tournaments.isolation.streams import python_module


def kill_trees(pids: Iterable[int]) -> None:
    """Kill these children, their descendants, and the process groups that any of them lead."""
    doomed = list(pids)
    if not doomed:
        return
    children = defaultdict(list)
    for process in psutil.process_iter(["ppid"]):
        children[process.info["ppid"]].append(process.pid)
    for pid in doomed:
        doomed += children.pop(pid, [])
    for pid in doomed:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
        with suppress(psutil.Error):
            psutil.Process(pid).kill()


class Reaper:
    """The parent's end. The process starts when there is first something to tell it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def watch(self, pid: int) -> None:
        self._tell("watch", pid)

    def forget(self, pid: int) -> None:
        self._tell("forget", pid)

    def remove_later(self, folder: Path) -> None:
        self._tell("remove", str(folder))

    def _tell(self, *message: object) -> None:
        if self._process is None:
            self._process = subprocess.Popen(
                python_module(__name__),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        assert self._process.stdin
        self._process.stdin.write(json.dumps(message).encode() + b"\n")

    def close(self) -> None:
        if self._process:
            self._process.communicate()
            self._process = None


def main() -> None:
    pids: set[int] = set()
    folders: set[str] = set()
    actions = {"watch": pids.add, "forget": pids.discard, "remove": folders.add}
    for line in sys.stdin:
        action, value = json.loads(line)
        actions[action](value)  # type: ignore[operator]
    kill_trees(pids)
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
