"""The exact best response in a one-deal match, by dynamic programming over the engine.

Going forwards, it tries every bid in every position that the hero can reach, and follows each
winner of each tie. Going backwards, it picks the bid with the best mean. With one deal the margin
has no luck in it, so a finished auction has an exact value.
"""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hn_env import BatchBot, InputError, Rules, Tables, Views
from hn_env.engine import Floats
from hn_env.opponents import Opponent, resolve_one
from hn_env.rules import rules_or_default
from hn_env.state import Records
from hn_env.view import Ints
from hn_train.memoryless import Memoryless

# At one step of the match. The first bounds the memory, and the second the time.
MAX_POSITIONS = 400_000
MAX_TRIALS = 100_000_000
_TRIALS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Solution:
    """The most that one seat can earn among copies of the target, and a bot that earns it."""

    margin: float
    bot: BatchBot
    positions: int


class _Lookup(BatchBot):
    """Answers from a table of every view that it can meet among copies of the target."""

    name = "best-response"

    def __init__(self, answers: Mapping[bytes, int]) -> None:
        self.answers = answers

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Lookup":
        return copy.copy(self)

    def bid_batch(self, views: Views) -> ArrayLike:
        return [self.answers.get(key, 0) for key in _keys(views)]

    def add_to_stakes_batch(self, views: Views) -> ArrayLike:
        return self.bid_batch(views)


@dataclass(frozen=True)
class _Moves:
    """The hero's different moves from some positions, and the equally likely outcomes of each."""

    position: Ints
    chips: Ints
    move_of_outcome: Ints
    # The number of the next step's position, or after the last step the hero's margin.
    outcome: NDArray[Any]


def solve_best_response(target: Opponent, rules: Rules) -> Solution:
    """Solve for the hero's best play among copies of `target`, over every seat and dealer."""
    rules = rules_or_default(rules)
    rules.require_lots()
    if rules.deals != 1:
        raise InputError(
            f"A match of {rules.deals} deals is too large to solve exactly. "
            "Solve one deal, with the rule deals=1."
        )
    rivals = Memoryless(resolve_one(target), rules)
    rivals.check_in_play()
    steps = rules.lots + (rules.add_proceeds == "ask")
    states, seats = _openings(rules)
    levels = []
    for lot in range(steps):
        tables = _tables(rules, states, lot)
        step = _Step(tables, seats, rivals, is_last=lot + 1 == steps)
        levels.append((_keys(_hero_views(tables, seats)), list(step.moves())))
        if not step.is_last:
            states, seats = np.concatenate(step.next_states), np.concatenate(step.next_seats)

    answers: dict[bytes, int] = {}
    values = None
    for keys, moves in reversed(levels):
        best = [_best(some, values) for some in moves]
        chips, values = (np.concatenate(parts) for parts in zip(*best, strict=True))
        answers.update(zip(keys, chips.tolist(), strict=True))
    assert values is not None
    bot = _Lookup(answers)
    rivals.check_in_play(bot)
    return Solution(float(values.mean()), bot, len(answers))


