"""Train each algorithm at its defaults, and rank them, for docs/training.md.

The runs stay in runs/algorithms. One that is there already is not trained again.
"""

import time
from pathlib import Path

from hn_agents import HEURISTICS, load_bot
from hn_tournaments import run_tournament
from hn_train import Settings, evaluate, train

FOLDER = Path("runs/algorithms")
RUNS = {
    **{algo: {"algo": algo} for algo in ("ppo", "maskable-ppo", "a2c", "dqn")},
    "ppo-wins": {"objective": "wins"},
}


def rank(entrants):
    for row in run_tournament(entrants, seed=2, matches=40_000, workers=1).leaderboard:
        margin = f"{row.margin:+.2f} ± {row.margin_ci[1] - row.margin:.2f}"
        share = f"{row.win_share:.1%} ± {100 * (row.win_share_ci[1] - row.win_share):.1f}"
        print(f"| {row.rank} {row.rank_range} | {row.name} | {margin} | {share} |")


if __name__ == "__main__":
    for name, changes in RUNS.items():
        if not (FOLDER / name).exists():
            start = time.process_time()
            run = train(Settings(out=FOLDER / name, seed=1, **changes))
            print(f"{name}: {run.steps:,} steps in {time.process_time() - start:.0f} CPU-seconds")

    print("\nppo alone among copies of each heuristic")
    for name, bot in HEURISTICS.items():
        margin = evaluate(load_bot(FOLDER / "ppo"), bot, seed=2).margin
        print(f"| {name} | {margin.mean:+.2f} ± {margin.error:.2f} |")
    print("\nppo and the built-ins")
    rank([FOLDER / "ppo"])
    print("\nAll of them and the built-ins")
    rank([FOLDER])
