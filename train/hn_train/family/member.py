"""One seed's run, in a process of its own.

Not `multiprocessing`, which would run the caller's script again on macOS and Windows.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import cloudpickle

from hn_env import BotError, InputError
from hn_tournaments.isolation.streams import python_module, take_pipes
from hn_train.settings import Settings
from hn_train.trainer import Run, train


class Member:
    """Iterate over it for the run as it goes on. It ends with the process that started it."""

    def __init__(self, settings: Settings, resume: bool) -> None:
        self._settings = settings
        self._order = cloudpickle.dumps((settings, resume))
        self._process = subprocess.Popen(
            python_module(__name__), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def __iter__(self) -> Iterator[Run]:
        with self._process as process:
            assert process.stdin
            assert process.stdout
            # The path goes first, since an opponent's class may come from a module of the caller's.
            process.stdin.write(pickle.dumps(sys.path) + self._order)
            process.stdin.close()
            with suppress(EOFError, pickle.UnpicklingError):
                while not isinstance(news := pickle.load(process.stdout), Exception):
                    yield _with_opponents(news, self._settings)
                raise news
        if process.returncode:
            raise InputError(
                f"The run in {self._settings.out} ended with the status {process.returncode}. "
                "What it saved is safe, and --resume goes on from there."
            )

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def _with_opponents(run: Run, of: Settings) -> Run:
    return replace(run, settings=replace(run.settings, opponents=of.opponents))


def _train_as_told() -> None:
    orders, reports = take_pipes()
    sys.path[:] = pickle.load(orders)
    settings, resume = pickle.load(orders)

    def report(news: Run | Exception) -> None:
        if isinstance(news, Run):
            # The caller has the opponents, which may be large or hard to pickle.
            news = _with_opponents(news, Settings())
        try:
            reports.write(pickle.dumps(news))
            reports.flush()
        except OSError:
            # Nobody is listening any more.
            os._exit(1)

    try:
        train(settings, resume=resume, overwrite=not resume, on_progress=report)
    except (InputError, BotError, OSError) as error:
        report(error)


if __name__ == "__main__":
    try:
        _train_as_told()
    except KeyboardInterrupt:
        sys.exit(130)
