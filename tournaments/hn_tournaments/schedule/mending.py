"""The tables of a field that changes: as many as can be are kept, and the rest are dealt anew.

No choice here looks at a result, or at who an entrant is, so what is kept is a fair sample.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

import numpy as np

from hn_env.seeds import stream
from hn_env.view import Ints
from hn_tournaments.schedule.balance import balanced_round, tables_to_drop
from hn_tournaments.schedule.blocks import MEASURES, Blocks
from hn_tournaments.schedule.designs import (
    MIN_ROUNDS,
    UNIT_BLOCKS,
    Sampled,
    Schedule,
    blocks_needed,
    round_robin,
)
from hn_tournaments.schedule.units import GivenUnit
from hn_tournaments.settings import TournamentSettings

# A group's bots are all in memory at once. Its mean size may drift between the first and the last
# of these before the field is split anew, which keeps no block.
SMALLEST_GROUP, GROUP, LARGEST_GROUP = 40, 80, 100
# Long rounds balance the pairs best, and many give the best estimate of the variance.
_ROUNDS_WANTED, _LONGEST_ROUND = 24, 16
# Rounds are tallied together up to this many blocks, since each batch costs a degree of freedom.
_TALLIED_BLOCKS = 100_000
_NEW = -1


@dataclass(frozen=True)
class Shape:
    """Independent rounds. In each, an entrant plays `quota` blocks in a group drawn by lot."""

    rounds: int
    quota: int
    groups: int
    salt: int

    @classmethod
    def of(cls, count: int, settings: TournamentSettings, salt: int) -> "Shape":
        players = settings.rules.players
        steps = ceil(blocks_needed(settings) / players)
        length = min(max(steps // _ROUNDS_WANTED, 1), _LONGEST_ROUND)
        rounds = max(ceil(steps / length), MIN_ROUNDS)
        return cls(rounds, length * players, ceil(count / GROUP), salt)

    def suits(self, count: int) -> bool:
        size = count / self.groups
        return size <= LARGEST_GROUP and (self.groups == 1 or size >= SMALLEST_GROUP)

    def groups_in(self, round: int, keys: Sequence[str]) -> Ints:
        """Each entrant's is drawn apart from the others', so it stays when they come and go."""
        return np.array([stream(self.salt, round, key) % self.groups for key in keys], np.int64)


@dataclass(frozen=True)
class Mended(Schedule):
    """Every block of the standings. Those that are still to be played have NaN for outcomes."""

    kind: str
    duels: bool
    blocks: Blocks
    origins: Ints
    """Each block's row in the earlier plan, or −1."""
    cohort: Ints
    """A number for each block. Those that share one can be played with the same few bots."""
    stored: list[Ints]
    """The rows that are stored and tallied together."""
    glimpses: list[Ints]
    """The same rows in the smallest sets that can be tallied, for the standings so far."""
    shape: Shape | None = None

    @property
    def unplayed(self) -> Ints:
        return np.flatnonzero(np.isnan(self.blocks.outcomes[:, 0, 0]))

    def units(self, alive: Ints) -> Iterator[GivenUnit]:
        """The blocks that are still to be played, in order."""
        rows = self.unplayed
        for run in np.split(rows, np.flatnonzero(np.diff(self.cohort[rows])) + 1):
            for part in np.array_split(run, ceil(len(run) / UNIT_BLOCKS)) if len(run) else ():
                yield self.unit(part)

    def fill(self, played: Blocks) -> None:
        """Take the outcomes of one of its units."""
        self.blocks.outcomes[played.replicate] = played.outcomes

    def unit(self, rows: Ints) -> GivenUnit:
        return GivenUnit(str(rows[0]), self.blocks.lineups[rows], rows)


