"""Tables that are rebuilt from views, held to the real tables that the views came from."""

import numpy as np
import pytest

from hn_agents import AllIn, Half, Master, Pacer, Pass, Random
from hn_env import (
    BatchBot,
    Bot,
    InputError,
    Outcry,
    Payout,
    Pool,
    Rules,
    Sale,
    Tables,
    Views,
    play_out,
    try_bids,
)
from hn_env.auctions import AUCTIONS
from hn_env.events import unpack_events

SIZE = 5


def random_rules(rng):
    return Rules(
        players=int(rng.integers(3, 11)),
        deals=int(rng.integers(1, 5)),
        purse=int(rng.choice([1, 4, 20, 300])),
        auction=str(rng.choice(list(AUCTIONS))),
        add_proceeds=str(rng.choice(["if_ahead", "always", "never", "ask"])),
        scoring=str(rng.choice(["winnings", "stakes", "profit"])),
        chips_per_token=int(rng.choice([1, 100])),
        hold_back=int(rng.integers(0, 2)),
    )


def step(tables, rng):
    """Ties and unsold lots are common, so that stakes are carried."""
    rules = tables.rules
    if tables.selling:
        shares = rng.choice([0, 0, 0.3, 1], (tables.size, rules.players))
        purses = tables.views().purse.reshape(shares.shape)
        tables.sell(purses * shares * (rng.random((tables.size, 1)) < 0.6))
    else:
        tables.settle(rng.integers(0, 30, tables.size) if rules.add_proceeds == "ask" else None)


def part_way(seed, rules=None, steps=None):
    """Real tables at a random point, a view of each, and all the events so far."""
    rng = np.random.default_rng(seed)
    rules = rules or random_rules(rng)
    real, events = Tables(rules, seed, range(SIZE), history=True), []
    for _ in range(rng.integers(rules.deals * (rules.lots + 1)) if steps is None else steps):
        step(real, rng)
        events.append(unpack_events(rules, real.events()))
    places = np.arange(SIZE) * rules.players + rng.integers(rules.players, size=SIZE)
    return real, real.views(places), events


@pytest.mark.parametrize("seed", range(60))
def test_with_the_events_and_the_real_draws_it_plays_on_as_the_real_table(seed):
    real, views, events = part_way(seed)
    model = Tables.from_views(views, events=events, history=True)
    model.blocks = real.blocks
    model.redraw(real.seeds)
    while not real.over:
        assert np.array_equal(model.observations(), real.observations())
        for tables in (real, model):
            step(tables, np.random.default_rng([real.rules.deals, tables.deal, tables.lot]))
        assert np.array_equal(model.events(), real.events())
        assert np.array_equal(model.margins(), real.margins())
    assert np.array_equal(model.wins(), real.wins())


@pytest.mark.parametrize("seed", range(40))
def test_a_view_alone_gives_what_every_seat_sees_and_the_deals_expected_takes(seed):
    real, views, _ = part_way(seed)
    model = Tables.from_views(views, 2).take(np.arange(SIZE) * 2 + 1)
    assert list(model.views()) == list(real.views())
    gains, deal = [], real.deal
    for tables in (real, model):
        before, rng = tables.margins(), np.random.default_rng(0)
        while tables.deal == deal:
            # No ties, since the two draw them differently.
            if tables.selling:
                tables.sell(np.eye(real.rules.players)[rng.integers(3, size=SIZE)])
            else:
                step(tables, rng)
        gains.append(tables.margins() - before)
    assert gains[0] == pytest.approx(gains[1])


def test_cards_bought_are_as_likely_to_turn_up_as_any():
    real = Tables(Rules(players=9, deals=1), 0)
    for buyer in (2, 5, None, 2, 2):
        real.sell([[seat == buyer for seat in range(9)]])
    model = play_out(Tables.from_views(real.views()[0], 20_000, seed=1), Pass)
    takers = model.events()[:, -5:].ravel()
    shares = np.bincount(takers + 1) / len(takers)
    assert shares * 52 == pytest.approx([3, 5, 5, 8, 5, 5, 6, 5, 5, 5], abs=0.2)


