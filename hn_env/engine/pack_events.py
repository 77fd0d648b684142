"""Copying what is announced out of the tables. This alone decides which limits stay secret."""

import numpy as np

from hn_env import events, outcry
from hn_env.engine.jit import compiled, inlined
from hn_env.engine.state import Record, Records
from hn_env.events import NOBODY
from hn_env.rules import STAKES
from hn_env.view import Ints


@inlined
def pack_sale(game: Record, table: Record, packed: Ints, row: int) -> None:
    packed[row, events.BUYER] = table.buyer
    packed[row, events.PRICE] = table.last_price
    for seat in range(game.players):
        shown = game.buyer_shown if seat == table.buyer else game.losers_shown
        packed[row, events.LIMITS + seat] = table.limits[seat] if shown else NOBODY


@compiled
def pack_outcries(limits: Ints, prices: Ints, places: Ints, packed: Ints) -> None:
    """Write the outcry at each of `places`. A rival's limit shows once the price has passed it."""
    players = limits.shape[1]
    for row in range(len(places)):
        if not 0 <= places[row] < limits.size:
            raise IndexError("There is no such place at these tables.")
        index, me = divmod(np.uint32(places[row]), np.uint32(players))
        price = packed[row, outcry.PRICE] = prices[index]
        packed[row, outcry.LIMIT] = limits[index, me]
        for seat in range(players):
            limit = limits[index, seat]
            packed[row, outcry.LEFT_AT + seat] = limit if limit < price else NOBODY


@compiled
def pack_events(games: Records, tables: Records, deal: int, lot: int, packed: Ints) -> None:
    """Write each table's last sale, or its last payout if `lot` is past the deal's lots."""
    game = games[0]
    for row in range(len(tables)):
        table = tables[row]
        packed[row, events.DEAL], packed[row, events.LOT] = deal, lot
        if lot < game.lots:
            pack_sale(game, table, packed, row)
            continue
        packed[row, events.ADDED] = table.added
        for place in range(STAKES):
            packed[row, events.ON_CARDS + place] = table.revealed_stakes[place]
            packed[row, events.TAKERS + place] = table.takers[place]
