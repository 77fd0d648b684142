"""A view as a flat row of numbers from −1 to 1, the same size at every table size.

docs/environments.md describes each value. Stored policies depend on them, so a change here is
a new coding, beside the old ones.
"""

from typing import SupportsFloat

import numpy as np
from numpy.typing import NDArray

from hn_env import view
from hn_env.engine.jit import compiled, copy_run, inlined
from hn_env.engine.pack_views import lots_left, on_stakes, unpack_view
from hn_env.engine.state import Record, Records
from hn_env.rules import DECK, MAX_PLAYERS, Rules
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
_USUAL_PLAYERS = Rules().players
_EACH_SIZE = _EACH * MAX_PLAYERS
# What the seats of a table share: the table's values, every seat's twice over so that any
# rotation is one run, the three values about dealing for each wait, and zeros.
_TURNS_AT = _SEAT_AT + 2 * _EACH_SIZE
_ZEROS_AT = _TURNS_AT + 3 * MAX_PLAYERS
_SHARED_SIZE = _ZEROS_AT + _EACH_SIZE


@inlined
def squash(value: SupportsFloat, scale: float) -> np.float32:
    """0 at 0, a half at `scale`, and never more than 1."""
    single = np.float32(value)
    return single / (abs(single) + np.float32(scale))


@inlined
def contrast(mine: float, theirs: SupportsFloat) -> np.float32:
    ours, other = np.float32(mine), np.float32(theirs)
    return (ours - other) / max(ours + other, np.float32(1))


@inlined
def price_scale(game: Record) -> float:
    """A usual price, in chips."""
    return float(game.ante * game.players * (1 / DECK) if game.score_profit else game.purse / 2)


@inlined
def _write_clock(game: Record, deal: int, lot: int, shared: Observations) -> None:
    """The values that are the same at every table of a batch."""
    left = lots_left(game, deal, lot)
    shared[0] = game.players / MAX_PLAYERS
    shared[1] = deal / game.deals
    shared[2] = deal + 1 == game.deals
    shared[3] = (game.lots - lot) / max(game.lots, 1)
    shared[4] = 1 / max(left, 1)
    shared[5] = squash(left / game.players, 2.0)
    shared[6] = lot == game.lots
    for wait in range(game.players):
        shared[_TURNS_AT + 3 * wait] = wait == 0
        shared[_TURNS_AT + 3 * wait + 1] = wait / game.players
        shared[_TURNS_AT + 3 * wait + 2] = deal + (wait if wait else game.players) < game.deals


@inlined
def _write_seats(
    game: Record,
    players: int,
    table: Record,
    first_seat: int,
    end_seat: int,
    shared: Observations,
    out: Observations,
    row: int,
) -> None:
    """Write the observations of a range of one table's seats, from `out[row]` on."""
    dealer = table.dealer
    pot, purse_scale = float(game.ante * players), float(game.purse)
    score_scale = 2.0 if game.score_stakes else pot

    all_purses = all_scores = all_cards = rich1 = rich2 = rich3 = 0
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
    mean_purse = np.float32(all_purses) / np.float32(players)

    shared[7] = squash(max(on_stakes(table) - pot, 0.0), pot / 2)
    shared[8] = squash(table.till, 2 * price_scale(game))
    shared[9] = squash(table.last_price, price_scale(game))
    shared[10] = squash(mean_purse, purse_scale)
    shared[11] = squash(table.cards[dealer] * players - all_cards, players)
    for seat in range(players):
        # An unsigned index spares Numba its check for a negative one.
        at = np.uint32(_SEAT_AT + _EACH * seat)
        again = np.uint32(at + _EACH * players)
        # Against the table's mean, with value and scale times `players` to keep them whole.
        cards = table.cards[seat] * players - all_cards
        score = table.scores[seat] * players - all_scores
        shared[at] = shared[again] = squash(table.purses[seat], purse_scale)
        shared[at + 1] = shared[again + 1] = squash(cards, players)
        shared[at + 2] = shared[again + 2] = squash(score, score_scale * players)

    dealers_purse, seated = table.purses[dealer], _EACH * players
    for seat in range(first_seat, end_seat):
        line = np.uint32(row + seat - first_seat)
        purse, score = table.purses[np.uint32(seat)], table.scores[np.uint32(seat)]
        richest_rival = rich2 if purse == rich1 else rich1
        wait = seat - dealer + players * (seat < dealer)
        start = int(line) * out.shape[1]
        copy_run(out, start, shared, 0, _SEAT_AT)
        copy_run(out, start + _SEAT_AT, shared, _TURNS_AT + 3 * wait, 3)
        out[line, _SEAT_AT + 3] = contrast(purse, mean_purse)
        out[line, _SEAT_AT + 4] = contrast(purse, richest_rival)
        out[line, _SEAT_AT + 5] = contrast(purse, rich3 if purse >= rich2 else rich2)
        out[line, _SEAT_AT + 6] = contrast(purse, dealers_purse)
        out[line, _SEAT_AT + 7] = max(-1, min(1, purse - richest_rival))
        out[line, _SEAT_AT + 8] = squash(score - (top2 if score == top1 else top1), score_scale)
        copy_run(out, start + _EACH_AT, shared, _SEAT_AT + _EACH * seat, _EACH_SIZE)
        copy_run(out, start + _EACH_AT + seated, shared, _ZEROS_AT, _EACH_SIZE - seated)


@compiled
def observe_tables(
    games: Records, tables: Records, deal: int, lot: int, seats: int, out: Observations
) -> None:
    """Write a row for each of the first `seats` seats of each table."""
    game, shared = games[0], np.zeros(_SHARED_SIZE, np.float32)
    _write_clock(game, deal, lot, shared)
    # Numba compiles a function again for each literal that it is given, and `int` hides them.
    first, usual = int(np.int64(0)), int(np.int64(_USUAL_PLAYERS))
    for index in range(len(tables)):
        table, row = tables[index], index * seats
        if game.players == usual:
            # With a constant for the table's size, the compiler unrolls the loops over its seats.
            _write_seats(game, usual, table, first, seats, shared, out, row)
        else:
            _write_seats(game, game.players, table, first, seats, shared, out, row)


@compiled
def observe_views(games: Records, packed: Ints, spare: Records, out: Observations) -> None:
    """Write a row for each packed view, by way of a spare table."""
    game, table, shared = games[0], spare[0], np.zeros(_SHARED_SIZE, np.float32)
    clock = (-1, -1)
    for column in range(packed.shape[1]):
        if clock != (packed[view.DEAL, column], packed[view.LOT, column]):
            clock = (packed[view.DEAL, column], packed[view.LOT, column])
            _write_clock(game, clock[0], clock[1], shared)
        unpack_view(game, packed, column, table)
        seat = packed[view.SEAT, column]
        _write_seats(game, game.players, table, seat, seat + 1, shared, out, column)
