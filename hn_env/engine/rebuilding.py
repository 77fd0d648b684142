"""Bringing new tables to the positions that some views show, for `Tables.from_views`."""

import reprlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hn_env import events, view
from hn_env.engine.history import note_tables
from hn_env.engine.jit import compiled
from hn_env.engine.kernels import award_lot, empty_tills, pay_takers
from hn_env.engine.state import Records, game_of
from hn_env.errors import InputError
from hn_env.events import NOBODY, Event, Payout, Sale, pack_payouts, pack_sales
from hn_env.rules import STAKES
from hn_env.view import Ints, View, Views

if TYPE_CHECKING:
    from hn_env.engine.tables import Tables

# In order, each event that `observe` was told, or each list of them that `observe_batch` was.
Heard = Sequence[Event | Sequence[Event]]

MAX_COPIED_TABLES = 4_000_000


def one_moment(views: View | Views) -> Views:
    """The views as a batch, provided that they are all at one decision of a match."""
    if isinstance(views, View):
        if {len(views.purses), len(views.cards), len(views.scores)} != {views.rules.players}:
            raise InputError("A view's purses, cards and scores must have a value for each seat.")
        views = Views.of(views)
    if not isinstance(views, Views) or not len(views):
        raise InputError(f"Expected a View, or Views of one or more, not {reprlib.repr(views)}.")
    rules, packed = views.rules, views.packed
    deal, lot = packed[[view.DEAL, view.LOT], 0].tolist()
    if (views.deal != deal).any() or (views.lot != lot).any():
        raise InputError("Tables move in step, so the views must share their deal and their lot.")
    if not (0 <= deal < rules.deals and 0 <= lot <= rules.lots):
        raise InputError(f"A match under these rules has no deal {deal} with a lot {lot}.")
    if packed[[view.SEAT, view.DEALER]].max() >= rules.players:
        raise InputError(f"A view's seat and dealer are from 0 to {rules.players - 1}.")
    if packed[: view.BY_SEAT + rules.players].min() < 0:
        raise InputError("Nothing in a view is negative, except a score.")
    return views


def rebuild(tables: "Tables", views: Views, heard: Heard | None) -> None:
    """Move new tables, one for each view, to where the views are."""
    if heard is None:
        _copy_views(tables, views)
    else:
        _follow_events(tables, views, heard)
    rebuilt = tables.views(np.arange(len(views)) * views.rules.players + views.seat)
    if not np.array_equal(rebuilt.packed, views.packed):
        row = int((rebuilt.packed != views.packed).any(axis=0).argmax())
        fields = zip(View._fields, views[row], rebuilt[row], strict=True)
        name, shown, due = next(field for field in fields if field[1] != field[2])
        source = "its other fields" if heard is None else "the events"
        raise InputError(f"View {row} has {name}={shown}, where {source} lead to {due}.")


def _copy_views(tables: "Tables", views: Views) -> None:
    rules, state = views.rules, tables.state
    tables.deal, tables.lot = views.deal.item(0), views.lot.item(0)
    state["dealer"], state["till"], state["last_price"] = views.dealer, views.till, views.last_price
    for name in ("purses", "cards", "scores"):
        state[name][:, : rules.players] = getattr(views, name)

    bought = views.cards - rules.hand_size
    so_far = bought.cumsum(axis=1)
    if bought.min() < 0 or so_far.max() > tables.lot:
        raise InputError(f"A view's cards don't fit a deal in which {tables.lot} lots are gone.")
    # Who bought which lot makes no difference to anybody's chances.
    owners = (so_far[:, None, :] <= np.arange(tables.lot)[:, None]).sum(axis=2)
    state["lot_owners"][:, : tables.lot] = np.where(owners < rules.players, owners, NOBODY)

    antes = state["stakes"][0].copy()
    carried = views.stakes - antes.sum()
    if carried.min() < 0:
        raise InputError(f"A view's stakes are at least the antes, which come to {antes.sum()}.")
    # A view shows only their sum. Most often it is one stake, left from the deal before.
    places = np.abs(carried[:, None] - antes).argmin(axis=1)
    state["stakes"][np.arange(len(views)), places] += carried


def _follow_events(tables: "Tables", views: Views, heard: Heard) -> None:
    rules, state, game = views.rules, tables.state, game_of(views.rules)
    due = views.deal.item(0) * (rules.lots + 1) + views.lot.item(0)
    if len(heard) != due:
        raise InputError(
            f"{due} events come before this view, and {len(heard)} were given. "
            "Give every Sale and every Payout of the match so far, in order."
        )
    state["dealer"] = (views.dealer - views.deal) % rules.players
    for number, news in enumerate(heard):
        packed = _pack(tables, views, news, number)
        if tables.selling:
            _follow_sales(game, state, tables.lot, packed)
            if tables.notes is not None:
                note_tables(game, state, tables.deal, tables.lot, tables.notes)
            tables.lot += 1
        else:
            empty_tills(game, state, packed[:, events.ADDED].copy())
            _follow_payouts(game, state, tables.deal, packed)
            tables.deal, tables.lot = tables.deal + 1, 0
        if not np.array_equal(tables.events(), packed):
            raise InputError(f"Event {number} does not follow from the events before it.")


def _pack(tables: "Tables", views: Views, news: Any, number: int) -> Ints:
    """The event that is due at each table."""
    kind, players = Sale if tables.selling else Payout, views.rules.players
    if isinstance(news, Sequence) and len(news) > views.rows.max():
        news = [news[row] for row in views.rows.tolist()]
    elif not isinstance(news, Sequence):
        news = [news]
    if len(news) in (1, len(views)) and all(isinstance(each, kind) for each in news):
        packed = pack_sales(news) if tables.selling else pack_payouts(views.rules, news)
        seats = packed[:, events.BUYER] if tables.selling else packed[:, events.TAKERS :]
        width = events.LIMITS + players if tables.selling else events.TAKERS + STAKES
        if packed.shape[1] == width and NOBODY <= seats.min() <= seats.max() < players:
            return np.broadcast_to(packed, (len(views), width)).copy()
    raise InputError(
        f"Event {number} should be a {kind.__name__} at a table of {players}, or a list with one "
        f"for each of the {len(views)} views, not {reprlib.repr(news)}."
    )


@compiled
def _follow_sales(games: Records, tables: Records, lot: int, sales: Ints) -> None:
    game = games[0]
    for index in range(len(tables)):
        table = tables[index]
        for seat in range(game.players):
            table.limits[seat] = max(0, sales[index, events.LIMITS + seat])
        buyer, price = sales[index, events.BUYER], sales[index, events.PRICE]
        award_lot(game, game.players, table, lot, buyer, price)


@compiled
def _follow_payouts(games: Records, tables: Records, deal: int, payouts: Ints) -> None:
    for index in range(len(tables)):
        for place in range(STAKES):
            tables[index].takers[place] = payouts[index, events.TAKERS + place]
        pay_takers(games[0], tables[index], deal)
