"""The same units of work, on a Dask cluster. The entrants' files are shipped to its workers."""

import io
import logging
import shutil
import tempfile
import threading
import uuid
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from distributed import Client, WorkerPlugin, get_worker

from hn_env import InputError
from hn_tournaments.execution.play_unit import Runner
from hn_tournaments.isolation.pool import Venue
from hn_tournaments.isolation.reaper import Reaper

# A worker frees what it holds for a run that it has not heard from for this long.
IDLE_SECONDS = 20


class Shipment(WorkerPlugin):
    """The entrants' files, unpacked on each worker, those that join later too."""

    def __init__(self, venue: Venue) -> None:
        self.name = f"high-hopes-{uuid.uuid4().hex}"
        self.venue = venue
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for file in venue.scratch.glob("*/**/*"):
                archive.write(file, file.relative_to(venue.scratch))
        self.archive = packed.getvalue()

    def setup(self, worker: Any) -> None:
        self.lock = threading.Lock()
        self.runners: dict[int, Runner] = {}
        self.folder: Path | None = None
        self.busy = 0
        self.timer = threading.Timer(IDLE_SECONDS, self.teardown)

    def run(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        with self.lock:
            self.timer.cancel()
            if self.folder is None:
                self.folder, self.reaper = Path(tempfile.mkdtemp(prefix="hn-")), Reaper()
                self.reaper.remove_later(self.folder)
                zipfile.ZipFile(io.BytesIO(self.archive)).extractall(self.folder)
            if (thread := threading.get_ident()) not in self.runners:
                self.runners[thread] = Runner(replace(self.venue, scratch=self.folder))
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


class Cluster:
    def __init__(self, venue: Venue, address: str) -> None:
        connect: Callable[..., Any] = Client
        try:
            self._client = connect(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
        self._shipment = Shipment(venue)
        try:
            self._client.register_plugin(self._shipment, name=self._shipment.name)
        except ImportError as error:
            self._client.close()
            raise InputError(
                f"high-hopes must be installed on the whole cluster: {error}"
            ) from None
        if not self._client.nthreads():
            logging.getLogger(__name__).info("Waiting for a worker: dask worker %s", address)

    @property
    def slots(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def submit(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        return self._client.submit(_run, self._shipment.name, task, _Opaque(arguments), pure=False)

    def close(self) -> None:
        with suppress(OSError):
            self._client.unregister_worker_plugin(self._shipment.name)
        self._client.close()
