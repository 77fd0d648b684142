"""Measure the champion, and print the table of docs/reference/champion.md.

Usage: python benchmarks/champion.py [PLAYERS...]
"""

import sys

from hn_agents import HEURISTICS, Champion
from hn_env import Rules
from hn_train import evaluate

SEED = 2
MATCHES = 12_000


def margin(estimate):
    return f"{estimate.mean:+.2f} ± {estimate.error:.2f}"


def share(estimate):
    return f"{estimate.mean:.1%} ± {100 * estimate.error:.1f}"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def fields(rules):
    """The champion alone among each heuristic, and each heuristic alone among champions."""
    for name, bot in HEURISTICS.items():
        ours = evaluate(Champion, bot, rules, MATCHES, SEED)
        theirs = evaluate(bot, Champion, rules, MATCHES // 2, SEED)
        row(rules.players, name, margin(ours.margin), share(ours.win_share), margin(theirs.margin))


if __name__ == "__main__":
    for players in sys.argv[1:] or [6]:
        fields(Rules(int(players)))
