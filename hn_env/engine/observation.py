"""A view as a flat row of numbers from −1 to 1, the same size at every table size.

docs/environments.md describes each value. Stored policies depend on them, so a change here is
a new coding, beside the old ones.
"""

from typing import SupportsFloat

import numpy as np
from numpy.typing import NDArray

from hn_env import view
from hn_env.engine.jit import compiled, copy_run, inlined
from hn_env.engine.pack_views import lots_left, on_stakes
from hn_env.engine.state import USUAL_PLAYERS, Record, Records, usual_players
from hn_env.rules import DECK, MAX_PLAYERS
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
_CLOCK = _OF_TABLE.index("carried")
_SEAT_AT = len(_OF_TABLE)
_TURN = _OF_SEAT.index("purse_vs_mean")
_STANDING = len(_OF_SEAT) - _TURN
_EACH_AT = _SEAT_AT + len(_OF_SEAT)
_EACH = len(_OF_EACH)
_EACH_SIZE = _EACH * MAX_PLAYERS
_SHARED_SIZE = _SEAT_AT + 2 * _EACH_SIZE
_ZEROS = np.zeros(_EACH_SIZE, np.float32)

# Tables are worked on a few at a time, with the table as the last axis, so that each instruction
# serves several of them and all stays in the fastest cache.
_WIDTH = 32
# Three records and not one, since a loop that reads and writes the same record stays scalar.
_CHUNK = np.dtype(
    [
        *((name, "i8", _WIDTH) for name in ("dealer", "stakes", "till", "last_price")),
        *((name, "i8", _WIDTH) for name in ("dealers_purse", "dealers_cards")),
        *((name, "i8", (MAX_PLAYERS, _WIDTH)) for name in ("purses", "cards", "scores")),
    ],
    align=True,
)
# Over the seats: the sums, the three largest purses, and the two best scores.
_TOTALS = np.dtype(
    [
        (name, "i8", _WIDTH)
        for name in ("purses", "cards", "scores", "rich1", "rich2", "rich3", "top1", "top2")
    ],
    align=True,
)
_VALUES = np.dtype(
    [
        ("of_table", "f4", (_SEAT_AT - _CLOCK, _WIDTH)),
        ("of_each", "f4", (MAX_PLAYERS, _EACH, _WIDTH)),
        ("standing", "f4", (MAX_PLAYERS, _WIDTH, _STANDING)),
        ("turn_by_wait", "f4", (MAX_PLAYERS, _TURN)),
        ("clock", "f4", _CLOCK),
        # By table, what its seats share. Each seat's values are there twice over, so that any
        # rotation is one run.
        ("shared", "f4", (_WIDTH, _SHARED_SIZE)),
    ],
    align=True,
)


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
def _set_clock(game: Record, deal: int, lot: int, values: Record) -> None:
    """The values that are the same at every table of a batch."""
    left = lots_left(game, deal, lot)
    values.clock[0] = game.players / MAX_PLAYERS
    values.clock[1] = deal / game.deals
    values.clock[2] = deal + 1 == game.deals
    values.clock[3] = (game.lots - lot) / max(game.lots, 1)
    values.clock[4] = 1 / max(left, 1)
    values.clock[5] = squash(left / game.players, 2.0)
    values.clock[6] = lot == game.lots
    for wait in range(game.players):
        values.turn_by_wait[wait, 0] = wait == 0
        values.turn_by_wait[wait, 1] = wait / game.players
        values.turn_by_wait[wait, 2] = deal + (wait if wait else game.players) < game.deals


