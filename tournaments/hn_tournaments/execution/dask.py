"""The same units of work, on a Dask cluster. The entrants' files are shipped to its workers."""

import asyncio
import hashlib
import logging
import shutil
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from distributed.comm.core import CommClosedError

from hn_env import InputError
from hn_tournaments.entrants.copying import pack, unpack
from hn_tournaments.execution.play_unit import Runner
from hn_tournaments.faults import StoppedError, naming_a_full_disk
from hn_tournaments.isolation.pool import WorkerSetup
from hn_tournaments.isolation.reaper import Reaper

# A worker frees what it holds for a run that it has not heard from for this long.
IDLE_SECONDS = 20
# How long the scheduler has to answer, at first or once the line has broken.
CONNECT_SECONDS = 10


@cache
def installed() -> str:
    """What must be the same on every machine for a unit to come out the same.

    Two checkouts can share a version's number, so the files count too.
    """
    digest = hashlib.sha256()
    for name in ("hn_env", "hn_agents", "hn_tournaments"):
        root = Path(import_module(name).__path__[0])
        for file in sorted([*root.rglob("*.py"), *root.rglob("*.safetensors")], key=Path.as_posix):
            # Git may have given a checkout on Windows other line endings.
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    python = f"Python {sys.version_info.major}.{sys.version_info.minor}"
    return f"high-hopes {metadata.version('high-hopes')} ({digest.hexdigest()[:8]}) on {python}"


class Shipment(WorkerPlugin):
    """The entrants' files, unpacked on each worker, those that join later too."""

    def __init__(self, setup: WorkerSetup) -> None:
        self.name = f"high-hopes-{uuid.uuid4().hex}"
        self.worker_setup = setup
        self.wanted = installed()
        self.archive = pack(Path(setup.scratch), Path(setup.scratch).glob("*/**/*"))

    def setup(self, worker: Any) -> None:
        self.lock = threading.Lock()
        self.runners: dict[int, Runner] = {}
        self.folder: Path | None = None
        self.busy = 0
        self.timer = threading.Timer(IDLE_SECONDS, self.teardown)

    def run(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        if installed() != self.wanted:
            raise StoppedError(
                f"A worker has {installed()}, and this machine has {self.wanted}. Install the same "
                "on the whole cluster, and start its workers again."
            )
        with self.lock:
            self.timer.cancel()
            self.folder = self.folder or self._unpack()
            if (thread := threading.get_ident()) not in self.runners:
                self.runners[thread] = Runner(replace(self.worker_setup, scratch=str(self.folder)))
            runner = self.runners[thread]
            self.busy += 1
        try:
            return task(runner, *arguments)
        finally:
            with self.lock:
                self.busy -= 1
                # An organiser that is killed says no goodbye, and its bots must still end.
                self.timer.cancel()
                self.timer = threading.Timer(IDLE_SECONDS, self.teardown)
                self.timer.daemon = True
                self.timer.start()

    def _unpack(self) -> Path:
        with naming_a_full_disk():
            folder, self.reaper = Path(tempfile.mkdtemp(prefix="hn-")), Reaper()
            self.reaper.remove_later(folder)
            try:
                unpack(self.archive, folder)
            except OSError:
                # A bot with half of its files would be blamed for the rest.
                self.reaper.close()
                raise
        return folder

    def teardown(self, worker: Any = None) -> None:
        with self.lock:
            if self.folder is None or (self.busy and worker is None):
                return
            while self.runners:
                self.runners.popitem()[1].close()
            self.reaper.close()
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder = None


def _run(shipment: str, task: Callable[..., Any], arguments: "_Opaque") -> Any:
    plugin: Any = get_worker().plugins[shipment]
    return plugin.run(task, arguments.values)


class _Opaque:
    """Keeps Dask from searching a job for tasks of its own."""

    def __init__(self, values: tuple[Any, ...]) -> None:
        self.values = values


def _is_not_cancelled(record: logging.LogRecord) -> bool:
    """A client that has lost its scheduler logs a traceback for each task that it gives up."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


class Cluster:
    def __init__(self, setup: WorkerSetup, address: str) -> None:
        connect: Callable[..., Any] = Client
        try:
            self._client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
        self._address = address
        logging.getLogger("distributed.client").addFilter(_is_not_cancelled)
        self._shipment = Shipment(setup)
        try:
            with self._in_touch():
                self._client.register_plugin(self._shipment, name=self._shipment.name)
                threads = self._client.nthreads()
        except StoppedError:
            self._client.close()
            raise
        if not threads:
            logging.getLogger(__name__).info("Waiting for a worker: dask worker %s", address)

    @contextmanager
    def _in_touch(self) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            raise StoppedError(
                f"{installed()} must be installed on the whole cluster: {error}"
            ) from None
        except KilledWorker:
            raise StoppedError("Several workers in turn died on one unit of work.") from None
        except Exception as error:
            # Dask has several errors for it, depending on when the line broke.
            lost = isinstance(error, CancelledError | CommClosedError)
            if not lost and self._client.status == "running":
                raise
            raise StoppedError(f"The Dask scheduler at {self._address} is lost.") from None

    @property
    def slots(self) -> int:
        with self._in_touch():
            return max(1, sum(self._client.nthreads().values()))

    def submit(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        with self._in_touch():
            name = self._shipment.name
            return self._client.submit(_run, name, task, _Opaque(arguments), pure=False)

    def has_ended(self, future: Any, seconds: float) -> bool:
        # An error of the task's own, or a lost line, is for `result` to raise.
        with suppress(Exception):
            future.exception(seconds)
        return bool(future.done()) or self._client.status != "running"

    def result(self, future: Any) -> Any:
        with self._in_touch():
            return future.result()

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.unregister_worker_plugin(self._shipment.name)
        self._client.close()
