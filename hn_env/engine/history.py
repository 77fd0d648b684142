"""Notes on how each seat has bid, and the values that they add to an observation.

The notes are made from packed sales and open purses alone, so one set serves a whole table.
docs/reference/observations.md describes each value. Stored policies depend on them, so a change
here is a new coding, beside the old ones.
"""

import numpy as np

from hn_env import events, view
from hn_env.engine.jit import compiled, inlined, no_literal
from hn_env.engine.kernels import paid_by
from hn_env.engine.observation import (
    OBSERVATION_SIZE,
    Observations,
    contrast,
    price_scale,
    squash,
)
from hn_env.engine.pack_events import pack_sale
from hn_env.engine.pack_views import lots_left
from hn_env.engine.state import Record, Records
from hn_env.events import NOBODY
from hn_env.rules import MAX_PLAYERS
from hn_env.support.lanes import LANES, Lanes, copy_run, load, single, store, where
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
"""The names of the values that `history=True` appends to an observation, in order."""
HISTORY_SIZE = len(HISTORY_NAMES)
_AT = OBSERVATION_SIZE
_EACH_AT = _AT + len(_OF_TABLE)
_EACH = len(_OF_EACH)
_ZEROS = np.zeros(_EACH * (MAX_PLAYERS - 1), np.float32)

# Seats are worked on in groups, with a lane each. One that the table lacks has an empty purse.
_SEATS = -(-MAX_PLAYERS // LANES) * LANES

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
        *((name, "f4", _SEATS) for name in _BY_SEAT),
    ]
)
# The table that is being worked on, and what is worked out for its seats.
_SEEN = np.dtype(
    [
        ("dealer", "i8"),
        ("left", "i8"),
        *((name, "f8", _SEATS) for name in ("purses", "limits", "least", "shares")),
        *((name, "f4", _SEATS) for name in ("chips", "forecast", "recent_limit", "miss")),
    ]
)


@inlined
def _forecasts(seen: Record, note: Record, group: int) -> tuple[Lanes, Lanes, Lanes]:
    """Each seat's next limit, if it keeps to its chips, to its share, or to its pace."""
    purse = load(seen.purses, group, LANES)
    return (
        min(purse, load(note.limit, group, LANES)),
        purse * load(note.share, group, LANES),
        min(purse, purse * load(note.pace, group, LANES) / max(seen.left, 1)),
    )


@inlined
def _forecast(seen: Record, note: Record, group: int) -> tuple[Lanes, Lanes]:
    """The forecast that has lately missed least, and by how much."""
    by_limit, by_share, by_pace = _forecasts(seen, note, group)
    limit_miss = load(note.limit_miss, group, LANES)
    share_miss = load(note.share_miss, group, LANES)
    pace_miss = load(note.pace_miss, group, LANES)
    best, miss = where(limit_miss < share_miss, by_limit, by_share), min(limit_miss, share_miss)
    return where(pace_miss < miss, by_pace, best), min(pace_miss, miss)


@inlined
def _blend(means: Observations, group: int, weight: Lanes, newest: Lanes) -> None:
    mean = load(means, group, LANES)
    store(means, group, mean + weight * (newest - mean))


@inlined
def _note_limits(seen: Record, note: Record, group: int, limit: Lanes) -> None:
    """A seat with an empty purse has told nothing, so its newest values weigh nothing."""
    purse, bids = load(seen.purses, group, LANES), load(note.bids, group, LANES)
    share, counts = limit / max(purse, 1), purse > 0
    by_limit, by_share, by_pace = _forecasts(seen, note, group)
    recent = counts * where(bids > 1, _RECENCY, bids)
    _blend(note.limit_miss, group, recent, abs(limit - by_limit))
    _blend(note.share_miss, group, recent, abs(limit - by_share))
    _blend(note.pace_miss, group, recent, abs(limit - by_pace))
    recent, even = counts * where(bids > 0, _RECENCY, 1), counts / (bids + 1)
    _blend(note.mean_share, group, even, share)
    _blend(note.all_in, group, even, limit > purse - 0.25)
    _blend(note.passes, group, even, limit < 0.25)
    _blend(note.limit, group, recent, limit)
    _blend(note.share, group, recent, share)
    _blend(note.pace, group, recent, share * seen.left)
    store(note.last_share, group, where(counts, share, load(note.last_share, group, LANES)))
    store(note.bids, group, bids + counts)
    store(seen.shares, group, share)


