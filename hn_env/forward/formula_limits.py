"""What a formula bids, as compiled code. `Formulas` describes each weight."""

import numpy as np
from numpy.typing import NDArray

from hn_env.engine.jit import compiled, inlined
from hn_env.engine.kernels import dealer_is_ahead
from hn_env.engine.pack_views import lots_left, on_stakes
from hn_env.engine.state import Record, Records
from hn_env.rules import DECK
from hn_env.support.lanes import Lanes, load, single, spread, store, where

Singles = NDArray[np.float32]

TERMS = (
    *("purse", "pace", "deal_pace", "first_purse", "market", "income"),
    *("last_price", "worth", "richest_rival"),
)
FACTORS = ("dealing", "dealing_ahead", "dealer_ahead", "deals_later", "last_deal", "late_in_deal")
WEIGHTS = (*TERMS, *FACTORS, "chips", "last_lot", "noise")
PURSE, PACE, DEAL_PACE, FIRST_PURSE, MARKET, INCOME, LAST_PRICE, WORTH, RICHEST_RIVAL = range(9)
DEALING, DEALING_AHEAD, DEALER_AHEAD, DEALS_LATER, LAST_DEAL, LATE_IN_DEAL = range(9, 15)
CHIPS, LAST_LOT, NOISE, WEIGHT_COUNT = range(15, 19)

# Formulas are worked out in blocks, with a lane each. A block has a row of lanes for each weight.
BLOCK = 8
# Above any purse, and within a whole number's range however much noise is added.
_MOST_CHIPS = 2.0**46


@inlined
def _factor(weight: Lanes, strength: float) -> Lanes:
    """1 at a strength of 0, and the weight at 1."""
    return single(1) + (weight - single(1)) * single(strength)


@inlined
def block_limits(
    game: Record,
    table: Record,
    deal: int,
    lot: int,
    blocks: Singles,
    block: int,
    seat: Lanes,
    purse: Lanes,
) -> Lanes:
    """What a block of formulas would bid from `seat`, before rounding and noise."""
    money = richest = second = 0
    for other in range(game.players):
        money += table.purses[other]
        second = max(second, min(richest, table.purses[other]))
        richest = max(richest, table.purses[other])
    left, to_come = lots_left(game, deal, lot), game.deals - deal - 1
    each, at = single(1) / single(left), block * WEIGHT_COUNT
    # Where the proceeds are always added, a card's price adds to the stakes that it may take.
    worth = single(on_stakes(table)) / single(DECK - game.lots * game.always_add)
    rival = where(purse == single(richest), single(second), single(richest))
    share = (
        load(blocks, at + PURSE, BLOCK)
        + load(blocks, at + PACE, BLOCK) * (single(game.players) * each)
        + load(blocks, at + DEAL_PACE, BLOCK) * (single(1) / single(game.lots - lot))
    )
    limit = (
        share * purse
        + load(blocks, at + FIRST_PURSE, BLOCK) * single(game.purse)
        + load(blocks, at + MARKET, BLOCK) * (single(money) * each)
        + load(blocks, at + INCOME, BLOCK) * (single(game.ante * game.players * to_come) * each)
        + load(blocks, at + LAST_PRICE, BLOCK) * single(table.last_price)
        + load(blocks, at + WORTH, BLOCK) * worth
        + load(blocks, at + RICHEST_RIVAL, BLOCK) * rival
    )

    ahead, dealer = dealer_is_ahead(game, table), single(table.dealer)
    dealing = load(blocks, at + (DEALING_AHEAD if ahead else DEALING), BLOCK)
    watching = _factor(load(blocks, at + DEALER_AHEAD, BLOCK), ahead)
    wait = where(seat > dealer, seat, seat + single(game.players)) - dealer
    limit = (
        limit
        * where(seat == dealer, dealing, watching)
        * where(wait > single(to_come), single(1), load(blocks, at + DEALS_LATER, BLOCK))
        * _factor(load(blocks, at + LAST_DEAL, BLOCK), to_come == 0)
        * _factor(load(blocks, at + LATE_IN_DEAL, BLOCK), lot / max(game.lots - 1, 1))
        + load(blocks, at + LAST_LOT, BLOCK) * single(left == 1) * purse
        + load(blocks, at + CHIPS, BLOCK)
    )
    # A little is added, so that a third of three chips is not rounded down to none.
    return min(max(limit * single(1 + 1e-6), single(0)), single(_MOST_CHIPS))


@compiled
def write_limits(
    games: Records, tables: Records, deal: int, lot: int, blocks: Singles, out: Singles
) -> None:
    """Write what each formula would bid from each seat of each table."""
    game = games[0]
    for index in range(len(tables)):
        table = tables[index]
        for seat in range(game.players):
            seats, purses = single(spread(seat, BLOCK)), single(spread(table.purses[seat], BLOCK))
            for block in range(len(blocks)):
                limits = block_limits(game, table, deal, lot, blocks, block, seats, purses)
                store(out, (index * game.players + seat) * len(blocks) + block, limits)
