"""What decides a tournament's result, and what decides only where it runs."""

import math
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, Self, get_args

from hn_env import InputError, Rules
from hn_env.errors import check_choice, suggestion, whole_number

DEFAULT_MATCHES = 20_000
MAX_MATCHES = 100_000_000
MAX_ENTRANTS = 2_000
MAX_WORKERS = 256
# The bytes that are kept of what a bot prints.
MAX_LOG = 64 * 1024

Format = Literal["tables", "duels"]
RankBy = Literal["margin", "wins"]


@dataclass(frozen=True)
class Limits:
    """What a bot may use before it is disqualified."""

    load_seconds: float = 30.0
    """To import its file."""
    hang_seconds: float = 10.0
    """For any one call."""
    memory_mb: float = 2048.0
    cpu_seconds: float = 15.0
    """The bank of CPU time that it starts each unit of work with."""
    cpu_ms_per_bid: float = 2.0
    """What each decision adds to the bank."""
    fault_share: float = 0.1
    """The share of its decisions that may be faults."""
    build_seconds: float = 120.0
    """For the build that a `bot.toml` names."""
    build_memory_mb: float = 2048.0

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            zero_allowed = name in ("fault_share", "cpu_ms_per_bid")
            most = 1 if name == "fault_share" else 1_000_000
            number = isinstance(value, int | float) and not isinstance(value, bool)
            if not (number and math.isfinite(value) and 0 <= value <= most) or not (
                value or zero_allowed
            ):
                least = "from 0" if zero_allowed else "above 0 and up"
                raise InputError(f"{name} must be a number {least} to {most:,}, not {value!r}.")
            object.__setattr__(self, name, float(value))

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        known = [each.name for each in fields(cls)]
        for key in values:
            if key not in known:
                raise InputError(f"There is no limit called {key!r}. {suggestion(key, known)}")
        return cls(**values)

    def too_faulty(self, faults: int, decisions: int) -> bool:
        return faults > self.fault_share * decisions

    def clearly_too_faulty(self, faults: int, decisions: int) -> bool:
        """Whether a bot is so far over its share that the rest of the run can't be its excuse."""
        return faults > decisions * min(2 * self.fault_share, (1 + self.fault_share) / 2)


@dataclass(frozen=True)
class TournamentSettings:
    """With the entrants and the seed, these decide the result."""

    rules: Rules = field(default_factory=Rules)
    format: Format = "tables"
    matches: int = DEFAULT_MATCHES
    baselines: bool = True
    rank_by: RankBy = "margin"
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        for name, kind in (("rules", Rules), ("limits", Limits), ("baselines", bool)):
            if not isinstance(value := getattr(self, name), kind):
                wanted = "true or false" if kind is bool else f"a {kind.__name__} object"
                raise InputError(f"{name} must be {wanted}, not {value!r}.")
        self.rules.require_lots()
        check_choice("format", self.format, get_args(Format))
        check_choice("rank_by", self.rank_by, get_args(RankBy))
        object.__setattr__(self, "matches", whole_number("matches", self.matches, 1, MAX_MATCHES))

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        """An absent field has its default."""
        rules, limits = Rules(**values.get("rules", {})), Limits(**values.get("limits", {}))
        return cls(**{**values, "rules": rules, "limits": limits})


@dataclass(frozen=True)
class Execution:
    """Where and how the work runs."""

    workers: int | None = None
    sandbox: bool = False
    in_process: bool = False
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            whole_number("workers", self.workers, 1, MAX_WORKERS)
        if self.in_process and (self.sandbox or self.scheduler):
            raise InputError("Bots that run in this process can't be in a sandbox or on a cluster.")


def given(**values: Any) -> dict[str, Any]:
    """The keywords that are not None."""
    return {name: value for name, value in values.items() if value is not None}