@inlined
def _sum_up(players: int, chunk: Record, size: int, totals: Record) -> None:
    for at in range(size):
        totals.purses[at] = totals.cards[at] = totals.scores[at] = 0
        totals.rich1[at] = totals.rich2[at] = totals.rich3[at] = 0
        totals.top1[at] = totals.top2[at] = -(2**62)
    for seat in range(players):
        for at in range(size):
            purse, score = chunk.purses[seat, at], chunk.scores[seat, at]
            totals.purses[at] += purse
            totals.cards[at] += chunk.cards[seat, at]
            totals.scores[at] += score
            totals.rich3[at] = max(totals.rich3[at], min(totals.rich2[at], purse))
            totals.rich2[at] = max(totals.rich2[at], min(totals.rich1[at], purse))
            totals.rich1[at] = max(totals.rich1[at], purse)
            totals.top2[at] = max(totals.top2[at], min(totals.top1[at], score))
            totals.top1[at] = max(totals.top1[at], score)


@compiled
def _work_out(
    game: Record, chunk: Record, totals: Record, size: int, seats: int, values: Record
) -> None:
    """The values of a chunk's first `size` tables, for their first `seats` seats."""
    players, price = game.players, price_scale(game)
    pot, purse_scale = float(game.ante * players), float(game.purse)
    score_scale = 2.0 if game.score_stakes else pot
    for at in range(size):
        mean_purse = np.float32(totals.purses[at]) / np.float32(players)
        dealers_cards = chunk.dealers_cards[at] * players - totals.cards[at]
        values.of_table[0, at] = squash(max(chunk.stakes[at] - pot, 0.0), pot / 2)
        values.of_table[1, at] = squash(chunk.till[at], 2 * price)
        values.of_table[2, at] = squash(chunk.last_price[at], price)
        values.of_table[3, at] = squash(mean_purse, purse_scale)
        values.of_table[4, at] = squash(dealers_cards, players)
    for seat in range(players):
        for at in range(size):
            # Against the table's mean, with value and scale times `players` to keep them whole.
            cards = chunk.cards[seat, at] * players - totals.cards[at]
            score = chunk.scores[seat, at] * players - totals.scores[at]
            values.of_each[seat, 0, at] = squash(chunk.purses[seat, at], purse_scale)
            values.of_each[seat, 1, at] = squash(cards, players)
            values.of_each[seat, 2, at] = squash(score, score_scale * players)
    for seat in range(seats):
        for at in range(size):
            purse, score = chunk.purses[seat, at], chunk.scores[seat, at]
            rich1, rich2, rich3 = totals.rich1[at], totals.rich2[at], totals.rich3[at]
            top1, top2 = totals.top1[at], totals.top2[at]
            richest_rival = rich2 if purse == rich1 else rich1
            best_rival = top2 if score == top1 else top1
            mean_purse = np.float32(totals.purses[at]) / np.float32(players)
            values.standing[seat, at, 0] = contrast(purse, mean_purse)
            values.standing[seat, at, 1] = contrast(purse, richest_rival)
            values.standing[seat, at, 2] = contrast(purse, rich3 if purse >= rich2 else rich2)
            values.standing[seat, at, 3] = contrast(purse, chunk.dealers_purse[at])
            values.standing[seat, at, 4] = max(-1, min(1, purse - richest_rival))
            values.standing[seat, at, 5] = squash(score - best_rival, score_scale)


@inlined
def _write_rows(
    players: int, chunk: Record, values: Record, size: int, seats: int, out: Observations, row: int
) -> None:
    """Lay a chunk's values out as observations, from `out[row]` on."""
    seated = _EACH * players
    for at in range(size):
        copy_run(values.shared, at * _SHARED_SIZE, values.clock, 0, _CLOCK)
        for value in range(_SEAT_AT - _CLOCK):
            values.shared[at, _CLOCK + value] = values.of_table[value, at]
        for seat in range(players):
            for value in range(_EACH):
                values.shared[at, _SEAT_AT + _EACH * seat + value] = values.of_each[seat, value, at]
    for at in range(size if seats > 1 else 0):
        first = at * _SHARED_SIZE + _SEAT_AT
        copy_run(values.shared, first + seated, values.shared, first, seated)
    for at in range(size):
        shared, dealer = at * _SHARED_SIZE, chunk.dealer[at]
        for seat in range(seats):
            start = (row + at * seats + seat) * out.shape[1]
            wait = seat - dealer + players * (seat < dealer)
            copy_run(out, start, values.shared, shared, _SEAT_AT)
            copy_run(out, start + _SEAT_AT, values.turn_by_wait, _TURN * wait, _TURN)
            copy_run(
                out,
                start + _SEAT_AT + _TURN,
                values.standing,
                (seat * _WIDTH + at) * _STANDING,
                _STANDING,
            )
            copy_run(out, start + _EACH_AT, values.shared, shared + _SEAT_AT + _EACH * seat, seated)
            copy_run(out, start + _EACH_AT + seated, _ZEROS, 0, _EACH_SIZE - seated)


