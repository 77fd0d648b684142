"""Tune a heuristic's constants with Optuna, and confirm the gain on fresh draws.

`adaptive` was tuned for the default rules, so a first-price auction leaves it something to gain.
Usage: pip install optuna, then python tune_bot.py [TRIALS]
"""

import sys

import optuna

from hn_agents import Adaptive
from hn_env import Rules
from hn_tournaments import duel

OPTIONS = {"rules": Rules(auction="first_price"), "in_process": True, "workers": 1}
RIVAL = "tactician"
TRIALS = int(sys.argv[1]) if len(sys.argv) > 1 else 60


def margin(trial):
    constants = {
        name: trial.suggest_float(name, usual / 2.5, usual * 2.5, log=True)
        for name, usual in Adaptive.constants().items()
    }
    # One seed for every trial, so that they differ by their constants and not by their cards.
    return duel(Adaptive(**constants), RIVAL, matches=1200, seed=1, **OPTIONS).margin


optuna.logging.set_verbosity(optuna.logging.WARNING)
study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=1))
study.optimize(margin, n_trials=TRIALS)
best = {name: round(value, 2) for name, value in study.best_params.items()}
print(f"The best trial had a margin of {study.best_value:+.2f}, with {best}")

# The best of many trials was also the luckiest, so only draws that it has not met can confirm it.
tuned = Adaptive(name="tuned", **best)
for bot in (Adaptive, tuned):
    row = duel(bot, RIVAL, matches=24_000, seed=2, **OPTIONS)
    low, high = row.margin_ci
    print(f"{row.name}: {row.margin:+.2f} ({low:+.2f} to {high:+.2f}), wins {row.win_share:.1%}")
