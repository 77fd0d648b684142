"""One bot in many seats of a batch: building it, asking it, and checking what it answers."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

import numpy as np

from hn_env.bot import BatchBot, Bot, BotSource, bot_class, bot_name
from hn_env.errors import BotError
from hn_env.events import LOT, unpack_events
from hn_env.outcry import Outcries, Outcry
from hn_env.play.answers import ALL_IN, by_row, read_all, read_one
from hn_env.rules import Rules
from hn_env.seeds import stream
from hn_env.support.generators import OwnGenerators, seed_generators
from hn_env.view import Ints, View, Views

# Their bots draw only from `rng`.
_OUR_MODULES = (
    *("hn_env.", "hn_train."),
    *("hn_agents.heuristics.", "hn_agents.planning.", "hn_agents.trained."),
)
_AS_THEY_ARE = nullcontext()

# Told the exception, the view that caused it, and how many decisions it spoiled.
FaultHandler = Callable[[Exception, View | None, int], None]


class Crew(Protocol):
    """What a match needs of a bot that sits in many of its seats, wherever that bot runs."""

    @property
    def listens(self) -> bool:
        """Whether `observe` does anything."""

    @property
    def revises(self) -> bool:
        """Whether `revise` may change a limit. If not, it is never called."""

    def bid(self, views: Views) -> Ints:
        """A limit for each of the crew's seats."""

    def revise(self, views: Views, rows: Ints, outcries: Ints) -> Ints:
        """A new limit for each of `rows`, the crew's seats that are asked, from packed outcries."""

    def add_to_stakes(self, views: Views, rows: Ints) -> Ints:
        """An amount for each of `rows`, the crew's seats that are dealing."""

    def observe(self, events: Ints) -> None:
        """Pass on a packed event for each of the crew's seats."""


def answers_in_batches(cls: type[Bot], method: str = "bid") -> bool:
    """Whether to call a method's batch form. A subclass that rewrites the plain form means it."""
    for ancestor in cls.__mro__:
        if f"{method}_batch" in vars(ancestor):
            return issubclass(cls, BatchBot)
        if method in vars(ancestor):
            return False
    return False


def _observes(cls: type[Bot]) -> bool:
    """Whether the class overrides `observe` or `observe_batch`."""
    return cls.observe not in cls._passive or (
        issubclass(cls, BatchBot) and cls.observe_batch not in cls._passive
    )


def listens(cls: type[Bot]) -> bool:
    """Whether the class has any use for events."""
    return _observes(cls) or cls._overhears()


def revises(source: BotSource) -> bool:
    """Whether the bot has any use for an open outcry's questions."""
    cls = bot_class(source)
    return (
        cls.revise not in cls._passive
        or (issubclass(cls, BatchBot) and cls.revise_batch not in cls._passive)
        or cls._asks_to_revise(source)
    )


def _is_ours(cls: type[Bot]) -> bool:
    return all(ancestor.__module__.startswith(_OUR_MODULES) for ancestor in cls.__mro__[:-1])


def build_bot(source: BotSource, seed: tuple[int, int]) -> Bot:
    """A fresh bot, whose `rng` is seeded already in its `__init__`."""
    if isinstance(source, type):
        bot = source.__new__(source)
        bot.__dict__["_rng_seed"] = seed
        source.__init__(bot)
    else:
        bot = copy.deepcopy(source)
        bot.__dict__.pop("rng", None)
        bot.__dict__["_rng_seed"] = seed
    return bot


