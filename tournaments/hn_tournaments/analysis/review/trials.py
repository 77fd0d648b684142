"""Playing a bot with advice applied to its answers, outside its process and on shared draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from hn_env import Rules, Tables, Views
from hn_env.play.crew import Crew
from hn_env.play.seating import Seating, rotate, unrotate
from hn_env.seeds import stream
from hn_env.view import Floats, Ints
from hn_tournaments.analysis.review.tips import Advice, follow
from hn_tournaments.analysis.study import Study
from hn_tournaments.execution.referee import Hire
from hn_tournaments.schedule.designs import GROUP, UNIT_BLOCKS
from hn_tournaments.settings import RankBy

# The bot under review is entrant 0, and the rest are its field.
HERO = 0
# Enough decisions to see which changes would make a difference.
SAMPLE_BIDS = 20_000


class _Advised:
    """A crew whose limits are changed on their way to the table."""

    def __init__(self, crew: Crew, change: Callable[[Views, Ints], Ints]) -> None:
        self._crew, self._change = crew, change
        self.listens, self.revises = crew.listens, crew.revises

    def bid(self, views: Views) -> Ints:
        return self._change(views, self._crew.bid(views))

    def revise(self, views: Views, rows: Ints, outcries: Ints) -> Ints:
        return self._crew.revise(views, rows, outcries)

    def add_to_stakes(self, views: Views, rows: Ints) -> Ints:
        return self._crew.add_to_stakes(views, rows)

    def observe(self, events: Ints) -> None:
        self._crew.observe(events)


@dataclass(frozen=True)
class _Draws:
    """Blocks of the hero among its field. One seed gives the same tables, cards and dice."""

    seed: int
    blocks: int
    rivals: int
    advice: tuple[Advice, ...]

    @property
    def members(self) -> list[int]:
        # All the entrants of a batch are in memory at once.
        rng = np.random.default_rng(stream(self.seed, "rivals"))
        return [HERO, *(1 + rng.permutation(self.rivals)[: GROUP - 1]).tolist()]

    def _play(
        self, rules: Rules, hire: Hire, change: Callable[[Views, Ints], Ints], wins: bool = False
    ) -> Tables:
        rivals, seats = self.members[1:], rules.players - 1
        copies = np.tile(rivals, (self.blocks, ceil(seats / len(rivals))))
        others = np.random.default_rng(stream(self.seed, "plan")).permuted(copies, axis=1)
        lineups = np.insert(others[:, :seats], 0, HERO, axis=1)
        draws = np.arange(self.blocks).repeat(rules.players)
        tables = Tables(rules, stream(self.seed, "draws"), draws, track_wins=wins)

        def advise(number: int, seats: int) -> Crew:
            crew = hire(number, seats)
            return _Advised(crew, change) if number == HERO else crew

        seating = Seating(tables, rotate(lineups), advise)
        while not tables.over:
            seating.step()
        return tables


@dataclass(frozen=True)
class _Trial(_Draws):
    rank_by: RankBy

    def play(self, rules: Rules, hire: Hire) -> Floats:
        """The hero's result in each block."""
        wins = self.rank_by == "wins"
        tables = self._play(rules, hire, partial(follow, self.advice), wins)
        return unrotate(tables.expected_wins() if wins else tables.margins())[:, 0]


@dataclass(frozen=True)
class _Sample(_Draws):
    def play(self, rules: Rules, hire: Hire) -> tuple[Views, Ints]:
        """Each of the hero's views, and the limit that it gave there."""
        seen, bids = [], []

        def note(views: Views, limits: Ints) -> Ints:
            seen.append(views.packed)
            bids.append(limits)
            return follow(self.advice, views, limits)

        self._play(rules, hire, note)
        return Views(rules, np.hstack(seen)), np.concatenate(bids)


class Trials:
    """Each call plays draws that no earlier call has seen."""

    def __init__(self, study: Study, rank_by: RankBy, seed: int) -> None:
        self._study, self._rank_by, self._seed = study, rank_by, seed
        self._rivals = len(study.entrants) - 1
        self._batches = 0

    def _fresh_seed(self) -> int:
        self._batches += 1
        return stream(self._seed, "review", self._batches)

    def sample(self, advice: Sequence[Advice]) -> tuple[Views, Ints]:
        """Some of the hero's views when it follows `advice`, and the limits that it gave."""
        rules = self._study.settings.rules
        blocks = ceil(SAMPLE_BIDS / (rules.players * rules.deals * rules.lots))
        batch = _Sample(self._fresh_seed(), min(blocks, UNIT_BLOCKS), self._rivals, (*advice,))
        (answer,) = self._study.play([batch], 1)
        return answer

    def results(
        self, versions: Sequence[Sequence[Advice]], blocks: int, tick: Callable[[int], None]
    ) -> Floats:
        """By version of the hero and by block. `tick` is told the blocks of each batch played."""
        sizes = [
            len(part) for part in np.array_split(np.arange(blocks), ceil(blocks / UNIT_BLOCKS))
        ]
        seeds = [self._fresh_seed() for _ in sizes]
        # A batch for each version, so that bots which play at random make the same draws in each.
        batches = [
            _Trial(seed, size, self._rivals, (*advice,), self._rank_by)
            for advice in versions
            for seed, size in zip(seeds, sizes, strict=True)
        ]
        results = []
        for result in self._study.play(batches, len(batches)):
            results.append(result)
            tick(len(result))
        return np.concatenate(results).reshape(len(versions), blocks)
