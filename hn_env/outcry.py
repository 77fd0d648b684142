"""What a player who is still in sees of an open outcry. All money is in chips."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from hn_env.events import NOBODY
from hn_env.view import Ints

# Packed outcries have a row each. These are the columns, and the last is one for each seat.
PRICE, LIMIT, LEFT_AT = range(3)


class Outcry(NamedTuple):
    """An open auction, just after somebody has left it."""

    price: int
    """All who are still in have accepted it."""
    limit: int
    """Mine, as it stands."""
    left_at: tuple[int | None, ...]
    """By seat, the price at which he left, or None while he is in."""


@dataclass(frozen=True, eq=False)
class Outcries:
    """An `Outcry` for each row of a batch: each field as an array, with −1 for None.

    `outcries[i]` is one `Outcry`, and iterating gives them all.
    """

    packed: Ints

    @classmethod
    def of(cls, *outcries: Outcry) -> "Outcries":
        """The batch that holds these."""
        rows = [(each.price, each.limit, *each.left_at) for each in outcries]
        return cls(np.array([[NOBODY if n is None else n for n in row] for row in rows], np.int64))

    @property
    def price(self) -> Ints:
        return self.packed[:, PRICE]

    @property
    def limit(self) -> Ints:
        return self.packed[:, LIMIT]

    @property
    def left_at(self) -> Ints:
        return self.packed[:, LEFT_AT:]

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, index: int) -> Outcry:
        return next(iter(Outcries(self.packed[[index]])))

    def __iter__(self) -> Iterator[Outcry]:
        # As with views, no Python code runs for each row.
        columns: Any = self.packed.T.astype(object)
        columns[self.packed.T == NOBODY] = None
        prices, limits, *by_seat = columns.tolist()
        values = zip(prices, limits, zip(*by_seat, strict=True), strict=True)
        return map(tuple.__new__, repeat(Outcry), values)
