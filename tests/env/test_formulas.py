"""Compiled rollouts of formulas, held to plain bots that play the same formulas."""

import numpy as np
import pytest

from hn_agents import Random
from hn_env import BatchBot, Formulas, InputError, Rules, Tables, Views, try_bids
from hn_env.auctions import AUCTIONS
from hn_env.play.seating import seat_bots


def by_hand(view):
    """Each term and each factor as the docs define it."""
    rules, rivals = view.rules, [p for seat, p in enumerate(view.purses) if seat != view.seat]
    to_come, chips = rules.deals - 1 - view.deal, rules.chips_per_token
    ahead = view.cards[view.dealer] > np.mean(view.cards)
    dealing = view.seat == view.dealer
    later_dealers = [(view.dealer + 1 + deal) % rules.players for deal in range(to_come)]
    terms = {
        "purse": view.purse,
        "pace": view.purse * rules.players / view.lots_left,
        "deal_pace": view.purse / (rules.lots - view.lot),
        "first_purse": rules.purse * chips,
        "market": sum(view.purses) / view.lots_left,
        "income": rules.ante * chips * rules.players * to_come / view.lots_left,
        "last_price": view.last_price,
        "worth": view.stakes / (52 - rules.lots * (rules.add_proceeds == "always")),
        "richest_rival": max(rivals),
        "chips": 1,
        "last_lot": view.purse * (view.lots_left == 1),
    }
    factors = {
        "dealing": dealing and not ahead,
        "dealing_ahead": dealing and ahead,
        "dealer_ahead": ahead and not dealing,
        "deals_later": view.seat in later_dealers,
        "last_deal": not to_come,
        "late_in_deal": view.lot / (rules.lots - 1),
    }
    cases = [({name: 100}, 100 * value) for name, value in terms.items()]
    for name, strength in factors.items():
        cases.append(({"purse": 10, name: 3}, 10 * view.purse * (1 + 2 * strength)))
    return cases


def positions(rules, size=3):
    """At each decision, a view from every seat."""
    tables = Tables(rules, 1, range(size))
    seating = seat_bots(tables, np.zeros((size, rules.players), int), [Random], 1)
    while not tables.over:
        if tables.selling:
            yield tables.views()
        seating.step()


@pytest.mark.parametrize("rules", [Rules(deals=3), Rules.preset("cash", players=10, deals=3)])
def test_each_weight_means_what_the_docs_say(rules):
    for views in positions(rules):
        formulas = Formulas(formula for formula, _ in by_hand(views[0]))
        expected = [[limit for _, limit in by_hand(view)] for view in views]
        limits = formulas.limits(views)[np.arange(len(views)), views.seat]
        assert limits + 0.5 == pytest.approx(np.array(expected), abs=0.51, rel=1e-5)


class Third(BatchBot):
    def bid_batch(self, views):
        return views.purse // 3


class Chaser(BatchBot):
    def bid_batch(self, views):
        return views.last_price + 1


