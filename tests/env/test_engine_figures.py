"""The engine against figures that were worked out without it, and against its own luck."""

from itertools import product
from math import perm, prod

import numpy as np
import pytest

from blocks import play_blocks
from hn_agents import AllIn, Half, Hoarder, Pacer, Random
from hn_env import BatchBot, Rules
from hn_env.play.seating import unrotate


class Limit(BatchBot):
    def __init__(self, chips):
        self.chips = chips

    def bid_batch(self, views):
        return np.full(len(views), self.chips)


def mean_and_error(by_match):
    """The first bot's mean, and its standard error over the blocks."""
    blocks = unrotate(by_match)[:, 0]
    return blocks.mean(), blocks.std(ddof=1) / len(blocks) ** 0.5


# Each figure comes with its own 95% interval, or with half its last digit.
@pytest.mark.parametrize(
    ("rules", "one", "rest", "margin", "win_share"),
    [
        (Rules(deals=1, add_proceeds="never"), Limit(1), Limit(0), (1.538, 5e-4), (0.2472, 5e-5)),
        (Rules(deals=1), Limit(1), Limit(0), (1.581, 5e-4), (0.2455, 5e-5)),
        (Rules(), Half, AllIn, (-0.705, 0.002), (0.1622, 4e-4)),
        (Rules(), Limit(5), Half, (-3.080, 0.003), (0.136, 0.001)),
        (Rules(players=3, auction="first_price"), AllIn, Half, (0.335, 0.001), (0.343, 0.001)),
        (
            Rules(players=9, add_proceeds="always"),
            Limit(3),
            Limit(0),
            (33.741, 0.017),
            (0.637, 0.001),
        ),
    ],
)
def test_the_published_figures(rules, one, rest, margin, win_share):
    blocks = 60_000 // rules.players
    tables = play_blocks([one] + [rest] * (rules.players - 1), rules, blocks, 7)
    for results, (figure, interval) in ((tables.margins(), margin), (tables.wins(), win_share)):
        mean, error = mean_and_error(results)
        assert mean == pytest.approx(figure, abs=3 * interval + 3 * error)


class Duellist(Half):
    def revise_batch(self, views, outcries):
        return np.where((outcries.left_at < 0).sum(axis=1) == 2, views.purse, outcries.limit)


class Quitter(Half):
    def revise_batch(self, views, outcries):
        return np.where((outcries.left_at < 0).sum(axis=1) == 2, 0, outcries.limit)


@pytest.mark.parametrize(
    ("auction", "one", "rest", "figure", "interval"),
    [
        ("second_price", Half, AllIn, -0.743, 0.022),
        ("all_pay", Half, Limit(5), 1.208, 0.027),
        ("open_outcry", Duellist, Half, -0.034, 0.015),
        ("open_outcry", Quitter, Duellist, -1.392, 0.016),
    ],
)
def test_the_published_figures_of_other_auctions(auction, one, rest, figure, interval):
    tables = play_blocks([one] + [rest] * 5, Rules(auction=auction), 2000, 7)
    mean, error = mean_and_error(tables.margins())
    assert mean == pytest.approx(figure, abs=3 * interval + 3 * error)


@pytest.mark.parametrize(
    ("auction", "a_lot"), [("open_outcry", 4), ("second_price", 3), ("all_pay", 5 + 5 * 3)]
)
def test_the_highest_bidders_margin_is_exactly_the_formula(auction, a_lot):
    rules = Rules(deals=1, auction=auction, add_proceeds="always")
    margins = unrotate(play_blocks([Limit(5)] + [Limit(3)] * 5, rules, 5, 0).margins())
    assert margins[:, 0] == pytest.approx((12 - 52 / 6) * (24 + 4 * a_lot) / 52)


def test_a_lone_bidders_margin_is_exactly_the_formula():
    lineup = [Limit(1)] + [Limit(0)] * 5
    never = play_blocks(lineup, Rules(deals=1, add_proceeds="never"), 20, 0)
    assert unrotate(never.margins())[:, 0] == pytest.approx((12 - 52 / 6) * 24 / 52)
    # Every block has him deal once, whoever was drawn.
    if_ahead = play_blocks(lineup, Rules(deals=1), 20, 0)
    assert unrotate(if_ahead.margins())[:, 0] == pytest.approx((12 - 52 / 6) * (24 + 4 / 6) / 52)


def test_expected_wins_match_an_enumeration_of_the_five_cards():
    cards, stakes, exact = [12, 8, 8, 8, 8, 8], [1, 2, 4, 7, 10], 0
    for takers in product(range(6), repeat=5):
        chance = prod(perm(cards[seat], takers.count(seat)) for seat in range(6)) / perm(52, 5)
        scores = np.bincount(takers, stakes, minlength=6).tolist()
        exact += chance * (scores[0] == max(scores)) / scores.count(max(scores))
    assert exact == pytest.approx(0.2472, abs=5e-5)
    rules = Rules(deals=1, add_proceeds="never")
    tables = play_blocks([Limit(1)] + [Limit(0)] * 5, rules, 20_000, 1, track_wins=True)
    mean, error = mean_and_error(tables.expected_wins())
    assert error < 3e-4
    assert mean == pytest.approx(exact, abs=3.5 * error)


@pytest.mark.parametrize(
    "rules",
    [
        Rules(),
        Rules.preset("cash"),
        Rules(scoring="stakes", auction="first_price"),
        Rules(add_proceeds="ask", hold_back=2, purse=3, deals=3),
        Rules(auction="all_pay", deals=3),
        Rules(auction="open_outcry", deals=3),
    ],
    ids=["classic", "cash", "stakes", "unsold lots", "all pay", "open outcry"],
)
def test_taking_the_luck_out_keeps_the_mean_and_cuts_the_variance(rules):
    lineup = [Pacer, Duellist, Random, Hoarder, AllIn, Limit(0)]
    tables = play_blocks(lineup, rules, 4000, 3, track_wins=True)
    for lucky, steady in (
        (tables.raw_margins(), tables.margins()),
        (tables.wins(), tables.expected_wins()),
    ):
        luck = unrotate(lucky - steady)
        errors = luck.std(axis=0, ddof=1) / len(luck) ** 0.5
        assert (abs(luck.mean(axis=0)) < 3.5 * errors).all()
        # The test has teeth: the bots differ by far more than it allows.
        assert np.ptp(unrotate(steady).mean(axis=0)) > 10 * errors.max()
        assert steady.var() < lucky.var()
    assert tables.expected_wins().sum(axis=1) == pytest.approx(1)


def test_between_similar_bots_little_of_the_variance_is_left():
    tables = play_blocks([Half] * 6, Rules(), 500, 0, track_wins=True)
    assert tables.margins().var() < tables.raw_margins().var() / 150
    assert tables.expected_wins().var() < tables.wins().var() / 4