def test_each_copy_has_its_own_draws_and_none_are_the_real_tables():
    real = Tables(Rules(), 7, range(50))
    views = real.views(np.arange(50) * 6)
    first, again, other = (Tables.from_views(views, 3, seed) for seed in (7, 7, 8))
    keys = [tables.state["key"].tolist() for tables in (real, first, other)]
    assert len({key for each in keys for key in each}) == 50 + 150 + 150
    assert np.array_equal(first.state, again.state)
    assert not np.array_equal(*(Tables.from_views(views).state["key"] for _ in range(2)))


def test_tracked_wins_have_the_mean_of_the_wins_and_less_spread():
    _, views, events = part_way(1, Rules(), 17)
    tables = Tables.from_views(views[0], 3000, 0, events=[e[0] for e in events], track_wins=True)
    play_out(tables, Half)
    wins, expected = tables.wins(), tables.expected_wins()
    assert expected.mean(axis=0) == pytest.approx(wins.mean(axis=0), abs=0.025)
    assert expected.var(axis=0).sum() < wins.var(axis=0).sum() / 2


def test_events_are_picked_by_the_rows_of_the_views():
    real, views, events = part_way(2, Rules(), 12)
    model = Tables.from_views(views.take(np.array([3, 1])), events=events)
    assert np.array_equal(model.margins(), real.margins()[[3, 1]])


def test_a_policy_in_a_seat_is_handed_the_notes():
    real, views, events = part_way(3, Rules(), 11)
    seen = []

    class Watched(Master):
        def bid_batch(self, views):
            seen.append(self._player._would_observe(views, None))
            return super().bid_batch(views)

    play_out(Tables.from_views(views, events=events, history=True), Watched, seed=0)
    assert np.array_equal(seen[0], real.observations())
    seen.clear()
    try_bids(views, [3], Watched, Half, copies=1, events=events)
    assert np.array_equal(seen[0], real.observations_at(np.arange(SIZE) * 6 + views.seat))


