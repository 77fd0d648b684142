"""Entrants as crews: in this process or in their own, with their faults counted either way."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hn_env import Rules, Views
from hn_env.bot import BotSource
from hn_env.play.crew import LocalCrew
from hn_env.seeds import stream
from hn_env.view import Ints
from hn_tournaments.faults import DisqualifiedError, Fault, FaultCount, fatal
from hn_tournaments.isolation.process import BotProcess


class EntrantOutError(Exception):
    """A disqualification, with whose it is."""

    def __init__(self, entrant: int, fault: Fault) -> None:
        super().__init__(entrant, fault)
        self.entrant, self.fault = entrant, fault


@contextmanager
def blaming(entrant: int) -> Iterator[None]:
    try:
        yield
    except DisqualifiedError as error:
        raise EntrantOutError(entrant, error.fault) from None
    except SystemExit as error:
        raise EntrantOutError(entrant, fatal(error)) from None


class EntrantCrew:
    """One entrant's seats in a unit. `bot` is its class, or its process and index there."""

    def __init__(
        self,
        entrant: int,
        bot: BotSource | tuple[BotProcess, int],
        rules: Rules,
        size: int,
        seed: int,
    ) -> None:
        self.entrant = entrant
        self.count = FaultCount()
        # Of every answer, to tell whether two runs went alike.
        self.checksum = 0
        self.process: BotProcess | None = None
        if isinstance(bot, tuple):
            self.process, index = bot
            self.listens = self.process.found[index].listens
            self.process.count = self.count
            self.process.meter.open_bank()
            self._ask("begin", index, rules, size, seed, stream(seed, "globals"))
        else:
            self._local = LocalCrew(bot, rules, size, seed, self.count.record)
            self.listens = self._local.listens

    def bid(self, views: Views) -> Ints:
        return self._decide("bid", views)

    def add_to_stakes(self, views: Views, rows: Ints) -> Ints:
        return self._decide("add_to_stakes", views, rows)

    def observe(self, events: Ints) -> None:
        self._ask("observe", events)

    def _decide(self, method: str, views: Views, *rest: Ints) -> Ints:
        self.count.decisions += len(views)
        sent = views.packed if self.process else views
        answers: Ints = self._ask(method, sent, *rest, answers=len(views))
        self.checksum = zlib.crc32(answers.data, self.checksum)
        return answers

    def _ask(self, method: str, *arguments: Any, answers: int = 0) -> Any:
        with blaming(self.entrant):
            if self.process:
                return self.process.ask(method, *arguments, answers=answers)
            return getattr(self._local, method)(*arguments)

    def finish(self) -> float:
        """Hold the bot to its limits, and give the CPU time that its own process took."""
        if not self.process:
            return 0.0
        with blaming(self.entrant):
            self.process.enforce()
        return self.process.meter.cpu_seconds()
