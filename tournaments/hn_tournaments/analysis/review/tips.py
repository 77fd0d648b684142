"""What a review can advise: situations that a person can recognise, and changes to a limit.

Each is written twice: as the Python that goes into an author's file, and over a whole batch.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hn_env import Views
from hn_env.rules import DECK
from hn_env.view import Ints


class Situation(NamedTuple):
    code: str
    holds: Callable[[Views], NDArray[np.bool_]]


class Change(NamedTuple):
    code: str
    limits: Callable[[Views, Ints], ArrayLike]


# The words of a situation and of a change.
Advice = tuple[str, str]


def _at(by_seat: Ints, seats: Ints) -> Ints:
    return by_seat[np.arange(len(seats)), seats]


def _has_bought(views: Views, seats: Ints) -> NDArray[np.bool_]:
    return _at(views.cards, seats) > views.rules.hand_size


def _antes(views: Views) -> int:
    return sum(views.rules.stake_row) * views.rules.chips_per_token


ALWAYS = "on every lot"

SITUATIONS = {
    ALWAYS: Situation("True", lambda v: np.ones(len(v), np.bool_)),
    "in the last deal": Situation(
        "view.deal == view.rules.deals - 1", lambda v: v.deal == v.rules.deals - 1
    ),
    "before the last deal": Situation(
        "view.deal < view.rules.deals - 1", lambda v: v.deal < v.rules.deals - 1
    ),
    "in the first deal": Situation("view.deal == 0", lambda v: v.deal == 0),
    "in the first half of the match": Situation(
        "view.deal < view.rules.deals // 2", lambda v: v.deal < v.rules.deals // 2
    ),
    "in the second half of the match": Situation(
        "view.deal >= view.rules.deals // 2", lambda v: v.deal >= v.rules.deals // 2
    ),
    "on the last lot of the match": Situation("view.lots_left == 1", lambda v: v.lots_left == 1),
    "on the first lot of a deal": Situation("view.lot == 0", lambda v: v.lot == 0),
    "on the last lot of a deal": Situation(
        "view.lot == view.rules.lots - 1", lambda v: v.lot == v.rules.lots - 1
    ),
    "when you deal": Situation("view.dealer == view.seat", lambda v: v.dealer == v.seat),
    "when another deals": Situation("view.dealer != view.seat", lambda v: v.dealer != v.seat),
    "when you deal next": Situation(
        "view.seat == (view.dealer + 1) % view.rules.players and view.deal < view.rules.deals - 1",
        lambda v: (v.seat == (v.dealer + 1) % v.rules.players) & (v.deal < v.rules.deals - 1),
    ),
    "when your turn to deal is still to come": Situation(
        "0 < (view.seat - view.dealer) % view.rules.players < view.rules.deals - view.deal",
        lambda v: (
            (v.seat - v.dealer - 1) % v.rules.players + 1
            < np.minimum(v.rules.deals - v.deal, v.rules.players)
        ),
    ),
    "when the dealer has bought": Situation(
        "view.cards[view.dealer] > view.rules.hand_size", lambda v: _has_bought(v, v.dealer)
    ),
    "when the dealer has not bought": Situation(
        "view.cards[view.dealer] == view.rules.hand_size", lambda v: ~_has_bought(v, v.dealer)
    ),
    "when you deal and have not bought": Situation(
        "view.dealer == view.seat and view.cards[view.seat] == view.rules.hand_size",
        lambda v: (v.dealer == v.seat) & ~_has_bought(v, v.seat),
    ),
    "when another deals and has not bought": Situation(
        "view.dealer != view.seat and view.cards[view.dealer] == view.rules.hand_size",
        lambda v: (v.dealer != v.seat) & ~_has_bought(v, v.dealer),
    ),
    "when you have bought in this deal": Situation(
        "view.cards[view.seat] > view.rules.hand_size", lambda v: _has_bought(v, v.seat)
    ),
    "when you are the richest": Situation(
        "view.purse == max(view.purses)", lambda v: v.purse == v.purses.max(axis=1)
    ),
    "when your purse is below the table's mean": Situation(
        "view.purse * view.rules.players < sum(view.purses)",
        lambda v: v.purse * v.rules.players < v.purses.sum(axis=1),
    ),
    "when you have the highest score": Situation(
        "view.scores[view.seat] == max(view.scores)",
        lambda v: _at(v.scores, v.seat) == v.scores.max(axis=1),
    ),
    "when another has a higher score": Situation(
        "view.scores[view.seat] < max(view.scores)",
        lambda v: _at(v.scores, v.seat) < v.scores.max(axis=1),
    ),
    "when a stake has been carried over": Situation(
        "view.stakes > sum(view.rules.stake_row) * view.rules.chips_per_token",
        lambda v: v.stakes > _antes(v),
    ),
    "when the till holds more than the stakes": Situation(
        "view.till > view.stakes", lambda v: v.till > v.stakes
    ),
}

CHANGES = {
    "pass": Change("0", lambda v, limit: 0),
    "go all in": Change("view.purse", lambda v, limit: v.purse),
    "bid half as much": Change("limit // 2", lambda v, limit: limit // 2),
    "bid twice as much": Change("min(2 * limit, view.purse)", lambda v, limit: 2 * limit),
    "bid a quarter as much": Change("limit // 4", lambda v, limit: limit // 4),
    "bid a quarter less": Change("limit * 3 // 4", lambda v, limit: limit * 3 // 4),
    "bid a third more": Change("min(limit * 4 // 3, view.purse)", lambda v, limit: limit * 4 // 3),
    # A bot that passes has no limit to scale.
    "bid half of your purse": Change("view.purse // 2", lambda v, limit: v.purse // 2),
    "bid a card's share of the stakes": Change(
        f"min(view.stakes // {DECK}, view.purse)", lambda v, limit: v.stakes // DECK
    ),
}


def sets_the_limit(advice: Advice) -> bool:
    """Whether it ignores the limit so far. Such advice goes last, so that it means what it says."""
    return "limit" not in CHANGES[advice[1]].code


def follow(advice: Sequence[Advice], views: Views, limits: Ints) -> Ints:
    """A bot's limits when it follows the advice, and never above the purse."""
    limits = np.minimum(limits, views.purse)
    for situation, change in sorted(advice, key=sets_the_limit):
        changed = np.minimum(CHANGES[change].limits(views, limits), views.purse)
        limits = np.where(SITUATIONS[situation].holds(views), changed, limits)
    return limits
