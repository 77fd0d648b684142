"""Standings that nobody played, for the pages and the terminal to show."""

import random
from functools import cache

from hn_env import Rules, record_match
from hn_tournaments import Fault, Habit, Luck, Meeting, RankedRow, Result
from hn_tournaments.results import Flag

TRACEBACK = """Traceback (most recent call last):
  File "bot.py", line 7, in bid
    return weigh(view)
FileNotFoundError: No such file: 'weights.npy'
"""
FAULT = Fault("FileNotFoundError: No such file: 'weights.npy'", TRACEBACK, "View()")


def names_for(count):
    kinds = ("Student {}", "Introduction to Reinforcement Learning, group {}, final", "bot_{}")
    return [kinds[number % 3].format(number + 1) for number in range(count)]


def row(name, rank, margin, win_share=1 / 6, rank_range=None, half=0.02, **more):
    return RankedRow(
        name,
        20_000,
        *(margin, (margin - half, margin + half)) * 2,
        win_share,
        (win_share - 0.001, win_share + 0.001),
        rank=rank,
        rank_range=rank_range or (rank, rank),
        **more,
    )


def feeds(giver, taker):
    headline, evidence = f"{giver} may be feeding {taker}.", ("It does 1.9 worse there.",)
    return Flag("feeds", (giver, taker), headline, evidence, without_giver=[row(taker, 1, 0.55)])


@cache
def sample(rules):
    return record_match(["half"] * (rules.players - 1) + ["all-in"], rules, 3)


def result(names, format="tables", rank_by="margin", rules=None, scale=1.0, **more):
    """The first two are close, the second wins most often, the third faults, and one is out."""
    rules, chance, count = rules or Rules(), random.Random(1), len(names)
    margins = sorted((chance.gauss(0, scale) for _ in names), reverse=True)
    margins[1] = margins[0] - 0.012
    wins = [1 / 6 + margin / scale / 100 + 0.02 * (n == 1) for n, margin in enumerate(margins)]
    meetings = {}
    for a in range(count):
        for b in set(range(count)) - {a}:
            lead, share = margins[a] - margins[b], wins[a] - wins[b] + (format == "duels") / 6
            intervals = [(x - 0.01, x + 0.01) if format == "duels" else None for x in (lead, share)]
            meetings[a, b] = Meeting(
                names[a], names[b], 1_200, lead, intervals[0], share, intervals[1]
            )
    rows = [
        row(
            *(name, n + 1, margins[n], wins[n], (1, 2) if n < 2 else None),
            faults=int(n == 2),
            worst_case=meetings[n, int(n == 0)] if format == "duels" else None,
        )
        for n, name in enumerate(names)
    ]
    rows.append(RankedRow("Broken", status="disqualified", reason=f"can't load: {FAULT.summary}"))
    stages = min(rules.deals, 12)
    starts = [-(-stage * rules.deals // stages) for stage in range(stages)]
    habits = [
        Habit(name, deal, dealing, chance.random() + dealing, 3 + n % 7 + stage, 20 - stage - n % 5)
        for n, name in enumerate(names)
        for stage, deal in enumerate(starts)
        for dealing in (False, True)
    ]
    values = {
        "command": "hn tournament handed_in --seed 1",
        "head_to_head": list(meetings.values()),
        "habits": habits,
        "luck": [Luck(name, chance.gauss(0, 0.05), chance.gauss(0, 0.001), 11.0) for name in names],
        "first_faults": {names[2]: FAULT, "Broken": Fault(rows[-1].reason, TRACEBACK)},
        "sources": {"Broken": "south/bot.py"},
        "matches_to_settle": 140_000,
        "sample": sample(rules) if rules.deals < 100 else None,
    }
    return Result(rules, 1, 10**6, rows, format, rank_by, "every table", 1.0, True, **values | more)
