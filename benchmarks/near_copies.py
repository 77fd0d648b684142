"""How often `near_copy` catches a thin disguise, and how often it flags honest work.

Usage: python benchmarks/near_copies.py [FOLDER]

It prints the figures of docs/reference/flags.md. Training the agents takes about ten CPU-minutes,
and those that FOLDER already holds are used again.
"""

import sys
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
from calibration_flags import HONEST

from hn_agents import load_bot
from hn_env import Rules
from hn_env.play.crew import LocalCrew
from hn_tournaments.execution.probe import bids_of, purses
from hn_tournaments.stats.near_copies import Likenesses
from hn_tournaments.stats.same_play import LEAST_LIKENESS, likeness

RULES = Rules()
# The algorithm, its steps and the number of agents. Each has a seed of its own.
RUNS = [
    *(("ppo", 1_500_000, 6), ("lookahead", 1_000_000, 4), ("dqn", 700_000, 3)),
    *(("a2c", 1_000_000, 3), ("lookahead", 4_000_000, 2), ("ppo", 12_000_000, 3)),
    ("lookahead", 1_000_000, 2),
]
SHIPPED = ("master", "champion", "tactician", "adaptive", "hoarder")
LONG_RUN = 4_000_000
DISGUISES = {
    "One chip more": lambda limits, views, rng: limits + 1,
    "One chip less": lambda limits, views, rng: limits - 1,
    "Three chips more": lambda limits, views, rng: limits + 3,
    "A tenth more": lambda limits, views, rng: limits * 1.1,
    "A quarter less": lambda limits, views, rng: limits * 0.75,
    "A chip either way, at random": lambda limits, views, rng: (
        limits + rng.integers(-1, 2, len(limits))
    ),
    "One bid in ten at random": lambda limits, views, rng: np.where(
        rng.random(len(limits)) < 0.1, rng.integers(views.purse + 1), limits
    ),
    "Passing on a deal's first lot": lambda limits, views, rng: limits * (views.lot > 0),
}
_seeds = count()


def trained(folder):
    from hn_train import Settings, train

    runs = [(algo, steps) for algo, steps, agents in RUNS for _ in range(agents)]
    for seed, (algo, steps) in enumerate(runs, 1):
        out = Path(folder, f"{algo}-{seed}")
        if not out.exists():
            terms = {"steps": steps, "interval": steps, "eval_matches": 600}
            train(Settings(algo=algo, seed=seed, out=out, **terms))
        yield f"{out.name}, {'long' if steps >= LONG_RUN else 'short'}", load_bot(out)


class Disguised:
    """A crew whose answers are changed on their way out."""

    def __init__(self, crew, disguise):
        self._crew, self._disguise = crew, disguise
        self._rng = np.random.default_rng(next(_seeds))

    def __getattr__(self, name):
        return getattr(self._crew, name)

    def bid(self, views):
        limits = self._disguise(self._crew.bid(views), views, self._rng)
        return np.clip(limits, 0, views.purse).astype(np.int64)


def probe(bot, disguise=None):
    def hire(_, size):
        crew = LocalCrew(bot, RULES, size, next(_seeds))
        return Disguised(crew, disguise) if disguise else crew

    return np.array([bids_of(hire, RULES) for _ in range(2)], float)


def flagged(probes):
    """By pair: whether it is a near copy, and whether it has the same play."""
    bids = np.array(probes)
    same = np.array([likeness(one, bids) for one in bids]) >= LEAST_LIKENESS
    comparison, rows = Likenesses(bids, purses(RULES)), range(len(bids))
    return np.array([[a < b and comparison.is_near_copy(a, b) for b in rows] for a in rows]), same


def caught(bots, disguise, draws):
    found = [flagged([probe(bot), probe(bot, disguise)]) for bot in bots for _ in range(draws)]
    return f"{sum(near[0, 1] | same[0, 1] for near, same in found)} of {len(found)}"


def false_flags(title, bots, draws):
    names, pairs, who = list(bots), [], 0
    for _ in range(draws):
        near = flagged([probe(bot) for bot in bots.values()])[0]
        pairs += [(names[one], names[other]) for one, other in np.argwhere(near)]
        who += (near | near.T).any(axis=0).sum()
    tried = draws * len(bots)
    print(f"{title}: {len(pairs)} of {tried * (len(bots) - 1) // 2} pairs, {who} of {tried} bots")
    print("   ", sorted(set(pairs)), flush=True)


def main(folder):
    agents, shipped = dict(trained(folder)), {name: load_bot(name) for name in SHIPPED}
    false_flags("Trained agents", agents | {name: shipped[name] for name in SHIPPED[:2]}, 20)
    false_flags("Written bots", HONEST, 1)
    print("| Disguise | `master` | Four other built-ins | Long runs | Short runs |")
    long = [bot for name, bot in agents.items() if name.endswith("long")]
    short = [bot for name, bot in agents.items() if name.endswith("short")]
    groups = ([shipped.pop("master")], 40), (shipped.values(), 5), (long, 4), (short, 1)
    for title, disguise in DISGUISES.items():
        cells = [caught(bots, disguise, draws) for bots, draws in groups]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
