"""Bots for one match at a time, as in a replay, whose code runs in a process of its own."""

import os
import threading
import weakref
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, Self

from hn_agents.loading.confinement import league_setting, leagues_of, needs_sandbox
from hn_agents.loading.importing import load_source
from hn_agents.loading.sources import Source, find_sources
from hn_agents.programs.manifest import is_program
from hn_env import BatchBot, Event, InputError, Outcries, Rules, Sale, Views
from hn_env.bot import BotSource
from hn_env.events import pack_payouts, pack_sales
from hn_env.support.text import printable
from hn_env.view import Ints
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.faults import DisqualifiedError, Fault, FaultCount
from hn_tournaments.settings import Execution, Limits


class EntrantError(Exception):
    """A stand-in's bot has made a mistake, or passed a limit."""


def load_confined(entrant: str | os.PathLike[str]) -> list[BotSource]:
    """As `load_bots`, but with stand-ins for programs and for the code that a league has stored.

    They are held to that league's limits and sandbox, and their processes end with them.
    """
    bots: list[BotSource] = []
    for source in find_sources(entrant):
        apart = leagues_of(source) or is_program(Path(source.location))
        confined = apart and source.is_code and not source.trusted
        bots += _Connection(source).stand_ins() if confined else load_source(source)
    return bots


class _Connection:
    """The process that holds one source's bots, in however many seats they sit."""

    def __init__(self, source: Source) -> None:
        leagues = leagues_of(source)
        limits = Limits.from_dict((league_setting(leagues[0], "limits") or {}) if leagues else {})
        workspace = Workspace(Execution(workers=1, sandbox=needs_sandbox(source)))
        weakref.finalize(self, workspace.close)
        workspace.private += leagues
        self._source, self._snapshot = source, workspace.intake.snapshot(source)
        self._referee = workspace.executor([self._snapshot], limits).local
        self._crews = count()
        self._lock = threading.Lock()
        self._out: Fault | None = None

    def stand_ins(self) -> list["StandIn"]:
        entrant = Entrant("", self._snapshot)
        found = self._referee.discover(entrant, Rules())
        if found.out:
            raise InputError(f"{self._source.location}: {printable(found.out[1].summary)}")
        self._process = self._referee.pool.get(entrant.key)
        self.traits = self._process.found
        if flaws := [each.flaw for each in self.traits if each.flaw]:
            raise InputError(f"{self._source.location}: {printable(flaws[0])}")
        return [StandIn(self, index) for index in range(len(self.traits))]

    def hire(self, index: int, rules: Rules, size: int, seed: int) -> int:
        """The number of a new crew of one of the bots."""
        crew = next(self._crews)
        self._process.begin(size * rules.deals * rules.lots, 0.0)
        self.ask("join", crew, index, rules, size, seed)
        return crew

    def ask(self, *request: Any, answers: int = 0) -> Ints:
        with self._lock:
            if not self._out:
                self._process.count = faults = FaultCount()
                try:
                    reply = self._process.ask(*request, answers=answers, rows=answers)
                except DisqualifiedError as error:
                    self._out = error.fault
                    self._referee.pool.end_all()
            if fault := self._out or faults.first:
                tidied = self._referee.setup.tidy(fault, self._snapshot)
                raise EntrantError(printable(tidied.summary))
            return reply


class StandIn(BatchBot):
    """Passes all that it is asked to a bot's process. The match is the one that the bot gives."""

    def __init__(self, connection: _Connection, index: int) -> None:
        self._connection, self._index = connection, index
        self._traits = connection.traits[index]
        self.name = printable(self._traits.name)
        self._crew: int | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return type(self)(self._connection, self._index)

    def bid_batch(self, views: Views) -> Ints:
        return self._decide("bid", views)

    def revise_batch(self, views: Views, outcries: Outcries) -> Ints:
        return self._decide("revise", views, views.rows, outcries.packed)

    @staticmethod
    def _asks_to_revise(source: Any) -> bool:
        return bool(source._traits.revises)

    _passive = (*BatchBot._passive, revise_batch)

    def add_to_stakes_batch(self, views: Views) -> Ints:
        return self._decide("add_to_stakes", views, views.rows)

    def observe_batch(self, events: Sequence[Event]) -> None:
        if self._traits.listens and self._crew is not None:
            news: Any = events
            sales = isinstance(events[0], Sale)
            packed = pack_sales(news) if sales else pack_payouts(self._rules, news)
            self._connection.ask("ask_crew", self._crew, "observe", packed)

    def _decide(self, method: str, views: Views, *rest: Ints) -> Ints:
        if self._crew is None:
            self._rules, seed = views.rules, self._rng_seed[0] if self._rng_seed else 0
            size = int(views.rows.max()) + 1
            self._crew = self._connection.hire(self._index, views.rules, size, seed)
        request = ("ask_crew", self._crew, method, views.packed, *rest)
        return self._connection.ask(*request, answers=len(views))