class _Step:
    """One lot, or the question about the till, from every position that can come before it."""

    def __init__(self, tables: Tables, seats: Ints, rivals: Memoryless, is_last: bool) -> None:
        self.tables, self.seats, self.rivals, self.is_last = tables, seats, rivals, is_last
        views = _hero_views(tables, seats)
        most = views.purse if tables.selling else views.till * (seats == views.dealer)
        self.choices = most + 1
        self.next_states: list[Records] = []
        self.next_seats: list[Ints] = []
        self._numbers: dict[bytes, int] = {}
        if self.choices.sum() > MAX_TRIALS or self.choices.max() > _TRIALS_AT_ONCE:
            raise _too_large(
                f"more than {MAX_TRIALS:,} bids to try for one lot, "
                f"or {_TRIALS_AT_ONCE:,} in one position"
            )

    def moves(self) -> Iterator[_Moves]:
        size = _TRIALS_AT_ONCE // int(self.choices.max())
        for start in range(0, len(self.seats), size):
            positions = np.arange(start, min(start + size, len(self.seats)))
            here = self._copies(positions)
            row, chips = _count_up(self.choices[positions])
            seats = self.seats[positions][row]
            if here.selling:
                limits = self.rivals.limits(here)[row]
                limits[np.arange(len(row)), seats] = chips
                moves, move_of_outcome, after = self._sell(positions[row], limits)
            else:
                added = np.where(seats == here.dealers[row], chips, self.rivals.added(here)[row])
                moves = move_of_outcome = np.arange(len(row))
                after = self._copies(positions[row])
                after.settle(added)
            outcome = self._outcomes(after, seats[moves][move_of_outcome])
            found = _Moves(row[moves], chips[moves], move_of_outcome, outcome)
            if self.is_last:
                # This step has by far the most moves, and its best are known already.
                each = np.arange(len(positions))
                best_chips, margins = _best(found, None)
                found = _Moves(each, best_chips, each, margins)
            yield found

    def _copies(self, positions: Ints) -> Tables:
        return _tables(self.tables.rules, self.tables.state.take(positions), self.tables.lot)

    def _sell(self, positions: Ints, limits: Ints) -> tuple[Ints, Ints, Tables]:
        """The bids that make a difference, and a table for each possible buyer after each."""
        rules = self.tables.rules
        trial = self._copies(positions)
        trial.sell(limits)
        bids = trial.state["limits"][:, : rules.players]
        tied = (bids == bids.max(axis=1, keepdims=True)) & (bids > 0)
        effect = np.column_stack([positions, trial.state["last_price"], tied])
        moves = np.flatnonzero(np.r_[True, (effect[1:] != effect[:-1]).any(axis=1)])
        ties = np.maximum(tied[moves].sum(axis=1), 1)
        move_of_outcome, winner = _count_up(ties)
        after = self._copies(positions[moves][move_of_outcome])
        after.state["key"] = _tie_keys(rules, after.lot)[ties[move_of_outcome], winner]
        after.sell(limits[moves][move_of_outcome])
        return moves, move_of_outcome, after

    def _outcomes(self, after: Tables, seats: Ints) -> NDArray[Any]:
        if self.is_last:
            if not after.over:
                after.settle()
            return after.margins()[np.arange(after.size), seats]
        # The hero's view holds all that matters from here on, so equal views are one position.
        known = len(self._numbers)
        keys = _keys(_hero_views(after, seats))
        numbers = np.array([self._numbers.setdefault(key, len(self._numbers)) for key in keys])
        if len(self._numbers) > MAX_POSITIONS:
            raise _too_large(f"more than {MAX_POSITIONS:,} positions after lot {after.lot}")
        distinct, rows = np.unique(numbers, return_index=True)
        self.next_states.append(after.state[rows[distinct >= known]])
        self.next_seats.append(seats[rows[distinct >= known]])
        return numbers


def _best(moves: _Moves, next_values: Floats | None) -> tuple[Ints, Floats]:
    """For each position, the best bid and its value."""
    outcomes = moves.outcome if next_values is None else next_values[moves.outcome]
    means = np.bincount(moves.move_of_outcome, outcomes) / np.bincount(moves.move_of_outcome)
    order = np.lexsort((-means, moves.position))
    best = order[np.unique(moves.position, return_index=True)[1]]
    return moves.chips[best], means[best]


def _openings(rules: Rules) -> tuple[Records, Ints]:
    """A new match for each dealer and each seat of the hero's."""
    seats, dealers = np.divmod(np.arange(rules.players**2), rules.players)
    states = Tables(rules, 0, dealers).state
    states["dealer"] = dealers
    return states, seats


def _tables(rules: Rules, states: Records, lot: int) -> Tables:
    tables = Tables(rules, 0)
    tables.state, tables.size, tables.lot = states, len(states), lot
    return tables


@cache
def _tie_keys(rules: Rules, lot: int) -> NDArray[np.uint64]:
    """At [n, i], a table's key under which the engine gives this lot to the i-th of n who tie."""
    keys = np.zeros((rules.players + 1, rules.players), np.uint64)
    for tied in range(1, rules.players + 1):
        probes = _tables(rules, Tables(rules, 0, range(1_000)).state, lot)
        probes.sell(np.tile(np.arange(rules.players) < tied, (probes.size, 1)))
        _, examples = np.unique(probes.state["buyer"], return_index=True)
        keys[tied, :tied] = probes.state["key"][examples]
    return keys


def _count_up(counts: Ints) -> tuple[Ints, Ints]:
    """From [2, 3], the indices [0, 0, 1, 1, 1] and the numbers [0, 1, 0, 1, 2]."""
    indices = np.arange(len(counts)).repeat(counts)
    return indices, np.arange(len(indices)) - (counts.cumsum() - counts)[indices]


def _hero_views(tables: Tables, seats: Ints) -> Views:
    return tables.views(np.arange(tables.size) * tables.rules.players + seats)


def _keys(views: Views) -> list[bytes]:
    # With so few bids to try, every amount fits in 32 bits.
    rows = np.ascontiguousarray(views.packed.T, np.int32)
    keys: list[bytes] = rows.view(f"V{rows[0].nbytes}").ravel().tolist()
    return keys


def _too_large(reason: str) -> InputError:
    return InputError(
        f"This game is too large to solve exactly: it has {reason}. Try a smaller purse, fewer "
        "chips per token or a table with fewer lots, or train a best response instead."
    )
