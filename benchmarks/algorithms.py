"""Train each algorithm over three seeds, and rank them, for docs/reference/training-results.md.

The runs stay in runs/algorithms. One that is there already is not trained again.
Usage: python benchmarks/algorithms.py [NAME...]. With names, it only trains those.
"""

import os
import sys
from pathlib import Path

from hn_agents import HEURISTICS
from hn_tournaments import run_tournament
from hn_train import Settings, train_seeds

FOLDER = Path("runs/algorithms")
SEEDS = 3
# The slower ones get fewer steps than their default, so that none costs more than PPO.
METHODS = {
    "ppo": {},
    "lookahead": {"algo": "lookahead"},
    "lookahead-wins": {"algo": "lookahead", "objective": "wins"},
    "a2c": {"algo": "a2c"},
    "dqn": {"algo": "dqn", "steps": 7_000_000},
    "maskable-ppo": {"algo": "maskable-ppo", "steps": 2_500_000},
}


def train(name):
    if not (FOLDER / name).exists():
        before = sum(os.times()[2:4])
        family = train_seeds(Settings(out=FOLDER / name, seed=1, **METHODS[name]), SEEDS)
        seconds = (sum(os.times()[2:4]) - before) / SEEDS
        print(f"{name}: {family.runs[0].steps:,} steps in {seconds:.0f} CPU-seconds", flush=True)


def show(row):
    margin = f"{row.margin:+.2f} ± {row.margin_ci[1] - row.margin:.2f}"
    share = f"{row.win_share:.1%} ± {100 * (row.win_share_ci[1] - row.win_share):.1f}"
    print(f"| {row.name} | {margin} | {share} |")


def rank():
    print("\nAll the methods and the built-ins")
    result = run_tournament([FOLDER / name for name in METHODS], seed=2, matches=10_000)
    rivals = [result[name] for name in ("master", "champion", "tactician")]
    for row in sorted([*result.families, *rivals], key=lambda row: -row.margin):
        show(row)
    for seed in range(1, SEEDS + 1):
        print(
            f"\nSeed {seed} of ppo and lookahead, the champion and the heuristics: the first four"
        )
        agents = [FOLDER / name / f"seed-{seed}" for name in ("ppo", "lookahead")]
        result = run_tournament([*agents, "champion", *HEURISTICS], baselines=False, seed=2)
        for row in result.leaderboard[:4]:
            show(row)


if __name__ == "__main__":
    for method in sys.argv[1:] or METHODS:
        train(method)
    if len(sys.argv) == 1:
        rank()
