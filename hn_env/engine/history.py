"""Notes on how each seat has bid, and the values that they add to an observation.

The notes are made from packed sales and open purses alone, so one set serves a whole table.
docs/environments.md describes each value. Stored policies depend on them, so a change here is
a new coding, beside the old ones.
"""

import numpy as np

from hn_env import events, view
from hn_env.engine.jit import compiled, copy_run, inlined
from hn_env.engine.observation import (
    OBSERVATION_SIZE,
    Observations,
    contrast,
    price_scale,
    squash,
)
from hn_env.engine.pack_events import pack_sale
from hn_env.engine.pack_views import lots_left, unpack_view
from hn_env.engine.state import Record, Records
from hn_env.events import NOBODY
from hn_env.rules import MAX_PLAYERS
from hn_env.view import Ints

_OF_TABLE = (
    *("lots_seen", "going_price", "dealers_share", "dealer_forecast"),
    *("top_forecast", "second_forecast", "top_is_dealer", "purse_vs_top"),
    *("share_to_top", "share_to_second"),
    *("rivals_share", "rivals_all_in", "rivals_pass", "rivals_miss"),
)
_OF_EACH = (
    *("mean_share", "all_in", "pass"),
    *("recent_share", "last_share", "recent_limit", "forecast"),
)
HISTORY_NAMES = (
    *_OF_TABLE,
    *(f"{name}_{offset}" for offset in range(1, MAX_PLAYERS) for name in _OF_EACH),
)
HISTORY_SIZE = len(HISTORY_NAMES)
_AT = OBSERVATION_SIZE
_EACH_AT = _AT + len(_OF_TABLE)
_EACH = len(_OF_EACH)
_EACH_SIZE = _EACH * (MAX_PLAYERS - 1)
# The first values of each seat are averaged over the rivals too.
_AVERAGED = 3
# What the seats of a table share: every seat's values twice over, so that any rotation is one
# run, then zeros, the sums to average, and each seat's forecast in chips and its miss.
_ZEROS_AT = 2 * _EACH * MAX_PLAYERS
_SUMS_AT = _ZEROS_AT + _EACH_SIZE
_FORECASTS_AT = _SUMS_AT + _AVERAGED
_MISSES_AT = _FORECASTS_AT + MAX_PLAYERS
_SHARED_SIZE = _MISSES_AT + MAX_PLAYERS

# The weight of the newest lot in a recent average.
_RECENCY = 0.4

_BY_SEAT = (
    # Over the lots at which the seat had something to bid.
    *("bids", "mean_share", "all_in", "passes", "last_share"),
    # Recent limits: in chips, as a share of the purse, and in purses over the lots left.
    *("limit", "share", "pace"),
    # How far each of those three has lately missed the next limit, in chips.
    *("limit_miss", "share_miss", "pace_miss"),
)
NOTES = np.dtype(
    [
        *((name, "f4") for name in ("sales", "price", "dealers_bids", "dealers_share")),
        *((name, "f4", MAX_PLAYERS) for name in _BY_SEAT),
    ]
)


@inlined
def _forecasts(note: Record, seat: int, purse: float, left: int) -> tuple[float, float, float]:
    """The seat's next limit, if it keeps to its chips, to its share, or to its pace."""
    return (
        min(purse, note.limit[seat]),
        purse * note.share[seat],
        min(purse, purse * note.pace[seat] / max(left, 1)),
    )


@inlined
def _forecast(note: Record, seat: int, purse: float, left: int) -> tuple[float, float]:
    """The forecast that has lately missed least, and by how much."""
    by_limit, best, by_pace = _forecasts(note, seat, purse, left)
    miss = note.share_miss[seat]
    if note.limit_miss[seat] < miss:
        best, miss = by_limit, note.limit_miss[seat]
    if note.pace_miss[seat] < miss:
        best, miss = by_pace, note.pace_miss[seat]
    return best, miss


