"""Where units of work run: in this process, in worker processes, or on a Dask cluster."""

import logging
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import IO, Any, Protocol, TypeVar

import psutil

from hn_env import InputError
from hn_tournaments.execution.interruption import Interruption
from hn_tournaments.execution.play_unit import Runner
from hn_tournaments.faults import StoppedError
from hn_tournaments.isolation import wire
from hn_tournaments.isolation.pool import WorkerSetup
from hn_tournaments.isolation.reaper import Reaper
from hn_tournaments.isolation.streams import python_module, start_apart, take_pipes
from hn_tournaments.isolation.trees import kill_trees
from hn_tournaments.schedule.designs import GROUP

Answer = TypeVar("Answer")

# Starting the workers takes longer than this many tasks do.
FEW_TASKS = 5
_WAIT_SECONDS = 0.2
# Generous sizes of a worker and of a plain bot's process, for the default number of workers.
_WORKER_BYTES, _BOT_BYTES = 200 * 2**20, 30 * 2**20


class Backend(Protocol):
    @property
    def slots(self) -> int:
        """How many tasks it can run at once."""

    def submit(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        """A future for `task(runner, *arguments)`."""

    def has_ended(self, future: Any, seconds: float) -> bool:
        """Wait for it for up to this long."""

    def result(self, future: Any) -> Any: ...

    def close(self) -> None: ...


class Executor:
    """Runs tasks, each a function of a `Runner`, and gives their answers in order."""

    def __init__(
        self,
        setup: WorkerSetup,
        make_backend: Callable[[], Backend] | None,
        interruption: Interruption,
    ) -> None:
        self.local = Runner(setup, interruption)
        self.interruption = interruption
        self._make_backend = make_backend
        self._backend = make_backend() if make_backend else None
        self._in_use = setup.remote

    def map(
        self,
        task: Callable[..., Answer],
        arguments: Iterable[tuple[Any, ...]],
        count: int,
        ahead: int = 0,
    ) -> Iterator[Answer]:
        """`count` is about how many tasks there are. Only a few run `ahead` of the reader."""
        if self._backend is None or (count <= FEW_TASKS and not self._in_use):
            yield from (self.here(task, *each) for each in arguments)
            return
        self._in_use, backend = True, self._backend
        self.local.pool.end_all()
        pending: deque[Any] = deque()
        try:
            for each in arguments:
                pending.append(backend.submit(task, each))
                if len(pending) > max(ahead, 2 * backend.slots):
                    yield self._answer(backend, pending.popleft())
            while pending:
                yield self._answer(backend, pending.popleft())
        finally:
            for future in pending:
                future.cancel()

    def here(self, task: Callable[..., Answer], *arguments: Any) -> Answer:
        """Run one task in this process."""
        try:
            return task(self.local, *arguments)
        finally:
            # An interruption kills bots, so whatever the task came to is not to be believed.
            self.interruption.heed()

    def _answer(self, backend: Backend, future: Any) -> Any:
        # On Windows, Ctrl-C too is heard only between two waits.
        while True:
            self.interruption.heed()
            if backend.has_ended(future, _WAIT_SECONDS):
                return backend.result(future)

    def abandon_tasks(self) -> None:
        """End those that are under way, with their bots. Later ones get new workers."""
        self.local.pool.end_all()
        if self._backend and self._make_backend:
            self._backend.close()
            self._backend = self._make_backend()

    def close(self) -> None:
        if self._backend:
            self._backend.close()
        self.local.close()


def default_workers(isolated: int) -> int:
    """A worker for each core, unless their bots' processes would not fit in the free memory."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    each = _WORKER_BYTES + _BOT_BYTES * min(isolated, GROUP)
    return max(1, min(cores, psutil.virtual_memory().available // each))


class WorkerPool:
    """Worker processes, each fed by a thread of its own.

    `multiprocessing` would run the user's main script again in each, and would put the current
    folder on their path, where a bot called random.py may lie.
    """

    def __init__(self, setup: WorkerSetup, slots: int, reaper: Reaper) -> None:
        self.slots = slots
        self._setup = setup
        self._reaper = reaper
        self._threads = ThreadPoolExecutor(slots)
        self._own = threading.local()
        self._children: dict[psutil.Process, subprocess.Popen[bytes]] = {}
        self._starting = threading.Lock()
        self._closed = False

    def submit(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        return self._threads.submit(self._call, task, arguments)

    def has_ended(self, future: Future[Any], seconds: float) -> bool:
        return bool(wait([future], seconds).done)

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    def _start(self) -> subprocess.Popen[bytes]:
        with self._starting:
            if self._closed:
                raise StoppedError("The run has ended.")
            pipe = subprocess.PIPE
            child = start_apart(python_module(__name__), stdin=pipe, stdout=pipe)
            self._children[self._reaper.watch(child.pid)] = child
        return child

    def _call(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        if fresh := not hasattr(self._own, "child"):
            self._own.child = self._start()
        try:
            if fresh:
                _post(self._own.child.stdin, self._setup)
            _post(self._own.child.stdin, (task, arguments))
            answer = _collect(self._own.child.stdout)
        # A dead pipe gives EPIPE, or on Windows EINVAL.
        except (EOFError, OSError):
            raise StoppedError(
                "A worker process was killed. If memory was short, try fewer --workers."
            ) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        with self._starting:
            self._closed = True
        kill_trees(self._children)
        self._threads.shutdown(cancel_futures=True)
        for child in self._children.values():
            self._reaper.forget(child.pid)
            with suppress(OSError), child:
                pass


def _pickled(message: Any) -> bytes:
    return pickle.dumps(message, pickle.HIGHEST_PROTOCOL)


def _pickled_error(error: Exception) -> bytes:
    """With its traceback as a note, which a pickle would lose."""
    trace = "".join(traceback.format_exception(error))
    if not isinstance(error, InputError | OSError):
        error.add_note(f"It arose in a worker process:\n{trace}")
    try:
        pickle.loads(pickled := _pickled(error))
    except Exception:
        return _pickled(RuntimeError(f"A worker process failed:\n{trace}"))
    return pickled


def _post(stream: IO[bytes], message: Any) -> None:
    wire.send(stream, wire.REQUEST, _pickled(message))


def _collect(stream: IO[bytes]) -> Any:
    # Both ends are our own code. No bot's code runs in a worker.
    return pickle.loads(wire.receive(stream)[1])


def _work() -> None:
    requests, replies = take_pipes()
    # What holds no user's code has given its notices in the organiser's process already.
    logging.disable()
    with suppress(EOFError, OSError):
        runner = Runner(_collect(requests))
        while True:
            request = wire.receive(requests)[1]
            try:
                task, arguments = pickle.loads(request)
                reply = _pickled(task(runner, *arguments))
            except Exception as error:
                reply = _pickled_error(error)
            wire.send(replies, wire.REQUEST, reply)
    os._exit(0)


if __name__ == "__main__":
    _work()
