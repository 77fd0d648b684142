"""A schedule as work for the loop. Each unit is stored before the next is taken.

So a run that is resumed comes to the same result as one that was never interrupted.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from hn_env.seeds import stream
from hn_env.view import Ints
from hn_tournaments.execution.main_loop import Work
from hn_tournaments.execution.play_unit import UnitBatch
from hn_tournaments.execution.referee import Attempt
from hn_tournaments.faults import Fault, FaultCount
from hn_tournaments.schedule.blocks import Played
from hn_tournaments.schedule.designs import Schedule
from hn_tournaments.schedule.units import Unit
from hn_tournaments.stats.stopping import Question
from hn_tournaments.storage.stored_run import StoredRun


class ScheduledWork(Work[Played]):
    """`make_schedule` is given those who are in, whenever the last schedule no longer suits them.

    If the schedule has looks, the work ends at the first one at which `is_answered`.
    """

    def __init__(
        self,
        run: StoredRun,
        make_schedule: Callable[[Ints], Schedule | None],
        is_answered: Question = lambda ranking: False,
    ) -> None:
        self.run = run
        self.settings, self.entrants, self.out = run.settings, run.entrants, run.out
        self._make_schedule, self._is_answered = make_schedule, is_answered
        self._sent: deque[tuple[str, Played | None]] = deque()
        self._schedule: Schedule | None = None
        if not run.header.finished:
            for epoch in range(run.header.screened_out, run.epoch + 1):
                self._reschedule(run.alive(epoch))

    def _reschedule(self, alive: Ints) -> None:
        if not len(alive):
            self._schedule = None
        elif not (self._schedule and self._schedule.survives(alive)):
            self._schedule = self._make_schedule(alive)

    @property
    def counts(self) -> Sequence[FaultCount]:
        return self.run.tally.counts

    def is_decided(self) -> bool:
        return self.run.stopping.may_stop(self.run.tally, self._is_answered)

    def batches(self) -> tuple[Iterator[UnitBatch], int]:
        run, schedule, alive = self.run, self._schedule, self.run.alive()
        if not schedule:
            return iter(()), 0
        total, looks = sum(1 for _ in schedule.units(alive)), schedule.looks(alive)
        run.update(schedule=schedule.kind, duels=schedule.duels, units=total, looks=looks)
        if not (done := run.tally.units):
            run.tally = run.empty_tally()
        self._sent.clear()
        units = islice(enumerate(schedule.units(alive)), done, None)
        return (self._send(unit, at in (0, total - 1)) for at, unit in units), total - done

    def _send(self, unit: Unit, sample: bool) -> UnitBatch:
        run, kept = self.run, None
        with run.store.reading():
            earlier = run.store.unit(unit.key)
        self._sent.append((unit.key, earlier))
        if earlier:
            whole = np.isin(earlier.blocks.lineups, unit.members).all(axis=1)
            kept = earlier.blocks.take(np.flatnonzero(whole))
        # A top-up gets draws that no bot has seen.
        seed = stream(run.seed, "unit", unit.key, run.epoch - run.header.screened_out)
        return UnitBatch(unit, seed, run.header.duels, kept, run.names if sample else None)

    def take(self, attempt: Attempt[Played]) -> None:
        run, (key, earlier) = self.run, self._sent.popleft()
        with run.store.transaction():
            run.store.add_logs(attempt.logs)
            if not (played := attempt.played):
                return
            if earlier:
                _carry_over(earlier, played)
            run.store.put_unit(key, run.epoch, run.tally.units, played)
            if played.sample:
                run.update(sample=played.sample)
        run.tally.add(played)

    def leave_out(self, entrant: int, fault: Fault) -> None:
        run, before = self.run, self._schedule
        with run.store.transaction():
            run.disqualify(entrant, fault, self.counts[entrant].faults)
            self._reschedule(run.alive())
            if self._schedule is not before:
                run.store.forget_units()
        run.tally = run.empty_tally()


def _carry_over(earlier: Played, played: Played) -> None:
    """Habits and faults are sums over all that was played, the discarded blocks too."""
    rows = earlier.members.searchsorted(played.members)
    played.habits += earlier.habits[rows]
    for index, row in enumerate(rows.tolist()):
        earlier.counts[row].add(played.counts[index])
        played.counts[index] = earlier.counts[row]
