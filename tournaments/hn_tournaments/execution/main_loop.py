"""The one loop that hands out matches, counts faults and disqualifies.

Answers are taken strictly in the order of their batches. So the state after any batch is the same
for any number of workers.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np

from hn_env import InputError, Rules, Tables
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.execution.executors import Executor
from hn_tournaments.execution.interruption import EntrantDroppedError
from hn_tournaments.execution.play_unit import Batch, Job, Runner
from hn_tournaments.execution.referee import Attempt
from hn_tournaments.faults import Fault, FaultCount
from hn_tournaments.settings import TournamentSettings

Answer = TypeVar("Answer")
# An entrant's number, and why it is out.
Out = tuple[int, Fault]


class Work(ABC, Generic[Answer]):
    """Matches to play, and the place where their results go."""

    settings: TournamentSettings
    entrants: Sequence[Entrant]
    out: Mapping[int, tuple[Fault, int]]
    """Each disqualified entrant's reason and number of faults."""

    @property
    @abstractmethod
    def counts(self) -> Sequence[FaultCount]:
        """What each entrant's share of faults is judged on."""

    @abstractmethod
    def batches(self) -> tuple[Iterable[Batch[Answer]], int]:
        """What is still to be played among those who are in, and about how many batches that is."""

    @abstractmethod
    def take(self, attempt: Attempt[Answer]) -> None:
        """What came of the next batch. It has no answer if an entrant went out in it."""

    @abstractmethod
    def leave_out(self, entrant: int, fault: Fault) -> None: ...

    def is_decided(self) -> bool:
        """Whether the rest need not be played."""
        return False


def play(
    work: Work[Answer], executor: Executor, essential: Collection[int] = (), whole: bool = True
) -> Iterator[Answer | None]:
    """Play `work`, giving each batch's answer, and None after each disqualification.

    The work goes on without an entrant that is disqualified, unless it is `essential`, which is an
    error. One that is clearly over its share of faults goes out at once. The rest are held to that
    share at the end, if the work is the `whole` of what they play.
    """
    while True:
        for number, (fault, _) in work.out.items():
            if number in essential:
                raise disqualified(work.entrants[number], fault)
        try:
            out = yield from _until_one_is_out(work, executor)
        except EntrantDroppedError:
            _leave_out_the_dropped(work, executor)
        else:
            if not (out := out or too_faulty(work, at_end=whole)):
                return
            work.leave_out(*out)
        yield None


def _leave_out_the_dropped(work: Work[Answer], executor: Executor) -> None:
    executor.abandon_tasks()
    names = executor.interruption.take_dropped()
    for number, entrant in enumerate(work.entrants):
        if entrant.snapshot.name in names:
            work.leave_out(number, Fault("was withdrawn", kind="withdrawn"))


def _until_one_is_out(
    work: Work[Answer], executor: Executor
) -> Generator[Answer, None, Out | None]:
    executor.interruption.heed()
    # A run may have been interrupted just before it would have acted on either.
    if (out := too_faulty(work, at_end=False)) or work.is_decided():
        return out
    rules = work.settings.rules
    batches, count = work.batches()
    if count:
        _compile_engine(rules)
    jobs = ((Job(each, {n: work.entrants[n] for n in each.members}, rules),) for each in batches)
    for attempt in executor.map(Runner.play, jobs, count):
        work.take(attempt)
        if out := attempt.out or too_faulty(work, at_end=False):
            return out
        assert attempt.played is not None
        yield attempt.played
        if work.is_decided():
            break
    return None


def too_faulty(work: Work[Answer], at_end: bool) -> Out | None:
    """The first entrant that is out for its share of faults."""
    limits = work.settings.limits
    for number, count in enumerate(work.counts):
        over = at_end and limits.too_faulty(count.faults, count.decisions)
        if over or limits.clearly_too_faulty(count.faults, count.decisions):
            return number, count.as_reason()
    return None


def disqualified(entrant: Entrant, fault: Fault) -> InputError:
    """The error for work that can't go on without this entrant."""
    source = entrant.snapshot.source
    known = entrant.snapshot.name or source.kind in ("object", "built-in")
    place = "" if known else f", from {source.location},"
    return InputError(f"{entrant.name}{place} is disqualified: {fault.summary}")


def _compile_engine(rules: Rules) -> None:
    """Compile here, where the user is told of it, and not once in every worker."""
    short = Rules(rules.players, deals=1, auction=rules.auction, hold_back=1)
    tables, passes = Tables(short, 0, track_wins=True), np.zeros((1, rules.players), np.int64)
    tables.views()
    if rules.auction_format.aloud:
        tables.open_bidding(passes)
    while tables.selling:
        tables.sell(passes)
    tables.settle()
    tables.margins()
