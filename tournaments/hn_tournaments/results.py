"""What a tournament comes to. A list of any of these rows goes straight into a DataFrame."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from hn_env import Rules
from hn_tournaments.faults import Fault

if TYPE_CHECKING:
    from hn_env.replay.match import Replay

Interval = tuple[float, float]


@dataclass(frozen=True)
class Row:
    """One entrant's result, in tokens a match, with 95% intervals.

    The estimates are None for an entrant that is disqualified or has not played yet.
    """

    name: str
    matches: int = 0
    margin: float | None = None
    margin_ci: Interval | None = None
    raw_margin: float | None = None
    raw_margin_ci: Interval | None = None
    win_share: float | None = None
    win_share_ci: Interval | None = None
    faults: int = 0
    status: Literal["ok", "disqualified"] = "ok"
    reason: str | None = None
    """Why it is disqualified."""

    def to_dict(self) -> dict[str, Any]:
        """The row as the commands print it. `reason` is there only if there is one."""
        optional = ("reason", "worst_case")
        return {k: v for k, v in asdict(self).items() if v is not None or k not in optional}


@dataclass(frozen=True)
class Meeting:
    """How one entrant fared against one rival.

    In duels, `margin` and `win_share` are its own, alone among copies of the rival. Otherwise they
    are its lead over the rival at the tables that they shared, and have no interval.
    """

    name: str
    rival: str
    matches: int
    margin: float
    margin_ci: Interval | None
    win_share: float
    win_share_ci: Interval | None


@dataclass(frozen=True)
class RankedRow(Row):
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    """The best and the worst rank that it could hold. All the ranges hold together at 95%."""
    worst_case: Meeting | None = None
    """In duels, the field among which it does worst."""


@dataclass(frozen=True)
class Habit:
    """An entrant's means over one stretch of the match, as the dealer or not. Money is tokens."""

    name: str
    deal: int
    """The first deal of the stretch, from 0."""
    dealing: bool
    cards: float
    """Bought in a deal."""
    price: float | None
    """Paid for a card. None if it bought none."""
    purse: float
    """At the start of a deal."""


@dataclass(frozen=True)
class Luck:
    """What the draws did to an entrant."""

    name: str
    margin: float
    """Its raw margin less its margin."""
    win_share: float
    """The share of matches that it really won, less its win share."""
    swing: float
    """The root mean square of the luck in one match."""


@dataclass(frozen=True)
class Result:
    """A tournament's standings, finished or not."""

    rules: Rules
    seed: int | None
    """None until the run has finished, since a bot that knew it could work out the draws."""
    bids: int
    leaderboard: list[RankedRow]
    format: str
    rank_by: str
    schedule: str
    """In words, which tables are played."""
    progress: float
    finished: bool
    command: str | None = None
    """The command that reproduces a finished run, unless an entrant was a Python object."""
    head_to_head: list[Meeting] = field(default_factory=list, repr=False)
    habits: list[Habit] = field(default_factory=list, repr=False)
    luck: list[Luck] = field(default_factory=list, repr=False)
    first_faults: dict[str, Fault] = field(default_factory=dict, repr=False)
    """By name: the reason for a disqualification, or else the first fault."""
    logs: dict[str, str] = field(default_factory=dict, repr=False)
    sample: "Replay | None" = field(default=None, repr=False)

    def __getitem__(self, name: str) -> RankedRow:
        return {row.name: row for row in self.leaderboard}[name]

    def to_dict(self) -> dict[str, Any]:
        """The document that `hn tournament --json` prints."""
        document = {
            "rules": self.rules.to_dict(),
            "seed": self.seed,
            "bids": self.bids,
            "leaderboard": [row.to_dict() for row in self.leaderboard],
        }
        if self.format == "duels":
            document["duels"] = [asdict(meeting) for meeting in self.head_to_head]
        return document
