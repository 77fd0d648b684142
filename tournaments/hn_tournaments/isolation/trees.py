"""Finding and ending a process with all that it started, and never anybody else's.

The system gives a dead process's id to a new one, so a process is known by its id and its start.
Run as a script, this is the reaper. It imports nothing of ours, so that it starts quickly.
"""

import json
import os
import shutil
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

# Of a process that is starting or ending, Windows gives errors that psutil passes on as they are.
UNREADABLE = (psutil.Error, OSError)
_LISTS_CHILDREN = Path(f"/proc/self/task/{os.getpid()}/children").exists()


def of_each_thread(process: psutil.Process, file: str) -> Iterator[bytes]:
    """What Linux says of each thread of a process."""
    with suppress(OSError):
        for thread in Path(f"/proc/{process.pid}/task").iterdir():
            with suppress(OSError):
                yield (thread / file).read_bytes()


def _children(parent: psutil.Process) -> Iterator[psutil.Process]:
    if _LISTS_CHILDREN:
        # A hundred times as fast as looking through every process.
        for pid in b" ".join(of_each_thread(parent, "children")).split():
            with suppress(*UNREADABLE):
                yield psutil.Process(int(pid))
        return
    # Windows keeps a dead parent's id. psutil passes over a "child" older than the process that is
    # asked, so each generation is asked for its own.
    with suppress(*UNREADABLE):
        yield from parent.children()


def walk(roots: Iterable[psutil.Process]) -> Iterator[psutil.Process]:
    """Those of these processes that are still there, and their descendants, parents first."""
    waiting, seen = list(roots), set()
    for process in waiting:
        if process not in seen and process.is_running():
            seen.add(process)
            yield process
            waiting += _children(process)


def kill_trees(roots: Iterable[psutil.Process]) -> None:
    """Kill these processes, their descendants, and the process groups that any of them lead."""
    roots, doomed = list(roots), []
    for process in walk(roots):
        doomed.append(process)
        # So that it starts no other between the search and the kill.
        with suppress(*UNREADABLE):
            process.suspend()
    for process in dict.fromkeys([*doomed, *roots]):
        # A group outlives its leader, and its id is not given out again while it lasts.
        if sys.platform != "win32" and (process.is_running() or not psutil.pid_exists(process.pid)):
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        with suppress(*UNREADABLE):
            process.kill()


def started(process: psutil.Process) -> float:
    """When it started, by a measure that is the same in whichever process asks."""
    # Linux counts from the boot, whose date moves when the clock is set.
    since = psutil.boot_time() if sys.platform == "linux" else 0.0
    return round(process.create_time() - since, 2)


def _reap() -> None:
    # A shutdown signals everything at once, and there is then the most to clear.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    processes: dict[int, psutil.Process] = {}
    folders = []
    for line in sys.stdin:
        match json.loads(line):
            case ["watch", pid, start]:
                with suppress(*UNREADABLE):
                    if started(process := psutil.Process(pid)) == start:
                        processes[pid] = process
            case ["forget", pid]:
                processes.pop(pid, None)
            case ["remove", folder]:
                folders.append(folder)
    kill_trees(processes.values())
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _reap()