@inlined
def _note_limit(note: Record, seat: int, limit: float, purse: float, left: int) -> None:
    bids, share = note.bids[seat], limit / purse
    if bids:
        by_limit, by_share, by_pace = _forecasts(note, seat, purse, left)
        recent = _RECENCY if bids > 1 else 1.0
        note.limit_miss[seat] += recent * (abs(limit - by_limit) - note.limit_miss[seat])
        note.share_miss[seat] += recent * (abs(limit - by_share) - note.share_miss[seat])
        note.pace_miss[seat] += recent * (abs(limit - by_pace) - note.pace_miss[seat])
    recent, even = _RECENCY if bids else 1.0, 1 / (bids + 1.0)
    note.bids[seat] = bids + 1
    note.last_share[seat] = share
    note.mean_share[seat] += even * (share - note.mean_share[seat])
    note.all_in[seat] += even * ((limit > purse - 0.25) - note.all_in[seat])
    note.passes[seat] += even * ((limit < 0.25) - note.passes[seat])
    note.limit[seat] += recent * (limit - note.limit[seat])
    note.share[seat] += recent * (share - note.share[seat])
    note.pace[seat] += recent * (share * left - note.pace[seat])


@inlined
def _note_sale(
    game: Record, before: Record, left: int, sales: Ints, row: int, note: Record
) -> None:
    """Take note of `sales[row]`. `before` has the dealer, and the purses that were bid from."""
    buyer, price = sales[row, events.BUYER], sales[row, events.PRICE]
    tied = False
    for seat in range(game.players):
        tied |= sales[row, events.LIMITS + seat] == price
    for seat in range(game.players):
        purse, limit = float(before.purses[seat]), float(sales[row, events.LIMITS + seat])
        if not purse:
            continue
        if limit == NOBODY:
            # A secret limit counts as its forecast, held to what the price gives away.
            least = float(price) if seat == buyer else 0.0
            most = purse if game.english and not tied else min(purse, price)
            guess = least if seat == buyer else most / 2
            if note.bids[seat]:
                guess = _forecast(note, seat, purse, left)[0]
            limit = max(least, min(guess, most))
        _note_limit(note, seat, limit, purse, left)
        if seat == before.dealer:
            note.dealers_bids += 1
            note.dealers_share += (limit / purse - note.dealers_share) / note.dealers_bids
    note.price += (_RECENCY if note.sales else 1.0) * (price - note.price)
    note.sales += 1


@compiled
def note_tables(
    games: Records, tables: Records, deal: int, lot: int, spare: Records, notes: Records
) -> None:
    """Take note of the lot that each table has just sold, as its seats were told of it."""
    game, before = games[0], spare[0]
    left, sale = lots_left(game, deal, lot), np.empty((1, events.LIMITS + MAX_PLAYERS), np.int64)
    for index in range(len(tables)):
        table = tables[index]
        pack_sale(game, table, sale, 0)
        before.dealer = table.dealer
        for seat in range(game.players):
            before.purses[seat] = table.purses[seat] + table.last_price * (seat == table.buyer)
        _note_sale(game, before, left, sale, 0, notes[index])


@compiled
def note_views(
    games: Records, packed: Ints, rows: Ints, sales: Ints, spare: Records, notes: Records
) -> None:
    """Take note, in `notes[rows]`, of the sale that followed each packed view."""
    game, before = games[0], spare[0]
    for column in range(len(rows)):
        unpack_view(game, packed, column, before)
        _note_sale(game, before, packed[view.LOTS_LEFT, column], sales, column, notes[rows[column]])


