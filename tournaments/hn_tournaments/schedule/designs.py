"""Which tables are played, and how often, cut into units."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, combinations, product
from math import ceil, comb

import numpy as np

from hn_env import Rules
from hn_env.seeds import stream
from hn_env.view import Ints
from hn_tournaments.schedule.balance import balanced_groups
from hn_tournaments.schedule.units import ListedUnit, PairedUnit, SampledUnit, Unit
from hn_tournaments.settings import TournamentSettings

# Rises when the same entrants, settings and seed would give other units. A stored run goes on under
# the design that it began with, so each earlier one stays.
DESIGN = 2

# Enough that a message to a bot holds hundreds of views, and few enough to take about a second.
UNIT_BLOCKS = 720
# Fewer blocks or rounds than these give no trustworthy interval.
MIN_BLOCKS = 30
MIN_ROUNDS = 12
# Every combination is played if that takes no more matches than were asked for, or no more bids
# from each entrant than this.
AFFORDABLE_BIDS = 50_000
MAX_COMBINATIONS = 100_000
# All the entrants of a unit are in memory at once, so a larger field plays in groups.
ONE_GROUP = 56
GROUP = 40
# Each entrant visits enough groups for a pair to share about this many, and at least MIN_VISITS.
SHARED_GROUPS = 6
MIN_VISITS = 16


class Schedule(ABC):
    kind: str
    duels: bool
    """Whether only the first of each line-up is scored."""

    @abstractmethod
    def units(self, alive: Ints) -> Iterator[Unit]:
        """The work for the entrants still in. A unit keeps its key when others drop out."""

    def survives(self, alive: Ints) -> bool:
        """Whether it can still be balanced among these."""
        return True

    def looks(self, alive: Ints) -> list[int]:
        """The numbers of units after which a run may stop early. Each about doubles the last."""
        return []


def blocks_needed(settings: TournamentSettings) -> int:
    return max(MIN_BLOCKS, ceil(settings.matches / settings.rules.players))


class Listed(Schedule):
    """Given tables, all played equally often. Each is a stratum."""

    def __init__(
        self, kind: str, chunks: Sequence[Ints], settings: TournamentSettings, duels: bool
    ) -> None:
        self.kind, self.duels = kind, duels
        self._chunks = chunks
        self._needed = blocks_needed(settings)
        repeats = ceil(self._needed / self._fewest_tables(chunks))
        most = max(2, UNIT_BLOCKS // max(map(len, chunks)))
        self._repeats = max(2, ceil(repeats / ceil(repeats / most)))
        each_pass = self._fewest_tables(chunks) * self._repeats
        self.matches = ceil(self._needed / each_pass) * each_pass * settings.rules.players
        """What each entrant plays, at the least."""

    def _fewest_tables(self, chunks: Sequence[Ints]) -> int:
        """How many of the tables an entrant is scored at, at the least."""
        tables = np.concatenate(chunks)
        scored = tables[:, :1] if self.duels else np.sort(tables, axis=1)
        counts = np.bincount(scored[np.diff(scored, prepend=-1) != 0])
        return int(counts[counts > 0].min())

    def _among(self, alive: Ints) -> list[Ints]:
        return [chunk[np.isin(chunk, alive).all(axis=1)] for chunk in self._chunks]

    def survives(self, alive: Ints) -> bool:
        return any(len(chunk) for chunk in self._among(alive))

    def units(self, alive: Ints) -> Iterator[Unit]:
        chunks = self._among(alive)
        passes = ceil(self._needed / (self._fewest_tables(chunks) * self._repeats))
        order = product(range(len(chunks)), range(passes))
        # Duels finish a chunk while its processes are up. Otherwise every pass is a fair sample.
        for number, lap in order if self.duels else sorted(order, key=lambda pair: pair[1]):
            if len(chunks[number]):
                yield ListedUnit(f"{number}.{lap}", chunks[number], self._repeats, self.duels)


class Sampled(Schedule):
    """Balanced rounds, within groups if the field is large."""

    kind = "a balanced sample of tables"
    duels = False

    def __init__(
        self, entrants: Ints, settings: TournamentSettings, seed: int, design: int
    ) -> None:
        self._entrants = entrants
        self._players = players = settings.rules.players
        count = len(entrants)
        if count <= ONE_GROUP:
            visits, size = 1, count
        else:
            # As many groups for each entrant as mix the pairs well, or as its matches allow.
            enough = max(MIN_VISITS, SHARED_GROUPS * ceil(count / GROUP))
            visits = min(enough, max(MIN_ROUNDS // 2, blocks_needed(settings) // (2 * players)))
            size = ceil(count / ceil(count / GROUP))
        # A round's quota is a whole number of steps, each of `size` blocks. Long rounds balance the
        # pairs best, and many rounds give the best estimate of the variance.
        steps = ceil(blocks_needed(settings) / (visits * players))
        steps = max(steps, 2, ceil(MIN_ROUNDS / visits))
        rounds_wanted = 4 * MIN_ROUNDS if visits == 1 else 2
        longest = max(1, min(steps // rounds_wanted, UNIT_BLOCKS // (2 * size)))
        laps = steps / (longest * max(2, UNIT_BLOCKS // (size * longest)))
        # A group's every unit starts its bots' processes again, so its units may run long.
        self._laps = ceil(laps) if visits == 1 else max(1, int(laps))
        self._rounds = max(2, ceil(steps / (self._laps * longest)))
        self._quota = players * ceil(steps / (self._laps * self._rounds))
        each_visit = self._laps * self._rounds * self._quota
        if design >= 2 and visits > MIN_VISITS:
            # The quota was rounded up, so fewer visits may do.
            visits = max(MIN_VISITS, ceil(blocks_needed(settings) / each_visit))
        self.matches = visits * each_visit * players
        """What each entrant plays."""
        if count <= ONE_GROUP:
            self._groups, self._shared = [np.arange(count)], np.ones((count, count))
        else:
            rng = np.random.default_rng(stream(seed, "groups"))
            self._groups, self._shared = balanced_groups(count, GROUP, visits, rng)

    def _among(self, alive: Ints) -> list[Ints]:
        return [group[np.isin(self._entrants[group], alive)] for group in self._groups]

    def survives(self, alive: Ints) -> bool:
        return all(len(group) >= self._players for group in self._among(alive))

    def units(self, alive: Ints) -> Iterator[Unit]:
        for number, group in enumerate(self._among(alive)):
            members, crowding = self._entrants[group], self._shared[np.ix_(group, group)]
            for lap in range(self._laps):
                yield SampledUnit(f"{number}.{lap}", members, crowding, self._rounds, self._quota)


class Paired(Schedule):
    """Entrants 0 and 1 against the rest, in units that double the sample until they are full."""

    kind = "paired tables"
    duels = True
    FIRST_PAIRS = 90

    def __init__(self, settings: TournamentSettings) -> None:
        self._needed = blocks_needed(settings)

    def looks(self, alive: Ints) -> list[int]:
        totals = list(accumulate(self._sizes()))
        looks = [1]
        for units, total in enumerate(totals, 1):
            if units > 1 and (total >= 2 * totals[looks[-1] - 1] or units == len(totals)):
                looks.append(units)
        return looks

    def _sizes(self) -> Iterator[int]:
        done = 0
        while done < self._needed:
            pairs = min(max(self.FIRST_PAIRS, done), UNIT_BLOCKS // 2, self._needed - done + 1)
            done += pairs
            yield pairs

    def units(self, alive: Ints) -> Iterator[Unit]:
        for number, pairs in enumerate(self._sizes()):
            yield PairedUnit(str(number), (0, 1), alive[2:], pairs)


class Doubling(Schedule):
    """A final: round robins one after another, each about as long as all those before it."""

    def __init__(
        self,
        entrants: Ints,
        settings: TournamentSettings,
        budget: int,
        seed: int,
        design: int = DESIGN,
    ) -> None:
        self._stages: list[Listed | Sampled] = []
        played = 0
        while played < budget:
            wanted = replace(settings, matches=min(played or settings.matches, budget - played))
            stage = round_robin(entrants, wanted, stream(seed, "stage", played), design)
            if played and stage.matches > 2 * wanted.matches:
                # Too little is left for a balanced stage.
                break
            self._stages.append(stage)
            played += stage.matches
        self.kind, self.duels = self._stages[-1].kind, self._stages[-1].duels

    def survives(self, alive: Ints) -> bool:
        return all(stage.survives(alive) for stage in self._stages)

    def looks(self, alive: Ints) -> list[int]:
        return list(accumulate(sum(1 for _ in stage.units(alive)) for stage in self._stages))

    def units(self, alive: Ints) -> Iterator[Unit]:
        for number, stage in enumerate(self._stages):
            yield from (replace(unit, key=f"{number}/{unit.key}") for unit in stage.units(alive))


def duel_schedule(settings: TournamentSettings) -> Listed:
    """Entrant 0 alone among copies of entrant 1."""
    return Listed("a duel", [_duels([0], [1], settings.rules)], settings, duels=True)


def _duels(heroes: Sequence[int], fields: Sequence[int], rules: Rules) -> Ints:
    pairs = [pair for pair in product(heroes, fields) if pair[0] != pair[1]]
    return np.array(pairs, np.int64).reshape(-1, 2).repeat([1, rules.players - 1], axis=1)


def round_robin(
    entrants: Ints, settings: TournamentSettings, seed: int, design: int = DESIGN
) -> Listed | Sampled:
    rules, count = settings.rules, len(entrants)
    players = rules.players
    numbers = entrants.tolist()
    if settings.format == "duels" and count > 1:
        cohorts = [part.tolist() for part in np.array_split(entrants, ceil(count / (GROUP // 2)))]
        tiles = [_duels(heroes, fields, rules) for heroes, fields in product(cohorts, repeat=2)]
        return Listed("every duel", tiles, settings, duels=True)
    if count < players:
        copies, extra = divmod(players, count)
        tables = [[*numbers * copies, *more] for more in combinations(numbers, extra)]
        return Listed("every table, filled with copies", [np.array(tables)], settings, duels=False)
    affordable = max(settings.matches, AFFORDABLE_BIDS // (rules.deals * rules.lots))
    each_twice = 2 * players * comb(count - 1, players - 1)
    few = count == players or (each_twice <= affordable and count <= ONE_GROUP)
    if not few or comb(count, players) > MAX_COMBINATIONS:
        return Sampled(entrants, settings, seed, design)
    every = np.array(list(combinations(numbers, players)))
    # Shuffled, so that each unit holds every entrant and the live standings are fair.
    np.random.default_rng(stream(seed, "order")).shuffle(every)
    chunks = np.array_split(every, ceil(2 * len(every) / UNIT_BLOCKS))
    return Listed("every combination", chunks, settings, duels=False)
