"""Copying what a seat can see out of the tables. Nothing hidden is read here."""

import numpy as np

from hn_env import view
from hn_env.engine.jit import compiled, inlined
from hn_env.engine.state import Record, Records
from hn_env.rules import STAKES
from hn_env.view import Ints

_CHUNK = 64
# The columns of `copy_open`. Each seat's purse follows, then its cards, then its score.
_DEALER, _ON_STAKES, _TILL, _LAST_PRICE, OPEN_BY_SEAT = range(5)


@inlined
def on_stakes(table: Record) -> int:
    total = 0
    for place in range(STAKES):
        total += table.stakes[place]
    return total


@inlined
def lots_left(game: Record, deal: int, lot: int) -> int:
    return int((game.deals - deal) * game.lots - lot)


@compiled
def copy_open(games: Records, tables: Records, seen: Ints) -> None:
    """Write a row of what is open to all for each table."""
    players = games[0].players
    for index in range(len(tables)):
        table = tables[index]
        seen[index, _DEALER], seen[index, _ON_STAKES] = table.dealer, on_stakes(table)
        seen[index, _TILL], seen[index, _LAST_PRICE] = table.till, table.last_price
        for seat in range(players):
            # An unsigned index spares Numba its check for a negative one.
            seen[index, np.uint64(OPEN_BY_SEAT + seat)] = table.purses[seat]
            seen[index, np.uint64(OPEN_BY_SEAT + players + seat)] = table.cards[seat]
            seen[index, np.uint64(OPEN_BY_SEAT + 2 * players + seat)] = table.scores[seat]


@compiled
def pack_views(games: Records, seen: Ints, deal: int, lot: int, places: Ints, packed: Ints) -> None:
    """Write as many rows as `packed` has of the views from `places`: table × players + seat."""
    game = games[0]
    players, count, left = game.players, len(places), lots_left(game, deal, lot)
    indices = np.empty(_CHUNK, np.uint32)
    # A few rows at a time, over few enough tables to stay in the fastest cache.
    for first in range(0, count, _CHUNK):
        size = min(_CHUNK, count - first)
        for at in range(size):
            column = np.uint64(first + at)
            if not 0 <= places[column] < len(seen) * players:
                raise IndexError("There is no such place at these tables.")
            index, seat = divmod(np.uint32(places[column]), np.uint32(players))
            indices[at] = index
            packed[view.SEAT, column] = seat
            packed[view.DEALER, column] = seen[index, _DEALER]
            packed[view.DEAL, column] = deal
            packed[view.LOT, column] = lot
            packed[view.LOTS_LEFT, column] = left
            packed[view.PURSE, column] = seen[index, np.uint64(OPEN_BY_SEAT + seat)]
            packed[view.ON_STAKES, column] = seen[index, _ON_STAKES]
            packed[view.TILL, column] = seen[index, _TILL]
            packed[view.LAST_PRICE, column] = seen[index, _LAST_PRICE]
        for row in range(len(packed) - view.BY_SEAT):
            for at in range(size):
                packed[view.BY_SEAT + row, np.uint64(first + at)] = seen[
                    indices[at], OPEN_BY_SEAT + row
                ]


@inlined
def unpack_view(game: Record, packed: Ints, column: int, table: Record) -> None:
    """Set the open fields of `table` from one packed view."""
    players = game.players
    table.dealer = packed[view.DEALER, column]
    table.stakes[0] = packed[view.ON_STAKES, column]
    table.till = packed[view.TILL, column]
    table.last_price = packed[view.LAST_PRICE, column]
    for seat in range(players):
        table.purses[seat] = packed[view.BY_SEAT + seat, column]
        table.cards[seat] = packed[view.BY_SEAT + players + seat, column]
        table.scores[seat] = packed[view.BY_SEAT + 2 * players + seat, column]
