"""The loop that plays a schedule to its end, through disqualifications and interruptions.

Results are taken strictly in the schedule's order, and each is stored before the next. So the
state after any unit is the same for any number of workers, and whether or not the run was resumed.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from hn_env import Rules, Tables
from hn_env.seeds import stream
from hn_env.view import Ints
from hn_tournaments.execution.executors import Executor
from hn_tournaments.execution.play_unit import Job, Runner
from hn_tournaments.execution.screening import Screening
from hn_tournaments.faults import Fault, FaultCount
from hn_tournaments.schedule.blocks import Blocks, Played
from hn_tournaments.schedule.designs import Doubling, Schedule
from hn_tournaments.schedule.units import Unit
from hn_tournaments.settings import Limits
from hn_tournaments.stats import same_play
from hn_tournaments.storage.sqlite import Store
from hn_tournaments.storage.stored_run import StoredRun


def enrol(store: Store, screened: Sequence[Screening]) -> None:
    """Store the entrants, numbered in this order, with the verdicts of their screening."""
    with store.transaction():
        entrants = [each.entrant.to_dict() for each in screened]
        screened_out = sum(each.verdict is not None for each in screened)
        built_in = [each.entrant.snapshot.source.kind == "built-in" for each in screened]
        alike = same_play.groups([each.probe for each in screened], built_in)
        store.set_facts({"entrants": entrants, "screened_out": screened_out, "same_play": alike})
        store.add_logs({number: each.log for number, each in enumerate(screened)})
        for number, each in enumerate(screened):
            if each.verdict:
                store.disqualify(number, each.verdict, each.faults)


class Contest:
    def __init__(
        self, record: StoredRun, executor: Executor, make_schedule: Callable[[Ints], Schedule]
    ) -> None:
        self.record = record
        self._executor = executor
        self._make_schedule = make_schedule
        self._schedule = self._schedule_so_far()

    def _alive(self, epoch: int | None = None) -> Ints:
        gone = list(self.record.out)[:epoch]
        return np.setdiff1d(np.arange(len(self.record.entrants)), gone)

    def _schedule_so_far(self) -> Schedule | None:
        """The first schedule, unless a disqualification has forced a new one."""
        if self.record.facts["finished"]:
            return None
        schedule = None
        for epoch in range(self.record.facts["screened_out"], self.record.epoch + 1):
            schedule = self._carry_on(schedule, self._alive(epoch))
        return schedule

    def _carry_on(self, schedule: Schedule | None, alive: Ints) -> Schedule | None:
        if not len(alive):
            return None
        return schedule if schedule and schedule.survives(alive) else self._make_schedule(alive)

    def _set_facts(self, **facts: Any) -> None:
        self.record.store.set_facts(facts)
        self.record.facts.update(facts)

    def steps(self) -> Iterator[None]:
        """Play to the end, pausing after each unit and each disqualification."""
        record = self.record
        while self._schedule:
            out = yield from self._play_epoch(self._schedule)
            if not (out := out or self._too_faulty(at_end=True)):
                break
            self._disqualify(*out)
            yield
        with record.store.transaction():
            self._set_facts(finished=True)

    def _play_epoch(self, schedule: Schedule) -> Any:
        """Yields after each unit. Returns who is to be disqualified and why, if anyone is."""
        record, alive = self.record, self._alive()
        total = sum(1 for _ in schedule.units(alive))
        with record.store.transaction():
            self._set_facts(schedule=schedule.kind, duels=schedule.duels, units=total)
            if isinstance(schedule, Doubling):
                self._set_facts(looks=schedule.looks(alive))
        if not record.tally.units:
            record.tally = record.empty_tally()
        elif out := self._too_faulty(at_end=False):
            return out
        elif record.may_stop():
            return None
        compile_engine(record.settings.rules)
        sent: deque[tuple[Unit, Played | None]] = deque()

        def jobs(done: int) -> Iterator[tuple[Job]]:
            for position, unit in islice(enumerate(schedule.units(alive)), done, None):
                with record.store.reading():
                    earlier = record.store.unit(unit.key)
                sent.append((unit, earlier))
                yield (self._job(unit, schedule, earlier, sample=position in (0, total - 1)),)

        done = record.tally.units
        for outcome in self._executor.map(Runner.play, jobs(done), total - done):
            unit, earlier = sent.popleft()
            with record.store.transaction():
                record.store.add_logs(outcome.logs)
                if not (played := outcome.played):
                    return outcome.out
                if earlier:
                    _carry_over(earlier, played)
                record.store.put_unit(unit.key, record.epoch, record.tally.units, played)
                if played.sample:
                    self._set_facts(sample=played.sample)
            record.tally.add(played)
            if out := self._too_faulty(at_end=False):
                return out
            yield
            if record.may_stop():
                break
        return None

    def _job(self, unit: Unit, schedule: Schedule, earlier: Played | None, sample: bool) -> Job:
        record, members = self.record, unit.members
        kept = Blocks.none(record.settings.rules.players)
        if earlier:
            whole = np.isin(earlier.blocks.lineups, members).all(axis=1)
            kept = earlier.blocks.take(np.flatnonzero(whole))
        entrants = {number: record.entrants[number] for number in members.tolist()}
        # A top-up gets draws that no bot has seen.
        late = record.epoch - record.facts["screened_out"]
        seed = stream(record.seed, "unit", unit.key, late)
        return Job(unit, entrants, record.settings.rules, seed, schedule.duels, kept, sample)

    def _too_faulty(self, at_end: bool) -> tuple[int, Fault] | None:
        return too_faulty(self.record.tally.counts, self.record.settings.limits, at_end)

    def _disqualify(self, entrant: int, fault: Fault) -> None:
        record = self.record
        faults = record.tally.counts[entrant].faults
        record.out[entrant] = fault, faults
        before, self._schedule = self._schedule, self._carry_on(self._schedule, self._alive())
        with record.store.transaction():
            record.store.disqualify(entrant, fault, faults)
            if self._schedule is not before:
                record.store.forget_units()
        record.tally = record.empty_tally()


def too_faulty(
    counts: Sequence[FaultCount], limits: Limits, at_end: bool
) -> tuple[int, Fault] | None:
    """The first entrant that is out for its share of faults, and the reason."""
    for number, count in enumerate(counts):
        over = at_end and limits.too_faulty(count.faults, count.decisions)
        if over or limits.clearly_too_faulty(count.faults, count.decisions):
            return number, count.as_reason()
    return None


def _carry_over(earlier: Played, played: Played) -> None:
    """Habits and faults are sums over all that was played, the discarded blocks too."""
    rows = earlier.members.searchsorted(played.members)
    played.habits += earlier.habits[rows]
    for index, row in enumerate(rows.tolist()):
        earlier.counts[row].add(played.counts[index])
        played.counts[index] = earlier.counts[row]


def compile_engine(rules: Rules) -> None:
    """Compile here, where the user is told of it, and not once in every worker."""
    tables = Tables(Rules(rules.players, deals=1, hold_back=1), 0, track_wins=True)
    tables.views()
    while tables.selling:
        tables.sell(np.zeros((1, rules.players), np.int64))
    tables.settle()
    tables.margins()
