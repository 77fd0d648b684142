"""Measure each of our paths beside a peer, on one core, and print the table of docs/performance.md.

Usage: make bench, or python benchmarks/speed.py [ROW...] with the `bench` extra installed.
"""

import os
import sys

# Before any library counts the cores. The commands that are measured inherit both.
os.environ["OMP_NUM_THREADS"] = "1"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

from statistics import median_low

import environments
import peers

import commands

ROUNDS = 3
# Our path, its peer, and the ratio of their decisions that we must reach.
ROWS = {
    "engine": (environments.batched_engine, peers.pgx_kuhn_poker, 4),
    "make_vec": (environments.vector_env, peers.open_spiel_raw, 25),
    "gymnasium": (environments.gymnasium_env, peers.open_spiel_rl_environment, 2),
    "parallel": (environments.parallel_env, peers.open_spiel_rl_environment, 2),
    "tournament": (commands.tournament, peers.axelrod_tournament, 1.5),
    "train": (commands.training, peers.cartpole_ppo, 20),
}


def main() -> None:
    print(f"Per second of one core, the median of {ROUNDS}. The peers play other games.\n")
    print("| Path | Decisions | Table-steps | Peer | Its decisions | Ratio | Target |")
    print("|---|--:|--:|---|--:|--:|--:|")
    for name in sys.argv[1:] or ROWS:
        path, peer, target = ROWS[name]
        # In turn, so that a change in the machine's speed falls on both.
        rounds = [(path(), peer()) for _ in range(ROUNDS)]
        ours, theirs = map(median_low, zip(*rounds, strict=True))
        ratio = ours.decisions / theirs.decisions
        missed = ", missed" * (ratio < target)
        print(
            f"| {name} | {ours.decisions:,.0f} | {ours.table_steps:,.0f} | {peer.__name__} "
            f"| {theirs.decisions:,.0f} | {ratio:.1f}× | {target}×{missed} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