class LocalCrew:
    """A crew in this process. With no `on_fault`, a bot's mistake raises `BotError`.

    A user's bot finds `random`, NumPy and torch seeded for it. Unless it is `alone` in the
    process, the caller's generators are put back after each call.
    """

    _generators: AbstractContextManager[None] = _AS_THEY_ARE
    revises = False

    def __init__(
        self,
        source: BotSource,
        rules: Rules,
        size: int,
        seed: int,
        on_fault: FaultHandler | None = None,
        *,
        alone: bool = False,
    ) -> None:
        cls = bot_class(source)
        self.source = source
        self.rules = rules
        self._observes, self._overhears = _observes(cls), cls._overhears()
        self.listens = self._observes or self._overhears
        self.revises = revises(source)
        self.on_fault = on_fault
        self.batched = answers_in_batches(cls)
        # Rises with each call into the bot, so that a watcher can tell slow from stuck.
        self.calls = 0
        self.bots: list[Any] = []
        self._seed = seed
        self._size = size
        if alone:
            seed_generators(stream(seed, "globals"))
        elif not _is_ours(cls):
            self._generators = OwnGenerators(stream(seed, "globals"))

    def _built(self) -> list[Any]:
        if not self.bots:
            for row in range(1 if self.batched else self._size):
                self.calls += 1
                try:
                    self.bots.append(build_bot(self.source, (self._seed, row)))
                except Exception as error:
                    self._fault(error, None, 0)
                    self.bots.append(_Unbuilt(error))
        return self.bots

    def bid(self, views: Views) -> Ints:
        if self._overhears:
            self._bid_on = views
        if self.batched and self.bots and self._generators is _AS_THEY_ARE:
            # At one table, entering a context is a cost that shows.
            return self._ask_batch(self.bots[0].bid_batch, views)
        with self._generators:
            if self.batched:
                return self._ask_batch(self._built()[0].bid_batch, views)
            return self._ask_each([bot.bid for bot in self._built()], views)

    def revise(self, views: Views, rows: Ints, outcries: Ints) -> Ints:
        heard = Outcries(outcries)
        with self._generators:
            bots = self._built()
            if not self.batched:
                return self._ask_each([bots[row].revise for row in rows.tolist()], views, heard)
            if answers_in_batches(type(bots[0]), "revise"):
                return self._ask_batch(bots[0].revise_batch, views._at_rows(rows), heard)
            return self._ask_each(_revise_at_each(bots[0], rows), views, heard)

    def add_to_stakes(self, views: Views, rows: Ints) -> Ints:
        with self._generators:
            bots = self._built()
            if self.batched:
                return self._ask_batch(bots[0].add_to_stakes_batch, views._at_rows(rows))
            return self._ask_each([bots[row].add_to_stakes for row in rows.tolist()], views)

    def observe(self, events: Ints) -> None:
        if self._overhears and events[0, LOT] < self.rules.lots:
            self._pass_sales(events)
        if self._observes:
            with self._generators:
                self._pass_events(events)

    def hand_notes(self, views: Views, notes: Any) -> None:
        """Give a bot that keeps notes those of its tables, when it joins them part way."""
        if self._overhears:
            with self._generators:
                for row, bot in enumerate(self._built()):
                    if self.batched:
                        bot._adopt_notes(views, notes)
                    else:
                        bot._adopt_notes(Views.of(views[row]), notes[row : row + 1])

    def _pass_sales(self, sales: Ints) -> None:
        views = self._bid_on
        for row, bot in enumerate(self._built()):
            self.calls += 1
            try:
                if self.batched:
                    bot._overhear(views, sales)
                else:
                    bot._overhear(Views.of(views[row]), sales[row : row + 1])
            except Exception as error:
                self._fault(error, None, len(sales) if self.batched else 1)

    def _pass_events(self, events: Ints) -> None:
        news = unpack_events(self.rules, events)
        shares: list[Any] = [news] if self.batched else news
        for bot, heard in zip(self._built(), shares, strict=True):
            self.calls += 1
            try:
                if self.batched:
                    bot.observe_batch(heard)
                elif isinstance(bot, BatchBot):
                    bot.observe_batch([heard])
                else:
                    bot.observe(heard)
            except Exception as error:
                self._fault(error, None, len(news) if self.batched else 1)

    def _ask_each(
        self, methods: Iterable[Callable[..., Any]], views: Views, outcries: Outcries | None = None
    ) -> Ints:
        answers = []
        heard = [None] * len(views) if outcries is None else outcries
        for method, view, outcry in zip(methods, views, heard, strict=True):
            self.calls += 1
            try:
                answer = method(view) if outcry is None else method(view, outcry)
                if type(answer) is not int or not 0 <= answer < ALL_IN:
                    answer = read_one(answer, method)
            except Exception as error:
                self._fault(error, view, 1)
                answer = 0
            answers.append(answer)
        return np.array(answers, np.int64)

    def _ask_batch(self, method: Callable[..., Any], views: Views, *more: Outcries) -> Ints:
        self.calls += 1
        size = len(views)
        try:
            array = by_row(method(views, *more), size, method)
        except Exception as error:
            self._fault(error, views[0], size)
            return np.zeros(size, np.int64)
        chips = read_all(array)
        if chips is None:
            chips = np.zeros(size, np.int64)
            for row, answer in enumerate(array.tolist()):
                try:
                    chips[row] = read_one(answer, method)
                except Exception as error:
                    self._fault(error, views[row], 1)
        return chips

    def _fault(self, error: Exception, view: View | None, count: int) -> None:
        if self.on_fault is None:
            at = f"\nIt was looking at {view}" if view else ""
            raise BotError(
                f"The bot {bot_name(self.source)!r} failed: {type(error).__name__}: {error}{at}"
            ) from error
        self.on_fault(error, view, count)


def _revise_at_each(bot: BatchBot, rows: Ints) -> Iterator[Callable[[View, Outcry], Any]]:
    """The plain `revise` of a batch bot, for each row just as its turn comes."""
    for row in rows.tolist():
        bot._revising_row = row
        yield bot.revise


class _Unbuilt(BatchBot):
    """Sits in for a bot whose `__init__` raised, so that each of its bids is that fault."""

    def __init__(self, error: Exception) -> None:
        self.error, self.traceback = error, error.__traceback__

    def bid_batch(self, views: Views) -> Ints:
        raise self.error.with_traceback(self.traceback)
