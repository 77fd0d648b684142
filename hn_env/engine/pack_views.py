"""Copying what a seat can see out of the tables. Nothing hidden is read here."""

from functools import cached_property

import numpy as np

from hn_env import view
from hn_env.engine.jit import compiled, inlined
from hn_env.engine.state import OPEN, Record, Records, game_of
from hn_env.rules import STAKES, Rules
from hn_env.view import Ints, Views, packed_rows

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


@inlined
def _table_and_seat(game: Record, tables: Records, place: int) -> tuple[np.uint32, np.uint32]:
    if not 0 <= place < len(tables) * game.players:
        raise IndexError("There is no such place at these tables.")
    return divmod(np.uint32(place), np.uint32(game.players))


@inlined
def _field(game: Record, table: Record, deal: int, lot: int, seat: np.uint32, row: int) -> int:
    """A view's value in one of the rows before `BY_SEAT`."""
    if row == view.PURSE:
        return int(table.purses[seat])
    if row == view.LOTS_LEFT:
        return lots_left(game, deal, lot)
    if row == view.ON_STAKES:
        return on_stakes(table)
    if row == view.SEAT:
        return int(np.int64(seat))
    if row == view.DEALER:
        return int(table.dealer)
    if row == view.TILL:
        return int(table.till)
    if row == view.LAST_PRICE:
        return int(table.last_price)
    return deal if row == view.DEAL else lot


@compiled
def _pack_field(
    games: Records, tables: Records, deal: int, lot: int, places: Ints, row: int, out: Ints
) -> None:
    game = games[0]
    if row in (view.DEAL, view.LOT, view.LOTS_LEFT):
        # The same at every table.
        out[:] = _field(game, tables[0], deal, lot, np.uint32(0), row)
        return
    for column in range(len(places)):
        index, seat = _table_and_seat(game, tables, places[column])
        out[column] = _field(game, tables[index], deal, lot, seat, row)


@compiled
def pack_views(
    games: Records, tables: Records, deal: int, lot: int, places: Ints, packed: Ints
) -> None:
    """Write the view from each of `places`, which are table × players + seat."""
    game = games[0]
    players, count = game.players, len(places)
    indices = np.empty(_CHUNK, np.uint32)
    # A few rows at a time, over few enough tables to stay in the fastest cache.
    for first in range(0, count, _CHUNK):
        size = min(_CHUNK, count - first)
        for at in range(size):
            # An unsigned index spares Numba its check for a negative one.
            column = np.uint64(first + at)
            index, seat = _table_and_seat(game, tables, places[column])
            indices[at] = index
            for row in range(view.BY_SEAT):
                packed[row, column] = _field(game, tables[index], deal, lot, seat, row)
        for other in range(players):
            row = view.BY_SEAT + other
            for at in range(size):
                column, table = np.uint64(first + at), tables[indices[at]]
                packed[row, column] = table.purses[other]
                packed[row + players, column] = table.cards[other]
                packed[row + 2 * players, column] = table.scores[other]


def copy_open(tables: Records) -> Records:
    """The part of each table that is open to all."""
    # As bytes, since NumPy copies records field by field.
    starts = tables.view(np.uint8).reshape(len(tables), -1)[:, : OPEN.itemsize]
    return starts.copy().view(OPEN).ravel()


class LazyViews(Views):
    """Views that pack a field when it is read, since most bots read two or three of them.

    They are made from a `copy_open`, so they hold no secret and never go stale.
    """

    _source: tuple[Records, Records, int, int, Ints]
    _known: dict[int, Ints]
    of = Views.of

    def __init__(self, rules: Rules, tables: Records, deal: int, lot: int, places: Ints) -> None:
        source = (game_of(rules), tables, deal, lot, places)
        for name, value in (("rules", rules), ("_rows", None), ("_source", source), ("_known", {})):
            object.__setattr__(self, name, value)

    @cached_property
    def packed(self) -> Ints:  # type: ignore[override]
        packed = np.empty((packed_rows(self.rules.players), len(self)), np.int64)
        pack_views(*self._source, packed)
        packed.setflags(write=False)
        self._known.update(enumerate(packed[: view.BY_SEAT]))
        return packed

    def _field(self, row: int) -> Ints:
        if row not in self._known:
            values = self._known[row] = np.empty(len(self), np.int64)
            _pack_field(*self._source, row, values)
            values.setflags(write=False)
        return self._known[row]

    def _at_rows(self, rows: Ints) -> Views:
        views = LazyViews(self.rules, *self._source[1:])
        object.__setattr__(views, "_rows", rows)
        return views

    def __len__(self) -> int:
        return len(self._source[-1])
