"""Train the default lookahead under each auction, and rank it among the heuristics.

It prints the tables of "Under each auction" in docs/reference/training-results.md. The runs stay in
runs/auctions, and one that is there already is not trained again.
Usage: python benchmarks/learning_by_auction.py [AUCTION...] [revising]
"""

import sys
from pathlib import Path

import numpy as np

from hn_agents import HEURISTICS
from hn_env import Pool, Rules
from hn_env.auctions import AUCTIONS
from hn_tournaments import run_tournament
from hn_train import Estimate, Settings, evaluate, train

FOLDER = Path("runs/auctions")
RIVALS = [*HEURISTICS, "closer"]
PPO_STEPS = 1_000_000
SEEDS = (1, 2, 3)


def show(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def trained(auction, seed=1, algo="lookahead", **changes):
    out = FOLDER / "-".join(map(str, [auction, algo, *changes.values(), seed]))
    settings = Settings(out=out, algo=algo, rules={"auction": auction}, seed=seed, **changes)
    return train(settings, resume=(out / "checkpoint.safetensors").exists())


def rank(auction):
    folder = trained(auction).folder
    options = {"rules": Rules(auction=auction), "seed": 2, "workers": 1, "matches": 10_000}
    result = run_tournament([folder, *RIVALS], baselines=False, in_process=True, **options)
    agent, others = result[folder.name], [result[name] for name in RIVALS]
    richest = max(others, key=lambda row: row.margin)
    winner = max(others, key=lambda row: row.win_share)
    ppo = trained(auction, algo="ppo", steps=PPO_STEPS).evaluations
    show(
        f"`{auction}`",
        f"{agent.margin:+.2f} ± {agent.margin_ci[1] - agent.margin:.2f}",
        f"`{richest.name}` {richest.margin:+.2f}",
        f"{agent.win_share:.1%} ± {100 * (agent.win_share_ci[1] - agent.win_share):.1f}",
        f"`{winner.name}` {winner.win_share:.1%}",
        f"{ppo[0].margin.mean:+.2f} to {ppo[-1].margin.mean:+.2f}",
    )


def revising():
    """What revising gains, seed by seed and on the same draws, alone among the heuristics."""
    gains = []
    for seed in SEEDS:
        # Where nobody revises, a run under `english` is the very run of an open outcry.
        runs = trained("open_outcry", seed), trained("english", seed)
        does, does_not = (
            evaluate(run.bot(), Pool(RIVALS), Rules(auction="open_outcry"), 60_000, seed=2)
            for run in runs
        )
        show(seed, does, does_not)
        margin = does.margin.mean - does_not.margin.mean
        gains.append((margin, does.win_share.mean - does_not.win_share.mean))
    show("The gain", *(Estimate.of(measure) for measure in np.array(gains).T))


if __name__ == "__main__":
    for part in sys.argv[1:] or [*AUCTIONS, "revising"]:
        revising() if part == "revising" else rank(part)
