"""What one run holds while it lasts: a scratch folder, and the processes that do its work."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from hn_agents.loading.confinement import needs_sandbox
from hn_env import InputError
from hn_env.support.extras import require
from hn_tournaments.entrants.intake import Intake
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.executors import Backend, Executor, WorkerPool, default_workers
from hn_tournaments.execution.interruption import Interruption
from hn_tournaments.faults import naming_a_full_disk
from hn_tournaments.isolation.pool import WorkerSetup
from hn_tournaments.isolation.reaper import Reaper
from hn_tournaments.isolation.sandbox import require_sandbox
from hn_tournaments.isolation.streams import IN_BOT
from hn_tournaments.settings import Execution, Limits

_WATCH_SECONDS = 0.25


class Workspace(ExitStack):
    """Take the entrants in through `intake`, and then ask for the `executor`."""

    def __init__(self, execution: Execution) -> None:
        super().__init__()
        if IN_BOT in os.environ:
            # Its entrants would load this same file, and so on without end.
            raise InputError(
                'A bot\'s file starts a tournament. Put that under `if __name__ == "__main__":`.'
            )
        self.execution = execution
        self.require_tools()
        with naming_a_full_disk():
            self.scratch = Path(tempfile.mkdtemp(prefix="hn-"))
        self._reaper = Reaper()
        self.callback(self._reaper.close)
        self._reaper.remove_later(self.scratch)
        self.callback(shutil.rmtree, self.scratch, ignore_errors=True)
        self.enter_context(naming_a_full_disk(self.scratch))
        self.intake = Intake(self.scratch, shipped=execution.scheduler is not None)
        # Folders that are hidden from a sandbox, like the entrants' own files.
        self.private: list[Path] = []
        self._interruption = Interruption()

    def stop(self) -> None:
        """From any thread: have the work end at once, with a `CancelledRunError`."""
        self._interruption.stopped = True

    def drop(self, name: str) -> None:
        """From any thread: have the matches go on without the snapshot of this name.

        If it is still being screened or checked, that is cancelled as by `stop`.
        """
        self._interruption.dropped.add(name)

    def watch(self, check: Callable[[], None]) -> None:
        """Call `check` in a thread, several times a second, until the workspace is closed."""
        closed = threading.Event()

        def keep_checking() -> None:
            while not closed.wait(_WATCH_SECONDS):
                check()

        watcher = threading.Thread(target=keep_checking, daemon=True)
        watcher.start()
        self.callback(watcher.join)
        self.callback(closed.set)

    def require_tools(self) -> None:
        execution = self.execution
        if execution.sandbox and not execution.scheduler:
            require_sandbox()
        if execution.scheduler:
            require("distributed")

    def executor(self, entries: Sequence[Snapshot], limits: Limits) -> Executor:
        sources = [entry.source for entry in entries]
        if not self.execution.sandbox and any(map(needs_sandbox, sources)):
            if self.execution.in_process:
                raise InputError(
                    "These entrants are stored in a league whose bots run in the sandbox, so they "
                    "can't run in this process. If you trust one, write trusted: before its path."
                )
            self.execution = replace(self.execution, sandbox=True)
            self.require_tools()
        execution = self.execution
        paths = {s.within or s.location for s in sources if s.is_on_disk}
        setup = WorkerSetup(
            str(self.scratch),
            limits,
            execution.sandbox,
            execution.in_process,
            remote=execution.scheduler is not None,
            hidden=(*paths, *(str(path.resolve()) for path in self.private)),
        )
        workers = execution.workers or default_workers(sum(s.is_code for s in sources))
        backend: Callable[[], Backend] | None = None
        if execution.scheduler:
            from hn_tournaments.execution.dask import Cluster

            backend = partial(Cluster, setup, execution.scheduler)
        elif workers > 1 and not execution.in_process:
            backend = partial(WorkerPool, setup, workers, self._reaper)
        self._interruption.expect(entry.name for entry in entries if entry.name)
        executor = Executor(setup, backend, self._interruption)
        self.callback(executor.close)
        return executor
