"""One bot in many seats of a batch: building it, asking it, and checking what it answers."""

import copy
import math
import reprlib
from collections.abc import Callable
from decimal import Decimal
from numbers import Real
from typing import Any, Protocol

import numpy as np

from hn_env.bot import BatchBot, Bot, BotSource, bot_class, bot_name
from hn_env.errors import BotError
from hn_env.events import LOT, unpack_events
from hn_env.rules import Rules
from hn_env.view import Ints, View, Views

# Above any purse, and exact as a float.
_ALL_IN = 2**53
_CEILING = np.array(float(_ALL_IN))

# Told the exception, the view that caused it, and how many decisions it spoiled.
FaultHandler = Callable[[Exception, View | None, int], None]


class NoBidError(Exception):
    """An answer that is not a number from 0 up."""

    def __init__(self, method: Callable[..., Any], answer: str) -> None:
        super().__init__(
            f"{getattr(method, '__name__', 'the bot')}() returned {answer}, "
            "but an answer is a number of chips, 0 or more."
        )
        self.code = getattr(method, "__code__", None)


class Crew(Protocol):
    """What a match needs of a bot that sits in many of its seats, wherever that bot runs."""

    @property
    def listens(self) -> bool:
        """Whether `observe` does anything."""

    def bid(self, views: Views) -> Ints:
        """A limit for each of the crew's seats."""

    def add_to_stakes(self, views: Views, rows: Ints) -> Ints:
        """An amount for each of `rows`, the crew's seats that are dealing."""

    def observe(self, events: Ints) -> None:
        """Pass on a packed event for each of the crew's seats."""


def answers_in_batches(cls: type[Bot]) -> bool:
    """Whether to call `bid_batch`. A subclass that rewrites `bid` wants that to be heard."""
    for ancestor in cls.__mro__:
        if "bid_batch" in vars(ancestor):
            return issubclass(cls, BatchBot)
        if "bid" in vars(ancestor):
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


def _chips(answer: Any, method: Callable[..., Any]) -> int:
    kind = type(answer)
    if kind is not float and kind is not int:
        # NumPy's and torch's scalars.
        if getattr(answer, "ndim", None) == 0:
            answer = answer.item()
        if not isinstance(answer, Real | Decimal):
            raise NoBidError(method, reprlib.repr(answer))
    if not answer >= 0:
        raise NoBidError(method, reprlib.repr(answer))
    return math.floor(answer) if answer < _ALL_IN else _ALL_IN


class LocalCrew:
    """A crew in this process. With no `on_fault`, a bot's mistake raises `BotError`."""

    def __init__(
        self,
        source: BotSource,
        rules: Rules,
        size: int,
        seed: int,
        on_fault: FaultHandler | None = None,
    ) -> None:
        cls = bot_class(source)
        self.source = source
        self.rules = rules
        self._observes, self._overhears = _observes(cls), cls._overhears()
        self.listens = self._observes or self._overhears
        self.on_fault = on_fault
        self.batched = answers_in_batches(cls)
        # Rises with each call into the bot, so that a watcher can tell slow from stuck.
        self.calls = 0
        self.bots: list[Any] = []
        self._seed = seed
        self._size = size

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
        self._bid_on = views
        if self.batched:
            return self._ask_batch(self._built()[0].bid_batch, views)
        return self._ask_each([bot.bid for bot in self._built()], views)

    def add_to_stakes(self, views: Views, rows: Ints) -> Ints:
        bots = self._built()
        if self.batched:
            return self._ask_batch(
                bots[0].add_to_stakes_batch, Views(self.rules, views.packed, rows)
            )
        return self._ask_each([bots[row].add_to_stakes for row in rows.tolist()], views)

    def observe(self, events: Ints) -> None:
        if self._overhears and events[0, LOT] < self.rules.lots:
            self._pass_sales(events)
        if self._observes:
            self._pass_events(events)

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

    def _ask_each(self, methods: list[Callable[[View], Any]], views: Views) -> Ints:
        answers = []
        for method, view in zip(methods, views, strict=True):
            self.calls += 1
            try:
                answer = method(view)
                if type(answer) is not int or not 0 <= answer < _ALL_IN:
                    answer = _chips(answer, method)
            except Exception as error:
                self._fault(error, view, 1)
                answer = 0
            answers.append(answer)
        return np.array(answers, np.int64)

    def _ask_batch(self, method: Callable[[Views], Any], views: Views) -> Ints:
        self.calls += 1
        size = len(views)
        try:
            answers = method(views)
            array = np.asarray(answers)
            if array.shape != (size,):
                raise NoBidError(method, f"shape {array.shape} for {size} views")
        except Exception as error:
            self._fault(error, views[0], size)
            return np.zeros(size, np.int64)
        # argmin finds a NaN too, at a fraction of the cost of `all` on a small batch.
        if (kind := array.dtype.kind) in "biuf" and array[array.argmin()] >= 0:
            return (array if kind == "i" else np.minimum(array, _CEILING)).astype(np.int64)
        chips = np.zeros(size, np.int64)
        for row, answer in enumerate(answers if isinstance(answers, list) else array.tolist()):
            try:
                chips[row] = _chips(answer, method)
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


class _Unbuilt(BatchBot):
    """Sits in for a bot whose `__init__` raised, so that each of its bids is that fault."""

    def __init__(self, error: Exception) -> None:
        self.error = error

    def bid_batch(self, views: Views) -> Ints:
        raise self.error.with_traceback(None)
