"""Compiled rollouts, in which every seat bids by a formula and the engine's kernels do the rest."""

import math
from typing import NamedTuple, Self

import numpy as np

from hn_env.engine.chance import below, branch
from hn_env.engine.jit import compiled, inlined
from hn_env.engine.kernels import (
    dealer_is_ahead,
    empty_tills,
    points_for,
    reveal_stakes,
    sell_lot,
    write_margins,
)
from hn_env.engine.pack_views import lots_left
from hn_env.engine.state import TABLE, Record, Records
from hn_env.forward.formula_limits import BLOCK, NOISE, WEIGHT_COUNT, Singles, block_limits
from hn_env.rules import DECK, MAX_PLAYERS, STAKES
from hn_env.support.lanes import load, single, store
from hn_env.view import Floats, Ints

_BLOCKS = -(-MAX_PLAYERS // BLOCK)
_SEAT_NUMBERS = np.arange(_BLOCKS * BLOCK, dtype=np.float32)
# Few enough tables to stay in the fastest cache.
_IN_PLAY = 24
# The engine branches a table's key by the deal, so these labels are ours alone.
_DRAWS, _RIVALS, _MISSES = -1, -2, -3

# A rollout that stops early credits each seat with its share of the money, times the worth of
# the lots of this many deals. That chose best against rollouts to the end.
_MONEY_LASTS = 2.0
# The chance to win is a softmax of the margins, raised by `_REACH` times their spreads, at a
# temperature of `_TEMPERATURE` times the usual spread.
_TEMPERATURE, _REACH = 0.8, 0.8

_NOISE_ROWS = 256
# For each seat, the quantiles of Student's t with two degrees of freedom, in an order of its own.
# NumPy never changes what its older generator draws.
_RANKS = np.random.RandomState(0).rand(_NOISE_ROWS, _BLOCKS * BLOCK).argsort(axis=0)
_QUANTILES = (_RANKS.ravel() + 0.5) / _NOISE_ROWS
_NOISE = ((2 * _QUANTILES - 1) / np.sqrt(2 * _QUANTILES * (1 - _QUANTILES))).astype(np.float32)

SEARCH = np.dtype(
    [*((name, "i8") for name in ("deal", "lot", "end", "copies", "rollouts")), ("shade", "?")],
    align=True,
)


class Room(NamedTuple):
    """The arrays that rollouts work in. A *draw* is of the rivals' formulas and of the cards."""

    trials: Records
    """For one draw, a table for each limit that is tried."""
    tables: Records
    """The rollouts in play."""
    table_of: Ints
    """For each draw and limit, its rollout."""
    draw_of: Ints
    """For each rollout, its draw."""
    lineups: Singles
    """For each draw, the blocks of its seats' formulas."""
    lanes: Singles
    limits: Ints
    wishes: Ints
    margins: Floats
    variances: Floats

    @classmethod
    def for_trials(cls, trials: int, players: int) -> Self:
        size = _IN_PLAY + trials
        return cls(
            np.zeros(trials, TABLE),
            np.zeros(size, TABLE),
            np.zeros((_IN_PLAY, trials), np.int64),
            np.zeros(size, np.int64),
            np.zeros((_IN_PLAY, _BLOCKS, WEIGHT_COUNT, BLOCK), np.float32),
            np.zeros((3, _BLOCKS * BLOCK), np.float32),
            np.zeros((size, players), np.int64),
            np.zeros(size, np.int64),
            np.zeros((size, players)),
            np.zeros((size, players)),
        )


@compiled
def _bid(
    game: Record, tables: Records, draw_of: Ints, deal: int, lot: int, shading: int, room: Room
) -> None:
    """Write every seat's limit at each table. `shading` is the seat that shades its own, or −1."""
    lineups, lanes, limits = room.lineups, room.lanes, room.limits
    for index in range(len(tables)):
        table = tables[index]
        for seat in range(game.players):
            lanes[0, seat] = table.purses[seat]
        row = below(branch(table.key, _MISSES - lots_left(game, deal, lot)), _NOISE_ROWS)
        for group in range(-(-game.players // BLOCK)):
            block, seats = draw_of[index] * _BLOCKS + group, load(_SEAT_NUMBERS, group, BLOCK)
            purses = load(lanes, group, BLOCK)
            plain = block_limits(game, table, deal, lot, lineups, block, seats, purses)
            scale = (plain + single(1)) * load(lineups, block * WEIGHT_COUNT + NOISE, BLOCK)
            misses = scale * load(_NOISE, row * _BLOCKS + group, BLOCK)
            store(lanes, _BLOCKS + group, plain)
            store(lanes, 2 * _BLOCKS + group, misses + single(0.5))
        for seat in range(game.players):
            limits[index, seat] = int(int(lanes[1, seat]) + lanes[2, seat])
        if shading >= 0:
            top = 0
            for seat in range(game.players):
                top = max(top, min(int(lanes[1, seat]), table.purses[seat]) * (seat != shading))
            limits[index, shading] = (top + 1) * (
                min(limits[index, shading], table.purses[shading]) > top
            )


@inlined
def _draw_formula(key: np.uint64, running_chances: Singles) -> int:
    point = running_chances[-1] * (single((key >> np.uint64(41)) + 1) / single(1 << 23))
    low, size = 0, len(running_chances)
    while size > 1:
        half = size // 2
        low += half * (running_chances[np.uint64(low + half - 1)] < point)
        size -= half
    return low


@inlined
def _alike(one: Record, other: Record) -> bool:
    """Whether two copies of a table are still the same after the decision at hand."""
    sale = one.buyer == other.buyer and one.last_price == other.last_price
    return bool(sale and one.till == other.till and one.added == other.added)


@inlined
def _decide(games: Records, search: Record, me: int, tried: Ints, live: int, room: Room) -> None:
    """Name each limit at its table of `room.trials`, among the same limits of the rivals."""
    game, limits = games[0], room.limits
    if search.lot == game.lots:
        empty_tills(games, room.trials, tried)
        return
    # My own limit is replaced, so it doesn't matter whether it is shaded.
    _bid(game, room.trials[:1], room.draw_of[live:], search.deal, search.lot, me, room)
    for trial in range(len(tried)):
        for seat in range(game.players):
            limits[trial, seat] = limits[0, seat]
        limits[trial, me] = tried[trial]
    sell_lot(games, room.trials, search.deal, search.lot, limits)


@inlined
def _play_on(games: Records, search: Record, me: int, live: int, room: Room) -> None:
    """Play until the deal `end` opens. Write each seat's margin, and the variance of its takes."""
    game, tables, variances = games[0], room.tables[:live], room.variances
    shading, offered = me if search.shade else -1, 0
    for index in range(live):
        for seat in range(game.players):
            variances[index, seat] = 0
    for deal in range(search.deal, search.end):
        for lot in range(search.lot + 1 if deal == search.deal else 0, game.lots):
            _bid(game, tables, room.draw_of, deal, lot, shading, room)
            sell_lot(games, tables, deal, lot, room.limits)
        for index in range(live):
            adds = game.ask_dealer and dealer_is_ahead(game, tables[index])
            room.wishes[index] = tables[index].till * adds
        empty_tills(games, tables, room.wishes)
        for index in range(live):
            table, squares = tables[index], 0.0
            for place in range(STAKES):
                points = points_for(game, table.stakes[place])
                offered += points
                squares += float(points) ** 2
            for seat in range(game.players):
                held = table.cards[seat]
                variances[index, seat] += squares * (held * (DECK - held)) * (1 / DECK**2)
        reveal_stakes(games, tables, deal)
    write_margins(games, tables, False, room.margins)
    if search.end < game.deals and not game.score_profit:
        worth = offered / (live * (search.end - search.deal) * DECK * _score_unit(game))
        for index in range(live):
            _credit_money(game, tables[index], _MONEY_LASTS * game.lots * worth, index, room)


@inlined
def _score_unit(game: Record) -> int:
    return 1 if game.score_stakes else int(game.chips_per_token)


@inlined
def _credit_money(game: Record, table: Record, worth: float, index: int, room: Room) -> None:
    money = 0
    for seat in range(game.players):
        money += table.purses[seat]
    for seat in range(game.players):
        lead = table.purses[seat] - money / game.players
        room.margins[index, seat] += worth * lead / max(money, 1)


@inlined
def _chance_to_win(game: Record, search: Record, me: int, index: int, room: Room) -> float:
    """An estimate with no luck in it. Counting real wins would take ten times the rollouts."""
    # The deals that were not played are taken to be like those that were.
    stretch = (game.deals - search.deal) / (search.end - search.deal) / _score_unit(game) ** 2
    margins, spreads, usual = room.margins, room.variances, 0.0
    for seat in range(game.players):
        spreads[index, seat] = math.sqrt(spreads[index, seat] * stretch)
        usual += spreads[index, seat]
    sharpness, total = game.players / (_TEMPERATURE * usual), 0.0
    for seat in range(game.players):
        lead = margins[index, seat] - margins[index, me]
        lead += _REACH * (spreads[index, seat] - spreads[index, me])
        total += math.exp(single(min(lead * sharpness, 50.0)))
    return 1 / total


@compiled
def roll_out(
    games: Records,
    searches: Records,
    starts: Records,
    seats: Ints,
    tried: Ints,
    formulas: Singles,
    running_chances: Singles,
    room: Room,
    results: Floats,
) -> None:
    """Write the mean margin and the mean chance to win of each limit that is tried at each table.

    A draw serves all of a table's limits, and neighbours that come to the same share a rollout.
    """
    game, search, trials = games[0], searches[0], room.trials
    lineups, wins = room.lineups, np.empty(len(room.tables))
    for row in range(len(starts)):
        me, drawn, played = seats[row], 0, 0
        while drawn < search.copies and played < search.rollouts:
            live = draws = 0
            while live < min(_IN_PLAY, search.rollouts - played) and drawn + draws < search.copies:
                key = branch(branch(starts[row].key, _DRAWS), drawn + draws)
                for seat in range(game.players):
                    luck = branch(branch(key, _RIVALS), seat)
                    formula = np.uint64(_draw_formula(luck, running_chances[row, seat]))
                    group, lane = divmod(np.uint32(seat), np.uint32(BLOCK))
                    for weight in range(WEIGHT_COUNT):
                        lineups[np.uint64(draws), group, weight, lane] = formulas[formula, weight]
                for trial in range(len(trials)):
                    trials[trial] = starts[row]
                    trials[trial].key = key
                room.draw_of[live] = draws
                _decide(games, search, me, tried[row], live, room)
                for trial in range(len(trials)):
                    if not trial or not _alike(trials[trial], trials[trial - 1]):
                        room.tables[live], room.draw_of[live] = trials[trial], draws
                        live += 1
                    room.table_of[draws, trial] = live - 1
                draws += 1

            _play_on(games, search, me, live, room)
            for index in range(live):
                wins[index] = _chance_to_win(game, search, me, index, room)
            for draw in range(draws):
                for trial in range(len(trials)):
                    results[0, row, trial] += room.margins[room.table_of[draw, trial], me]
                    results[1, row, trial] += wins[room.table_of[draw, trial]]
            drawn, played = drawn + draws, played + live
        for trial in range(len(trials)):
            results[0, row, trial] /= drawn
            results[1, row, trial] /= drawn
