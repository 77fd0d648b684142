"""The formats of auction. The engine, the commands and the reports all read this one table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class AuctionFormat:
    """How a lot is sold. In every format the highest limit buys, and a tie is drawn by lot.

    The price is the limit of the rank `price_rank`, plus `increment` chips. It is held to at
    least one chip, and at most the buyer's own limit.
    """

    price_rank: Literal[1, 2, 3]
    """1 is the highest limit, which is the buyer's own."""
    shown: Literal["nobody", "losers", "everybody"]
    """Whose limits are disclosed after the sale."""
    wording: str
    """Who pays what, as a clause for people to read."""
    increment: int = 0
    losers_pay: bool = False
    """Whether each loser pays his own limit into the till."""
    aloud: bool = False
    """Whether the players see each other drop out, and may then revise their limits."""

    @property
    def losers_shown(self) -> bool:
        return self.shown != "nobody"

    @property
    def buyer_shown(self) -> bool:
        return self.shown == "everybody"


AUCTIONS: Mapping[str, AuctionFormat] = {
    "english": AuctionFormat(
        price_rank=2,
        increment=1,
        shown="losers",
        wording="the buyer pays just over the second-highest limit",
    ),
    "first_price": AuctionFormat(
        price_rank=1,
        shown="nobody",
        wording="the buyer pays his own limit",
    ),
    "second_price": AuctionFormat(
        price_rank=2,
        shown="nobody",
        wording="the buyer pays the second-highest limit",
    ),
    "all_pay": AuctionFormat(
        price_rank=1,
        losers_pay=True,
        shown="everybody",
        wording="everybody pays his own limit, whether he buys or not",
    ),
    "open_outcry": AuctionFormat(
        price_rank=2,
        increment=1,
        shown="losers",
        aloud=True,
        wording="the price rises aloud, and the last player in pays it",
    ),
}
