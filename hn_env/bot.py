"""The two classes that a bidding strategy starts from."""

import hashlib
import pprint
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar, SupportsFloat, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from hn_env.events import Event
from hn_env.old_releases import without_later_defaults
from hn_env.outcry import Outcries, Outcry
from hn_env.support.generators import OwnGenerators
from hn_env.view import Ints, View, Views


class Bot:
    """A strategy for one seat of one match. Subclass it and write `bid`.

    A bot is built with no arguments, afresh for each seat of each match, and its `__init__` need
    not call `super()`. It is known by its `name` attribute, else by its class name.
    """

    # Set before `__init__` runs. A generator costs more than a match, so it is made on first use.
    _rng_seed: tuple[int, int] | None = None

    @cached_property
    def rng(self) -> "np.random.Generator":
        """This bot's private, seeded source of randomness."""
        return np.random.default_rng(self._rng_seed)

    def bid(self, view: View) -> SupportsFloat:
        """The most that I would pay for this lot, in chips.

        0 passes, a fraction is rounded down, and anything above the purse is all in.
        """
        raise NotImplementedError(f"{type(self).__name__} has no bid(self, view) method.")

    def revise(self, view: View, outcry: Outcry) -> SupportsFloat:
        """My new limit under `open_outcry`, asked whenever a rival has left and I am still in.

        It is held between the price and the purse, so 0 leaves at once. By default it stays.
        """
        return outcry.limit

    def add_to_stakes(self, view: View) -> SupportsFloat:
        """The chips to add from the till, asked of the dealer under `add_proceeds="ask"`.

        By default the whole till if I hold more cards than the average, and otherwise nothing.
        """
        return view.till if view.cards[view.seat] * len(view.cards) > sum(view.cards) else 0

    def observe(self, event: Event) -> None:
        """Hear of each lot (a `Sale`) and of the end of each deal (a `Payout`)."""

    # The methods that a match need not call. A subclass adds to those of its base.
    _passive: ClassVar[tuple[object, ...]] = (observe, revise)

    @staticmethod
    def _asks_to_revise(source: Any) -> bool:
        """Whether a match should ask this class or instance to revise, whatever it overrides."""
        return False

    @classmethod
    def _overhears(cls) -> bool:
        """Whether a match should call `_overhear`."""
        return False

    def _adopt_notes(self, views: Views, notes: Any) -> None:
        """Join a match part way, with the engine's notes on the table of each view."""

    def _overhear(self, views: Views, sales: Ints) -> None:
        """Hear packed sales with the views that were bid on, whatever a subclass observes."""


class BatchBot(Bot):
    """A strategy that answers many seats at once. Subclass it and write `bid_batch`.

    One instance plays a batch of matches from start to end. Row `i` of every call to `bid_batch`
    and `observe_batch` is the same seat of the same match, so arrays on `self` can remember.
    """

    def bid_batch(self, views: Views) -> ArrayLike:
        """A limit for each view, under the terms of `Bot.bid`."""
        raise NotImplementedError(f"{type(self).__name__} has no bid_batch(self, views) method.")

    def revise_batch(self, views: Views, outcries: Outcries) -> ArrayLike:
        """A new limit for each view. Only the seats that are in are asked: see `views.rows`."""
        return outcries.limit

    def add_to_stakes_batch(self, views: Views) -> ArrayLike:
        """An amount for each view. Only the seats that deal are asked: see `views.rows`."""
        if type(self).add_to_stakes is not Bot.add_to_stakes:
            answers: list[Any] = [self.add_to_stakes(view) for view in views]
            return answers
        mine = views.cards[np.arange(len(views)), views.seat]
        return np.where(mine * views.rules.players > views.cards.sum(axis=1), views.till, 0)

    def observe_batch(self, events: Sequence[Event]) -> None:
        """Hear one event for each row."""
        for event in events:
            self.observe(event)

    def bid(self, view: View) -> SupportsFloat:
        return float(np.asarray(self.bid_batch(Views.of(view))).item())

    # Whose turn it is, when a match calls a subclass's `revise` for each row.
    _revising_row = 0

    def revise(self, view: View, outcry: Outcry) -> SupportsFloat:
        views = Views.of(view)._at_rows(np.array([self._revising_row]))
        return float(np.asarray(self.revise_batch(views, Outcries.of(outcry))).item())

    _passive: ClassVar[tuple[object, ...]] = (*Bot._passive, observe_batch, revise, revise_batch)


# A class, or an instance that is copied wherever a class would be built.
BotSource = type[Bot] | Bot


def is_bot(value: object) -> TypeGuard[BotSource]:
    return issubclass(value, Bot) if isinstance(value, type) else isinstance(value, Bot)


def bot_class(bot: BotSource) -> type[Bot]:
    return bot if isinstance(bot, type) else type(bot)


def bot_name(bot: BotSource) -> str:
    """A bot's `name` attribute, else its class name.

    An inherited name does not count, so that a subclass of a built-in is not taken for it.
    """
    own = vars(bot_class(bot))
    name = vars(bot).get("name", own.get("name"))
    mentioned = getattr(getattr(own.get("__init__"), "__code__", None), "co_names", ())
    if isinstance(name, property) or "name" in mentioned:
        # Only an instance knows. One that can't be built is reported when it plays.
        with suppress(Exception):
            built: Any = bot
            if isinstance(bot, type):
                with OwnGenerators(0):
                    built = bot()
            name = built.name
    return name if isinstance(name, str) and name.strip() else bot_class(bot).__name__


def state_digest(bot: BotSource) -> str:
    """Tells instances of one class apart, as far as their attributes' `repr`s do. "" for a class.

    A pickle would tell more, but differs from one process to the next.
    """
    if isinstance(bot, type):
        return ""
    state = {key: value for key, value in vars(bot).items() if key not in ("rng", "_rng_seed")}
    # With no room on a line, sets are printed in order.
    text = re.sub(r" at 0x\w+", "", pprint.pformat(state, width=1))
    text = without_later_defaults(text)
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
