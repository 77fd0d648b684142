"""What each bid would have led to, given the limits that the rivals ended with.

A few *trials* are enough to know them all. With H as the highest rival limit, they are:

| where                         | the trials                                              |
|-------------------------------|---------------------------------------------------------|
| at every lot                  | pass; buy with H + 1                                    |
| a loser's limit sets a price  | also the losing bid that costs the buyer most           |
| losers pay                    | also H − 1, and half of that                            |
| the buyer pays his own limit  | also buy with a quarter of the rest, and with all of it |
| at the till                   | add nothing; half; everything                           |

Each bid gets a *place* among the trials: at 1.25, its value is a quarter of the way from that of
trial 1 to that of trial 2. The engine plays the trials, on copies of the tables.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hn_env import Tables
from hn_env.engine import kernels
from hn_env.engine.jit import compiled, inlined
from hn_env.engine.ladder import chips_at
from hn_env.engine.observation import Observations
from hn_env.engine.pack_views import on_stakes
from hn_env.engine.state import Record, Records, game_of
from hn_env.view import Floats, Ints
from hn_train.tables import Section

Singles = NDArray[np.float32]

# A trial bids `chips`. A bid of `start` is the share `at_start` of the way to it from the trial
# before, and the bids above that cover the rest of the way evenly.
TRIAL = np.dtype([("chips", "i8"), ("start", "i8"), ("at_start", "f4")], align=True)


class Outcomes(NamedTuple):
    """The positions that the learners could have brought about. Equal trials share one."""

    positions: Observations
    """What the learner would see just after its decision."""
    gains: Singles
    """For each position, the reward for margin if the deal were settled there."""
    trials: Records
    """A row for each learner."""
    leads_to: Ints
    """The position of each of those trials."""
    ladders: Ints
    """For each learner, the chips of each rung."""
    named: Ints
    """The chips that each learner named in the end."""


def outcomes_of(section: Section, before: Tables, after: Tables) -> Outcomes:
    """Those of the decision that took the section's tables from `before` to `after`."""
    rules, seats, coding = before.rules, section.episodes.learners, section.episodes.coding
    game, auction = game_of(rules), rules.auction_format
    if before.selling:
        named = after.state["limits"][:, : rules.players].copy()
    else:
        named = after.state["added"][:, None].repeat(rules.players, axis=1)
    losing = 2 if auction.losers_pay else int(auction.price_rank > 1)
    buying = 3 if auction.price_rank == 1 else 1
    heights = coding.heights(np.arange(coding.choices(rules)))
    trials = np.zeros((section.learners, 1 + losing + buying), TRIAL)
    ladders = np.empty((section.learners, len(heights)), np.int64)
    _choose_trials(game, before.state, before.lot, named, losing, heights, trials, ladders)

    leads_to, places, tried = _distinct(trials, named)
    at, seat = np.divmod(places, rules.players)
    copies, rows = before.take(at), np.arange(len(at))
    wishes = np.zeros(len(at), np.int64)
    if before.selling:
        copies.sell(tried)
        till_goes_now = not copies.selling and rules.add_proceeds != "ask"
    else:
        wishes, till_goes_now = tried[rows, copies.dealers], True
    if till_goes_now:
        kernels.empty_tills(game, copies.state, wishes)
    own = rows * rules.players + seat
    positions = copies.observations_at(own)

    gains = np.zeros(len(at), np.float32)
    if section.per_token:
        if not till_goes_now:
            kernels.empty_tills(game, copies.state, wishes)
        # A margin has the luck taken out, so the cards that turn up here give nothing away.
        kernels.reveal_stakes(game, copies.state, before.deal)
        gains[:] = section.per_token * (copies.margins().take(own) - before.margins().take(places))
    return Outcomes(positions, gains, trials, leads_to, ladders, named[:, :seats].ravel())


