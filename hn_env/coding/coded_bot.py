"""The step from a policy trained anywhere to a bot."""

import copy
import logging
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hn_env.bot import BatchBot
from hn_env.coding.coding import Actions, Coding
from hn_env.coding.notes import Notes
from hn_env.engine.observation import Observations
from hn_env.events import Event, Sale, pack_sales
from hn_env.outcry import Outcries, Outcry
from hn_env.rules import Rules
from hn_env.view import Ints, View, Views


class CodedBot(BatchBot):
    """A bot that sees observations and answers with actions, just as in the environments.

    Subclass it, write `act`, and set `actions`, `refine`, `history` and `revising` as in training.
    With `revising`, `act` is also asked for new limits in an open outcry. For those and for the
    till, it gets only some of the rows, and `asked_rows` says which.
    `history` counts only on the class, so `self.history` is yours to use. A bot that holds this
    one inside it must pass on what its `observe` or `observe_batch` is told.
    """

    actions: Actions = "ladder"
    refine: int = 1
    history: bool = False
    revising: bool = False

    # These names are mangled, since a subclass may have notes and views of its own.
    __unheard: Views | None = None

    def act(self, observations: Observations) -> ArrayLike:
        """An action for each row of observations."""
        raise NotImplementedError(f"{type(self).__name__} has no act(self, observations) method.")

    def action_masks(self) -> NDArray[np.bool_]:
        """During `act`, the legal actions for each row."""
        return self._coding.masks(self._views)

    def asked_rows(self) -> Ints:
        """During `act`, which of the bot's seats each row is, as an index into its memory.

        For a lot they are all the seats, in order.
        """
        return self._views.rows

    def _would_observe(self, views: Views, outcries: Outcries | None) -> Observations:
        """What `act` would be given. The notes are copied, since an earlier lot clears them."""
        return self._own_coding().observe(views, copy.deepcopy(self.__notes), outcries)

    def bid_batch(self, views: Views) -> Ints:
        self._coding, self._views = self._own_coding(), views
        notes = self.__notes if self._coding.history else None
        if notes and len(views) and views.lot[0] < views.rules.lots:
            if self.__unheard and self.__unheard.lots_left[0] == views.lots_left[0] + 1:
                _warn_of_silence(type(self).__name__)
            self.__unheard, self.__sales = views, list[Sale]()
        return self._coding.chips(views, self.act(self._coding.observe(views, notes)))

    def revise_batch(self, views: Views, outcries: Outcries) -> ArrayLike:
        coding = self._own_coding()
        if not coding.revising:
            return super().revise_batch(views, outcries)
        self._coding, self._views = coding, views
        notes = self.__notes if coding.history else None
        return coding.chips(views, self.act(coding.observe(views, notes, outcries)))

    @staticmethod
    def _asks_to_revise(source: Any) -> bool:
        return source.revising is True

    def add_to_stakes_batch(self, views: Views) -> Any:
        return self.bid_batch(views)

    def observe(self, event: Event) -> None:
        if self.__unheard is not None and isinstance(event, Sale):
            self.__sales.append(event)
            if len(self.__sales) == len(self.__unheard):
                self._overhear(self.__unheard, pack_sales(self.__sales))

    def observe_batch(self, events: Sequence[Event]) -> None:
        views = self.__unheard
        if views is not None:
            # Whoever holds this bot may have asked it about only some of its rows.
            for row in views.rows.tolist() if len(events) > len(views) else range(len(events)):
                CodedBot.observe(self, events[row])
        super().observe_batch(events)

    @cached_property
    def __notes(self) -> Notes:
        return Notes()

    def _own_coding(self) -> Coding:
        return Coding(self.actions, self.refine, self._overhears(), self._asks_to_revise(self))

    @classmethod
    def _overhears(cls) -> bool:
        return cls.history is True

    def _adopt_notes(self, views: Views, notes: Any) -> None:
        self.__notes.adopt(views, notes)

    def _overhear(self, views: Views, sales: Ints) -> None:
        self.__unheard = None
        if self._own_coding().history:
            self.__notes.take(views, sales)

    # A match gives the notes their sales through `_overhear`, and need not build events for these.
    _passive = (*BatchBot._passive, observe, observe_batch, revise_batch)


def warm_up() -> None:
    """Load or compile every kernel that a `CodedBot` uses, so that no bid has to wait for one."""
    coding, notes, none = Coding(history=True, revising=True), Notes(), (0,) * 3
    views = Views.of(View(Rules(3), 0, 0, 0, 0, 1, 0, none, none, none, 0, 0, 0))
    notes.take(views, pack_sales([Sale(0, 0, None, 0, none)]))
    coding.observe(views, notes, Outcries.of(Outcry(0, 0, none)))
    coding.chips(views, np.zeros(1, np.int64))


@cache
def _warn_of_silence(name: str) -> None:
    logging.getLogger("hn_env").warning(
        "%s keeps notes on its rivals, but was not told of the last sale, so it may play badly. "
        "The bot that holds it should pass on its observe_batch(events).",
        name,
    )
