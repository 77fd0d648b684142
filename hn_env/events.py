"""What a bot's `observe` is told. All money is in chips."""

from dataclasses import dataclass

from hn_env.rules import STAKES, Rules
from hn_env.view import Ints

# Packed events have a row each: the deal, the lot (`rules.lots` for a payout), then the rest.
NOBODY = -1


@dataclass(frozen=True, slots=True)
class Sale:
    """One lot was auctioned, whether or not anyone bought it."""

    deal: int
    lot: int
    buyer: int | None
    """None if all passed."""
    price: int
    limits: tuple[int | None, ...]
    """By seat, capped at the purse. None for a limit that stayed secret: the buyer's in an
    `english` auction, and everyone's under `first_price`."""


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
