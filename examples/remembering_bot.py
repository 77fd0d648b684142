"""A bot that remembers its rivals. Try it: hn duel examples/remembering_bot.py half"""

from collections import defaultdict
from statistics import mean

from hn_env import Bot, Event, Sale, View


class Shadow(Bot):
    """Learns what share of its purse each rival offers, and bids just over the keenest.

    An ascending auction shows the limits at which the losers dropped out.
    """

    def __init__(self) -> None:
        # A bot is built afresh for each match, so this memory is of one table.
        self.shares: dict[int, list[float]] = defaultdict(list)
        self.purses: tuple[int, ...] = ()

    def bid(self, view: View) -> float:
        self.purses = view.purses
        expected = [
            mean(shares) * view.purses[seat]
            for seat, shares in self.shares.items()
            if seat != view.seat
        ]
        affordable = 3 * view.purse * view.rules.players / view.lots_left
        return min(max(expected, default=0) + 1, affordable)

    def observe(self, event: Event) -> None:
        if isinstance(event, Sale):
            for seat, limit in enumerate(event.limits):
                # The buyer's limit stays secret, but it was at least the price.
                shown = event.price if seat == event.buyer else limit
                if shown is not None and self.purses[seat]:
                    self.shares[seat].append(shown / self.purses[seat])
