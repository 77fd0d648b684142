"""Copying what a seat can see out of the tables. Nothing hidden is read here."""

from hn_env import view
from hn_env.compiled import compiled
from hn_env.rules import STAKES
from hn_env.state import Record, Records
from hn_env.view import Ints


@compiled
def on_stakes(table: Record) -> int:
    total = 0
    for place in range(STAKES):
        total += table.stakes[place]
    return total


@compiled
def lots_left(game: Record, deal: int, lot: int) -> int:
    return int((game.deals - deal) * game.lots - lot)


@compiled
def pack_views(
    games: Records, tables: Records, deal: int, lot: int, places: Ints, packed: Ints
) -> None:
    """Write the view from each of `places`, which are table × players + seat."""
    game = games[0]
    players = game.players
    for column in range(len(places)):
        index, seat = divmod(places[column], players)
        table = tables[index]
        packed[view.SEAT, column] = seat
        packed[view.DEALER, column] = table.dealer
        packed[view.DEAL, column] = deal
        packed[view.LOT, column] = lot
        packed[view.LOTS_LEFT, column] = lots_left(game, deal, lot)
        packed[view.PURSE, column] = table.purses[seat]
        packed[view.ON_STAKES, column] = on_stakes(table)
        packed[view.TILL, column] = table.till
        packed[view.LAST_PRICE, column] = table.last_price
        for other in range(players):
            packed[view.BY_SEAT + other, column] = table.purses[other]
            packed[view.BY_SEAT + players + other, column] = table.cards[other]
            packed[view.BY_SEAT + 2 * players + other, column] = table.scores[other]


@compiled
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