@compiled
def _observe(
    game: Record,
    chunk: Record,
    totals: Record,
    values: Record,
    size: int,
    seats: int,
    out: Observations,
    row: int,
) -> None:
    _sum_up(game.players, chunk, size, totals)
    _work_out(game, chunk, totals, size, seats, values)
    if game.players == USUAL_PLAYERS:
        _write_rows(usual_players(), chunk, values, size, seats, out, row)
    else:
        _write_rows(game.players, chunk, values, size, seats, out, row)


@compiled
def observe_tables(
    games: Records, tables: Records, deal: int, lot: int, seats: int, out: Observations
) -> None:
    """Write a row for each of the first `seats` seats of each table."""
    game = games[0]
    chunks, totals, values = np.empty(1, _CHUNK), np.empty(1, _TOTALS), np.empty(1, _VALUES)
    _set_clock(game, deal, lot, values[0])
    for first in range(0, len(tables), _WIDTH):
        chunk, size = chunks[0], min(_WIDTH, len(tables) - first)
        for at in range(size):
            # An unsigned index spares Numba its check for a negative one.
            table = tables[np.uint64(first + at)]
            dealer = np.uint64(table.dealer)
            chunk.dealer[at], chunk.stakes[at] = dealer, on_stakes(table)
            chunk.till[at], chunk.last_price[at] = table.till, table.last_price
            chunk.dealers_purse[at] = table.purses[dealer]
            chunk.dealers_cards[at] = table.cards[dealer]
            for seat in range(game.players):
                chunk.purses[seat, at] = table.purses[seat]
                chunk.cards[seat, at] = table.cards[seat]
                chunk.scores[seat, at] = table.scores[seat]
        _observe(game, chunk, totals[0], values[0], size, seats, out, first * seats)


@compiled
def observe_views(games: Records, packed: Ints, out: Observations) -> None:
    """Write a row for each packed view, as that of seat 0 at a table turned to put it there."""
    game = games[0]
    chunks, totals, values = np.empty(1, _CHUNK), np.empty(1, _TOTALS), np.empty(1, _VALUES)
    players, first, one = game.players, 0, int(np.int64(1))
    while first < packed.shape[1]:
        chunk, size, deal, lot = chunks[0], 0, packed[view.DEAL, first], packed[view.LOT, first]
        _set_clock(game, deal, lot, values[0])
        for at in range(min(_WIDTH, packed.shape[1] - first)):
            column = np.uint64(first + at)
            if packed[view.DEAL, column] != deal or packed[view.LOT, column] != lot:
                break
            mine, dealer = packed[view.SEAT, column], packed[view.DEALER, column]
            chunk.dealer[at] = dealer - mine + players * (dealer < mine)
            chunk.stakes[at] = packed[view.ON_STAKES, column]
            chunk.till[at] = packed[view.TILL, column]
            chunk.last_price[at] = packed[view.LAST_PRICE, column]
            chunk.dealers_purse[at] = packed[view.BY_SEAT + dealer, column]
            chunk.dealers_cards[at] = packed[view.BY_SEAT + players + dealer, column]
            for seat in range(players):
                row = view.BY_SEAT + mine + seat - players * (mine + seat >= players)
                chunk.purses[seat, at] = packed[row, column]
                chunk.cards[seat, at] = packed[row + players, column]
                chunk.scores[seat, at] = packed[row + 2 * players, column]
            size += 1
        _observe(game, chunk, totals[0], values[0], size, one, out, first)
        first += size