@pytest.mark.parametrize(
    "rules",
    [
        *(Rules(players=5, deals=3, auction=auction) for auction in AUCTIONS),
        Rules(players=9, deals=2, add_proceeds="ask", scoring="stakes"),
        Rules(players=5, deals=3, scoring="profit", chips_per_token=10),
    ],
    ids=lambda rules: f"{rules.auction}-{rules.scoring}",
)
def test_formulas_forecast_the_margins_that_bots_do(rules):
    view = list(positions(rules, 1))[1][2]
    limits = [0, view.purse // 3, view.purse // 3 + 1, view.purse]
    bots = [try_bids(view, limits, Chaser, Third, copies=400, seed=n).margins for n in range(6)]
    chances = np.where(np.arange(rules.players)[:, None] == view.seat, [0, 1], [1, 0])
    formulas = Formulas([{"purse": 1 / 3}, {"last_price": 1, "chips": 1}])
    (margins,) = formulas.try_bids(Views.of(view), limits, chances, copies=6000, seed=1).margins
    error = np.std(bots, axis=0, ddof=1).max() / 6**0.5
    assert margins == pytest.approx(np.mean(bots, axis=0), abs=4.5 * error + 1e-9)
    assert np.ptp(margins) > 3 * error


ONE_LOT = Rules(players=3, deals=1, purse=1000, auction="first_price", add_proceeds="never")


def test_rivals_are_drawn_by_their_chances_and_vary_as_chances_up_to_says():
    views = Views.of(Tables(ONE_LOT, 0).views()[0])
    formulas = Formulas([{}, {"purse": 0.3, "noise": 0.2}, {"purse": 0.6, "noise": 0.05}])
    chances = np.array([[1, 0, 0], [0, 3, 1], [1, 0, 0]])
    limits = np.array([100, 250, 330, 500, 610, 900])
    (margins,) = formulas.try_bids(views, limits, chances, copies=20_000, seed=1).margins
    bought = margins * 52 / 24 - (17 - 52 / 3)
    chips = np.broadcast_to(limits[:, None, None], (6, 1, 3))
    expected = formulas.chances_up_to(views, chips)[:, 0, 1] @ chances[1] / 4
    assert bought == pytest.approx(expected, abs=0.015)
    assert formulas.chances_up_to(views, [[-1, 1000, 0]])[0, :, 0] == pytest.approx([0, 1, 1])


def test_the_estimate_of_the_wins_follows_the_real_ones():
    views = list(positions(Rules(), 8))[17]
    real = try_bids(views, [5], Third, Third, copies=150, seed=1, track_wins=True).wins
    estimate = Formulas([{"purse": 1 / 3}]).try_bids(views, [5], [1], copies=50, seed=1).wins
    assert np.abs(real - estimate).mean() < 0.035
    assert real.std() > 0.15


def test_a_rollout_that_stops_early_still_counts_the_money_that_is_left():
    views = Views.of(Tables(Rules(auction="first_price", add_proceeds="never"), 0).views()[1])
    cheap, dear = Formulas([{}]).try_bids(views, [1, 20], [1], deals=1, seed=1).margins[0]
    assert views.dealer[0] != 1
    assert cheap > dear


def test_shading_pays_just_enough():
    rules = Rules(3, 2, 50, "first_price", "always", "profit")
    views = Views.of(Tables(rules, 0).views()[0])
    formulas, chances = Formulas([{"chips": 3}, {"chips": 4}, {"chips": 20}]), np.eye(3)
    shaded, exact, plain = (
        formulas.try_bids(views, [0], chances[[own, 0, 0]], shade=shade, seed=1).margins
        for own, shade in ((2, True), (1, False), (2, False))
    )
    assert shaded == exact > plain


def test_amounts_are_tried_at_the_till():
    real = Tables(Rules(players=3, deals=1, add_proceeds="ask", auction="first_price"), 0)
    real.sell(np.eye(3)[real.dealers] * 13)
    forecast = Formulas([{}]).try_bids(real.views(real.dealers), [0, 13, 99], [1])
    assert forecast.margins[0] == pytest.approx((18 - 52 / 3) * np.array([24, 37, 37]) / 52)


def test_wrong_input_says_what_is_wrong():
    views, half = Tables(Rules(), 0).views(), Formulas([{"purse": 0.5}])
    for call, message in [
        (lambda: Formulas([]), "at least one"),
        (lambda: Formulas({"purse": 1}), "is a dict"),
        (lambda: Formulas([{"purs": 1}]), "Did you mean 'purse'"),
        (lambda: Formulas([{"purse": float("nan")}]), "purse must be a number"),
        (lambda: Formulas([{"noise": -1}]), "noise must be a number"),
        (lambda: half.limits(views[0]), "Views.of"),
        (lambda: half.chances_up_to(views, [1]), "shape"),
        (lambda: half.try_bids(views, [1], [1, 1]), "fit the shape"),
        (lambda: half.try_bids(views, [1], [0]), "not all 0"),
        (lambda: half.try_bids(views, [1], [float("nan")]), "finite"),
        (lambda: half.try_bids(views, [1], [1], deals=0), "deals must be"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
