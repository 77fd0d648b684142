"""Asking a bot about any view, and seeing whether its answer depends on that view alone."""

from typing import NoReturn

import numpy as np

from hn_agents import Random
from hn_env import InputError, Rules, Tables, Views
from hn_env.bot import BotSource, bot_name
from hn_env.crew import LocalCrew
from hn_env.seating import Seating, rotate
from hn_env.view import Ints

_BLOCKS = 100


class Memoryless:
    """A bot that is built afresh for each question, and is asked each one twice."""

    def __init__(self, bot: BotSource, rules: Rules) -> None:
        self.bot, self.rules = bot, rules
        self._asked = 0

    def limits(self, tables: Tables) -> Ints:
        """Its limit in every seat of every table."""
        return self.answers(tables.views()).reshape(tables.size, -1)

    def added(self, tables: Tables) -> Ints:
        """What it adds from each table's till, as the dealer."""
        dealers = np.arange(tables.size) * self.rules.players + tables.dealers
        return self.answers(tables.views(dealers))

    def answers(self, views: Views) -> Ints:
        first, second = self._ask(views), self._ask(views)
        if (first != second).any():
            self._refuse("is random, or keeps something between matches", views, first, second)
        return first

    def _ask(self, views: Views) -> Ints:
        self._asked += 1
        crew = LocalCrew(self.bot, self.rules, len(views), self._asked)
        if views.lot[0] < self.rules.lots:
            return _within_means(views, crew.bid(views))
        return _within_means(views, crew.add_to_stakes(views, np.arange(len(views))))

    def check_in_play(self, hero: BotSource = Random) -> None:
        """Play `hero` among its copies, and refuse it if a copy answers unlike a new one."""
        rules = self.rules
        chart = rotate(np.tile(np.arange(rules.players) > 0, (_BLOCKS, 1)).astype(np.int64))
        tables = Tables(rules, 0, np.arange(_BLOCKS).repeat(rules.players))
        seating = Seating(
            tables,
            chart,
            lambda copy, seats: _Watched(self, seats) if copy else LocalCrew(hero, rules, seats, 0),
        )
        while not tables.over:
            seating.step()

    def compare(self, views: Views, given: Ints) -> Ints:
        given, fresh = _within_means(views, given), self.answers(views)
        if (given != fresh).any():
            self._refuse("remembers earlier lots", views, given, fresh)
        return given

    def _refuse(self, flaw: str, views: Views, first: Ints, second: Ints) -> NoReturn:
        row = int((first != second).argmax())
        raise InputError(
            f"{bot_name(self.bot)} {flaw}: it answered both {first[row]} and {second[row]} to one "
            f"view, at lot {views.lot[row] + 1}. An exact solution needs a bot that is a function "
            "of the view alone. Train a best response instead."
        )


class _Watched(LocalCrew):
    """The bot as it really plays, with each answer compared to a new bot's."""

    def __init__(self, memoryless: Memoryless, seats: int) -> None:
        super().__init__(memoryless.bot, memoryless.rules, seats, 0)
        self._compare = memoryless.compare

    def bid(self, views: Views) -> Ints:
        return self._compare(views, super().bid(views))

    def add_to_stakes(self, views: Views, rows: Ints) -> Ints:
        return self._compare(views, super().add_to_stakes(views, rows))


def _within_means(views: Views, chips: Ints) -> Ints:
    """Two answers that are both all in are the same answer."""
    return np.minimum(chips, np.where(views.lot < views.rules.lots, views.purse, views.till))
