"""Copying what is announced out of the tables. This alone decides which limits stay secret."""

from hn_env import events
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
