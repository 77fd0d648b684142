"""What a worker does: playing one unit of work."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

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


@dataclass(frozen=True)
class Job:
    """One unit to play, with all that a worker needs for it."""

    unit: Unit
    entrants: Mapping[int, Entrant]
    rules: Rules
    seed: int
    duels: bool
    kept: Blocks
    sample: bool = False
    trial: bool = False
    """Whether it is a few matches to try a bot, as `Referee.conduct` has it."""


Outcome = Attempt[Played]


class Runner(Referee):
    def play(self, job: Job) -> Outcome:
        return self.conduct(job.entrants, job.rules, job.seed, partial(_play, job), job.trial)


def _play(job: Job, hire: Hire) -> Played:
    rules, members = job.rules, job.unit.members
    kept, new = job.unit.plan(job.kept, np.random.default_rng(stream(job.seed, "plan")))
    counts = {number: FaultCount() for number in members.tolist()}
    if not len(new.lineups):
        return Played(members, kept, no_habits(len(members), rules), list(counts.values()))

    def hire_and_count(number: int, seats: int) -> Crew:
        crew = hire(number, seats)
        counts[number] = crew.count
        return crew

    # All the matches that share a draw are in this one batch, so none is ahead of another.
    draws = job.unit.draws(new).repeat(rules.players)
    tables = Tables(rules, stream(job.seed, "draws"), draws, track_wins=True)
    chart = rotate(new.lineups)
    seating = Seating(tables, chart, hire_and_count)
    scored = members.searchsorted(new.lineups)
    if job.duels:
        scored[:, 1:] = -1
    habits = HabitRecorder(tables, rotate(scored), len(members))
    sampled = job.sample and rules.deals * rules.lots <= MAX_SAMPLE_LOTS
    recorder = Recorder([job.entrants[number].name for number in chart[0].tolist()])
    while not tables.over:
        seating.step()
        habits.after_step()
        if sampled:
            recorder(tables)

    results = (tables.margins(), tables.raw_margins(), tables.expected_wins(), tables.wins())
    new = replace(new, outcomes=np.stack([unrotate(result) for result in results], axis=-1))
    sample = recorder.replay.to_dict() if sampled else None
    return Played(members, kept.join(new), habits.sums, list(counts.values()), sample)