def joined(parts: Sequence[Outcomes]) -> Outcomes:
    """The outcomes of several sections as one."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(part.gains) for part in parts[:-1])])
    shifted = [
        part._replace(leads_to=part.leads_to + start)
        for part, start in zip(parts, starts, strict=True)
    ]
    whole = Outcomes(*map(np.concatenate, zip(*shifted, strict=True)))
    return whole._replace(trials=whole.trials.astype(TRIAL, copy=False))


@compiled
def values_of(bids: Ints, trials: Records, trial_values: Singles) -> Singles:
    """For each row of `bids`, their values on the lines between those of the row's trials."""
    values = np.empty(bids.shape, np.float32)
    for row in range(len(bids)):
        for column in range(bids.shape[1]):
            values[row, column] = trial_values[row, 0]
        for number in range(1, trials.shape[1]):
            trial = trials[row, number]
            start, rise = trial.start, trial_values[row, number] - trial_values[row, number - 1]
            jump = rise * trial.at_start
            width = max(trial.chips - start, 1)
            slope = (rise - jump) / np.float32(width)
            for column in range(bids.shape[1]):
                beyond = bids[row, column] - start
                climbed = jump + slope * np.float32(min(beyond, width))
                values[row, column] += climbed if beyond >= 0 else np.float32(0)
    return values


def places_of(bids: Ints, trials: Records) -> Singles:
    """The place of each row's bid among that row's trials."""
    numbers = np.tile(np.arange(trials.shape[1], dtype=np.float32), (len(trials), 1))
    return values_of(bids.reshape(-1, 1), trials, numbers)[:, 0]


@compiled
def _choose_trials(
    games: Records,
    tables: Records,
    lot: int,
    named: Ints,
    losing: int,
    heights: Floats,
    trials: Records,
    ladders: Ints,
) -> None:
    """Write each learner's trials, and its ladder in chips."""
    game, seats = games[0], len(trials) // len(tables)
    for row in range(len(trials)):
        index, seat = divmod(row, seats)
        table, own = tables[index], trials[row]
        purse, till, stakes = table.purses[seat], table.till, on_stakes(table)
        for rung in range(len(heights)):
            ladders[row, rung] = chips_at(game, heights[rung], lot, purse, till, stakes)
        if lot < game.lots:
            _lot_trials(game, named[index], seat, purse, losing, own)
        elif seat == table.dealer:
            for number in range(1, len(own)):
                _follow_on(own, number, till // 2 if number == 1 else till)


@inlined
def _lot_trials(
    game: Record, limits: Ints, seat: int, purse: int, losing: int, trials: Records
) -> None:
    highest = second = third = tied = 0
    for rival in range(game.players):
        limit = limits[rival] if rival != seat else -1
        tied = 1 if limit > highest else tied + (limit == highest)
        third = max(third, min(second, limit))
        second = max(second, min(highest, limit))
        highest = max(highest, limit)
    dearest_loss = max(0, min(highest - 1, purse))
    if game.losers_pay:
        _follow_on(trials, 1, dearest_loss // 2)
        _follow_on(trials, 2, dearest_loss)
    elif losing:
        # Between these two rivals' limits, the learner's is the one that sets the price.
        low, high = (second, highest) if game.price_rank == 2 else (third, second)
        low, high = max(low, 1 - game.increment), min(high, dearest_loss)
        if high > low:
            trials[1].start, trials[1].chips = low, high

    buy = trials[losing + 1]
    buy.start = highest
    buy.chips = min(highest + 1, purse) if purse >= highest else trials[losing].chips
    # With just H in the purse, the trial that would buy is itself the tie.
    buy.at_start = 0.0 if not highest else 1.0 if purse == highest else 1 / (tied + 1)
    if game.price_rank == 1:
        dearest = purse if purse >= highest else buy.chips
        _follow_on(trials, losing + 2, buy.chips + (dearest - buy.chips) // 4)
        _follow_on(trials, losing + 3, dearest)


@inlined
def _follow_on(trials: Records, number: int, chips: int) -> None:
    trials[number].start, trials[number].chips = trials[number - 1].chips, chips


@compiled
def _distinct(trials: Records, named: Ints) -> tuple[Ints, Ints, Ints]:
    """Number the trials that differ, and give the place and the table's limits of each."""
    players, seats = named.shape[1], len(trials) // len(named)
    numbers = np.empty(trials.shape, np.int64)
    places, tried = np.empty(trials.size, np.int64), np.empty((trials.size, players), np.int64)
    count = 0
    for row in range(len(trials)):
        index, seat = divmod(row, seats)
        for column in range(trials.shape[1]):
            chips = trials[row, column].chips
            if not column or chips != trials[row, column - 1].chips:
                places[count] = index * players + seat
                for other in range(players):
                    tried[count, other] = chips if other == seat else named[index, other]
                count += 1
            numbers[row, column] = count - 1
    return numbers, places[:count], tried[:count]
