"""The options of a match, and the sizes that follow from them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

from hn_env.auctions import AUCTIONS, AuctionFormat
from hn_env.errors import InputError, check_choice, suggestion, whole_number

# Changes only when the same seed and bids would give another match.
RULES_VERSION = 1

DECK = 52
STAKES = 5
MAX_PLAYERS = 10
# With these, the engine's largest sum (52 × all the money × the deals) is far below 2**63.
MAX_DEALS = 1_000
MAX_PURSE = 1_000_000
MAX_CHIPS_PER_TOKEN = 10_000

if TYPE_CHECKING:
    Auction = str
else:
    Auction = Literal[tuple(AUCTIONS)]
AddProceeds = Literal["if_ahead", "always", "never", "ask"]
Scoring = Literal["winnings", "stakes", "profit"]

# By table size, the tokens that the antes put on each of the five cards.
_STAKE_ROWS = {
    3: (1, 2, 4, 7, 10),
    4: (1, 2, 4, 7, 10),
    5: (1, 2, 4, 8, 10),
    6: (1, 2, 4, 7, 10),
    7: (1, 3, 5, 8, 11),
    8: (1, 2, 4, 7, 10),
    9: (1, 3, 4, 8, 11),
    10: (1, 3, 5, 9, 12),
}

PRESETS: Mapping[str, Mapping[str, Any]] = {
    "classic": {},
    "cash": {"scoring": "profit", "chips_per_token": 100, "add_proceeds": "always"},
}

_ONE_EACH: Any = None


@dataclass(frozen=True)
class Rules:
    """The options of a match. `deals` defaults to `players`, so that everyone deals once."""

    players: int = 6
    deals: int = _ONE_EACH
    purse: int = 20
    auction: Auction = "english"
    add_proceeds: AddProceeds = "if_ahead"
    scoring: Scoring = "winnings"
    chips_per_token: int = 1
    hold_back: int = 0

    def __post_init__(self) -> None:
        self._settle("players", 3, MAX_PLAYERS)
        if self.deals is _ONE_EACH:
            object.__setattr__(self, "deals", self.players)
        self._settle("deals", 1, MAX_DEALS)
        self._settle("purse", 1, MAX_PURSE)
        self._settle("chips_per_token", 1, MAX_CHIPS_PER_TOKEN)
        self._settle("hold_back", 0, DECK // self.players - 1)
        check_choice("auction", self.auction, tuple(AUCTIONS))
        check_choice("add_proceeds", self.add_proceeds, get_args(AddProceeds))
        check_choice("scoring", self.scoring, get_args(Scoring))

    def _settle(self, name: str, low: int, high: int) -> None:
        object.__setattr__(self, name, whole_number(name, getattr(self, name), low, high))

    @classmethod
    def preset(cls, name: str = "classic", /, **changes: Any) -> Self:
        """A preset, `"classic"` or `"cash"`, with any fields changed."""
        check_choice("preset", name, tuple(PRESETS))
        known = [field.name for field in fields(cls)]
        for key in changes:
            if key not in known:
                raise InputError(f"There is no rule called {key!r}. {suggestion(key, known)}")
        return cls(**{**PRESETS[name], **changes})

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def auction_format(self) -> AuctionFormat:
        """What `auction` stands for: the price, who pays, and what is disclosed."""
        return AUCTIONS[self.auction]

    @property
    def hand_size(self) -> int:
        """The cards dealt to each player."""
        return DECK // self.players - self.hold_back

    @property
    def lots(self) -> int:
        """The cards auctioned in each deal."""
        return DECK - self.players * self.hand_size

    @property
    def stake_row(self) -> tuple[int, ...]:
        """The tokens that the antes put on each of the five cards."""
        return _STAKE_ROWS[self.players]

    @property
    def ante(self) -> int:
        """The tokens that each player puts down for a deal."""
        return sum(self.stake_row) // self.players

    @property
    def score_unit(self) -> int:
        """What a score in a view is divided by for reports: a token's chips, or 1 for a count."""
        return 1 if self.scoring == "stakes" else self.chips_per_token

    def require_lots(self) -> None:
        """Refuse rules under which nobody has anything to decide."""
        if not self.lots:
            raise InputError(
                f"{self.players} players share the whole deck, so no card is auctioned and there "
                "is nothing to decide. Set the rule hold_back=1 to auction one card a player."
            )


def rules_or_default(rules: object) -> Rules:
    if rules is not None and not isinstance(rules, Rules):
        raise InputError(f"rules must be a Rules object, as from Rules.preset(), not {rules!r}.")
    return rules or Rules()
