"""What a worker does: loading entrants, and playing one unit of work."""

import random
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field, replace

import numpy as np

from hn_env import Rules, Tables
from hn_env.bot import BotSource
from hn_env.play.seating import Seating, rotate, unrotate
from hn_env.replay.match import Recorder
from hn_env.seeds import stream
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.entrant_crew import EntrantCrew, EntrantOutError, blaming
from hn_tournaments.execution.habit_recorder import HabitRecorder
from hn_tournaments.faults import DisqualifiedError, Fault, FaultCount
from hn_tournaments.isolation.order import Found, found_in, load, reseed_globals
from hn_tournaments.isolation.pool import Key, Pool, Venue
from hn_tournaments.isolation.process import BotProcess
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


@dataclass
class Outcome:
    """What came of a job: its results, or the entrant who ended it."""

    played: Played | None = None
    out: tuple[int, Fault] | None = None
    logs: dict[int, bytes] = field(default_factory=dict)
    checksums: dict[int, int] = field(default_factory=dict)
    cpu_seconds: dict[int, float] = field(default_factory=dict)


class Runner:
    """A worker's state. Nothing in it changes what a job comes to."""

    def __init__(self, venue: Venue) -> None:
        self.venue = venue
        self.pool = Pool(venue)
        self._here: dict[Snapshot, list[BotSource]] = {}

    def close(self) -> None:
        self.pool.close()

    def isolates(self, snapshot: Snapshot) -> bool:
        return snapshot.source.is_code and not self.venue.in_process

    def load_here(self, snapshot: Snapshot) -> list[BotSource]:
        if snapshot not in self._here:
            with self._guarding_globals(0):
                self._here[snapshot] = load(self.venue.order(snapshot))
            if snapshot.source.kind == "policy":
                # Its warnings would name it after the folder of its private copy.
                vars(self._here[snapshot][0])["name"] = snapshot.source.trail[-1]
        return self._here[snapshot]

    def discover(self, snapshot: Snapshot) -> list[Found]:
        if snapshot.problem:
            raise DisqualifiedError(Fault(f"can't load: {snapshot.problem}"))
        if not self.isolates(snapshot):
            return found_in(self.load_here(snapshot))
        self.pool.make_room([(snapshot, 0)])
        return self.pool.get((snapshot, 0)).found

    def _bot(self, key: Key) -> BotSource | tuple[BotProcess, int]:
        snapshot, index = key
        process = self.pool.get(key) if self.isolates(snapshot) else None
        bots = process.found if process else self.load_here(snapshot)
        if index >= len(bots):
            raise DisqualifiedError(Fault("can't load: its file no longer defines it"))
        return (process, index) if process else self.load_here(snapshot)[index]

    @contextmanager
    def _guarding_globals(self, seed: int) -> Iterator[None]:
        """For users' bots in this process: seed the shared generators, and keep stdout clean."""
        if not self.venue.in_process:
            yield
            return
        states = random.getstate(), np.random.get_state()  # noqa: NPY002
        reseed_globals(seed)
        try:
            with redirect_stdout(sys.stderr):
                yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002

    def play(self, job: Job) -> Outcome:
        isolated = {n: e.key for n, e in job.entrants.items() if self.isolates(e.snapshot)}
        self.pool.make_room(set(isolated.values()))
        outcome = Outcome()
        try:
            with self._guarding_globals(stream(job.seed, "globals")):
                outcome.played = self._play(job, outcome)
        except EntrantOutError as error:
            outcome.out = error.entrant, error.fault
            self.pool.end([job.entrants[error.entrant].key])
        outcome.logs = {n: log for n, key in isolated.items() if (log := self.pool.take_log(key))}
        return outcome

    def _play(self, job: Job, outcome: Outcome) -> Played:
        rules, members = job.rules, job.unit.members
        kept, new = job.unit.plan(job.kept, np.random.default_rng(stream(job.seed, "plan")))
        if not len(new.lineups):
            nothing = [FaultCount() for _ in members]
            return Played(members, kept, no_habits(len(members), rules), nothing)

        crews: dict[int, EntrantCrew] = {}

        def hire(number: int, seats: int) -> EntrantCrew:
            with blaming(number):
                bot = self._bot(job.entrants[number].key)
            crews[number] = EntrantCrew(number, bot, rules, seats, stream(job.seed, "bot", number))
            return crews[number]

        # All the matches that share a draw are in this one batch, so none is ahead of another.
        draws = job.unit.draws(new).repeat(rules.players)
        tables = Tables(rules, stream(job.seed, "draws"), draws, track_wins=True)
        chart = rotate(new.lineups)
        seating = Seating(tables, chart, hire)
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
        for number, crew in crews.items():
            outcome.cpu_seconds[number] = crew.finish()
            outcome.checksums[number] = crew.checksum

        results = (tables.margins(), tables.raw_margins(), tables.expected_wins(), tables.wins())
        new = replace(new, outcomes=np.stack([unrotate(result) for result in results], axis=-1))
        counts = [crews[n].count if n in crews else FaultCount() for n in members.tolist()]
        sample = recorder.replay.to_dict() if sampled else None
        return Played(members, kept.join(new), habits.sums, counts, sample)
