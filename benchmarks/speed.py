"""Measure each of our paths beside a peer, on one core, and print the table of docs/performance.md.

Usage: make bench, or python benchmarks/speed.py [ROW...] [--against CHECKOUT] with the `bench`
extra installed. `--against` also measures another checkout of this project, in turn with this one.
"""

import os

# Before any library counts the cores. The commands that are measured inherit both.
os.environ["OMP_NUM_THREADS"] = "1"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median_low

import environments
import peers
from environments import Rate

import commands

HERE = Path(__file__).resolve().parent
ROUNDS = 3
# Our path, and its peer.
ROWS = {
    "engine": (environments.batched_engine, peers.pgx_kuhn_poker),
    "limit": (environments.batched_engine, environments.filling_memory),
    "make_vec": (environments.vector_env, peers.open_spiel_raw),
    "history": (environments.vector_env_with_history, environments.vector_env),
    "gymnasium": (environments.gymnasium_env, peers.open_spiel_rl_environment),
    "parallel": (environments.parallel_env, peers.open_spiel_rl_environment),
    "tournament": (commands.tournament, peers.axelrod_tournament),
    "train": (commands.training, peers.cartpole_ppo),
    "lookahead": (commands.lookahead_training, peers.cartpole_ppo),
}


def measured_in(checkout: Path, path: Callable[[], Rate]) -> Rate | None:
    """In a fresh process that imports that checkout. None if it fails, as one without it will."""
    folders = [HERE, *(checkout / part for part in (".", "agents", "train", "tournaments"))]
    program = f"from {path.__module__} import {path.__name__} as path; print(*path())"
    done = subprocess.run(
        [sys.executable, "-P", "-c", program],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, folders))},
        stdout=subprocess.PIPE,
    )
    return None if done.returncode else Rate(*map(float, done.stdout.split()))


def row(name: str, against: Path | None) -> list[str]:
    path, peer = ROWS[name]
    rates, peers_rates, changes = [], [], []
    # In turn, so that a change in the machine's speed falls on all.
    for _ in range(ROUNDS):
        rate = measured_in(HERE.parent, path) or sys.exit(f"The row {name} failed.")
        rates.append(rate)
        if against and (other := measured_in(against, path)):
            changes.append(rate.decisions / other.decisions)
        peers_rates.append(peer())
    ours, theirs = median_low(rates), median_low(peers_rates)
    ratio = ours.decisions / theirs.decisions
    return [
        *(name, f"{ours.decisions:,.0f}", f"{ours.table_steps:,.0f}"),
        *(peer.__name__, f"{theirs.decisions:,.0f}", f"{ratio:.2f}×"),
        *[", ".join(f"{change:.2f}×" for change in sorted(changes))] * bool(against),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"Of {', '.join(ROWS)}.")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    asked = parser.parse_args()
    if unknown := [name for name in asked.rows if name not in ROWS]:
        parser.error(f"there is no row called {unknown[0]}")
    if asked.against and not (asked.against / "hn_env").is_dir():
        parser.error(f"{asked.against} is not a checkout of this project")
    headings = ["Path", "Decisions", "Table-steps", "Peer", "Its decisions", "Ratio"]
    headings += ["Over the other checkout, by round"] * bool(asked.against)
    print(f"Per second of one core, the median of {ROUNDS}. The peers play other games.\n")
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for name in asked.rows or ROWS:
        print(f"| {' | '.join(row(name, asked.against and asked.against.resolve()))} |", flush=True)


if __name__ == "__main__":
    main()
