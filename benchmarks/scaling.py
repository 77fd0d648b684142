"""How time and memory grow, and how long the commands take to start, for docs/performance.md.

Usage: python benchmarks/scaling.py [start] [workers] [matches] [entrants]
"""

import os
import sys
import tempfile
from statistics import median

from commands import hn, plain_tournament

SMALL_DUEL = ("duel", "half", "all-in", "--matches", 600, "--seed", 1)


def row(title, cost):
    memory = f"{cost.megabytes:,.0f} MB" if cost.megabytes else ""
    print(f"| {title} | {cost.seconds:.2f} s | {memory} |", flush=True)


def start():
    with tempfile.TemporaryDirectory() as cache:
        row("the first duel", hn(*SMALL_DUEL, env={**os.environ, "NUMBA_CACHE_DIR": cache}))
    for title, arguments in (("a small duel", SMALL_DUEL), ("hn --help", ["--help"])):
        row(title, median(hn(*arguments) for _ in range(5)))


def workers():
    for count in (1, 2):
        row(f"40 bots and the built-ins, {count} workers", plain_tournament(40, "--workers", count))


def matches():
    for count in (20_000, 200_000):
        cost = plain_tournament(10, "--no-baselines", "--matches", count, memory=True)
        row(f"10 bots, {count:,} matches each", cost)


def entrants():
    for count in (20, 200):
        row(f"{count} bots", plain_tournament(count, "--no-baselines", memory=True))


if __name__ == "__main__":
    for part in (start, workers, matches, entrants):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
