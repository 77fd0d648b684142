"""A view as a flat row of numbers from −1 to 1, the same size at every table size.

docs/reference/observations.md describes each value. Stored policies depend on them, so a change
here is a new coding, beside the old ones.
"""

import numpy as np
from numpy.typing import NDArray

from hn_env import view
from hn_env.engine.jit import compiled, inlined, no_literal
from hn_env.engine.pack_views import on_stakes
from hn_env.engine.state import Record, Records
from hn_env.rules import DECK, MAX_PLAYERS
from hn_env.support.lanes import (
    LANES,
    Lanes,
    copy_padded,
    copy_run,
    load,
    prefetch,
    single,
    spread,
    store,
    transpose,
    where,
)
from hn_env.view import Ints

Observations = NDArray[np.float32]

_OF_TABLE = (
    *("players", "deals_done", "last_deal", "lots_in_deal", "lot_weight", "lots_each"),
    *("till_step", "carried", "till", "last_price", "mean_purse", "dealer_cards"),
)
_OF_SEAT = (
    *("dealing", "wait_to_deal", "deals_again", "purse_vs_mean", "purse_vs_richest"),
    *("purse_vs_second", "purse_vs_dealer", "richest", "score_lead"),
)
_OF_EACH = ("purse", "cards", "score")
OBSERVATION_NAMES = (
    *_OF_TABLE,
    *_OF_SEAT,
    *(f"{name}_{offset}" for offset in range(MAX_PLAYERS) for name in _OF_EACH),
)
"""The name of each value of an observation, in order."""
OBSERVATION_SIZE = len(OBSERVATION_NAMES)
_SEAT_AT, _SEAT, _EACH = len(_OF_TABLE), len(_OF_SEAT), len(_OF_EACH)
_EACH_AT, _EACH_SIZE = _SEAT_AT + _SEAT, _EACH * MAX_PLAYERS
# A table's values are its own, those of each seat that is asked for, and then all the seats' twice
# over, so that every rotation is one run.
_MOST_VALUES = -(-(_SEAT_AT + _SEAT * MAX_PLAYERS + 2 * _EACH_SIZE) // LANES) * LANES
# A large batch outgrows the cache, so each row's memory is asked for before it is written.
_ROWS_AHEAD = 6

# Tables are worked on in groups, with a lane each. float64 holds any amount of money exactly.
_GROUP = np.dtype(
    [
        *((name, "f8", LANES) for name in ("deal", "lot", "dealer", "stakes", "till", "price")),
        *((name, "f8", (MAX_PLAYERS, LANES)) for name in ("purses", "cards", "scores")),
        ("values", "f4", (_MOST_VALUES, LANES)),
        ("by_table", "f4", (LANES, _MOST_VALUES)),
    ]
)


@inlined
def squash(value: Lanes, scale: float) -> Lanes:
    """0 at 0, a half at `scale`, and never more than 1."""
    return single(value) / (abs(single(value)) + single(scale))


@inlined
def contrast(mine: Lanes, theirs: Lanes) -> Lanes:
    ours, other = single(mine), single(theirs)
    return (ours - other) / max(ours + other, single(1))


@inlined
def price_scale(game: Record) -> float:
    """A usual price, in chips."""
    return float(game.ante * game.players * (1 / DECK) if game.score_profit else game.purse / 2)


@compiled
def _observe(
    game: Record, group: Record, size: int, seats: int, out: Observations, row: int
) -> None:
    """From `out[row]` on, write the first `seats` seats of the group's first `size` tables."""
    players, values, price = game.players, group.values, price_scale(game)
    pot, purse_scale = float(game.ante * players), float(game.purse)
    score_scale = 2.0 if game.score_stakes else pot
    deal, lot = load(group.deal, 0, LANES), load(group.lot, 0, LANES)
    dealer, left = load(group.dealer, 0, LANES), (game.deals - deal) * game.lots - lot

    # Over the seats: the sums, the dealer's share, the three largest purses, the two best scores.
    purses = cards = scores = dealers_purse = dealers_cards = spread(0, LANES)
    rich1 = rich2 = rich3 = spread(0, LANES)
    top1 = top2 = spread(-np.inf, LANES)
    for seat in range(players):
        purse, held = load(group.purses, seat, LANES), load(group.cards, seat, LANES)
        score = load(group.scores, seat, LANES)
        purses, cards, scores = purses + purse, cards + held, scores + score
        dealers_purse = where(dealer == seat, purse, dealers_purse)
        dealers_cards = where(dealer == seat, held, dealers_cards)
        rich3 = max(rich3, min(rich2, purse))
        rich2 = max(rich2, min(rich1, purse))
        rich1 = max(rich1, purse)
        top2 = max(top2, min(top1, score))
        top1 = max(top1, score)
    mean_purse = single(purses) / single(players)

    store(values, 0, spread(players / MAX_PLAYERS, LANES))
    store(values, 1, deal / game.deals)
    store(values, 2, deal + 1 == game.deals)
    store(values, 3, (game.lots - lot) / max(game.lots, 1))
    store(values, 4, 1 / max(left, 1))
    store(values, 5, squash(left / players, 2.0))
    store(values, 6, lot == game.lots)
    store(values, 7, squash(max(load(group.stakes, 0, LANES) - pot, 0), pot / 2))
    store(values, 8, squash(load(group.till, 0, LANES), 2 * price))
    store(values, 9, squash(load(group.price, 0, LANES), price))
    store(values, 10, squash(mean_purse, purse_scale))
    store(values, 11, squash(dealers_cards * players - cards, float(players)))

    for seat in range(seats):
        at = _SEAT_AT + _SEAT * seat
        purse, score = load(group.purses, seat, LANES), load(group.scores, seat, LANES)
        wait = where(dealer > seat, seat + players, seat) - dealer
        richest_rival = where(purse == rich1, rich2, rich1)
        store(values, at, wait == 0)
        store(values, at + 1, single(wait) / single(players))
        store(values, at + 2, deal + where(wait == 0, players, wait) < game.deals)
        store(values, at + 3, contrast(purse, mean_purse))
        store(values, at + 4, contrast(purse, richest_rival))
        store(values, at + 5, contrast(purse, where(purse < rich2, rich2, rich3)))
        store(values, at + 6, contrast(purse, dealers_purse))
        store(values, at + 7, max(min(purse - richest_rival, 1), -1))
        store(values, at + 8, squash(score - where(score == top1, top2, top1), score_scale))

    each_at, seated = _SEAT_AT + _SEAT * seats, _EACH * players
    for seat in range(players):
        purse = squash(load(group.purses, seat, LANES), purse_scale)
        # Against the table's mean, with value and scale times `players` to keep them whole.
        held = squash(load(group.cards, seat, LANES) * players - cards, float(players))
        score = squash(load(group.scores, seat, LANES) * players - scores, score_scale * players)
        for turn in range(2):
            at = each_at + _EACH * seat + seated * turn
            store(values, at, purse)
            store(values, at + 1, held)
            store(values, at + 2, score)

    # The rows are written whole and in order, which memory takes far faster than scattered pieces.
    by_table = group.by_table
    for first in range(0, each_at + seated + _EACH * (seats - 1), LANES):
        transpose(by_table, first, _MOST_VALUES, values, first)
    for table in range(size):
        at = table * _MOST_VALUES
        for seat in range(seats):
            to = (row + table * seats + seat) * out.shape[1]
            prefetch(out, to + _ROWS_AHEAD * out.shape[1], OBSERVATION_SIZE)
            copy_run(out, to, by_table, at, _SEAT_AT)
            copy_run(out, to + _SEAT_AT, by_table, at + _SEAT_AT + _SEAT * seat, _SEAT)
            in_turn = at + each_at + _EACH * seat
            copy_padded(out, to + _EACH_AT, by_table, in_turn, seated, _EACH_SIZE)


@compiled
def observe_tables(
    games: Records, tables: Records, deal: int, lot: int, seats: int, out: Observations
) -> None:
    """Write a row for each of the first `seats` seats of each table."""
    game, groups = games[0], np.zeros(1, _GROUP)
    for first in range(0, len(tables), LANES):
        group, size = groups[0], min(LANES, len(tables) - first)
        for at in range(size):
            # An unsigned index spares Numba its check for a negative one.
            table = tables[np.uint64(first + at)]
            group.deal[at], group.lot[at], group.dealer[at] = deal, lot, table.dealer
            group.stakes[at] = on_stakes(table)
            group.till[at], group.price[at] = table.till, table.last_price
            for seat in range(game.players):
                group.purses[seat, at] = table.purses[seat]
                group.cards[seat, at] = table.cards[seat]
                group.scores[seat, at] = table.scores[seat]
        _observe(game, group, size, seats, out, first * seats)


@compiled
def observe_views(games: Records, packed: Ints, out: Observations) -> None:
    """Write a row for each packed view, as that of seat 0 at a table turned to put it there."""
    game, groups = games[0], np.zeros(1, _GROUP)
    players = game.players
    for first in range(0, packed.shape[1], LANES):
        group, size = groups[0], min(LANES, packed.shape[1] - first)
        for at in range(size):
            column = np.uint64(first + at)
            mine, dealer = packed[view.SEAT, column], packed[view.DEALER, column]
            group.deal[at], group.lot[at] = packed[view.DEAL, column], packed[view.LOT, column]
            group.dealer[at] = dealer - mine + players * (dealer < mine)
            group.stakes[at] = packed[view.ON_STAKES, column]
            group.till[at] = packed[view.TILL, column]
            group.price[at] = packed[view.LAST_PRICE, column]
            for seat in range(players):
                row = view.BY_SEAT + mine + seat - players * (mine + seat >= players)
                group.purses[seat, at] = packed[row, column]
                group.cards[seat, at] = packed[row + players, column]
                group.scores[seat, at] = packed[row + 2 * players, column]
        _observe(game, group, size, no_literal(1), out, first)
