"""Attack `master` on the blend that it plays for, and check that attacker on known weaknesses.

It prints the tables of docs/reference/master.md and docs/guides/exploitability.md on the blend.
Usage: python benchmarks/master/safety.py [controls] [PLAYERS...]
"""

import sys
from dataclasses import replace

import numpy as np

from hn_agents import Champion, Half, Master, Tactician
from hn_agents.trained.policy import PolicyBot
from hn_env import Rules
from hn_train import Estimate, solve_best_response, train_best_response
from hn_train.evaluation import play_blocks
from hn_train.exploit.aims import Aim
from hn_train.warm_start import policy_of

SEED = 2
STEPS, MATCHES = 750_000, 18_000


def show(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def tokens(estimate):
    return f"{estimate.mean:+.3f} ± {estimate.error:.3f}"


def attack(target, rules):
    budget = {"algo": "lookahead", "steps": STEPS, "matches": MATCHES, "seed": SEED}
    return train_best_response(target, rules, objective="both", **budget)


def flawed_master(name, sharpness=1, tilt=0):
    """With less `sharpness` it picks its worse bids more often, and with `tilt` its lower ones."""
    policy = policy_of(Master)
    *hidden, (weight, bias) = policy.layers
    bias = sharpness * bias - np.linspace(0, tilt, len(bias), dtype=bias.dtype)
    return PolicyBot(replace(policy, layers=(*hidden, (sharpness * weight, bias))), name)


def controls():
    """A weakness is known where master gains from it, or where the game can be solved."""
    rules = Rules()
    flawed = flawed_master("blurred", sharpness=0.4), flawed_master("timid", tilt=24)
    for target in (*flawed, Champion, Tactician):
        known = Aim.of("both", rules, None).gain(*play_blocks(Master, target, rules, MATCHES, SEED))
        show(target.name, tokens(Estimate.of(known)), tokens(attack(target, rules).blend))
    rules = Rules(deals=1)
    best = solve_best_response(Half, rules, "both").blend
    show("half, in one deal", f"{best:+.3f}", tokens(attack(Half, rules).blend))


def size(players):
    found = attack(Master, Rules(players))
    share = f"{100 * (found.score.win_share.mean - 1 / players):+.2f}"
    show(players, found.win_worth, tokens(found.blend), f"{found.score.margin.mean:+.3f}", share)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["controls", 3, *range(5, 11)]:
        controls() if part == "controls" else size(int(part))
