"""Real cards, laid over the positions that the engine tracks.

A card is a rank and a suit in ASCII, such as `"AS"` or `"10H"`.
"""

from collections.abc import Iterable, Sequence

from hn_env.rules import Rules
from hn_env.seeds import stream

RANKS = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
SUITS = ("S", "H", "C", "D")
CARDS = tuple(rank + suit for suit in SUITS for rank in RANKS)

Cards = tuple[str, ...]


def in_order(cards: Iterable[str]) -> Cards:
    """By suit, then by rank."""
    return tuple(sorted(cards, key=CARDS.index))


def _shuffled(cards: Iterable[str], seed: int, *purpose: str | int) -> Cards:
    # Sorted by a hash, since no library promises the same shuffle in its next version.
    return tuple(sorted(cards, key=lambda card: stream(seed, *purpose, card)))


class Decks:
    """The two decks of one deal."""

    def __init__(self, rules: Rules, seed: int, block: int, deal: int) -> None:
        self._seed, self._when = seed, (block, deal)
        self._first = _shuffled(CARDS, seed, "first deck", block, deal)
        size = rules.hand_size
        self.hands = tuple(
            in_order(self._first[seat * size : (seat + 1) * size]) for seat in range(rules.players)
        )
        self.lots = self._first[rules.players * size :]

    def second(self, positions: Sequence[int]) -> tuple[Cards, Cards]:
        """The five cards under the stakes, from the engine's draw, and the 47 that are called."""
        five = tuple(self._first[position] for position in positions)
        rest = (card for card in CARDS if card not in five)
        return five, _shuffled(rest, self._seed, "second deck", *self._when)