def mend(
    earlier: Blocks,
    shape: Shape | None,
    alive: Ints,
    keys: Sequence[str],
    settings: TournamentSettings,
    seed: int,
) -> Mended:
    """A balanced plan for `alive`, with what it can use of the `earlier` one, which had `shape`.

    `keys` tell apart all the entrants that are numbered, those of `earlier` too.
    """
    rng = np.random.default_rng(seed)
    players = settings.rules.players
    if not len(alive):
        return Mended(Sampled.kind, False, Blocks.none(players), alive, alive, [], [])
    if settings.format == "duels" or len(alive) < players:
        return _listed(earlier, alive, settings, rng)
    if shape is None or not shape.suits(len(alive)):
        earlier, shape = Blocks.none(players), Shape.of(len(alive), settings, stream(seed, "salt"))
    tables, origins, rounds, cohort = [], [], [], []
    for round in range(shape.rounds):
        group_of = shape.groups_in(round, keys)
        in_round = np.flatnonzero(earlier.replicate == round)
        for group in range(shape.groups):
            rows = in_round[group_of[earlier.lineups[in_round, 0]] == group]
            members = alive[group_of[alive] == group]
            if len(members) >= players:
                dealt, rows = _mend_round(earlier.lineups[rows], rows, members, shape.quota, rng)
                tables.append(dealt)
                origins.append(rows)
                rounds += [round] * len(rows)
                cohort += [(round * shape.groups + group) * (shape.groups > 1)] * len(rows)
    replicate = np.array(rounds)
    planned = Blocks(np.concatenate(tables), np.zeros_like(replicate), replicate)
    starts = replicate.searchsorted(np.arange(shape.rounds + 1))

    def in_sets(count: int) -> list[Ints]:
        cuts = starts[np.arange(count + 1) * shape.rounds // count]
        return [np.arange(*ends) for ends in pairwise(cuts)]

    pairs = shape.rounds // 2
    units = in_sets(min(ceil(len(replicate) / _TALLIED_BLOCKS), pairs))
    rows = np.concatenate(origins)
    blocks = _with_outcomes(planned, earlier, rows)
    return Mended(Sampled.kind, False, blocks, rows, np.array(cohort), units, in_sets(pairs), shape)


def _with_outcomes(planned: Blocks, earlier: Blocks, origins: Ints) -> Blocks:
    lineups, kept = planned.lineups, origins != _NEW
    outcomes = np.full((*lineups.shape, len(MEASURES)), np.nan)
    lineups[kept], outcomes[kept] = earlier.lineups[origins[kept]], earlier.outcomes[origins[kept]]
    return Blocks(lineups, planned.stratum, planned.replicate, outcomes)


def _mend_round(
    tables: Ints, origins: Ints, members: Ints, quota: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """One group's round for its `members` of today, and where each table came from.

    They come and go one at a time. Several newcomers at once would meet each other too often.
    """
    present = np.unique(tables)
    leavers = rng.permutation(np.setdiff1d(present, members))
    newcomers = rng.permutation(np.setdiff1d(members, present))
    if 2 * max(len(leavers), len(newcomers)) > len(present):
        return _fill(tables[:0], origins[:0], members, quota, rng)
    for leaver, heir in zip(leavers, newcomers, strict=False):
        origins = np.where((tables == leaver).any(axis=1), _NEW, origins)
        tables = np.where(tables == leaver, heir, tables)
    for leaver in leavers[len(newcomers) :]:
        rest = np.setdiff1d(tables, leaver)
        rows = rng.permutation(np.flatnonzero((tables != leaver).all(axis=1)))
        tables, origins = _fill(tables[rows], origins[rows], rest, quota, rng)
    for newcomer in newcomers[len(leavers) :]:
        present, players = np.unique(tables), tables.shape[1]
        # The seats that these tables free are just those beside the newcomer.
        rows, freed = rng.permutation(len(tables)), quota * (players - 1) // players
        dropped = tables_to_drop(present.searchsorted(tables[rows]), freed, len(present))
        rows = np.delete(rows, dropped)
        grown = np.union1d(present, newcomer)
        tables, origins = _fill(tables[rows], origins[rows], grown, quota, rng)
    return tables, origins


def _fill(
    tables: Ints, origins: Ints, members: Ints, quota: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    stay, new = balanced_round(members, tables, quota, rng)
    return (
        np.concatenate([tables[:stay], new]),
        np.concatenate([origins[:stay], np.full(len(new), _NEW)]),
    )


def _listed(
    earlier: Blocks, alive: Ints, settings: TournamentSettings, rng: np.random.Generator
) -> Mended:
    """Where every table is played, a block is kept wherever its table is still wanted."""
    schedule, nothing = round_robin(alive, settings, 0), Blocks.none(settings.rules.players)
    units = list(schedule.units(alive))
    parts = [unit.plan(nothing, rng)[1] for unit in units]
    planned = Blocks.join(*parts)
    spare: dict[bytes, list[int]] = {}
    for row, table in enumerate(np.sort(earlier.lineups, axis=1)):
        spare.setdefault(table.tobytes(), []).append(row)
    wanted = (spare.get(table.tobytes()) for table in np.sort(planned.lineups, axis=1))
    origins = np.array([rows.pop() if rows else _NEW for rows in wanted])
    sizes = [len(part.lineups) for part in parts]
    numbers: dict[bytes, int] = {}
    cohorts = [numbers.setdefault(unit.members.tobytes(), len(numbers)) for unit in units]
    cohort = np.repeat(cohorts, sizes)
    rows_of = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    blocks = _with_outcomes(planned, earlier, origins)
    return Mended(schedule.kind, schedule.duels, blocks, origins, cohort, rows_of, rows_of)
