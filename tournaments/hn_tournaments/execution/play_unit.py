"""What a worker does: playing one batch of matches."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, Protocol, TypeVar

import numpy as np

from hn_env import Rules, Tables
from hn_env.play.crew import Crew
from hn_env.play.seating import Seating, rotate, unrotate
from hn_env.replay.match import Recorder
from hn_env.seeds import stream
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.execution.habit_recorder import HabitRecorder
from hn_tournaments.execution.referee import Attempt, Hire, Referee
from hn_tournaments.faults import FaultCount
from hn_tournaments.schedule.blocks import Blocks, Played
from hn_tournaments.schedule.units import Unit
from hn_tournaments.stats.habits import no_habits

# A sample match is for stepping through, so a very long one is not kept.
MAX_SAMPLE_LOTS = 600


Answer_co = TypeVar("Answer_co", covariant=True)
Answer = TypeVar("Answer")


class Batch(Protocol[Answer_co]):
    """Matches for a worker to play at once. Their answer follows from the fields alone."""

    @property
    def members(self) -> Iterable[int]:
        """The entrants who play."""

    @property
    def seed(self) -> int: ...

    def play(self, rules: Rules, hire: Hire) -> Answer_co: ...


@dataclass(frozen=True)
class Job(Generic[Answer]):
    """A batch, with all that a worker needs to play it."""

    batch: Batch[Answer]
    entrants: Mapping[int, Entrant]
    rules: Rules
    trial: bool = False
    """Whether it is a few matches to try a bot, as `Referee.conduct` has it."""


class Runner(Referee):
    def play(self, job: Job[Answer]) -> Attempt[Answer]:
        play = partial(job.batch.play, job.rules)
        return self.conduct(job.entrants, job.rules, job.batch.seed, play, job.trial)


@dataclass(frozen=True)
class UnitBatch:
    """A unit of a schedule, on the draws of `seed`."""

    unit: Unit
    seed: int
    duels: bool
    kept: Blocks | None = None
    """Its blocks from before a disqualification that can still count."""
    names: Sequence[str] | None = None
    """Of all the entrants, if its first match is to be recorded as a sample."""

    @property
    def members(self) -> list[int]:
        return list(self.unit.members.tolist())

    def play(self, rules: Rules, hire: Hire) -> Played:
        return _play(self, rules, hire)


def _play(batch: UnitBatch, rules: Rules, hire: Hire) -> Played:
    members, rng = batch.unit.members, np.random.default_rng(stream(batch.seed, "plan"))
    kept, new = batch.unit.plan(batch.kept or Blocks.none(rules.players), rng)
    counts = {number: FaultCount() for number in members.tolist()}
    if not len(new.lineups):
        return Played(members, kept, no_habits(len(members), rules), list(counts.values()))

    def hire_and_count(number: int, seats: int) -> Crew:
        crew = hire(number, seats)
        counts[number] = crew.count
        return crew

    # All the matches that share a draw are in this one batch, so none is ahead of another.
    draws = batch.unit.draws(new).repeat(rules.players)
    tables = Tables(rules, stream(batch.seed, "draws"), draws, track_wins=True)
    chart = rotate(new.lineups)
    seating = Seating(tables, chart, hire_and_count)
    scored = members.searchsorted(new.lineups)
    if batch.duels:
        scored[:, 1:] = -1
    habits = HabitRecorder(tables, rotate(scored), len(members))
    recorder = None
    if batch.names and rules.deals * rules.lots <= MAX_SAMPLE_LOTS:
        recorder = Recorder([batch.names[number] for number in chart[0].tolist()])
    while not tables.over:
        seating.step()
        habits.after_step()
        if recorder:
            recorder(tables)

    results = (tables.margins(), tables.raw_margins(), tables.expected_wins(), tables.wins())
    new = replace(new, outcomes=np.stack([unrotate(result) for result in results], axis=-1))
    sample = recorder.replay.to_dict() if recorder else None
    return Played(members, kept.join(new), habits.sums, list(counts.values()), sample)
