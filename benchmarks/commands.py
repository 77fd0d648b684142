"""The speed of whole commands, run as a user runs them, with Python's start-up included."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from environments import Rate

PLAYERS = 6
PLAIN_BOT = """\
from hn_env import Bot


class MyBot(Bot):
    def bid(self, view):
        if view.seat == view.dealer:
            return view.purse // {dealing}
        return min({eagerness} * view.purse / view.lots_left, max(view.purses))
"""


class Cost(NamedTuple):
    seconds: float
    """On the clock."""
    megabytes: float
    """The peak over all of its processes, with shared pages counted once. 0 unless asked for."""
    output: str


def hn(*arguments, memory: bool = False, **options) -> Cost:
    command = [sys.executable, "-P", "-m", "hn_cli", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, stdout=output, stderr=errors, **options)
        while memory and process.poll() is None:
            peak = max(peak, _family_bytes(process.pid))
            # Seldom, since reading a hundred processes takes time from them.
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
        code = process.wait()
        seconds = time.perf_counter() - start
        for stream in (output, errors):
            stream.seek(0)
        if code:
            raise SystemExit(errors.read())
        return Cost(seconds, peak / 2**20, output.read())


def _family_bytes(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                usage = member.memory_full_info()
                total += getattr(usage, "pss", usage.rss)
    return total


def plain_tournament(bots: int, *flags, memory: bool = False) -> Cost:
    """`hn tournament` among files that each hold one plain `Bot`."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(bots):
            code = PLAIN_BOT.format(dealing=1 + number % 5, eagerness=4 + number / 4)
            Path(folder, f"bot{number}.py").write_text(code)
        return hn("tournament", folder, "--seed", 1, "--json", *flags, memory=memory)


def tournament() -> Rate:
    """Twelve plain bots, each in its own process, at the default number of matches.

    It is timed on the clock, which on one core counts every process and any waiting too.
    """
    cost = plain_tournament(12, "--no-baselines", "--workers", 1)
    bids = json.loads(cost.output)["bids"]
    return Rate(bids / cost.seconds, bids / PLAYERS / cost.seconds)


def training(steps: int = 2_000_000, *flags) -> Rate:
    """`hn train` at its defaults, evaluations and checkpoints included. Only the learner counts."""
    with tempfile.TemporaryDirectory() as folder:
        cost = hn("train", "--out", folder, "--steps", steps, "--seed", 1, *flags)
    return Rate(steps / cost.seconds, steps / cost.seconds)


def lookahead_training(steps: int = 2_000_000) -> Rate:
    """The same with `--algo lookahead`, whose every step tries all the bids that differ."""
    return training(steps, "--algo", "lookahead")
