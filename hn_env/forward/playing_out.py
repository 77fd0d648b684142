"""Playing tables to the end with bots in the seats, and trying bids in that way."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hn_env.bot import BotSource, bot_class
from hn_env.engine.arguments import whole_chips
from hn_env.engine.rebuilding import MAX_COPIED_TABLES, Heard, one_moment
from hn_env.engine.tables import Tables
from hn_env.errors import InputError, whole_number
from hn_env.events import NOBODY
from hn_env.outcry import LEFT_AT, Outcries, Outcry
from hn_env.play.crew import LocalCrew
from hn_env.play.opponents import Opponent, OpponentDraw, Opponents, resolve_one
from hn_env.play.seating import Seating, seat_bots
from hn_env.seeds import SeedOrGenerator, drawn_seed, stream
from hn_env.view import Floats, Ints, View, Views

# `try_bids` plays about this many tables at a time, which bounds its memory.
_TABLES_AT_ONCE = 8192


class Forecast(NamedTuple):
    """What each limit led to, on average: a row for each view and a column for each limit.

    For a single `View` there is only its row.
    """

    margins: Floats
    """The seat's margin at the end, in tokens."""
    wins: Floats
    """Its share of the wins."""


def play_out(tables: Tables, bots: Opponents, *, seed: SeedOrGenerator = None) -> Tables:
    """Play the tables to the end from wherever they are, and return them.

    `bots` is a list with a bot for each seat, one bot for all, or a `Pool` to draw them from.
    They start with no memory, except that a policy is handed the tables' notes.
    """
    seed = drawn_seed(seed)
    field = OpponentDraw(bots, tables.rules.players)
    chart = field.draw(tables.size, np.random.default_rng(stream(seed, "chart")))
    seating = _seat(tables, chart, field.bots, seed)
    if tables.bidding:
        # A bot is always asked to bid on a lot before it revises, or hears of the sale.
        seating.limits()
        tables.sell(seating.final_limits())
        seating.announce()
    while not tables.over:
        seating.step()
    return tables


def try_bids(
    views: View | Views,
    limits: ArrayLike,
    me: Opponent,
    rivals: Opponents,
    *,
    copies: int = 16,
    seed: SeedOrGenerator = None,
    events: Heard | None = None,
    outcries: Outcry | Outcries | None = None,
    track_wins: bool = False,
) -> Forecast:
    """Name each of `limits` now, and play the match to the end `copies` times.

    `limits` is one list for all the views, or has a row for each. Afterwards `me` plays the
    view's seat. `rivals` is one bot, a list in the order of the seats after mine, or a `Pool`.
    Every limit meets the same cards, the same rivals and the same limits of theirs for this lot.
    With `outcries` the limits are revisions, and at the till they are amounts to add.
    `track_wins` takes most of the luck out of the wins. `events` are as in `Tables.from_views`.
    """
    batch, seed = one_moment(views), drawn_seed(seed)
    tried = limits_by_view(batch, limits)
    copies = whole_number("copies", copies, 1, MAX_COPIED_TABLES // tried.shape[1])
    field = OpponentDraw(rivals, batch.rules.players - 1)
    bots = [resolve_one(me), *field.bots]
    called = None if outcries is None else _packed_outcries(batch, outcries)
    history = events is not None and any(bot_class(bot)._overhears() for bot in bots)
    starts = Tables.from_views(batch, seed=seed, events=events, history=history)
    require_decision(starts, batch.seat)
    rng = np.random.default_rng(stream(seed, "chart"))

    margins, wins = np.empty(tried.shape), np.empty(tried.shape)
    step = max(1, _TABLES_AT_ONCE // (copies * tried.shape[1]))
    for first in range(0, len(batch), step):
        rows = np.arange(first, min(first + step, len(batch)))
        # The tables are in the order of the limits, then of the views, then of the copies.
        shape = (tried.shape[1], len(rows), copies)
        copied, draws = rows.repeat(copies), np.tile(np.arange(len(rows) * copies), shape[0])
        tables = starts._branch(copied[draws], first * copies + draws, track_wins)
        seats = batch.seat[copied[draws]]
        from_me = np.insert(field.draw(len(copied), rng) + 1, 0, 0, axis=1)[draws]
        turned = (np.arange(batch.rules.players) - seats[:, None]) % batch.rules.players
        chart = np.take_along_axis(from_me, turned, axis=1)
        seating = _seat(tables, chart, bots, stream(seed, "bots", first))
        mine = tried[rows].T.repeat(copies)
        _decide(seating, seats, mine, draws, None if called is None else called[copied[draws]])
        while not tables.over:
            seating.step()
        shares = tables.expected_wins() if track_wins else tables.wins()
        for means, results in ((margins, tables.margins()), (wins, shares)):
            means[rows] = results[np.arange(tables.size), seats].reshape(shape).mean(axis=2).T
    return Forecast(margins[0], wins[0]) if isinstance(views, View) else Forecast(margins, wins)


def require_decision(tables: Tables, seats: Ints) -> None:
    asked = tables.rules.add_proceeds == "ask" and (tables.dealers == seats).all()
    if not tables.selling and not asked:
        raise InputError("No lot is on offer, and this seat is not asked about the till.")


def limits_by_view(views: Views, limits: ArrayLike) -> Ints:
    """Whole chips, with a row for each view."""
    array = np.atleast_2d(limits)
    if array.ndim > 2 or len(array) not in (1, len(views)) or not array.size:
        raise InputError(
            f"limits must be one list, or have a row for each of the {len(views)} views, "
            f"not the shape {np.shape(limits)}."
        )
    shape = (len(views), array.shape[1])
    return whole_chips("limits", np.broadcast_to(array, shape).copy(), shape)


def _packed_outcries(views: Views, outcries: Outcry | Outcries) -> Ints:
    if not views.rules.auction_format.aloud or views.lot[0] == views.rules.lots:
        raise InputError("outcries belong to a lot that is being sold by open outcry.")
    packed = (Outcries.of(outcries) if isinstance(outcries, Outcry) else outcries).packed
    return whole_chips("outcries", packed, (len(views), LEFT_AT + views.rules.players))


def _seat(tables: Tables, chart: Ints, bots: list[BotSource], seed: int) -> Seating:
    seating = seat_bots(tables, chart, bots, seed)
    if tables.notes is not None and not tables.over:
        for crew, places in seating.crews:
            assert isinstance(crew, LocalCrew)
            crew.hand_notes(tables.views(places), tables.notes[places // tables.rules.players])
    return seating


def _decide(seating: Seating, seats: Ints, mine: Ints, draws: Ints, called: Ints | None) -> None:
    """Take the decision at hand. The rivals answer as they do at the first table of each draw."""
    tables = seating.tables
    me = np.arange(tables.size), seats
    if not tables.selling:
        tables.settle(mine)
    elif called is None:
        limits = seating.limits()[draws]
        limits[me] = mine
        seating.sell(limits)
    else:
        outcries, limits = Outcries(called), seating.limits()[draws]
        bidding = tables.open_bidding(limits)
        bidding.prices, bidding.asked = outcries.price.copy(), outcries.left_at == NOBODY
        # Whatever its bot would have bid, a rival who is still in has accepted the price.
        staying = np.maximum(bidding.limits, outcries.price[:, None])
        bidding.limits = np.where(bidding.asked, staying, outcries.left_at)
        revised = seating.revisions()[draws]
        revised[me] = mine
        bidding.revise(revised)
        tables.sell(seating.final_limits())
    seating.announce()
