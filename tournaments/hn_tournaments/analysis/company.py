"""Screening entrants that play a study's own matches, under a tournament's isolation and limits."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Protocol, TypeVar

from hn_env import InputError, Rules
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.execution.executors import Executor
from hn_tournaments.execution.main_loop import too_faulty
from hn_tournaments.execution.play_unit import Runner
from hn_tournaments.execution.referee import Attempt, Hire
from hn_tournaments.execution.screening import Screening
from hn_tournaments.faults import Fault, FaultCount
from hn_tournaments.report.wording import counted
from hn_tournaments.settings import Limits

Answer_co = TypeVar("Answer_co", covariant=True)


class Batch(Protocol[Answer_co]):
    """Matches for a worker to play at once. Their answer follows from the fields alone."""

    @property
    def members(self) -> Iterable[int]:
        """The entrants who play."""

    @property
    def seed(self) -> int: ...

    def play(self, rules: Rules, hire: Hire) -> Answer_co: ...


def _play(
    runner: Runner, batch: Batch[Answer_co], entrants: Mapping[int, Entrant], rules: Rules
) -> Attempt[Answer_co]:
    return runner.conduct(entrants, rules, batch.seed, partial(batch.play, rules))


class Company:
    """A study needs all of its entrants, so what would disqualify one is an error here."""

    def __init__(
        self, screened: Sequence[Screening], rules: Rules, limits: Limits, executor: Executor
    ) -> None:
        self.entrants = [each.entrant for each in screened]
        self.rules = rules
        self._counts = [FaultCount() for _ in screened]
        self._limits, self._executor = limits, executor
        for number, each in enumerate(screened):
            if each.verdict:
                raise self._disqualified(number, each.verdict)

    def _disqualified(self, number: int, fault: Fault) -> InputError:
        return InputError(f"{self.entrants[number].name} is disqualified: {fault.summary}")

    def play(self, batches: Iterable[Batch[Answer_co]], count: int) -> Iterator[Answer_co]:
        """Each batch's answer, in order. `count` is about how many there are."""
        jobs = (
            (batch, {number: self.entrants[number] for number in batch.members}, self.rules)
            for batch in batches
        )
        for attempt in self._executor.map(_play, jobs, count):
            for number, spent in attempt.crews.items():
                self._counts[number].add(spent.count)
            if out := attempt.out or too_faulty(self._counts, self._limits, at_end=False):
                raise self._disqualified(*out)
            assert attempt.played is not None
            yield attempt.played

    def finish(self) -> None:
        """Hold each to its share of faults, and tell of those that stayed within it."""
        if out := too_faulty(self._counts, self._limits, at_end=True):
            raise self._disqualified(*out)
        for number, total in enumerate(self._counts):
            if total.first:
                logging.getLogger(__name__).warning(
                    "%s made %s, counted as passes. The first: %s",
                    self.entrants[number].name,
                    counted(total.faults, "fault"),
                    total.first.summary,
                )
