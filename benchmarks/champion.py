"""Measure the champion, and print the tables of docs/champion.md.

Usage: python benchmarks/champion.py [fields] [ranks] [exploits] [PLAYERS...]
"""

import sys

from hn_agents import HEURISTICS, Champion
from hn_agents.trained.champion import champion_policy
from hn_env import Rules
from hn_tournaments import run_tournament
from hn_train import evaluate, train_best_response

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


def ranks(rules):
    """The champion and the best of the others, in the round robin and in the duels."""
    for format in ("tables", "duels"):
        result = run_tournament((), rules=rules, seed=SEED, format=format, workers=1)
        ours = next(entry for entry in result.leaderboard if entry.name == "champion")
        rival = next(entry for entry in result.leaderboard if entry is not ours)
        cells = [
            f"{entry.name} {entry.margin:+.2f} ± {entry.margin_ci[1] - entry.margin:.2f}"
            for entry in (ours, rival)
        ]
        row(rules.players, format, f"rank {ours.rank} {ours.rank_range}", *cells)


def exploits(rules):
    """What `hn exploit champion` finds, with a smaller budget at the other table sizes."""
    budget = {} if rules == Rules() else {"steps": 4_000_000, "matches": 20_000}
    found = train_best_response(Champion, rules, seed=SEED, **budget).score.margin
    row(rules.players, f"{found.mean:+.3f} ± {found.error:.3f}")


if __name__ == "__main__":
    parts = [part for part in (fields, ranks, exploits) if part.__name__ in sys.argv]
    games = [Rules(int(word)) for word in sys.argv[1:] if word.isdigit()]
    for part in parts or (fields, ranks, exploits):
        print(f"\n{part.__doc__}")
        for game in games or champion_policy().trained_for:
            part(game)
