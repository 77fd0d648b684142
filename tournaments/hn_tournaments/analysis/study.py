"""Matches of a study's own design, played under a tournament's isolation and limits."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar, cast

from hn_tournaments.execution.field import Field
from hn_tournaments.execution.main_loop import Work, disqualified, play
from hn_tournaments.execution.play_unit import Batch
from hn_tournaments.execution.referee import Attempt
from hn_tournaments.execution.screening import Screening
from hn_tournaments.faults import Fault, FaultCount
from hn_tournaments.report.wording import counted

Answer = TypeVar("Answer")


class Study(Work[Any]):
    """It needs all of its entrants, so what would disqualify one is an error here."""

    def __init__(self, field: Field, screened: Sequence[Screening]) -> None:
        self.settings, self.entrants, self.out = field.settings, [s.entrant for s in screened], {}
        self._executor = field.executor
        self._counts = [FaultCount() for _ in screened]
        self._next: tuple[Iterable[Batch[Any]], int] = (), 0
        for number, each in enumerate(screened):
            if each.verdict:
                self.leave_out(number, each.verdict)

    def play(self, batches: Iterable[Batch[Answer]], count: int) -> Iterator[Answer]:
        """Each batch's answer, in order. `count` is about how many there are."""
        self._next = batches, count
        return cast(Iterator[Answer], play(self, self._executor, whole=False))

    def finish(self) -> None:
        """Hold each to its share of faults, and tell of those that stayed within it."""
        self._next = (), 0
        list(play(self, self._executor))
        for entrant, count in zip(self.entrants, self._counts, strict=True):
            if count.first:
                logging.getLogger(__name__).warning(
                    "%s made %s, counted as passes. The first: %s",
                    entrant.name,
                    counted(count.faults, "fault"),
                    count.first.summary,
                )

    @property
    def counts(self) -> Sequence[FaultCount]:
        return self._counts

    def batches(self) -> tuple[Iterable[Batch[Any]], int]:
        return self._next

    def take(self, attempt: Attempt[Any]) -> None:
        for number, spent in attempt.crews.items():
            self._counts[number].add(spent.count)

    def leave_out(self, entrant: int, fault: Fault) -> None:
        raise disqualified(self.entrants[entrant], fault)
