"""Measure `planner`, and print the tables of docs/reference/planner.md.

Its constants were chosen among the heuristics and the training crowd. The rivals here are other
bots, written as a class might write them, and it was not tuned on any of them.
Usage: python benchmarks/planner.py [plain] [rules] [both] [strong] [SCALE]
A SCALE multiplies the matches. At 1, everything takes about six minutes.
"""

import logging
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np

from hn_agents import Master, Planner, Tactician, load_bot
from hn_agents.objectives import WINS_PER_LOT
from hn_env import Bot, Rules, Sale, Tables
from hn_env.play.seating import rotate, seat_bots, unrotate

EXAMPLES = Path(__file__).parents[1] / "examples"
SEED = 2026
SCALE = next((float(word) for word in sys.argv[1:] if word[0].isdigit()), 1)


class Reserve(Bot):
    """Bids most of what it has above a few tokens."""

    def bid(self, view):
        return max(0, view.purse - 4 * view.rules.chips_per_token) * 0.65


class Ramp(Bot):
    """Bids a share of its purse that grows through the match."""

    def bid(self, view):
        return view.purse * (
            0.15 + 0.85 * (1 - view.lots_left / view.rules.deals / view.rules.lots)
        )


class Median(Bot):
    """Bids just over the median of the last five prices."""

    prices = ()

    def bid(self, view):
        return median(self.prices[-5:]) + 2 if self.prices else view.purse // 4

    def observe(self, event):
        if isinstance(event, Sale):
            self.prices += (event.price,)


class Chaser(Bot):
    """Bids far more while it is behind."""

    def bid(self, view):
        behind = view.scores[view.seat] < max(view.scores)
        return view.purse * (0.55 if behind else 0.15)


class OneCard(Bot):
    """Wants one card in each deal."""

    def bid(self, view):
        return 1 if view.cards[view.seat] > view.rules.hand_size else view.purse * 0.7


class Dice(Bot):
    """Passes now and then, and otherwise bids some of the average purse."""

    def bid(self, view):
        mean = sum(view.purses) / len(view.purses)
        return 0 if self.rng.random() < 0.2 else mean * self.rng.uniform(0.2, 0.7)


class PotWatcher(Bot):
    """Goes by the stakes and the till."""

    def bid(self, view):
        return (view.stakes + view.till) / 5


class Haggler(Bot):
    """Pays a little less or a little more than a card is expected to take."""

    def bid(self, view):
        return view.stakes / 50 * self.rng.uniform(0.7, 1.4)


PLAIN = [
    *(Reserve, Ramp, Median, Chaser, OneCard, Dice, PotWatcher),
    *(load_bot(EXAMPLES / f"{name}.py") for name in ("my_bot", "batch_bot", "remembering_bot")),
]
OTHER_RULES = {
    **{f"`{name}`": Rules(auction=name) for name in ("first_price", "second_price", "all_pay")},
    "`open_outcry`": Rules(auction="open_outcry"),
    **{f'`add_proceeds="{way}"`': Rules(add_proceeds=way) for way in ("always", "never", "ask")},
    '`scoring="stakes"`': Rules(scoring="stakes"),
    "`cash`": Rules.preset("cash"),
    "`players=3, deals=12, purse=5`": Rules(players=3, deals=12, purse=5),
    "`players=4, hold_back=1`": Rules(players=4, hold_back=1),
    "`players=10, deals=5, purse=60`": Rules(players=10, deals=5, purse=60),
}


class Timed(Planner):
    """Counts its own CPU time, for bids and for events, and its decisions."""

    seconds = bids = 0

    def bid_batch(self, views):
        Timed.bids += len(views)
        return self._timed(super().bid_batch, views)

    def observe_batch(self, events):
        self._timed(super().observe_batch, events)

    def _timed(self, method, argument):
        start = time.process_time()
        answer = method(argument)
        Timed.seconds += time.process_time() - start
        return answer


def play(bot, field, rules, matches, seed=SEED):
    """The bot's margin and win share in each block. The seed alone decides rivals and draws."""
    blocks = max(2, round(matches * SCALE / rules.players))
    lineups = np.random.default_rng(seed).integers(1, len(field) + 1, (blocks, rules.players))
    lineups[:, 0] = 0
    tables = Tables(rules, seed, np.arange(blocks).repeat(rules.players), track_wins=True)
    seating = seat_bots(tables, rotate(lineups), [bot, *field], seed)
    while not tables.over:
        seating.step()
    return np.stack([unrotate(tables.margins())[:, 0], unrotate(tables.expected_wins())[:, 0]])


def show(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def both_measures(results):
    return f"{results[0].mean():+.2f}, {results[1].mean():.1%}"


def interval(values):
    return f"{values.mean():+.2f} ± {1.96 * values.std(ddof=1) / len(values) ** 0.5:.2f}"


def cpu_per_bid():
    """In milliseconds, since the last call."""
    taken, Timed.seconds, Timed.bids = 1000 * Timed.seconds / Timed.bids, 0, 0
    return f"{taken:.2f}"


def plain():
    """Alone among copies of each plain bot."""
    runs = []
    for seed, rival in enumerate(PLAIN, SEED):
        runs.append([play(bot, [rival], Rules(), 360, seed) for bot in (Timed, Master, Tactician)])
        show(
            rival.__name__, *map(both_measures, runs[-1]), interval(runs[-1][0][0] - runs[-1][1][0])
        )
    ours, master, tactician = np.concatenate(runs, axis=2)
    show(
        "On average", *map(both_measures, (ours, master, tactician)), interval(ours[0] - master[0])
    )
    print(f"{cpu_per_bid()} ms a bid")


def rules():
    """Under other rules: among a mix of the plain bots, and among tacticians."""
    for label, game in OTHER_RULES.items():
        cells = []
        for field in ([*PLAIN, Haggler], [Tactician]):
            ours, theirs = (play(bot, field, game, 240) for bot in (Timed, Tactician))
            cells += [both_measures(ours), both_measures(theirs), interval(ours[0] - theirs[0])]
        show(label, *cells, cpu_per_bid())


def both():
    """In a mixed field, on the blend that master plays for."""
    game = Rules()
    win_worth = WINS_PER_LOT[game.scoring] * game.deals * game.lots
    ours, master = (play(bot, PLAIN, game, 3600) for bot in (Timed("both"), Master))
    margins, wins = ours - master
    show(both_measures(ours), both_measures(master), interval(margins + win_worth * wins))
    print(f"{cpu_per_bid()} ms a bid")


def strong():
    """Alone among the strongest built-ins."""
    for rival in (Tactician, Master):
        ours, master = (play(bot, [rival], Rules(), 600) for bot in (Timed, Master))
        show(rival.name, both_measures(ours), both_measures(master), interval(ours[0] - master[0]))


if __name__ == "__main__":
    logging.getLogger("hn_agents").setLevel(logging.ERROR)
    # Loading the kernels is not a bot's time.
    play(Planner, [Tactician], Rules(players=3), 1)
    parts = {part.__name__: part for part in (plain, rules, both, strong)}
    for name in [word for word in sys.argv[1:] if not word[0].isdigit()] or parts:
        print(parts[name].__doc__)
        parts[name]()
