"""Lookahead's speed beside another checkout's, and what a second core gives it.

Usage: python benchmarks/training_speed.py [--against CHECKOUT] [--steps N]
Without `--against` it times one thread and two on the clock, which needs two idle cores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 3


def start(checkout, steps, out, *flags):
    """`hn train --algo lookahead` at its defaults, from that checkout's code."""
    folders = [checkout / part for part in (".", "agents", "train", "tournaments")]
    command = [sys.executable, "-P", "-m", "hn_cli", "train", "--algo", "lookahead", "--seed", "1"]
    return subprocess.Popen(
        [*command, "--steps", str(steps), "--out", out, "--overwrite", *flags],
        env={
            **os.environ,
            "OMP_NUM_THREADS": "1",
            "PYTHONPATH": os.pathsep.join(map(str, folders)),
        },
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def cpu_seconds(process):
    before = sum(os.times()[2:4])
    if process.wait():
        sys.exit(f"This failed: {' '.join(process.args)}")
    return sum(os.times()[2:4]) - before


def compare(other, steps, scratch):
    """Both run at once, so that a change in the machine's speed falls on both."""
    checkouts = {"this checkout": ROOT, "the other": other}
    # The first pass compiles.
    for size in (1, steps):
        runs = {name: start(path, size, f"{scratch}/{name}") for name, path in checkouts.items()}
        seconds = {name: cpu_seconds(process) for name, process in runs.items()}
    for name, spent in seconds.items():
        print(f"{name}: {spent:.1f} CPU-seconds, or {steps / spent:,.0f} steps for each")
    print(f"This checkout is {seconds['the other'] / seconds['this checkout']:.2f} times as fast.")


def second_core(steps, scratch):
    def on_the_clock(threads):
        begun = time.perf_counter()
        cpu_seconds(start(ROOT, steps, scratch, "--set", f"threads={threads}"))
        return time.perf_counter() - begun

    cpu_seconds(start(ROOT, 1, scratch))
    gains = [on_the_clock(1) / on_the_clock(2) for _ in range(ROUNDS)]
    each = ", ".join(f"{gain:.2f}" for gain in gains)
    print(f"Two threads are {median(gains):.2f} times as fast as one. By round: {each}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--steps", type=int, help="Default: 7000000 with --against, or 2000000.")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if asked.against:
            compare(asked.against.resolve(), asked.steps or 7_000_000, folder)
        else:
            second_core(asked.steps or 2_000_000, folder)
