"""What a bot's `observe` is told. All money is in chips."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hn_env.rules import STAKES, Rules
from hn_env.view import Ints

# Packed events have a row each. These are the columns of a sale, where a limit for each seat
# comes last, and then those of a payout, whose lot is `rules.lots`.
DEAL, LOT, BUYER, PRICE, LIMITS = range(5)
ADDED, ON_CARDS, TAKERS = 2, 3, 3 + STAKES
NOBODY = -1


@dataclass(frozen=True, slots=True)
class Sale:
    """One lot was auctioned, whether or not anyone bought it."""

    deal: int
    lot: int
    buyer: int | None
    """None if all passed."""
    price: int
    """What the buyer paid. Under `all_pay` each of the others paid his limit too."""
    limits: tuple[int | None, ...]
    """By seat, capped at the purse. None for a limit that stayed secret: the buyer's under
    `english` and `open_outcry`, and everyone's under `first_price` and `second_price`."""


@dataclass(frozen=True, slots=True)
class Payout:
    """A deal ended, and its five cards were turned up."""

    deal: int
    added: int
    """What the dealer added from the till."""
    stakes: tuple[int, ...]
    """What lay on each of the five cards."""
    takers: tuple[int | None, ...]
    """The seat that took each stake. None where the card had no owner."""


Event = Sale | Payout
"""What `observe` is told: a `Sale` or a `Payout`."""


@dataclass(frozen=True, eq=False)
class Sales:
    """A `Sale` for each row of a batch: each field as an array, with −1 for None."""

    deal: Ints
    lot: Ints
    buyer: Ints
    price: Ints
    limits: Ints


@dataclass(frozen=True, eq=False)
class Payouts:
    """A `Payout` for each row of a batch: each field as an array, with −1 for None."""

    deal: Ints
    added: Ints
    stakes: Ints
    takers: Ints


def as_arrays(rules: Rules, packed: Ints) -> Sales | Payouts:
    if packed[0, LOT] < rules.lots:
        return Sales(
            packed[:, DEAL], packed[:, LOT], packed[:, BUYER], packed[:, PRICE], packed[:, LIMITS:]
        )
    return Payouts(
        packed[:, DEAL], packed[:, ADDED], packed[:, ON_CARDS:TAKERS], packed[:, TAKERS:]
    )


def pack_sales(sales: Sequence[Sale]) -> Ints:
    return _packed([(sale.deal, sale.lot, sale.buyer, sale.price, *sale.limits) for sale in sales])


def pack_payouts(rules: Rules, payouts: Sequence[Payout]) -> Ints:
    lot = rules.lots
    return _packed([(each.deal, lot, each.added, *each.stakes, *each.takers) for each in payouts])


def _packed(rows: Sequence[Sequence[int | None]]) -> Ints:
    return np.array([[NOBODY if each is None else each for each in row] for row in rows], np.int64)


def _known(value: int) -> int | None:
    return None if value == NOBODY else value


def unpack_events(rules: Rules, packed: Ints) -> list[Event]:
    lots = rules.lots
    return [
        Sale(deal, lot, _known(first), rest[0], tuple(map(_known, rest[1:])))
        if lot < lots
        else Payout(deal, first, tuple(rest[:STAKES]), tuple(map(_known, rest[STAKES:])))
        for deal, lot, first, *rest in packed.tolist()
    ]