@compiled
def _note_sale(game: Record, seen: Record, sales: Ints, row: int, note: Record) -> None:
    """Take note of `sales[row]`. `seen` is the table that was bid at."""
    buyer, price, tied = sales[row, events.BUYER], sales[row, events.PRICE], False
    for seat in range(game.players):
        seen.limits[seat] = sales[row, events.LIMITS + seat]
        seen.least[seat] = price * (seat == buyer)
        tied |= sales[row, events.LIMITS + seat] == price
    # The price caps the limits of its own rank and below, and a buyer's who was tied at it.
    buyers_ceiling = float(price) if game.price_rank == 1 or tied else np.inf
    losers_ceiling = float(price) if game.price_rank <= 2 else np.inf
    for group in range(-(-game.players // LANES)):
        # A secret limit counts as its forecast, held to what the price gives away.
        least = load(seen.least, group, LANES)
        ceiling = where(least > 0, buyers_ceiling, losers_ceiling)
        most = min(load(seen.purses, group, LANES), ceiling)
        first_guess = where(least > 0, least, most * 0.5)
        known = load(note.bids, group, LANES) > 0
        guess = where(known, _forecast(seen, note, group)[0], first_guess)
        limit = load(seen.limits, group, LANES)
        _note_limits(seen, note, group, where(limit == NOBODY, max(least, min(guess, most)), limit))
    counts = seen.purses[seen.dealer] > 0
    note.dealers_bids += counts
    change = seen.shares[seen.dealer] - note.dealers_share
    note.dealers_share += counts * change / max(note.dealers_bids, 1.0)
    note.price += (_RECENCY if note.sales else 1.0) * (price - note.price)
    note.sales += 1


@inlined
def _see_view(game: Record, packed: Ints, column: int, seen: Record) -> None:
    seen.dealer, seen.left = packed[view.DEALER, column], packed[view.LOTS_LEFT, column]
    for seat in range(game.players):
        seen.purses[seat] = packed[view.BY_SEAT + seat, column]


@compiled
def note_tables(games: Records, tables: Records, deal: int, lot: int, notes: Records) -> None:
    """Take note of the lot that each table has just sold, as its seats were told of it."""
    game, spare, only = games[0], np.zeros(1, _SEEN), no_literal(0)
    sale = np.empty((1, events.LIMITS + MAX_PLAYERS), np.int64)
    for index in range(len(tables)):
        table, seen = tables[index], spare[0]
        pack_sale(game, table, sale, only)
        seen.dealer, seen.left = table.dealer, lots_left(game, deal, lot)
        for seat in range(game.players):
            seen.purses[seat] = table.purses[seat] + paid_by(game, table, seat)
        _note_sale(game, seen, sale, only, notes[index])


@compiled
def note_views(games: Records, packed: Ints, rows: Ints, sales: Ints, notes: Records) -> None:
    """Take note, in `notes[rows]`, of the sale that followed each packed view."""
    game, spare = games[0], np.zeros(1, _SEEN)
    for column in range(len(rows)):
        _see_view(game, packed, column, spare[0])
        _note_sale(game, spare[0], sales, column, notes[rows[column]])


@compiled
def _recall(
    game: Record, seen: Record, note: Record, first: int, end: int, out: Observations, row: int
) -> None:
    """Write the history of the seats from `first` to before `end`, from `out[row]` on."""
    players, dealer, scale = game.players, np.uint64(seen.dealer), price_scale(game)
    for group in range(-(-players // LANES)):
        chips, miss = _forecast(seen, note, group)
        store(seen.chips, group, chips)
        store(seen.forecast, group, squash(chips, scale))
        store(seen.recent_limit, group, squash(load(note.limit, group, LANES), scale))
        store(seen.miss, group, squash(miss, scale / 4))
    top1 = top2 = top3 = shares = all_ins = passes = misses = single(0)
    for seat in range(players):
        top3 = max(top3, min(top2, seen.chips[seat]))
        top2 = max(top2, min(top1, seen.chips[seat]))
        top1 = max(top1, seen.chips[seat])
        shares += note.mean_share[seat]
        all_ins += note.all_in[seat]
        passes += note.passes[seat]
        misses += seen.miss[seat]

    begun, rivals = note.sales > 0, players - 1
    for seat in range(first, end):
        line, me = np.uint64(row + seat - first), np.uint64(seat)
        purse, mine = seen.purses[me], seen.chips[me]
        top, second = top2 if mine == top1 else top1, top3 if mine >= top2 else top2
        out[line, _AT] = squash(note.sales, 4.0)
        out[line, _AT + 1] = squash(note.price, scale)
        out[line, _AT + 2] = note.dealers_share
        out[line, _AT + 3] = seen.forecast[dealer]
        out[line, _AT + 4] = squash(top, scale)
        out[line, _AT + 5] = squash(second, scale)
        out[line, _AT + 6] = (me != dealer) & (top > 0) & (top <= seen.chips[dealer])
        out[line, _AT + 7] = contrast(purse, top) if begun else 0
        out[line, _AT + 8] = min(1, (top + 1) / max(purse, 1)) if begun else 0
        out[line, _AT + 9] = min(1, (second + 1) / max(purse, 1)) if begun else 0
        out[line, _AT + 10] = min(1, (shares - note.mean_share[me]) / rivals)
        out[line, _AT + 11] = min(1, (all_ins - note.all_in[me]) / rivals)
        out[line, _AT + 12] = min(1, (passes - note.passes[me]) / rivals)
        out[line, _AT + 13] = min(1, (misses - seen.miss[me]) / rivals)
        for offset in range(rivals):
            at = np.uint32(_EACH_AT + _EACH * offset)
            rival = np.uint32(seat + offset + 1 - players * (seat + offset >= rivals))
            out[line, at] = note.mean_share[rival]
            out[line, at + 1] = note.all_in[rival]
            out[line, at + 2] = note.passes[rival]
            out[line, at + 3] = note.share[rival]
            out[line, at + 4] = note.last_share[rival]
            out[line, at + 5] = seen.recent_limit[rival]
            out[line, at + 6] = seen.forecast[rival]
        empty = _EACH * (MAX_PLAYERS - players)
        end_of_notes = (row + seat - first) * out.shape[1] + _AT + HISTORY_SIZE
        copy_run(out, end_of_notes - empty, _ZEROS, 0, empty)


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
    """Fill in the history in a row for each of the first `seats` seats of each table."""
    game, spare, first = games[0], np.zeros(1, _SEEN), no_literal(0)
    for index in range(len(tables)):
        table, seen = tables[index], spare[0]
        seen.dealer, seen.left = table.dealer, lots_left(game, deal, lot)
        for seat in range(game.players):
            seen.purses[seat] = table.purses[seat]
        _recall(game, seen, notes[index], first, seats, out, index * seats)


@compiled
def recall_views(
    games: Records, packed: Ints, rows: Ints, notes: Records, out: Observations
) -> None:
    """Fill in the history in a row for each packed view, from `notes[rows]`."""
    game, spare = games[0], np.zeros(1, _SEEN)
    for column in range(len(rows)):
        _see_view(game, packed, column, spare[0])
        seat = packed[view.SEAT, column]
        _recall(game, spare[0], notes[rows[column]], seat, seat + 1, out, column)
