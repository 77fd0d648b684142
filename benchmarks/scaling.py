"""How time and memory grow, and how long the commands take to start, for docs/performance.md.

Usage: python benchmarks/scaling.py [start] [workers] [matches] [entrants] [thousand] [league]
                                    [sandboxed_league]

It needs Linux, where it can count the CPU time of every process that a command leaves behind.
"""

import ctypes
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from commands import PLAIN_BOT, hn, plain_tournament

_PR_SET_CHILD_SUBREAPER = 36
SMALL_DUEL = ("duel", "half", "all-in", "--matches", 600, "--seed", 1)


def adopt_orphans():
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def cpu_seconds():
    """Of this process and all of its own that have ended, adopted orphans among them."""
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return sum(os.times()[:4])


def row(title, command, *arguments, **options):
    # Less our own, which goes on measuring the memory.
    before = cpu_seconds() - time.process_time()
    cost = command(*arguments, **options)
    cpu = cpu_seconds() - time.process_time() - before
    memory = f"{cost.megabytes:,.0f} MB" if cost.megabytes else ""
    print(f"| {title} | {cost.seconds:.2f} s | {cpu:.1f} s | {memory} |", flush=True)
    return cpu


def start():
    with tempfile.TemporaryDirectory() as cache:
        row("the first duel", hn, *SMALL_DUEL, env={**os.environ, "NUMBA_CACHE_DIR": cache})
    for title, arguments in (("a small duel", SMALL_DUEL), ("hn --help", ["--help"])):
        print(f"| {title} | {median(hn(*arguments).seconds for _ in range(5)):.2f} s | | |")


def workers():
    for count in (1, 2):
        row(f"40 bots and the built-ins, {count} workers", plain_tournament, 40, "--workers", count)


def alone(bots, matches):
    title, flags = f"{bots:,} bots, {matches:,} matches each", ("--matches", matches)
    return row(title, plain_tournament, bots, "--no-baselines", *flags, memory=True)


def matches():
    for count in (20_000, 200_000):
        alone(10, count)


def entrants():
    few, many = alone(20, 20_000), alone(200, 20_000)
    print(f"Ten times the entrants take {many / few:.1f} times the CPU.")


def thousand():
    alone(1_000, 2_000)


def league(sandbox=False, matches=12_000):
    """One worker on both sides, since each further one loads every bot again in the full run."""

    def cost(title, *arguments):
        if not sandbox:
            return row(title, hn, *arguments)
        # The CPU time of a process that ends with its sandbox is not handed on to ours.
        seconds = hn(*arguments).seconds
        print(f"| {title}, in the sandbox | {seconds:.2f} s | | |", flush=True)
        return seconds

    with tempfile.TemporaryDirectory() as folder:
        bots, to = Path(folder, "bots"), ("--to", Path(folder, "league"))
        bots.mkdir()

        def write(number, eagerness):
            path = bots / f"bot{number}.py"
            path.write_text(PLAIN_BOT.format(dealing=1 + number % 5, eagerness=eagerness))
            return path

        for number in range(60):
            write(number, 4 + number / 4)
        hn("league", "init", to[1])
        hn("submit", bots, *to, "--matches", 1)
        flags = (*to, "--matches", matches, "--workers", 1, *["--sandbox"] * sandbox)
        full = cost("a league of 60 and the built-ins", "submit", *flags)
        one = median(cost("one new version", "submit", write(n, 3), *flags) for n in range(3))
        print(f"That is {one / full:.1%} of the full run.", flush=True)


def sandboxed_league():
    league(sandbox=True)


if __name__ == "__main__":
    adopt_orphans()
    for part in (start, workers, matches, entrants, thousand, league, sandboxed_league):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
