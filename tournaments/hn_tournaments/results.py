"""What a tournament comes to. A list of any of these rows goes straight into a DataFrame."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from hn_env import Rules
from hn_tournaments import old_releases
from hn_tournaments.faults import Fault

if TYPE_CHECKING:
    from hn_env.replay.match import Replay

Interval = tuple[float, float]

# The JSON's head-to-head tables grow with the square of this.
MAX_HEAD_TO_HEAD = 200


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
    """A row of a leaderboard. One that is disqualified or has not played yet has no rank."""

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
    """Paid for a card, with its losing bids where those are paid too. None if it bought none."""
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
class FamilyRow:
    """One method's result: the mean over its seeds, which are entrants of their own.

    The intervals count the spread between the seeds, so a family of one has none.
    """

    name: str
    members: list[str]
    margin: float
    margin_ci: Interval | None
    win_share: float
    win_share_ci: Interval | None
    beats: list[str]
    """The families that are surely below it."""


@dataclass(frozen=True)
class Placing:
    """An entrant's place among the contenders, which the baselines are not."""

    name: str
    place: int
    """The best that it could hold, unless one that scored higher has a worse one."""
    best: int
    worst: int
    """The ends of the range of places that it could hold. All the ranges hold together at 95%."""

    @property
    def tied(self) -> bool:
        return self.best < self.worst


@dataclass(frozen=True)
class Tie:
    """Places that a final could not share out, and who could hold them."""

    places: tuple[int, int]
    """The first and the last."""
    names: list[str]


@dataclass(frozen=True)
class Undecided:
    """A threshold of the grades, and the contenders who could lie on either side of it."""

    kind: Literal["rank", "beats"]
    threshold: int | str
    """The last place that earns the points, or the entrant who is to be beaten."""
    names: list[str]


@dataclass(frozen=True)
class Final:
    """How a final stands. Its places are counted among the contenders alone."""

    places: int
    """How many were to be settled."""
    budget: int
    """The matches that each entrant may be asked to play."""
    looks: int
    """How often it may stop. Every interval and range holds at all of them together."""
    settled: bool
    """Whether its `places` are."""
    tied: list[Tie]
    undecided: list[Undecided] = field(default_factory=list)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(old_releases.with_later_fields(Final, state))


@dataclass(frozen=True)
class Flag:
    """Something for the organiser to look at. It proves nothing, and disqualifies nobody."""

    kind: Literal["feeds", "same_play", "near_copy"]
    entrants: tuple[str, ...]
    """For `feeds`, the giver and then the taker. For `near_copy`, the original comes first."""
    headline: str
    evidence: tuple[str, ...]
    """Sentences that give the figures."""
    figures: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The same, as numbers by name."""
    without_giver: list[RankedRow] = field(default_factory=list, repr=False)
    """For `feeds`, the standings at the tables where the giver did not sit."""

    def to_dict(self) -> dict[str, Any]:
        document = {**vars(self), "entrants": list(self.entrants), **self.figures}
        del document["figures"], document["without_giver"]
        if self.kind == "feeds":
            document["without_giver"] = [row.to_dict() for row in self.without_giver]
        return document


@dataclass(frozen=True)
class Result:
    """A tournament's standings, finished or not."""

    rules: Rules
    seed: int | None
    """None until the run has finished, since a bot that knew it could work out the draws.

    Incremental standings have none.
    """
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
    sources: dict[str, str] = field(default_factory=dict, repr=False)
    """By name, where each entrant came from, without the folders that all of them share."""
    beats: dict[str, list[str]] = field(default_factory=dict, repr=False)
    """By name, the built-ins that are surely below it. These hold together with the ranges."""
    matches_to_settle: int | None = None
    """About how many more each would settle first place: 0 if it is, and None for a dead heat."""
    families: list[FamilyRow] = field(default_factory=list, repr=False)
    kept_share: float | None = None
    """In incremental standings, the share of blocks kept from earlier ones."""
    final: Final | None = None
    flags: list[Flag] = field(default_factory=list, repr=False)
    """What the organiser should look at."""
    placings: list[Placing] = field(default_factory=list, repr=False)
    """Best first. They are of a final's contenders, or else of all who are no baselines."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(old_releases.with_later_fields(Result, state))

    @property
    def in_parts(self) -> bool:
        return self.kept_share is not None

    def __getitem__(self, name: str) -> RankedRow:
        return {row.name: row for row in self.leaderboard}[name]

    def _repr_html_(self) -> str:
        # By name, since the report is built on this module.
        return str(resolve_name("hn_tournaments.report.notebook:show")("result", self))

    def to_dict(self) -> dict[str, Any]:
        """The document that `hn tournament --json` prints."""
        document: dict[str, Any] = {
            "rules": self.rules.to_dict(),
            "seed": self.seed,
            "bids": self.bids,
            "leaderboard": [row.to_dict() for row in self.leaderboard],
            "head_to_head": self._meetings_in_tables(),
            "beats": self.beats,
            "matches_to_settle": self.matches_to_settle,
            "families": [asdict(family) for family in self.families],
            "flags": [flag.to_dict() for flag in self.flags],
            "in_parts": self.in_parts,
        }
        if self.in_parts:
            document["kept_share"] = self.kept_share
        if self.final:
            document["final"] = asdict(self.final)
            document["placings"] = [asdict(each) for each in self.placings]
        if self.format == "duels":
            document["duels"] = [asdict(meeting) for meeting in self.head_to_head]
        return document

    def _meetings_in_tables(self) -> dict[str, Any]:
        names = [row.name for row in self.leaderboard if row.rank][:MAX_HEAD_TO_HEAD]
        place = {name: number for number, name in enumerate(names)}
        tables: dict[str, list[list[float | None]]] = {
            figure: [[None] * len(names) for _ in names]
            for figure in ("matches", "margin", "win_share")
        }
        for meeting in self.head_to_head:
            if meeting.name in place and meeting.rival in place:
                for figure, table in tables.items():
                    value = round(getattr(meeting, figure), 5)
                    table[place[meeting.name]][place[meeting.rival]] = value
        return {"names": names, **tables}


old_releases.keep_old_result_names(globals())
