"""What a bid costs in each starter kit's language, beside the plain Python `Bot` of its twin.

Usage: python benchmarks/languages.py, with node and g++ installed. The cost is the CPU time that a
tournament charges to the bot, so for a program it includes our writing and reading of its lines.
The languages take turns, and each figure is the median of the rounds.
"""

import tempfile
from pathlib import Path
from statistics import median

import numpy as np

from hn_env import Rules, Tables
from hn_env.play.seating import Seating
from hn_tournaments import Limits, new
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.settings import Execution

LANGUAGES = ("python", "cpp", "javascript")
# The seats that a bot has at once, in fields of about 40, 13 and 2.
SEATS = (648, 2_000, 12_960)
ROUNDS, BIDS = 7, 400_000
RULES = Rules()


def microseconds(referee, players, seats):
    """Of a bid, at tables whose other seats are taken by `random`."""
    entrants = dict(enumerate(players))
    chart = (np.arange(RULES.players) != np.arange(seats)[:, None] % RULES.players).astype(np.int64)

    def play(hire):
        tables = Tables(RULES, 1, np.arange(seats))
        seating = Seating(tables, chart, hire)
        while not tables.over:
            seating.step()

    seconds = bids = 0
    while bids < BIDS:
        spent = referee.conduct(entrants, RULES, 1, play).crews[0]
        seconds, bids = seconds + spent.seconds, bids + spent.count.decisions
    return 1e6 * seconds / bids


def main():
    with tempfile.TemporaryDirectory() as folder, Workspace(Execution(workers=1)) as workspace:
        for language in LANGUAGES:
            new(Path(folder, language), language=language)
        named = [*(Path(folder, language) for language in LANGUAGES), "random"]
        snapshots = workspace.intake.many(named, baselines=False)
        *bots, rival = (Entrant(str(number), each) for number, each in enumerate(snapshots))
        referee = workspace.executor(snapshots, Limits()).local
        for seats in SEATS:
            rounds = [
                [microseconds(referee, (bot, rival), seats) for bot in bots] for _ in range(ROUNDS)
            ]
            for column, language in enumerate(LANGUAGES):
                cost = median(each[column] for each in rounds)
                ratios = sorted(each[column] / each[0] for each in rounds)
                print(
                    f"{seats:>6,} seats, {language:<10} {cost:5.2f} µs a bid, {median(ratios):.2f} "
                    f"of Python's ({ratios[0]:.2f} to {ratios[-1]:.2f})",
                    flush=True,
                )


if __name__ == "__main__":
    main()
