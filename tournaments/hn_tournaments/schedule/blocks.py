"""Blocks of matches, as they are planned and as they come back played."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from hn_env.view import Floats, Ints
from hn_tournaments.faults import FaultCount

MEASURES = ("margin", "raw_margin", "win_share", "raw_win_share")
MARGIN, RAW_MARGIN, WIN_SHARE, RAW_WIN_SHARE = range(len(MEASURES))


@dataclass(frozen=True)
class Blocks:
    """Blocks, a row each. A line-up holds entrants' numbers, in order round the table."""

    lineups: Ints
    stratum: Ints
    replicate: Ints
    outcomes: Floats = field(default_factory=lambda: np.zeros(0))
    """Once played: by block, place in the line-up and measure, the mean over the rotations."""

    def take(self, rows: Ints) -> "Blocks":
        return Blocks(*(getattr(self, each.name)[rows] for each in fields(self)))

    def join(self, *others: "Blocks") -> "Blocks":
        columns = zip(*(vars(blocks).values() for blocks in (self, *others)), strict=True)
        return Blocks(*map(np.concatenate, columns))

    @classmethod
    def none(cls, players: int) -> Self:
        empty = np.zeros(0, np.int64)
        return cls(empty.reshape(0, players), empty, empty, np.zeros((0, players, len(MEASURES))))


@dataclass
class Played:
    """A unit's results. `habits` and `counts` have a row for each of `members`."""

    members: Ints
    blocks: Blocks
    habits: Floats
    counts: list[FaultCount]
    sample: dict[str, Any] | None = None
