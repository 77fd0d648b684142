"""What each bid would have led to, given the answers that the rivals have named.

A few *trials* are enough to know them all. With H as the highest rival limit:

| the decision      | the trials                                                            |
|-------------------|-----------------------------------------------------------------------|
| an English lot    | pass; bid H − 1, which costs the buyer most; buy with H + 1           |
| a first-price lot | pass; buy with H + 1; with a quarter of the rest too; with everything |
| the till          | add nothing; half; everything                                         |

Each rung gets a *place* among the trials: at 1.25, its value is a quarter of the way from that of
trial 1 to that of trial 2. The engine plays the trials, on copies of the tables.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hn_env.engine import kernels
from hn_env.engine.jit import compiled, inlined
from hn_env.engine.ladder import chips_at
from hn_env.engine.observation import Observations
from hn_env.engine.pack_views import on_stakes
from hn_env.engine.state import Record, Records, game_of
from hn_env.view import Floats, Ints
from hn_train.tables import Arena, Section

Singles = NDArray[np.float32]


class Outcomes(NamedTuple):
    """The positions that the learners can bring about. Equal trials share one."""

    positions: Observations
    """What the learner would see just after its decision."""
    gains: Singles
    """For each position, the reward for margin if the deal were settled there."""
    trials: Ints
    """For each learner, the position of each trial."""
    places: Singles
    """For each learner, the place of each rung among its trials."""


def foresee(arena: Arena, actions: Ints) -> Outcomes:
    """The outcomes of the decision at hand. The arena's own tables stay as they are.

    `actions` matter in self-play, where they are the rivals' answers.
    """
    parts = [_foresee(section, own) for section, own in arena.share_out(actions)]
    if len(parts) == 1:
        return parts[0]
    start = 0
    for part in parts:
        part.trials[:] += start
        start += len(part.gains)
    return Outcomes(*map(np.concatenate, zip(*parts, strict=True)))


def _foresee(section: Section, actions: Ints) -> Outcomes:
    episodes = section.episodes
    tables, rules, seats = episodes.tables, episodes.rules, episodes.learners
    game, answers = game_of(rules), episodes.answers()
    heights = episodes.coding.heights(np.arange(episodes.coding.choices(rules)))
    chips = np.empty((section.learners, 3 if rules.auction_format.price_rank > 1 else 4), np.int64)
    places = np.empty((section.learners, len(heights)), np.float32)
    answers = _with_own(section, answers, actions)
    _choose_trials(game, tables.state, tables.lot, answers, seats, heights, chips, places)

    distinct = np.ones(chips.shape, np.bool_)
    distinct[:, 1:] = chips[:, 1:] != chips[:, :-1]
    at, seat = np.divmod(np.nonzero(distinct)[0], seats)
    copies, rows = tables.take(at), np.arange(len(at))
    tried = answers[at]
    tried[rows, seat] = chips[distinct]
    wishes = np.zeros(len(at), np.int64)
    if tables.selling:
        copies.sell(tried)
        till_goes_now = not copies.selling and rules.add_proceeds != "ask"
    else:
        wishes, till_goes_now = tried[rows, copies.dealers], True
    if till_goes_now:
        kernels.empty_tills(game, copies.state, wishes)
    positions = copies.observations_at(rows * rules.players + seat)

    gains = np.zeros(len(at), np.float32)
    if section.per_token:
        if not till_goes_now:
            kernels.empty_tills(game, copies.state, wishes)
        # A margin has the luck taken out, so the cards that turn up here give nothing away.
        kernels.reveal_stakes(game, copies.state, tables.deal)
        gains[:] = section.per_token * (copies.margins()[rows, seat] - tables.margins()[at, seat])
    return Outcomes(positions, gains, distinct.cumsum().reshape(chips.shape) - 1, places)


def _with_own(section: Section, answers: Ints, actions: Ints) -> Ints:
    """The chips that every seat names. At the till, only the dealer's count."""
    episodes = section.episodes
    tables, seats = episodes.tables, episodes.learners
    named = np.empty((tables.size, tables.rules.players), np.int64)
    named[:] = answers.reshape(tables.size, -1)
    named[:, :seats] = tables.climb(episodes.coding.heights(actions.reshape(-1, seats)))
    return named


@compiled
def value_rungs(trial_values: Singles, places: Singles, values: Singles) -> None:
    """Write each rung's value, on the line between those of the trials around its place."""
    for row in range(len(places)):
        values[row] = trial_values[row, 0]
        for trial in range(trial_values.shape[1] - 1):
            rise = trial_values[row, trial + 1] - trial_values[row, trial]
            for rung in range(places.shape[1]):
                beyond = places[row, rung] - np.float32(trial)
                values[row, rung] += rise * min(max(beyond, np.float32(0)), np.float32(1))


@compiled
def _choose_trials(
    games: Records,
    tables: Records,
    lot: int,
    answers: Ints,
    seats: int,
    heights: Floats,
    chips: Ints,
    places: Singles,
) -> None:
    """Write each learner's trials in chips, and the places of its rungs."""
    game = games[0]
    bids = np.empty(len(heights), np.int64)
    for row in range(len(chips)):
        index, seat = divmod(row, seats)
        table = tables[index]
        purse, till, stakes = table.purses[seat], table.till, on_stakes(table)
        for rung in range(len(heights)):
            bids[rung] = chips_at(game, heights[rung], lot, purse, till, stakes)
        if lot == game.lots:
            _till_trials(till if seat == table.dealer else 0, bids, chips[row], places[row])
        else:
            _lot_trials(game, table, answers[index], seat, bids, chips[row], places[row])


@inlined
def _till_trials(till: int, bids: Ints, chips: Ints, places: Singles) -> None:
    half = till // 2
    chips[:] = till
    chips[0], chips[1] = 0, half
    for rung in range(len(bids)):
        places[rung] = _along(bids[rung], 0, half) + _along(bids[rung], half, till)


@inlined
def _lot_trials(
    game: Record, table: Record, limits: Ints, seat: int, bids: Ints, chips: Ints, places: Singles
) -> None:
    highest = second = tied = 0
    for rival in range(game.players):
        limit = min(limits[rival], table.purses[rival]) if rival != seat else -1
        tied = 1 if limit > highest else tied + (limit == highest)
        second = max(second, min(highest, limit))
        highest = max(highest, limit)
    purse = table.purses[seat]
    buy = min(highest + 1, purse) if purse >= highest else 0
    # With just H in the purse, the trial that would buy is itself the tie.
    tie = 0.0 if not highest else 1.0 if purse == highest else 1 / (tied + 1)
    chips[0] = 0
    if game.price_rank > 1:
        push = min(highest - 1, purse)
        chips[1] = push if push > second else 0
        chips[2] = max(buy, chips[1])
        for rung in range(len(bids)):
            bid = bids[rung]
            if bid < highest:
                places[rung] = _along(bid, second, push)
            else:
                places[rung] = 2 if bid > highest else 1 + tie
    else:
        dearest = purse if buy else 0
        more = buy + (dearest - buy) // 4
        chips[1], chips[2], chips[3] = buy, more, dearest
        for rung in range(len(bids)):
            bid = bids[rung]
            if bid > highest:
                places[rung] = 1 + _along(bid, buy, more) + _along(bid, more, dearest)
            else:
                places[rung] = tie if bid == highest else 0


@inlined
def _along(chips: int, start: int, end: int) -> float:
    """How much of the way from `start` to `end` lies below `chips`. All of it, if there is none."""
    return 1.0 if end <= start else min(1.0, max(0.0, (chips - start) / (end - start)))
