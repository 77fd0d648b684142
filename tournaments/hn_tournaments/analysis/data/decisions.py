"""Noting every decision while a batch of matches is played."""

from collections.abc import Sequence

import numpy as np

from hn_env import HISTORY_NAMES, OBSERVATION_NAMES, OUTCRY_NAMES, Coding, Outcries, Tables, View
from hn_env.events import NOBODY
from hn_env.play.seating import Seating
from hn_env.view import Ints, Views
from hn_tournaments.analysis.data.columns import Part


def decisions_in(seating: Seating, seats: Sequence[int]) -> Part:
    """Play to the end. A row for each decision of `seats`, in the order of table, time and seat."""
    tables, rules = seating.tables, seating.tables.rules
    places = (np.arange(tables.size)[:, None] * rules.players + seats).ravel()
    table, seat = np.divmod(places, rules.players)
    steps = []
    while not tables.over:
        if tables.selling:
            steps += _sell(seating, places)
        elif rules.add_proceeds == "ask":
            rows = _position(tables, dealing := places[seat == tables.dealers[table]])
            views, at = tables.views(dealing), rows["table"]
            tables.settle(seating.additions())
            if len(at):
                added, unsold = tables.state["added"][at], np.full_like(at, NOBODY)
                steps.append(rows | _choice(views, added) | _sale(0 * at, unsold, 0 * at))
        else:
            tables.settle()
        seating.announce()
    order = np.concatenate([step["table"] for step in steps]).argsort(kind="stable")
    return {name: np.concatenate([step[name] for step in steps])[order] for name in steps[0]}


def _sell(seating: Seating, places: Ints) -> list[Part]:
    """Sell a lot. The first limits are one part, and each round of revisions is another."""
    tables = seating.tables
    purses = tables.state["purses"][:, : tables.rules.players].copy()
    first, limits = _position(tables, places), seating.limits().clip(0, purses)
    steps = [first | _choice(tables.views(places), limits.take(places))]
    if tables.rules.auction_format.aloud:
        bidding = tables.open_bidding(limits)
        while bidding.asked.any():
            asked = places[bidding.asked.take(places)]
            rows = _position(tables, asked)
            bidding.revise(seating.revisions())
            if len(asked):
                revised, price = bidding.limits.take(asked), rows["outcry_price"]
                steps.append(rows | _choice(tables.views(asked), revised, price))
        limits = bidding.limits
    tables.sell(limits)
    state, paid = tables.state, purses - tables.state["purses"][:, : tables.rules.players]
    for step in steps:
        at = step["table"]
        step |= _sale(state["last_price"][at], state["buyer"][at], paid[at, step["seat"]])
    return steps


def _position(tables: Tables, places: Ints) -> Part:
    """What the seats at `places` know as they decide."""
    rules, views = tables.rules, tables.views(places)
    rows: Part = {"table": places // rules.players}
    for name in View._fields[1:]:
        rows |= _columns(name, getattr(views, name))
    names = [*OBSERVATION_NAMES, *(HISTORY_NAMES if tables.notes is not None else ())]
    if rules.auction_format.aloud:
        rows |= _outcry(tables, places)
        names += OUTCRY_NAMES
    observations = tables.observations()[places].T
    return rows | {f"obs_{name}": values for name, values in zip(names, observations, strict=True)}


def _outcry(tables: Tables, places: Ints) -> Part:
    """Before the first limits, the price is 0 and everybody is in."""
    revision, price, limit = np.zeros((3, len(places)), np.int64)
    left_at = np.full((len(places), tables.rules.players), NOBODY)
    if bidding := tables.bidding:
        outcries = Outcries(bidding.outcries(places))
        revision += bidding.round + 1
        price, limit, left_at = outcries.price, outcries.limit, outcries.left_at
    rows: Part = {"revision": revision, "outcry_price": price, "outcry_limit": limit}
    return rows | _columns("left_at", left_at)


def _columns(name: str, values: Ints) -> Part:
    if values.ndim == 1:
        return {name: values}
    return {f"{name}_{seat}": column for seat, column in enumerate(values.T)}


def _choice(views: Views, limit: Ints, least: Ints | int = 0) -> Part:
    """With the action of the default coding that comes nearest to it. Of equals, the lowest."""
    coding = Coding()
    rungs = range(coding.choices(views.rules))
    chips = np.array([coding.chips(views, np.full(len(views), rung)) for rung in rungs])
    return {"limit": limit, "action": abs(np.maximum(chips, least) - limit).argmin(axis=0)}


def _sale(price: Ints, buyer: Ints, paid: Ints) -> Part:
    return {"price": price, "buyer": buyer, "paid": paid}
