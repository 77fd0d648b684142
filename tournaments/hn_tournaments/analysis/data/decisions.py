"""Noting every decision while a batch of matches is played."""

from collections.abc import Sequence

import numpy as np

from hn_env import HISTORY_NAMES, OBSERVATION_NAMES, Coding, Tables, View, Views
from hn_env.events import NOBODY
from hn_env.play.seating import Seating
from hn_env.view import Ints
from hn_tournaments.analysis.data.columns import Part


def decisions_in(seating: Seating, seats: Sequence[int]) -> Part:
    """Play to the end. A row for each decision of `seats`, in the order of table, time and seat."""
    tables, rules = seating.tables, seating.tables.rules
    places = (np.arange(tables.size)[:, None] * rules.players + seats).ravel()
    table, seat = np.divmod(places, rules.players)
    steps = []
    while not tables.over:
        if tables.selling:
            before = _position(tables, places)
            tables.sell(seating.limits())
            sale = tables.state["last_price"][table], tables.state["buyer"][table]
            steps.append(_rows(*before, table, tables.state["limits"][table, seat], *sale))
        elif rules.add_proceeds == "ask":
            dealing = seat == tables.dealers[table]
            before, at = _position(tables, places[dealing]), table[dealing]
            tables.settle(seating.additions())
            added = tables.state["added"][at]
            if len(at):
                steps.append(_rows(*before, at, added, 0 * at, np.full_like(at, NOBODY)))
        else:
            tables.settle()
        seating.announce()
    order = np.concatenate([step["table"] for step in steps]).argsort(kind="stable")
    return {name: np.concatenate([step[name] for step in steps])[order] for name in steps[0]}


def _position(tables: Tables, places: Ints) -> tuple[Views, Part]:
    observations = tables.observations()[places].T
    names = (*OBSERVATION_NAMES, *HISTORY_NAMES)
    columns = {f"obs_{name}": values for name, values in zip(names, observations, strict=False)}
    return tables.views(places), columns


def _rows(views: Views, observed: Part, table: Ints, limit: Ints, price: Ints, buyer: Ints) -> Part:
    rows: Part = {"table": table}
    for name in View._fields[1:]:
        values = getattr(views, name)
        if values.ndim == 1:
            rows[name] = values
        else:
            rows |= {f"{name}_{seat}": column for seat, column in enumerate(values.T)}
    action = _nearest_rung(views, limit)
    return {**rows, **observed, "limit": limit, "action": action, "price": price, "buyer": buyer}


def _nearest_rung(views: Views, limit: Ints) -> Ints:
    """The action of the default coding that comes nearest to each limit. Of equals, the lowest."""
    coding = Coding()
    rungs = range(coding.choices(views.rules))
    chips = np.array([coding.chips(views, np.full(len(views), rung)) for rung in rungs])
    nearest: Ints = abs(chips - limit).argmin(axis=0)
    return nearest
