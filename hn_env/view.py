"""What a player at the table can see. All money is in chips."""

from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hn_env.rules import Rules

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

# Packed views are one array with a column for each view. These are its first rows. A row for
# each seat's purse follows, then one for each seat's cards, then one for each seat's score.
SEAT, DEALER, DEAL, LOT, LOTS_LEFT, PURSE, ON_STAKES, TILL, LAST_PRICE, BY_SEAT = range(10)


def packed_rows(players: int) -> int:
    return BY_SEAT + 3 * players


class View(NamedTuple):
    """The table as one seat sees it, just before a decision."""

    rules: Rules
    seat: int
    dealer: int
    deal: int
    """From 0."""
    lot: int
    """From 0, within the deal. Equal to `rules.lots` when the dealer is asked about the till."""
    lots_left: int
    """In the whole match, this one included."""
    purse: int
    purses: tuple[int, ...]
    cards: tuple[int, ...]
    """How many cards each seat holds."""
    scores: tuple[int, ...]
    stakes: int
    """This deal's antes, plus anything carried over."""
    till: int
    last_price: int
    """Of the match's previous lot. 0 if there was none, or it went unsold."""


def _replace(view: View, /, **changes: Any) -> View:
    """A copy with some fields changed. The fields that repeat them follow, unless they are given.

    `purse` is also in `purses`, and `deal` and `lot` are also in `lots_left`.
    """
    new = _replace_only(view, **changes)
    rules, implied = new.rules, dict[str, Any]()
    if "purse" in changes:
        implied["purses"] = tuple(
            new.purse if seat == new.seat else chips for seat, chips in enumerate(new.purses)
        )
    elif changes.keys() & {"purses", "seat"} and 0 <= new.seat < len(new.purses):
        implied["purse"] = new.purses[new.seat]
    if rules.scoring == "profit" and changes.keys() & {"purse", "purses"}:
        purses = (implied | changes)["purses"]
        gains = zip(view.scores, view.purses, purses, strict=False)
        implied["scores"] = tuple(score + now - before for score, before, now in gains)
    if changes.keys() & {"deal", "lot"}:
        implied["lots_left"] = (rules.deals - new.deal) * rules.lots - new.lot
    elif "lots_left" in changes and 0 < new.lots_left <= rules.deals * rules.lots:
        sold = rules.deals * rules.lots - new.lots_left
        implied["deal"], implied["lot"] = divmod(sold, rules.lots)
    return _replace_only(view, **implied | changes)


# A named tuple may not define these in its own body. `copy.replace` calls the second.
_replace_only = View._replace
for _name in ("_replace", "__replace__"):
    setattr(View, _name, _replace)


class _Row:
    """A field of `Views`, read from its row of the packed array."""

    def __init__(self, row: int) -> None:
        self.row = row

    def __get__(self, views: "Views", owner: type) -> Ints:
        return views._field(self.row)


class _BySeat(_Row):
    def __get__(self, views: "Views", owner: type) -> Ints:
        players = views.rules.players
        first = BY_SEAT + self.row * players
        return views.packed[first : first + players].T


class Views:
    """Many views under one `rules`: each field of `View` as a read-only array with a leading axis.

    `views[i]` is one `View`, and iterating gives them all. `views.rows` says which of a batch bot's
    seats they are: all in order for a bid, and only those asked for a revision or the till.
    """

    __slots__ = ("_rows", "packed", "rules")
    rules: Rules
    packed: Ints
    _rows: Ints | None

    seat = _Row(SEAT)
    dealer = _Row(DEALER)
    deal = _Row(DEAL)
    lot = _Row(LOT)
    lots_left = _Row(LOTS_LEFT)
    purse = _Row(PURSE)
    purses = _BySeat(0)
    cards = _BySeat(1)
    scores = _BySeat(2)
    stakes = _Row(ON_STAKES)
    till = _Row(TILL)
    last_price = _Row(LAST_PRICE)

    def __init__(self, rules: Rules, packed: Ints, rows: Ints | None = None) -> None:
        packed.setflags(write=False)
        _set_rules(self, rules)
        _set_packed(self, packed)
        _set_rows(self, rows)

    def _field(self, row: int) -> Ints:
        values: Ints = self.packed[row]
        return values

    @property
    def rows(self) -> Ints:
        """For each view, which row of the bot's calls to `bid_batch` its seat is."""
        return np.arange(len(self)) if self._rows is None else self._rows.copy()

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Views are read-only, so {name!r} can't be set.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Views, (self.rules, self.packed, self._rows)

    @classmethod
    def of(cls, *views: View) -> "Views":
        """The batch that holds these views, which share their rules."""
        columns = [
            (
                *(v.seat, v.dealer, v.deal, v.lot, v.lots_left, v.purse),
                *(v.stakes, v.till, v.last_price, *v.purses, *v.cards, *v.scores),
            )
            for v in views
        ]
        return cls(views[0].rules, np.ascontiguousarray(np.array(columns, np.int64).T))

    def take(self, rows: NDArray[Any]) -> "Views":
        """The views picked by an array of indices or a mask. They keep their `rows`."""
        return Views(self.rules, np.ascontiguousarray(self.packed[:, rows]), self.rows[rows])

    def _at_rows(self, rows: Ints) -> "Views":
        """The same views, as these rows of a batch bot's seats."""
        return Views(self.rules, self.packed, rows)

    def __len__(self) -> int:
        size: int = self.packed.shape[1]
        return size

    def __getitem__(self, index: int) -> View:
        view: View = next(iter(Views(self.rules, self.packed[:, [index]])))
        return view

    def __iter__(self) -> Any:
        # Tournaments spend most of their time here, so no Python code runs for each view.
        rows = self.packed.tolist()
        players = self.rules.players
        by_seat = [
            zip(*rows[first : first + players], strict=True)
            for first in range(BY_SEAT, len(rows), players)
        ]
        values = zip(repeat(self.rules), *rows[:ON_STAKES], *by_seat, *rows[ON_STAKES:BY_SEAT])
        return map(tuple.__new__, repeat(View), values)


_set_rules = vars(Views)["rules"].__set__
_set_packed = vars(Views)["packed"].__set__
_set_rows = vars(Views)["_rows"].__set__
