"""An environment's video frames: what has just happened at a table, as all its players saw it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hn_env.engine.tables import Tables
from hn_env.envs.rendering import tell
from hn_env.events import NOBODY, Event, Payout, Sale
from hn_env.picture import pixels, story
from hn_env.picture.moment import Moment, StakeShown
from hn_env.replay.cards import Decks
from hn_env.replay.match import Lot

WIDTH = 640


def frame(moment: Moment) -> NDArray[np.uint8]:
    """RGB pixels, of one size at any table, as video recorders need."""
    return np.array(pixels.frame(moment, WIDTH))


def latest_moment(tables: Tables, row: int, names: Sequence[str], news: Sequence[Event]) -> Moment:
    event = news[-1] if news and tables.bidding is None else None
    deal = tables.deal if event is None else event.deal
    decks = Decks(tables.rules, int(tables.seeds[row]), int(tables.blocks[row]), deal)
    if isinstance(event, Payout):
        return _payout(tables, row, _table(tables, row, names, deal, decks.lots), event, decks)
    moment = _table(tables, row, names, deal, decks.lots[: tables.lot])
    if isinstance(event, Sale):
        # A limit that stayed secret is not shown, whatever stands in its place.
        limits = tuple(limit or 0 for limit in event.limits)
        losers_paid = (sum(limits) - event.price) * tables.rules.auction_format.losers_pay
        lot = Lot(decks.lots[event.lot], limits, event.buyer, event.price, losers_paid)
        return story.sale_announced(replace(moment, lot=event.lot), lot)
    if not tables.selling:
        return moment.then("No lot is on offer.", 1)
    moment = story.offered(moment, decks.lots[tables.lot])
    if tables.bidding is None:
        return moment
    price, limits = int(tables.bidding.prices[row]), tables.bidding.limits[row].tolist()
    left_at = {seat: limit for seat, limit in enumerate(limits) if limit < price}
    return story.called(moment, price, left_at, since=price - 1)


def _table(
    tables: Tables, row: int, names: Sequence[str], deal: int, sold: Sequence[str]
) -> Moment:
    rules, state = tables.rules, tables.state[row]
    # After a payout the engine has opened the next deal already, if there is one.
    settled = deal < tables.deal
    moment = replace(
        story.seated(rules, names, NOBODY),
        stakes=tuple(map(StakeShown, state["stakes"].tolist())),
        deal=deal,
        dealer=(int(state["dealer"]) - (settled and not tables.over)) % rules.players,
        till=int(state["till"]),
        lot=len(sold),
    )
    scores = (tables.settled_scores() if settled else tables.scores())[row].tolist()
    for seat, score in enumerate(scores):
        bought = (card for at, card in enumerate(sold) if state["lot_owners"][at] == seat)
        hand = (*[""] * rules.hand_size, *bought)
        moment = moment.with_seat(seat, purse=int(state["purses"][seat]), score=score, hand=hand)
    return moment


def _payout(tables: Tables, row: int, table: Moment, payout: Payout, decks: Decks) -> Moment:
    five, _ = decks.second(tables.state[row]["positions"].tolist())
    stakes = tuple(map(StakeShown, payout.stakes, five, payout.takers))
    caption = tell(payout, tables.rules, [seat.name for seat in table.seats])
    moment = table.then(caption, 1, stakes=stakes)
    for seat in range(tables.rules.players):
        won = [stake for stake in stakes if stake.taker == seat]
        moment = moment.with_seat(seat, hand=tuple(stake.card for stake in won))
        if won:
            amount = story.money(moment, sum(stake.chips for stake in won))
            moment = moment.with_seat(seat, says=f"takes {amount}", mood="won")
    return moment
