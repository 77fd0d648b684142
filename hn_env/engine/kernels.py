"""The rules of the game, written once, as compiled loops over a batch of tables.

The engine tracks positions in the first deck, not faces. Seat 0 is dealt the first `hand_size`
positions, seat 1 the next, and so on. The lots are the last positions.
"""

import numpy as np
from numpy.typing import NDArray

from hn_env.engine.chance import FIRST_DEALER, REVEAL, TIE, below, branch, deal_key, draw_positions
from hn_env.engine.jit import compiled, inlined
from hn_env.engine.state import Record, Records
from hn_env.events import NOBODY
from hn_env.rules import DECK, STAKES, Rules
from hn_env.view import Ints

# With a constant for the table's size, the compiler unrolls the loops over its seats.
_USUAL_PLAYERS = Rules().players


@compiled
def start_matches(games: Records, tables: Records, seeds: NDArray[np.uint64], blocks: Ints) -> None:
    game = games[0]
    for index in range(len(tables)):
        table = tables[index]
        table.key = branch(branch(seeds[index], 0), blocks[index])
        table.dealer = below(deal_key(table.key, 0, FIRST_DEALER), game.players)
        for seat in range(game.players):
            table.purses[seat] = game.purse
        _open_deal(game, table)


@inlined
def _open_deal(game: Record, table: Record) -> None:
    for seat in range(game.players):
        table.cards[seat] = game.hand_size
        if game.score_profit:
            table.scores[seat] -= game.ante
    for place in range(STAKES):
        table.stakes[place] += game.stake_row[place] * game.chips_per_token


@inlined
def _pay(game: Record, table: Record, seat: int, chips: int) -> None:
    table.purses[seat] += chips
    if game.score_profit:
        table.scores[seat] += chips


@compiled
def sell_lot(games: Records, tables: Records, deal: int, lot: int, limits: Ints) -> None:
    game = games[0]
    if game.players == _USUAL_PLAYERS:
        _sell(game, _USUAL_PLAYERS, tables, deal, lot, limits)
    else:
        _sell(game, game.players, tables, deal, lot, limits)


@inlined
def _sell(game: Record, players: int, tables: Records, deal: int, lot: int, limits: Ints) -> None:
    for index in range(len(tables)):
        table = tables[index]
        highest = second = third = 0
        for seat in range(players):
            limit = max(0, min(limits[index, seat], table.purses[seat]))
            table.limits[seat] = limit
            third = max(third, min(second, limit))
            second = max(second, min(highest, limit))
            highest = max(highest, limit)
        buyer, price = NOBODY, 0
        if highest > 0:
            buyer = _highest_bidder(players, table, highest, deal, lot)
            ranked = highest if game.price_rank == 1 else second if game.price_rank == 2 else third
            price = max(1, min(ranked + game.increment, highest))
        award_lot(game, players, table, lot, buyer, price)


@inlined
def award_lot(game: Record, players: int, table: Record, lot: int, buyer: int, price: int) -> None:
    """Hand over the card and take the payments. The table holds the limits already."""
    if buyer != NOBODY:
        _pay(game, table, buyer, -price)
        table.till += price
        table.cards[buyer] += 1
    table.buyer = table.lot_owners[lot] = buyer
    table.last_price = price
    if game.losers_pay:
        for seat in range(players):
            if seat != buyer:
                _pay(game, table, seat, -table.limits[seat])
                table.till += table.limits[seat]


@inlined
def paid_by(game: Record, table: Record, seat: int) -> int:
    """What the last lot cost a seat."""
    return int(table.last_price if seat == table.buyer else table.limits[seat] * game.losers_pay)


@inlined
def _highest_bidder(players: int, table: Record, highest: int, deal: int, lot: int) -> int:
    tied = 0
    for seat in range(players):
        tied += table.limits[seat] == highest
    chosen = below(branch(deal_key(table.key, deal, TIE), lot), tied)
    passed = buyer = 0
    for seat in range(players):
        passed += table.limits[seat] == highest
        buyer += passed <= chosen
    return buyer


