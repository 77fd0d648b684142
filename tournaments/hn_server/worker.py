"""The process that checks uploads and plays the matches, so that the web process never waits."""

import json
import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NoReturn

from hn_env import InputError
from hn_env.support.text import printable
from hn_tournaments.isolation.streams import python_module, start_apart, take_pipes
from hn_tournaments.league import serving
from hn_tournaments.settings import Execution

_POLL_SECONDS = 0.25
_RETRY_SECONDS = 5
_log = logging.getLogger(__name__)


@contextmanager
def working(folder: Path, execution: Execution) -> Iterator[None]:
    """Keep a worker on the league's queue, and start another if it dies."""
    orders = json.dumps([str(folder.absolute()), execution.workers, execution.scheduler])
    stopped = threading.Event()

    def keep_one() -> None:
        while not stopped.is_set():
            with start_apart([*python_module(__name__), orders], stdin=subprocess.PIPE) as worker:
                while worker.poll() is None and not stopped.wait(_POLL_SECONDS):
                    pass
            if not stopped.is_set():
                _log.warning("The worker ended with %s. Starting another.", worker.returncode)
                stopped.wait(_RETRY_SECONDS)

    keeper = threading.Thread(target=keep_one, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopped.set()
        keeper.join()


def _end_with(server: IO[bytes]) -> NoReturn:
    """The pipe closes however the server ends. A league is safe from a kill at any moment."""
    os.read(server.fileno(), 1)
    os._exit(0)


def _work(folder: str, workers: int | None, scheduler: str | None) -> NoReturn:
    trouble = None
    while True:
        try:
            league = serving.League.open(folder)
            if serving.needs_settling(league):
                serving.settle(league, workers=workers, scheduler=scheduler)
            trouble = None
        except (InputError, OSError) as error:
            if str(error) != trouble:
                trouble = str(error)
                _log.warning(
                    "The queue waits, and loses nothing: %s", printable(trouble, lines=True)
                )
        time.sleep(_RETRY_SECONDS if trouble else _POLL_SECONDS)


def main() -> None:
    threading.Thread(target=_end_with, args=take_pipes()[:1], daemon=True).start()
    if hasattr(os, "nice"):
        # Viewers come before matches.
        os.nice(5)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    for package in ("__main__", "hn_tournaments"):
        logging.getLogger(package).setLevel(logging.INFO)
    _work(*json.loads(sys.argv[1]))


if __name__ == "__main__":
    main()
