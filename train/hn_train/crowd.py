"""The crowd: opponents whose formula and constants are drawn afresh for each match.

An agent that reads its rivals learns a few named bots by heart, and is then lost among others.
Nobody can learn the crowd by heart.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from hn_env import BatchBot, Views, view
from hn_env.engine.jit import compiled, inlined
from hn_env.engine.state import Record, Records, game_of
from hn_env.rules import DECK
from hn_env.view import Floats, Ints

# What a bidder's limit is a multiple of, with its chance and the range of the multiple.
PURSE, FIRST_PURSE, OWN_PACE, DEAL_PACE, MARKET, GOING_PRICE, RICHEST, MEAN_PURSE, WORTH = range(9)
_YARDSTICKS = {
    PURSE: (0.24, 0.12, 1.4),
    FIRST_PURSE: (0.14, 0.08, 2.0),
    OWN_PACE: (0.13, 0.4, 4.0),
    DEAL_PACE: (0.05, 0.4, 3.0),
    MARKET: (0.14, 0.6, 3.5),
    GOING_PRICE: (0.12, 0.7, 1.5),
    RICHEST: (0.06, 0.3, 1.3),
    MEAN_PURSE: (0.06, 0.25, 1.5),
    WORTH: (0.06, 0.7, 25.0),
}
# Each quirk's chance and range. A bidder without it has 0.
_QUIRKS = {
    # Logarithms of a factor on the limit.
    "dealing_behind": (0.45, -3.0, 1.2),
    "dealing_ahead": (0.35, -0.5, 1.5),
    "dealer_ahead": (0.25, -0.2, 1.5),
    "deals_next": (0.2, -0.2, 0.8),
    "late_in_match": (0.3, -1.0, 2.0),
    "late_in_deal": (0.2, -1.0, 1.0),
    "trailing": (0.2, -0.3, 1.0),
    "has_bought": (0.15, -1.5, 0.7),
    # Exponents: of its wealth against the table's, and of the stakes against the usual ones.
    "wealth": (0.25, -0.5, 1.0),
    "appetite": (0.25, 0.2, 1.5),
    # The spread of a random factor, and the chances of a random limit, a pass and going all in.
    "noise": (0.3, 0.05, 0.7),
    "whim": (0.1, 0.2, 1.0),
    "passes": (0.12, 0.05, 0.6),
    "shoves": (0.12, 0.05, 0.5),
    # Shares of the match: that it sits out at the start, and goes all in at the end.
    "waits": (0.1, 0.1, 0.85),
    "spree": (0.5, 0.0, 0.2),
    # The share of its purse that it never bids, and whether it just beats the richest rival.
    "reserve": (0.1, 0.05, 0.5),
    "capped": (0.25, 1.0, 1.0),
    # The share of the match after which it turns to its second yardstick.
    "turns": (0.12, 0.15, 0.85),
}
BIDDER = np.dtype(
    [
        ("yardsticks", "i8", 2),
        ("multiples", "f8", 2),
        *((name, "f8") for name in (*_QUIRKS, "memory", "going_price")),
    ]
)


class Crowd(BatchBot):
    """In each seat another bidder: a multiple of some yardstick, bent by a few quirks.

    `share` and `alike` are those of the pool that it is drawn from. They tell how often a table
    that it fills was meant to hold copies of one bidder.
    """

    name = "crowd"

    def __init__(self, share: float = 1.0, alike: float = 0.0) -> None:
        self.share, self.alike = share, alike
        self.bidders = np.zeros(0, BIDDER)

    def bid_batch(self, views: Views) -> ArrayLike:
        if not len(self.bidders):
            self.bidders = draw_bidders(len(views), self.rng)[self._models(views)]
        limits = np.empty(len(views), np.int64)
        luck = self.rng.random((len(views), 3))
        _name_limits(game_of(views.rules), views.packed, self.bidders, luck, limits)
        return limits

    def _models(self, views: Views) -> Ints:
        """For each row, the row whose bidder it plays."""
        rows, rivals = np.arange(len(views)), views.rules.players - 1
        # Rows come table by table, so a table begins wherever the seats stop rising.
        firsts = np.flatnonzero(np.diff(views.seat, prepend=rivals + 1) <= 0)
        sizes = np.diff(firsts, append=len(rows))
        by_chance = (1 - self.alike) * self.share ** (rivals - 1)
        meant = self.rng.random(len(firsts)) * (self.alike + by_chance) < self.alike
        return np.where((meant & (sizes == rivals)).repeat(sizes), firsts.repeat(sizes), rows)


def draw_bidders(count: int, rng: np.random.Generator) -> Records:
    bidders = np.zeros(count, BIDDER)
    chances, lows, highs = np.array(list(_YARDSTICKS.values())).T
    bidders["yardsticks"] = drawn = rng.choice(len(chances), (count, 2), p=chances)
    bidders["multiples"] = lows[drawn] * (highs / lows)[drawn] ** rng.random((count, 2))
    bidders["memory"] = rng.uniform(0, 0.85, count)
    chances, lows, highs = np.array(list(_QUIRKS.values())).T
    # Some bidders are plain, as most first attempts at a bot are, and some have many quirks.
    fussiness = rng.choice([0.0, 0.6, 1.6], (count, 1), p=[0.2, 0.4, 0.4])
    shape = (count, len(_QUIRKS))
    quirks = rng.uniform(lows, highs, shape) * (rng.random(shape) < chances * fussiness)
    for name, values in zip(_QUIRKS, quirks.T, strict=True):
        bidders[name] = values
    return bidders


@compiled
def _name_limits(
    games: Records, packed: Ints, bidders: Records, luck: Floats, limits: Ints
) -> None:
    game = games[0]
    players, all_lots = game.players, game.deals * game.lots
    for row in range(len(bidders)):
        bidder, seen = bidders[row], packed[:, row]
        purse, left = seen[view.PURSE], seen[view.LOTS_LEFT]
        money = richest = 0
        for seat in range(players):
            money += seen[view.BY_SEAT + seat]
            if seat != seen[view.SEAT]:
                richest = max(richest, seen[view.BY_SEAT + seat])
        if left == all_lots:
            bidder.going_price = 2 * money / max(left, 2 * players)
        else:
            news = seen[view.LAST_PRICE] - bidder.going_price
            bidder.going_price += (1 - bidder.memory) * news
        played = 1 - left / all_lots
        which = int(0 < bidder.turns < played)
        limit = _yardstick(game, bidder, bidder.yardsticks[which], seen, money, richest)
        bend = _bend(game, bidder, seen, money, played)
        bend += bidder.noise * (luck[row, 0] - 0.5) * math.sqrt(12)
        limit *= bidder.multiples[which] * math.exp(bend)
        if luck[row, 1] < bidder.whim:
            limit = luck[row, 0] * purse
        limit = min(limit, purse * (1 - bidder.reserve))
        if played < bidder.waits or luck[row, 2] < bidder.passes:
            limit = 0.0
        if (left - 1) / all_lots < bidder.spree or 1 - luck[row, 2] < bidder.shoves:
            limit = float(purse)
        if bidder.capped:
            limit = min(limit, richest + 1)
        if game.score_profit:
            # Every chip counts here, so the share of its first purse becomes one of a card's worth.
            limit = min(limit, 2 * seen[view.ON_STAKES] / DECK * math.sqrt(limit / game.purse))
        limits[row] = math.ceil(limit)


@inlined
def _yardstick(
    game: Record, bidder: Record, kind: int, seen: Ints, money: int, richest: int
) -> float:
    purse, left = seen[view.PURSE], seen[view.LOTS_LEFT]
    if kind == PURSE:
        return float(purse)
    if kind == FIRST_PURSE:
        return float(game.purse)
    if kind == OWN_PACE:
        return float(purse * game.players / left)
    if kind == DEAL_PACE:
        return float(purse / (game.lots - seen[view.LOT]))
    if kind == MARKET:
        return float(money / left)
    if kind == GOING_PRICE:
        return float(bidder.going_price + 1)
    if kind == RICHEST:
        return float(richest)
    if kind == MEAN_PURSE:
        return float(money / game.players)
    return float((seen[view.ON_STAKES] + seen[view.TILL]) / DECK)


@inlined
def _bend(game: Record, bidder: Record, seen: Ints, money: int, played: float) -> float:
    """The logarithm of the factor that its quirks put on the limit here."""
    players, seat, dealer = game.players, seen[view.SEAT], seen[view.DEALER]
    cards, scores = view.BY_SEAT + players, view.BY_SEAT + 2 * players
    best = seen[scores]
    for other in range(players):
        best = max(best, seen[scores + other])
    ahead = seen[cards + dealer] > game.hand_size
    if seat == dealer:
        bend = bidder.dealing_ahead if ahead else bidder.dealing_behind
    else:
        bend = bidder.dealer_ahead * ahead
        bend += bidder.has_bought * (seen[cards + seat] > game.hand_size)
    bend += bidder.deals_next * (seat == (dealer + 1) % players)
    bend += bidder.late_in_match * (played - 0.5)
    bend += bidder.late_in_deal * ((seen[view.LOT] + 0.5) / game.lots - 0.5)
    bend += bidder.trailing * (seen[scores + seat] < best)
    if bidder.wealth:
        bend += bidder.wealth * math.log((seen[view.PURSE] * players + 1) / (money + 1))
    if bidder.appetite:
        on_offer = seen[view.ON_STAKES] + seen[view.TILL] * ahead
        bend += bidder.appetite * math.log(on_offer / (game.ante * players))
    return float(bend)