@compiled
def raise_prices(
    purses: Ints, named: Ints, limits: Ints, prices: Ints, asked: NDArray[np.bool_]
) -> None:
    """A round of an open outcry: take the limits `named`, and call until somebody leaves.

    A player leaves at his limit, so `sell_lot` finds the buyer and the price from the last limits.
    """
    for index in range(len(prices)):
        lowest, bidders = 0, 0
        for seat in range(limits.shape[1]):
            if asked[index, seat]:
                limit = max(prices[index], min(named[index, seat], purses[index, seat]))
                limits[index, seat] = limit
                lowest = min(lowest, limit) if bidders else limit
                bidders += 1
        if not bidders:
            continue
        staying = 0
        for seat in range(limits.shape[1]):
            staying += limits[index, seat] > lowest
        # If nobody stays, they tie at that price.
        prices[index] = lowest + (staying > 0)
        for seat in range(limits.shape[1]):
            asked[index, seat] = staying > 1 and limits[index, seat] > lowest


@compiled
def empty_tills(games: Records, tables: Records, wishes: Ints) -> None:
    """Move each till to the stakes and the dealer's purse. `wishes` count only under `ask`."""
    game = games[0]
    pot = game.ante * game.players // game.chips_per_token
    for index in range(len(tables)):
        table = tables[index]
        added = max(0, min(wishes[index], table.till))
        if game.always_add or (game.add_if_ahead and dealer_is_ahead(game, table)):
            added = table.till
        _pay(game, table, table.dealer, table.till - added)
        table.till = 0
        table.added = remainder = added
        for place in range(STAKES - 1):
            share = added * game.stake_row[place] // pot
            table.stakes[place] += share
            remainder -= share
        table.stakes[STAKES - 1] += remainder


@inlined
def dealer_is_ahead(game: Record, table: Record) -> bool:
    held = 0
    for seat in range(game.players):
        held += table.cards[seat]
    return bool(table.cards[table.dealer] * game.players > held)


@inlined
def owner_of(game: Record, table: Record, position: int) -> int:
    dealt = game.players * game.hand_size
    if position < dealt:
        return int(np.int64(np.uint32(position) // np.uint32(game.hand_size)))
    return int(table.lot_owners[position - dealt])


@inlined
def points_for(game: Record, stake: int) -> int:
    """What taking a stake adds to the score."""
    return 1 if game.score_stakes else stake


@compiled
def reveal_stakes(games: Records, tables: Records, deal: int) -> None:
    """Turn up the five cards, pay their holders, and open the next deal if there is one."""
    game = games[0]
    for index in range(len(tables)):
        table = tables[index]
        draw_positions(deal_key(table.key, deal, REVEAL), table.positions)
        for place in range(STAKES):
            table.takers[place] = owner_of(game, table, table.positions[place])
        pay_takers(game, table, deal)


@inlined
def pay_takers(game: Record, table: Record, deal: int) -> None:
    """Pay each stake to the taker that the table holds for it, and open the next deal."""
    on_offer = 0
    for place in range(STAKES):
        stake = table.revealed_stakes[place] = table.stakes[place]
        taker, points = table.takers[place], points_for(game, stake)
        on_offer += points
        if taker != NOBODY:
            table.purses[taker] += stake
            table.scores[taker] += points
            table.luck[taker] += DECK * points
            table.stakes[place] = 0
    for seat in range(game.players):
        table.luck[seat] -= table.cards[seat] * on_offer
    if deal + 1 < game.deals:
        table.dealer = (table.dealer + 1) % game.players
        _open_deal(game, table)


@compiled
def write_margins(
    games: Records, tables: Records, with_luck: bool, out: NDArray[np.float64]
) -> None:
    """Each seat's score less the table's mean, in tokens. Exact until the last division."""
    game = games[0]
    unit = DECK * game.players * (1 if game.score_stakes else game.chips_per_token)
    discount = 0 if with_luck else 1
    for index in range(len(tables)):
        table = tables[index]
        total = 0
        for seat in range(game.players):
            total += DECK * table.scores[seat] - discount * table.luck[seat]
        for seat in range(game.players):
            score = DECK * table.scores[seat] - discount * table.luck[seat]
            out[index, seat] = (score * game.players - total) / unit
