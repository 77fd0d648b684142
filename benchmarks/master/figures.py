"""Measure `master`, and print the tables of docs/reference/master.md.

Usage: python benchmarks/master/figures.py [sizes] [fields] [unseen] [exploits]
`unseen` enters the agents that benchmarks/algorithms.py has trained.
"""

import sys
from pathlib import Path

from hn_agents import BUILT_INS, Champion, Master
from hn_env import Rules
from hn_tournaments import run_tournament
from hn_train import evaluate, train_best_response

SEED = 2
EXAMPLES = Path(__file__).parents[2] / "examples"


def show(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def margin(mean, high):
    return f"{mean:+.3f} ± {high - mean:.3f}"


def share(mean, high):
    return f"{mean:.2%} ± {100 * (high - mean):.2f}"


def of_row(row):
    return margin(row.margin, row.margin_ci[1]), share(row.win_share, row.win_share_ci[1])


def of_score(score):
    tokens, wins = score.margin, score.win_share
    return margin(tokens.mean, tokens.high), share(wins.mean, wins.high)


def sizes():
    """The built-ins' round robin: master, and the best of the others on each measure."""
    for rules in filter(lambda rules: rules.lots, map(Rules, range(3, 11))):
        result = run_tournament(rules=rules, seed=SEED, matches=40_000)
        others = [row for row in result.leaderboard if row.name != "master"]
        richest, winner = others[0], max(others, key=lambda row: row.win_share)
        tokens, wins = of_row(result["master"])
        rivals = f"`{richest.name}` {of_row(richest)[0]}", f"`{winner.name}` {of_row(winner)[1]}"
        show(rules.players, tokens, rivals[0], wins, rivals[1])


def fields():
    """Master alone among each built-in, and that one alone among masters."""
    for name, bot in BUILT_INS.items():
        if bot is not Master:
            pairs = ((Master, bot), (bot, Master))
            scores = [evaluate(*pair, matches=12_000, seed=SEED) for pair in pairs]
            show(f"`{name}`", *of_score(scores[0]), *of_score(scores[1]))


def unseen():
    """A round robin of the built-ins, the example bots, and agents that it has never met."""
    bots = [EXAMPLES / f"{name}_bot.py" for name in ("my", "batch", "remembering")]
    agents = sorted(Path("runs/algorithms").glob("*/seed-1"))
    for row in run_tournament([*bots, *agents], seed=SEED).leaderboard:
        show(row.rank, row.name, *of_row(row))


def exploits():
    """What `hn exploit` finds at its defaults."""
    for bot in (Master, Champion):
        for objective in ("margin", "wins"):
            attack = train_best_response(bot, objective=objective, seed=SEED)
            show(bot.name, objective, attack.algo, *of_score(attack.score))


if __name__ == "__main__":
    for part in (sizes, fields, unseen, exploits):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            print(f"\n{part.__doc__}")
            part()
