"""Tune the heuristics' constants, and print them for pasting into their classes.

Each bot in turn climbs by the cross-entropy method, at six players under the default rules. The
objective is its margin among the heuristics and copies of itself: half at mixed tables, and
half alone among copies of one. Usage: python benchmarks/tune_heuristics.py [NAME...]
"""

import sys

import numpy as np

from hn_agents import HEURISTICS
from hn_env import Rules, Tables
from hn_env.play.seating import rotate, seat_bots, unrotate

BLOCKS, CANDIDATES, ELITE = 500, 20, 5
RULES = Rules()


def margin(hero, field, seed):
    rng = np.random.default_rng(seed)
    lineups = rng.integers(1, len(field) + 1, (BLOCKS, RULES.players))
    lineups[::2] = lineups[::2, :1]
    lineups[:, 0] = 0
    tables = Tables(RULES, seed, np.arange(BLOCKS).repeat(RULES.players))
    seating = seat_bots(tables, rotate(lineups), [hero, *field], seed)
    while not tables.over:
        seating.step()
    return unrotate(tables.margins())[:, 0].mean()


def with_constants(bot, values):
    return bot(**dict(zip(bot.constants(), values, strict=True)))


def tune(name, field):
    bot = HEURISTICS[name]
    rng = np.random.default_rng(0)
    centre = np.log(list(bot.constants().values()))
    spread = np.full(len(centre), 0.4)
    for generation in range(2 + 2 * len(centre)):
        tries = centre + spread * rng.standard_normal((CANDIDATES, len(centre)))
        margins = [
            margin(with_constants(bot, np.exp(values)), list(field.values()), generation)
            for values in tries
        ]
        elite = tries[np.argsort(margins)[-ELITE:]]
        spread = 0.6 * spread + 0.4 * np.sqrt(np.mean((elite - centre) ** 2, axis=0))
        centre = elite.mean(axis=0)
        field[name] = with_constants(bot, np.exp(centre))
    values = dict(zip(bot.constants(), np.exp(centre).round(2).tolist(), strict=True))
    print(f"{name}: {values}, margin {margin(field[name], list(field.values()), 999):+.2f}")


if __name__ == "__main__":
    bots = dict(HEURISTICS)
    for chosen in sys.argv[1:] or [name for name, bot in HEURISTICS.items() if bot.constants()]:
        tune(chosen, bots)
