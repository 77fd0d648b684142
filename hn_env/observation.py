"""A view as a flat row of numbers from −1 to 1, the same size at every table size.

docs/environments.md describes each value. Stored policies depend on them, so a change here is
a new `coding.CODING_VERSION`, beside the old one.
"""

import numpy as np
from numpy.typing import NDArray

from hn_env import view
from hn_env.compiled import compiled
from hn_env.rules import MAX_PLAYERS
from hn_env.seeing import lots_left, on_stakes, unpack_view
from hn_env.state import Record, Records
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
OBSERVATION_SIZE = len(OBSERVATION_NAMES)
_SEAT_AT = len(_OF_TABLE)
_EACH_AT = _SEAT_AT + len(_OF_SEAT)
_EACH = len(_OF_EACH)
# A table's own values, then every seat's twice over, so that any rotation is one slice.
_SHARED_SIZE = _SEAT_AT + 2 * _EACH * MAX_PLAYERS


@compiled
def _squash(value: float, scale: float) -> np.float32:
    """0 at 0, a half at `scale`, and never as much as 1."""
    return np.float32(value) / np.float32(abs(value) + scale)


@compiled
def _contrast(mine: float, theirs: float) -> np.float32:
    return np.float32(mine - theirs) / np.float32(max(mine + theirs, 1.0))


@compiled
def _write_seats(
    game: Record,
    table: Record,
    deal: int,
    lot: int,
    first_seat: int,
    seats: int,
    shared: Observations,
    out: Observations,
    row: int,
) -> None:
    """Write the observations of `seats` seats of one table, from `out[row]` on."""
    players, dealer = game.players, table.dealer
    pot = float(game.ante * players)
    purse_scale = float(game.purse)
    score_scale = 2.0 if game.score_stakes else pot
    price_scale = pot / 52 if game.score_profit else purse_scale / 2

    all_purses = all_cards = all_scores = 0
    rich1 = rich2 = rich3 = 0
    top1 = top2 = -(2**62)
    for seat in range(players):
        purse, score = table.purses[seat], table.scores[seat]
        all_purses += purse
        all_cards += table.cards[seat]
        all_scores += score
        rich3 = max(rich3, min(rich2, purse))
        rich2 = max(rich2, min(rich1, purse))
        rich1 = max(rich1, purse)
        top2 = max(top2, min(top1, score))
        top1 = max(top1, score)
    each = 1 / players
    mean_purse, mean_cards, mean_score = all_purses * each, all_cards * each, all_scores * each

    left = lots_left(game, deal, lot)
    shared[0] = players / MAX_PLAYERS
    shared[1] = deal / game.deals
    shared[2] = deal + 1 == game.deals
    shared[3] = (game.lots - lot) / max(game.lots, 1)
    shared[4] = 1 / max(left, 1)
    shared[5] = _squash(left * each, 2.0)
    shared[6] = lot == game.lots
    shared[7] = _squash(max(on_stakes(table) - pot, 0.0), pot / 2)
    shared[8] = _squash(float(table.till), 2 * price_scale)
    shared[9] = _squash(float(table.last_price), price_scale)
    shared[10] = _squash(mean_purse, purse_scale)
    shared[11] = _squash(table.cards[dealer] - mean_cards, 1.0)
    for seat in range(players):
        at = _SEAT_AT + _EACH * seat
        again = at + _EACH * players
        shared[at] = shared[again] = _squash(float(table.purses[seat]), purse_scale)
        shared[at + 1] = shared[again + 1] = _squash(table.cards[seat] - mean_cards, 1.0)
        shared[at + 2] = shared[again + 2] = _squash(table.scores[seat] - mean_score, score_scale)

    for seat in range(first_seat, first_seat + seats):
        # Unsigned indices spare Numba its checks for negative ones, which block vector copies.
        line = np.uint64(row + seat - first_seat)
        for value in range(np.uint64(_SEAT_AT)):
            out[line, value] = shared[value]
        purse, score = table.purses[seat], table.scores[seat]
        richest_rival = rich2 if purse == rich1 else rich1
        second_rival = rich3 if purse >= rich2 else rich2
        wait = seat - dealer if seat >= dealer else seat - dealer + players
        out[line, _SEAT_AT] = wait == 0
        out[line, _SEAT_AT + 1] = wait * each
        out[line, _SEAT_AT + 2] = deal + (wait if wait else players) < game.deals
        out[line, _SEAT_AT + 3] = _contrast(float(purse), mean_purse)
        out[line, _SEAT_AT + 4] = _contrast(float(purse), float(richest_rival))
        out[line, _SEAT_AT + 5] = _contrast(float(purse), float(second_rival))
        out[line, _SEAT_AT + 6] = _contrast(float(purse), float(table.purses[dealer]))
        out[line, _SEAT_AT + 7] = max(-1, min(1, purse - richest_rival))
        lead = score - (top2 if score == top1 else top1)
        out[line, _SEAT_AT + 8] = _squash(float(lead), score_scale)
        start = np.uint64(_SEAT_AT + _EACH * seat)
        for value in range(np.uint64(_EACH * MAX_PLAYERS)):
            seen = shared[start + value]
            out[line, np.uint64(_EACH_AT) + value] = seen if value < _EACH * players else 0


@compiled
def observe_tables(
    games: Records, tables: Records, deal: int, lot: int, seats: int, out: Observations
) -> None:
    """Write a row for each of the first `seats` seats of each table."""
    shared = np.zeros(_SHARED_SIZE, np.float32)
    for index in range(len(tables)):
        first = np.int64(0)
        _write_seats(games[0], tables[index], deal, lot, first, seats, shared, out, index * seats)


@compiled
def observe_views(games: Records, packed: Ints, spare: Records, out: Observations) -> None:
    """Write a row for each packed view, by way of a spare table."""
    shared = np.zeros(_SHARED_SIZE, np.float32)
    game, table, one = games[0], spare[0], np.int64(1)
    for column in range(packed.shape[1]):
        unpack_view(game, packed, column, table)
        deal, lot = packed[view.DEAL, column], packed[view.LOT, column]
        _write_seats(game, table, deal, lot, packed[view.SEAT, column], one, shared, out, column)
