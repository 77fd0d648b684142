"""The sections of `tournament.toml` that only a league has: `[uploads]` and `[grades]`."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from hn_env import InputError
from hn_env.errors import whole_number
from hn_tournaments.settings import given


@dataclass(frozen=True)
class UploadLimits:
    """What each participant may send to a server."""

    max_mb: int = 50
    """The size of one upload."""
    per_hour: int = 30
    disk_mb: int = 500
    """All of their versions and waiting uploads together."""
    trials_per_hour: int = 10
    viewings_per_hour: int = 20
    """Of matches with a rival. Either is turned off by 0."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            whole_number(name, value, 0 if name.endswith("_per_hour") else 1, 1_000_000)

    @property
    def max_bytes(self) -> int:
        return self.max_mb << 20


@dataclass(frozen=True)
class Points:
    """The `[grades]` section. An entry earns the most of all the thresholds that it meets."""

    entered: float | None = None
    """For any entry that is ranked."""
    beats: Mapping[str, float] = field(default_factory=dict)
    """By baseline, for surely beating it."""
    rank: Mapping[str, float] = field(default_factory=dict)
    """By place among the participants, for that place or a better one."""
    late_penalty: float = 0

    def __post_init__(self) -> None:
        for name, example in (("beats", "pacer = 80"), ("rank", "3 = 100")):
            if not isinstance(getattr(self, name), dict):
                raise InputError(f"{name} must be a table, as in {name} = {{ {example} }}.")
        for place in self.rank:
            if not (place.isdecimal() and int(place)):
                raise InputError(f"The places in rank are whole numbers from 1, not {place!r}.")
        others = given(entered=self.entered, late_penalty=self.late_penalty)
        for name, value in {**self.beats, **self.rank, **others}.items():
            if type(value) not in (int, float) or not (math.isfinite(value) and value >= 0):
                raise InputError(f"The points for {name} must be 0 or more, not {value!r}.")

    @property
    def given(self) -> bool:
        return self.entered is not None or bool(self.beats or self.rank)
