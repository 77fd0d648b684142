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
from typing import IO, Any, NoReturn

from hn_env import InputError
from hn_env.support.text import printable
from hn_tournaments.isolation.streams import python_module, start_apart, take_pipes
from hn_tournaments.league import serving
from hn_tournaments.league.serving import League
from hn_tournaments.settings import Execution

_POLL_SECONDS = 0.25
_RETRY_SECONDS = 5
_STALLED, _GOING = b"stalled\n", b"going\n"
_log = logging.getLogger(__name__)


@contextmanager
def working(folder: Path, execution: Execution) -> Iterator[threading.Event]:
    """Keep a worker on the league's queue. The event is set for as long as it can't go on."""
    options = {name: getattr(execution, name) for name in ("workers", "sandbox", "scheduler")}
    command = [*python_module(__name__), str(folder.absolute()), json.dumps(options)]
    stopped, stalled = threading.Event(), threading.Event()
    # A worker ends when this pipe closes, which it does however the server ends.
    lifeline, our_end = os.pipe()

    def keep_one() -> None:
        while not stopped.is_set():
            with start_apart(command, stdin=lifeline, stdout=subprocess.PIPE) as worker:
                for news in worker.stdout or ():
                    (stalled.set if news == _STALLED else stalled.clear)()
            if not stopped.is_set():
                stalled.set()
                _log.warning("The worker ended with %s. Starting another.", worker.returncode)
                stopped.wait(_RETRY_SECONDS)

    referee = threading.Thread(target=keep_one, daemon=True)
    referee.start()
    try:
        yield stalled
    finally:
        stopped.set()
        os.close(our_end)
        referee.join()
        os.close(lifeline)


def _end_with(lifeline: IO[bytes]) -> NoReturn:
    """At once, since a league is safe from a kill at any moment."""
    os.read(lifeline.fileno(), 1)
    os._exit(0)


def _settle(league: League, lane: serving.Lane, options: dict[str, Any]) -> None:
    waiting = [each for each in serving.queue(league) if each.slow == (lane == "slow")]
    serving.settle(league, lane, **options)
    for upload in (serving.find_upload(league, each.id) for each in waiting):
        if upload and upload.finished:
            _log.info("%s: %s%s", upload.name, upload.status, f" {upload.rank}" * bool(upload.rank))


def _work(
    league: League, lane: serving.Lane, options: dict[str, Any], server: IO[bytes] | None
) -> NoReturn:
    """Only the quick lane tells the `server` that it is held up, since the others wait for it.

    Whenever that lane is idle, it plays trials and viewings.
    """
    trouble, seen = None, None
    while True:
        try:
            # A revision is cheap to read, but misses a file that was changed or deleted by hand.
            if seen != (seen := (league.revision(), time.monotonic() // _RETRY_SECONDS)):
                _settle(league, lane, options)
                trouble = None
                if server:
                    os.write(server.fileno(), _GOING)
                    serving.practise(league, **options)
        except (InputError, OSError) as error:
            if trouble != (trouble := printable(str(error), lines=True)):
                _log.warning("The %s queue waits, and loses nothing: %s", lane, trouble)
        if server:
            os.write(server.fileno(), _STALLED if trouble else _GOING)
        time.sleep(_RETRY_SECONDS if trouble else _POLL_SECONDS)


def _work_slowly(league: League, options: dict[str, Any]) -> NoReturn:
    try:
        _work(league, "slow", options, None)
    except Exception:
        _log.exception("The slow lane broke.")
        os._exit(1)


def main() -> None:
    lifeline, server = take_pipes()
    threading.Thread(target=_end_with, args=[lifeline], daemon=True).start()
    if hasattr(os, "nice"):
        # Viewers come before matches.
        os.nice(5)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    for package in ("__main__", "hn_tournaments"):
        logging.getLogger(package).setLevel(logging.INFO)
    league, options = League(Path(sys.argv[1])), json.loads(sys.argv[2])
    # Before the threads, which would both import the engine.
    _ = serving.settle
    threading.Thread(target=_work_slowly, args=[league, options], daemon=True).start()
    _work(league, "quick", options, server)


if __name__ == "__main__":
    main()