@inlined
def _write_seats(
    game: Record,
    table: Record,
    note: Record,
    left: int,
    first_seat: int,
    end_seat: int,
    shared: Observations,
    out: Observations,
    row: int,
) -> None:
    """Write the history of a range of one table's seats, from `out[row]` on."""
    players, dealer, scale = game.players, table.dealer, price_scale(game)
    for each in range(_AVERAGED):
        shared[_SUMS_AT + each] = 0
    top1 = top2 = top3 = misses = np.float32(0)
    for seat in range(players):
        chips, miss = _forecast(note, seat, float(table.purses[seat]), left)
        shared[_FORECASTS_AT + seat] = forecast = np.float32(chips)
        shared[_MISSES_AT + seat] = squash(miss, scale / 4)
        misses += shared[_MISSES_AT + seat]
        top3 = max(top3, min(top2, forecast))
        top2 = max(top2, min(top1, forecast))
        top1 = max(top1, forecast)
        at = _EACH * seat
        shared[at] = note.mean_share[seat]
        shared[at + 1] = note.all_in[seat]
        shared[at + 2] = note.passes[seat]
        shared[at + 3] = note.share[seat]
        shared[at + 4] = note.last_share[seat]
        shared[at + 5] = squash(note.limit[seat], scale)
        shared[at + 6] = squash(forecast, scale)
        copy_run(shared, at + _EACH * players, shared, at, _EACH)
        for each in range(_AVERAGED):
            shared[_SUMS_AT + each] += shared[at + each]

    seen, rivals = note.sales > 0, _EACH * (players - 1)
    for seat in range(first_seat, end_seat):
        line = np.uint32(row + seat - first_seat)
        purse, mine = table.purses[seat], shared[_FORECASTS_AT + seat]
        top, second = top2 if mine == top1 else top1, top3 if mine >= top2 else top2
        out[line, _AT] = squash(note.sales, 4.0)
        out[line, _AT + 1] = squash(note.price, scale)
        out[line, _AT + 2] = note.dealers_share
        out[line, _AT + 3] = shared[_EACH * dealer + 6]
        out[line, _AT + 4] = squash(top, scale)
        out[line, _AT + 5] = squash(second, scale)
        out[line, _AT + 6] = seat != dealer and 0 < top <= shared[_FORECASTS_AT + dealer]
        out[line, _AT + 7] = contrast(purse, top) if seen else 0
        out[line, _AT + 8] = min(1, (top + 1) / max(purse, 1)) if seen else 0
        out[line, _AT + 9] = min(1, (second + 1) / max(purse, 1)) if seen else 0
        for each in range(_AVERAGED):
            others = shared[_SUMS_AT + each] - shared[_EACH * seat + each]
            out[line, _AT + 10 + each] = min(1, others / (players - 1))
        out[line, _AT + 13] = min(1, (misses - shared[_MISSES_AT + seat]) / (players - 1))
        start = int(line) * (_AT + HISTORY_SIZE) + _EACH_AT
        copy_run(out, start, shared, _EACH * (seat + 1), rivals)
        copy_run(out, start + rivals, shared, _ZEROS_AT, _EACH_SIZE - rivals)


@compiled
def recall_tables(
    games: Records,
    tables: Records,
    notes: Records,
    deal: int,
    lot: int,
    seats: int,
    out: Observations,
) -> None:
    """Fill in the last columns of a row for each of the first `seats` seats of each table."""
    game, shared = games[0], np.zeros(_SHARED_SIZE, np.float32)
    left, first = lots_left(game, deal, lot), int(np.int64(0))
    for index in range(len(tables)):
        table, note = tables[index], notes[index]
        _write_seats(game, table, note, left, first, seats, shared, out, index * seats)


@compiled
def recall_views(
    games: Records, packed: Ints, rows: Ints, spare: Records, notes: Records, out: Observations
) -> None:
    """Fill in the last columns of a row for each packed view, from `notes[rows]`."""
    game, table, shared = games[0], spare[0], np.zeros(_SHARED_SIZE, np.float32)
    for column in range(len(rows)):
        unpack_view(game, packed, column, table)
        seat, left = packed[view.SEAT, column], packed[view.LOTS_LEFT, column]
        _write_seats(game, table, notes[rows[column]], left, seat, seat + 1, shared, out, column)
