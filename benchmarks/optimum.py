"""Compare training with known answers, for docs/guides/exploitability.md.

Usage: python benchmarks/optimum.py [exact] [cash] [controls]
"""

import sys
import tempfile

import numpy as np

from hn_agents import HEURISTICS, Fair
from hn_agents.heuristics.simple import fair_price
from hn_env import Rules, Tables
from hn_env.play.crew import LocalCrew
from hn_train import Settings, evaluate, solve_best_response, train, train_best_response


def trained(**settings):
    with tempfile.TemporaryDirectory() as folder:
        return train(Settings(out=folder, seed=1, **settings)).bot()


def shown(score):
    return f"{score.margin.mean:+.3f} ± {score.margin.error:.3f}"


def exact():
    """In one deal among copies of a bot: the optimum, PPO's margin, and the gap."""
    rules = Rules(deals=1)
    for name in ("half", "fixed", "fair", "tactician"):
        best = solve_best_response(HEURISTICS[name], rules).margin
        agent = trained(rules={"deals": 1}, opponents=[name], steps=4_000_000)
        score = evaluate(agent, HEURISTICS[name], rules, 240_000, seed=2)
        print(f"| {name} | {best:+.3f} | {shown(score)} | {best - score.margin.mean:.3f} |")


def cash():
    """Self-play under `cash`, where `fair` plays the equilibrium."""
    for changes in ({"self_share": 1.0}, {}):
        print(changes or "At the defaults")
        near_equilibrium(trained(preset="cash", self_play=True, **changes))


def near_equilibrium(agent):
    rules = Rules.preset("cash")
    tables = Tables(rules, 2, range(2_000))
    crew = LocalCrew(agent, rules, tables.size * rules.players, 2)
    limits, prices = [], []
    while not tables.over:
        if not tables.selling:
            tables.settle()
            continue
        views = tables.views()
        bids, worth = crew.bid(views), fair_price(views)
        tables.sell(bids.reshape(tables.size, -1))
        # In chips, as if nothing were carried over, so that the equilibrium is always 50.
        limits.append(50 * bids / worth)
        prices.append(50 * tables.state["last_price"] / worth[:: rules.players])
    for name, values in (("limits", limits), ("prices", prices)):
        print(f"{name}: 5%, 50% and 95% at {np.percentile(values, [5, 50, 95]).round(1)}")
    print("alone among fair:", shown(evaluate(agent, Fair, rules, seed=2)))
    print("fair alone among it:", shown(evaluate(Fair, agent, rules, seed=2)))
    print("hn exploit:", shown(train_best_response(agent, rules, steps=4_000_000, seed=2).score))


def controls():
    """What `hn exploit` finds in bots that are known to be weak."""
    for name in ("all-in", "pacer", "tactician"):
        print(f"| {name} | {shown(train_best_response(name, seed=2).score)} |")
    print(f"| hn train | {shown(train_best_response(trained(), seed=2).score)} |")


if __name__ == "__main__":
    for part in (exact, cash, controls):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            print(f"\n{part.__doc__}")
            part()
