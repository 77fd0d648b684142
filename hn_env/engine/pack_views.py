"""Copying what a seat can see out of the tables. Nothing hidden is read here."""

import numpy as np

from hn_env import view
from hn_env.engine.jit import compiled, inlined
from hn_env.engine.state import Record, Records
from hn_env.rules import STAKES
from hn_env.view import Ints

_CHUNK = 64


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
def pack_views(
    games: Records, tables: Records, deal: int, lot: int, places: Ints, packed: Ints
) -> None:
    """Write the view from each of `places`, which are table × players + seat."""
    game = games[0]
    players, count, left = game.players, len(places), lots_left(game, deal, lot)
    indices = np.empty(_CHUNK, np.uint32)
    # A few rows at a time, over few enough tables to stay in the fastest cache.
    for first in range(0, count, _CHUNK):
        size = min(_CHUNK, count - first)
        for at in range(size):
            column = np.uint64(first + at)
            if not 0 <= places[column] < len(tables) * players:
                raise IndexError("There is no such place at these tables.")
            index, seat = divmod(np.uint32(places[column]), np.uint32(players))
            table = tables[index]
            indices[at] = index
            packed[view.SEAT, column] = seat
            packed[view.DEALER, column] = table.dealer
            packed[view.DEAL, column] = deal
            packed[view.LOT, column] = lot
            packed[view.LOTS_LEFT, column] = left
            packed[view.PURSE, column] = table.purses[seat]
            packed[view.ON_STAKES, column] = on_stakes(table)
            packed[view.TILL, column] = table.till
            packed[view.LAST_PRICE, column] = table.last_price
        for other in range(players):
            row = view.BY_SEAT + other
            for at in range(size):
                column, table = np.uint64(first + at), tables[indices[at]]
                packed[row, column] = table.purses[other]
                packed[row + players, column] = table.cards[other]
                packed[row + 2 * players, column] = table.scores[other]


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
