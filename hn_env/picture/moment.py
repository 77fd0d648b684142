"""All that one picture shows. A moment holds nothing that its viewer may not see."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

from hn_env.rules import Rules

Mood = Literal["plain", "in", "out", "won"]


class SeatShown(NamedTuple):
    name: str
    purse: int
    score: int
    hand: tuple[str, ...]
    """A card that is face down is ""."""
    says: str = ""
    mood: Mood = "plain"


class StakeShown(NamedTuple):
    chips: int
    card: str = ""
    """Until it is turned up, ""."""
    taker: int | None = None


@dataclass(frozen=True)
class Moment:
    """Money is in chips."""

    rules: Rules
    viewer: int | None
    """The seat whose cards and limits show. None sees every seat's, and `NOBODY` no seat's."""
    seats: tuple[SeatShown, ...]
    stakes: tuple[StakeShown, ...] = ()
    deal: int = 0
    dealer: int | None = None
    till: int = 0
    lot: int = 0
    """The lot on the block, or else the next. It is `rules.lots` once all are sold."""
    card: str = ""
    """The card on the block, if there is one."""
    sign: tuple[str, str] = ("", "")
    """What stands beside the block: a word, over a figure."""
    fresh: str = ""
    """The card that has just been bought or turned up."""
    banner: str = ""
    """It takes the place of all that is in the middle, before the match and after it."""
    caption: str = ""
    seconds: float = 2
    """How long it takes to see."""

    def sees(self, seat: int) -> bool:
        return self.viewer in (None, seat)

    def with_seat(self, seat: int, **changes: Any) -> Self:
        changed = self.seats[seat]._replace(**changes)
        return replace(self, seats=(*self.seats[:seat], changed, *self.seats[seat + 1 :]))

    def then(self, caption: str, seconds: float, **changes: Any) -> Self:
        """The next moment, in which nobody says anything yet."""
        seats = tuple(seat._replace(says="", mood="plain") for seat in self.seats)
        quiet = replace(self, seats=seats, fresh="", caption=caption, seconds=seconds)
        return replace(quiet, **changes)
