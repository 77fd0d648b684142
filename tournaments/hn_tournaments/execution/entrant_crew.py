"""Entrants as crews: in this process or in their own, with their faults counted either way."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from hn_env import Rules, Views
from hn_env.bot import BotSource
from hn_env.play.crew import LocalCrew
from hn_env.view import Ints
from hn_tournaments.faults import DisqualifiedError, Fault, FaultCount, RetryReason, fatal
from hn_tournaments.isolation.process import BotProcess


class EntrantOutError(Exception):
    """A disqualification, with whose it is."""

    def __init__(self, entrant: int, fault: Fault, retry_reason: RetryReason | None = None) -> None:
        super().__init__(entrant, fault)
        self.entrant, self.fault, self.retry_reason = entrant, fault, retry_reason


@contextmanager
def blaming(entrant: int) -> Iterator[None]:
    try:
        yield
    except DisqualifiedError as error:
        raise EntrantOutError(entrant, error.fault, error.retry_reason) from None
    except SystemExit as error:
        raise EntrantOutError(entrant, fatal(error)) from None


@dataclass(frozen=True)
class Spent:
    """What a crew did in one piece of work. The times are 0 for a bot in this process."""

    count: FaultCount
    checksum: int
    """Of every answer, to tell whether two runs went alike."""
    seconds: float
    """Drawn on its bank."""
    lump: float
    """The most that one call drew for each seat, where the calls were timed."""
    taken: float = 0
    """The seconds that it worked or slept."""

    @property
    def seconds_a_bid(self) -> float:
        return self.seconds / max(1, self.count.decisions)


class EntrantCrew:
    """One entrant's seats in a unit. `bot` is its class, or its process and index there."""

    def __init__(
        self,
        entrant: int,
        bot: BotSource | tuple[BotProcess, int],
        rules: Rules,
        size: int,
        seed: int,
        timed: bool,
    ) -> None:
        self.entrant = entrant
        self.count = FaultCount()
        self.process: BotProcess | None = None
        self.before_asking: Callable[[], None] = lambda: None
        self._size, self._timed = size, timed
        self._checksum = 0
        self._drawn = self._lump = 0.0
        if isinstance(bot, tuple):
            self.process, index = bot
            traits = self.process.found[index]
            self.listens, self.revises = traits.listens, traits.revises
            self._batched = traits.batched
            self.process.count = self.count
            self._ask("begin", index, rules, size, seed)
        else:
            self._local = LocalCrew(bot, rules, size, seed, self.count.record)
            self.listens, self.revises = self._local.listens, self._local.revises

    def bid(self, views: Views) -> Ints:
        return self._decide("bid", views)

    def revise(self, views: Views, rows: Ints, outcries: Ints) -> Ints:
        return self._decide("revise", views, rows, outcries)

    def add_to_stakes(self, views: Views, rows: Ints) -> Ints:
        return self._decide("add_to_stakes", views, rows)

    def observe(self, events: Ints) -> None:
        self._ask("observe", events, rows=len(events))

    def _decide(self, method: str, views: Views, *rest: Ints) -> Ints:
        self.count.decisions += len(views)
        sent = views.packed if self.process else views
        answers: Ints = self._ask(method, sent, *rest, answers=len(views), rows=len(views))
        self._checksum = zlib.crc32(answers.data, self._checksum)
        return answers

    def _ask(self, method: str, *arguments: Any, answers: int = 0, rows: int = 0) -> Any:
        self.before_asking()
        with blaming(self.entrant):
            if not self.process:
                return getattr(self._local, method)(*arguments)
            at_once = rows if self._batched else 0
            reply = self.process.ask(method, *arguments, answers=answers, rows=at_once)
            if self._timed:
                before, self._drawn = self._drawn, self.process.meter.drawn()
                self._lump = max(self._lump, (self._drawn - before) / self._size)
            return reply

    def finish(self) -> Spent:
        """Hold the bot to its limits."""
        if self.process:
            # Before the wait for its children, which is ours.
            self._drawn = self.process.meter.drawn()
            with blaming(self.entrant):
                self.process.enforce()
        taken = self.process.meter.taken() if self.process else 0
        return Spent(self.count, self._checksum, self._drawn, self._lump, taken)
