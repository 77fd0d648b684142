"""A worked study: how does the format of the auction change the bidding?

Under each of the five formats, three agents learn from nothing by playing themselves. Each then
plays at a table of its own copies, and is attacked. That takes about five minutes on one core.
docs/reference/auction-study.md has the findings.

Usage: python auction_study.py [FOLDER] [SCALE]. SCALE multiplies every budget.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hn_env import Rules
from hn_tournaments import collect
from hn_train import Estimate, Settings, train, train_best_response

FOLDER = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/auction-study")
SCALE = float(sys.argv[2]) if len(sys.argv) > 2 else 1.0
AUCTIONS = ["english", "open_outcry", "second_price", "first_price", "all_pay"]
SEEDS = [1, 2, 3]
MEASURES = {
    "price": "Price of a lot",
    "till": "Till at the end of a deal",
    "limit": "First limit for a lot",
    "exploitability": "What an attacker gains",
}


def scaled(budget):
    return max(1, round(budget * SCALE))


def learn(rules, seed):
    """The policy has every seat of every table, so no heuristic shapes what it learns."""
    settings = Settings(
        out=FOLDER / f"{rules.auction}-{seed}",
        rules={"auction": rules.auction},
        seed=seed,
        algo="lookahead",
        self_play=True,
        self_share=1,
        steps=scaled(1_000_000),
        interval=scaled(1_000_000),
        # Small updates, and so more of them, suit a run this short.
        learners=max(12, scaled(1_020)),
        batch=2_048,
        eval_matches=scaled(600),
    )
    return train(settings, overwrite=True).bot()


def measure(bot, rules, seed):
    """One agent's figures, in tokens. Under these rules a chip is a token."""
    matches = scaled(600)
    rows = collect([bot] * rules.players, rules=rules, matches=matches, seed=seed, in_process=True)
    # An open outcry has a further row for each revision.
    first = rows.get("revision", np.zeros_like(rows["lot"])) == 0
    budget = {"algo": "lookahead", "steps": scaled(250_000), "matches": scaled(3_000)}
    attack = train_best_response(bot, rules, objective="both", seed=seed, **budget)
    return {
        "price": rows["price"][first & (rows["buyer"] >= 0)].mean(),
        "till": rows["paid"][first].sum() / (matches * rules.deals),
        "limit": rows["limit"][first].mean(),
        "exploitability": attack.blend.mean,
    }


def study(auction):
    """For each measure, a value from each seed. The unit is a training run, and not a match."""
    rules = Rules(auction=auction)
    agents = [measure(learn(rules, seed), rules, seed) for seed in SEEDS]
    return {name: np.array([agent[name] for agent in agents]) for name in MEASURES}


def draw(results):
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    figure.suptitle("Each seed, and their mean with its 95% interval")
    panels = figure.subplots(1, len(MEASURES), sharey=True)
    for axes, (name, title) in zip(panels, MEASURES.items(), strict=True):
        for row, auction in enumerate(AUCTIONS):
            seeds = results[auction][name]
            mean, error = Estimate.of(seeds)
            axes.errorbar(mean, row, xerr=error, fmt="o", color=f"C{row}", capsize=3)
            axes.plot(seeds, np.full(len(seeds), row + 0.25), "|", color="grey")
        axes.axvline(0, color="grey", linewidth=0.8)
        axes.set(title=title, xlabel="tokens")
        axes.spines[["top", "right", "left"]].set_visible(False)
    panels[0].set_yticks(range(len(AUCTIONS)), AUCTIONS)
    panels[0].invert_yaxis()
    figure.savefig(FOLDER / "auction-study.png", dpi=110)
    print(f"The plot is {FOLDER / 'auction-study.png'}")


if __name__ == "__main__":
    results = {}
    for auction in AUCTIONS:
        results[auction] = study(auction)
        figures = {name: Estimate.of(seeds) for name, seeds in results[auction].items()}
        words = (f"{name} {mean:.2f} ± {error:.2f}" for name, (mean, error) in figures.items())
        print(f"{auction}: {', '.join(words)}", flush=True)
    draw(results)
