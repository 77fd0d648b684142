"""Units of work: fixed sets of whole blocks, which don't depend on the number of workers.

A unit's blocks fall into strata, and a stratum into replicates that are independent and alike.
Each unit has at least two replicates of each of its strata, so it can estimate its own variance.
"""

from dataclasses import dataclass

import numpy as np

from hn_env.view import Floats, Ints
from hn_tournaments.schedule.balance import balanced_round
from hn_tournaments.schedule.blocks import Blocks


@dataclass(frozen=True)
class Unit:
    key: str

    @property
    def members(self) -> Ints:
        """The entrants who play in it."""
        raise NotImplementedError

    def plan(self, kept: Blocks, rng: np.random.Generator) -> tuple[Blocks, Blocks]:
        """Of the blocks `kept` from before a disqualification, those that stay. Then the new."""
        raise NotImplementedError

    def draws(self, blocks: Blocks) -> Ints:
        """A number for each block. Blocks with the same number get the same draws."""
        return np.arange(len(blocks.lineups))


@dataclass(frozen=True)
class GivenUnit(Unit):
    """Each of `lineups` once, as it is. They are these `rows` of a plan that has their strata."""

    lineups: Ints
    rows: Ints

    @property
    def members(self) -> Ints:
        return np.unique(self.lineups)

    def plan(self, kept: Blocks, rng: np.random.Generator) -> tuple[Blocks, Blocks]:
        return kept, Blocks(self.lineups, np.zeros_like(self.rows), self.rows)


@dataclass(frozen=True)
class ListedUnit(Unit):
    """Each of `tables`, `repeats` times, with the neighbours shuffled unless it is a duel."""

    tables: Ints
    repeats: int
    duels: bool

    @property
    def members(self) -> Ints:
        return np.unique(self.tables)

    def plan(self, kept: Blocks, rng: np.random.Generator) -> tuple[Blocks, Blocks]:
        # A disqualification takes whole tables away, and leaves the others complete.
        stratum = np.arange(0 if len(kept.lineups) else len(self.tables)).repeat(self.repeats)
        lineups = self.tables[stratum]
        if not self.duels:
            lineups = rng.permuted(lineups, axis=1)
        return kept, Blocks(lineups, stratum, np.arange(len(stratum)))


@dataclass(frozen=True)
class SampledUnit(Unit):
    """Rounds in which each of a group plays `quota` blocks, and meets the others evenly."""

    group: Ints
    crowding: Floats
    rounds: int
    quota: int

    @property
    def members(self) -> Ints:
        return self.group

    def plan(self, kept: Blocks, rng: np.random.Generator) -> tuple[Blocks, Blocks]:
        staying, new = [], []
        for number in range(self.rounds):
            rows = np.flatnonzero(kept.replicate == number)
            played = kept.lineups[rows]
            stay, tables = balanced_round(self.group, played, self.quota, rng, self.crowding)
            staying.append(rows[:stay])
            new.append(tables)
        replicate = np.arange(self.rounds).repeat([len(tables) for tables in new])
        blocks = Blocks(np.concatenate(new), np.zeros_like(replicate), replicate)
        return kept.take(np.concatenate(staying)), blocks


@dataclass(frozen=True)
class PairedUnit(Unit):
    """Two heroes in turn at each of `pairs` tables drawn from a field, on the same draws."""

    heroes: tuple[int, int]
    field: Ints
    pairs: int

    @property
    def members(self) -> Ints:
        return np.union1d(self.heroes, self.field)

    def plan(self, kept: Blocks, rng: np.random.Generator) -> tuple[Blocks, Blocks]:
        seats = kept.lineups.shape[1] - 1
        copies = np.tile(self.field, (self.pairs, -(-seats // len(self.field))))
        others = rng.permuted(copies, axis=1)[:, :seats].repeat(2, axis=0)
        lineups = np.column_stack([np.tile(self.heroes, self.pairs), others])
        replicate = np.arange(self.pairs).repeat(2)
        return kept, Blocks(lineups, np.zeros_like(replicate), replicate)

    def draws(self, blocks: Blocks) -> Ints:
        return blocks.replicate