@pytest.mark.parametrize("auction", AUCTIONS)
def test_playing_out_is_the_loop_that_one_would_write(auction):
    _, views, _ = part_way(4, Rules(auction=auction), 7)
    called, looped = (Tables.from_views(views, 2, seed=5) for _ in range(2))
    play_out(called, [AllIn, Half, Pass, Half, Half, AllIn])
    while not looped.over:
        purses = looped.views().purse.reshape(-1, 6)
        looped.sell(purses * [2, 1, 0, 1, 1, 2] // 2) if looped.selling else looped.settle()
    assert np.array_equal(called.margins(), looped.margins())


def limit(chips):
    return type("Limit", (BatchBot,), {"bid_batch": lambda self, views: 0 * views.purse + chips})


@pytest.mark.parametrize(
    ("auction", "till"),
    [("english", 4), ("open_outcry", 4), ("second_price", 3), ("first_price", 5), ("all_pay", 20)],
)
def test_tried_bids_have_the_margins_that_can_be_worked_out(auction, till):
    rules = Rules(auction=auction, deals=1, add_proceeds="always")
    views = Tables(rules, 0).views()
    forecast = try_bids(views, [5], limit(5), limit(3), copies=2)
    assert forecast.margins == pytest.approx(np.full((6, 1), (12 - 52 / 6) * (24 + 4 * till) / 52))


def test_rivals_sit_in_order_after_my_seat_and_each_view_has_its_own_limits(monkeypatch):
    monkeypatch.setattr("hn_env.forward.playing_out._TABLES_AT_ONCE", 8)

    class Next(Bot):
        def bid(self, view):
            return 3 + view.seat

    rules = Rules(players=3, deals=1, scoring="profit", add_proceeds="always")
    views = Tables(rules, 0).views()
    margins = try_bids(views, [[0, 9], [0, 9], [9, 0]], Pass, [Next, Pass], copies=2).margins
    for seat, bought in enumerate((margins[0, 1], margins[1, 1], margins[2, 0])):
        price = 4 + (seat + 1) % 3
        assert bought == pytest.approx((18 - 52 / 3) * (24 + price) / 52 - price * 2 / 3)


def test_every_limit_meets_the_same_draws():
    view = Tables(Rules(), 0).views()[1]
    forecast = try_bids(
        view, [20, 0, 20], Half, Pool([Half, Pacer, AllIn]), seed=1, track_wins=True
    )
    for means in forecast:
        assert means[0] == means[2] != means[1]
    last = part_way(0, Rules(deals=1), 3)[1]
    margins = try_bids(last, [7, 7], Half, Random, seed=1).margins
    assert np.array_equal(margins[:, 0], margins[:, 1])


def test_amounts_are_tried_at_the_till():
    real = Tables(Rules(players=3, deals=1, add_proceeds="ask", auction="first_price"), 0)
    dealer = real.dealers[0]
    real.sell(np.eye(3)[[dealer]] * 13)
    margins = try_bids(real.views()[dealer], [0, 13, 99], Pass, Pass).margins
    assert margins == pytest.approx((18 - 52 / 3) * np.array([24, 37, 37]) / 52)
    with pytest.raises(InputError, match="not asked about the till"):
        try_bids(real.views()[dealer - 1], [0], Pass, Pass)


def test_revisions_are_tried_from_where_the_outcry_stands():
    class Quitter(Bot):
        def bid(self, view):
            return 20

        def revise(self, view, outcry):
            return 8

    view = Tables(Rules(3, 1, auction="open_outcry", add_proceeds="always"), 0).views()[0]
    outcry = Outcry(price=5, limit=6, left_at=(None, None, 4))
    # The rival who has left stays out, whatever his bot would bid. The other has accepted 5.
    for rival, lost_at, won_at in ((Quitter, 6, 9), (Pass, None, 6)):
        left, stayed = try_bids(view, [0, 20], Pass, [rival, AllIn], outcries=outcry).margins
        assert stayed == pytest.approx((18 - 52 / 3) * (24 + won_at) / 52)
        assert not lost_at or left == pytest.approx((17 - 52 / 3) * (24 + lost_at) / 52)


def test_an_outcry_that_is_open_is_played_on():
    tables = Tables(Rules(3, 1, auction="open_outcry"), 0)
    tables.open_bidding([[2, 5, 9]])
    assert play_out(tables, AllIn).last_sales()[0, 2:4].tolist() == [2, 6]


def wrong_inputs():
    _, views, events = part_way(5, Rules(), 6)
    view, mine = views[0], [each[0] for each in events]
    later = view._replace(deal=2)
    sale, payout = Sale(0, 0, 77, 1, (0,) * 6), Payout(0, 0, (1,) * 5, (None,) * 5)
    return [
        (Views.of(view, later), {}, "share their deal"),
        (view._replace(deal=6), {}, "no deal 6"),
        (view._replace(dealer=6), {}, "from 0 to 5"),
        (view._replace(purse=-1), {}, "negative"),
        (view._replace(purse=999, purses=view.purses), {}, "purse=999"),
        (view._replace(cards=(9,) * 6), {}, "cards don't fit"),
        (view._replace(cards=(8,)), {}, "for each seat"),
        (view._replace(stakes=3), {}, "at least the antes"),
        ([view], {}, "Expected a View"),
        (view, {"copies": 10**9}, "copies must be"),
        (view, {"events": mine[1:]}, "6 events come before"),
        (view, {"events": mine[::-1]}, "Event 0 does not follow"),
        (view, {"events": [sale, *mine[1:]]}, "Event 0 should be a Sale"),
        (view, {"events": [*mine[:4], payout, mine[5]]}, "Event 4 does not follow"),
        (view, {"events": [each[1] for each in events]}, "the events lead to|does not follow"),
    ]


def test_wrong_input_says_what_is_wrong():
    for views, options, message in wrong_inputs():
        with pytest.raises(InputError, match=message):
            Tables.from_views(views, **options)
    view = Tables(Rules(), 0).views()[0]
    for limits, options, message in [
        ([[1], [2]], {}, "a row for each"),
        ([], {}, "a row for each"),
        ([float("nan")], {}, "NaN"),
        ([1], {"outcries": Outcry(1, 1, (None,) * 6)}, "open outcry"),
    ]:
        with pytest.raises(InputError, match=message):
            try_bids(view, limits, Half, Half, **options)
