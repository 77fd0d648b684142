"""Probabilities, pictures of bids, changed views, and the rows that a coded bot is asked about."""

import dataclasses

import numpy as np
import pytest
from matplotlib.figure import Figure

from blocks import play_blocks
from hn_agents import Half, Master, Pass, Random, plot_bids
from hn_agents.policy import Policy, PolicyBot
from hn_env import BatchBot, Bot, CodedBot, Coding, InputError, Rules, Tables, Views
from hn_env.play.seating import seat_bots

RULES = Rules(players=3, purse=4, deals=2)


def first_view(rules=RULES, seat=1):
    return Tables(rules, 0).views()[seat]


def policy(coding, greedy=False):
    rng = np.random.default_rng(0)
    weight = rng.normal(size=(coding.choices(RULES), coding.observation_size)).astype(np.float32)
    return Policy(((weight / 2, weight[:, 0] * 0),), "tanh", coding, (RULES,), greedy)


@pytest.mark.parametrize("greedy", [False, True])
def test_probabilities_are_how_often_each_action_is_played(greedy):
    bot, view = PolicyBot(policy(Coding("exact"), greedy)), first_view()
    bot.rng = np.random.default_rng(1)
    chances = bot.probabilities(view)
    played = np.bincount(bot.bid_batch(Views.of(*[view] * 20_000)), minlength=len(chances))
    assert played / 20_000 == pytest.approx(chances, abs=0.012)
    assert chances[: view.purse + 1].sum() == pytest.approx(1)
    assert (chances.max() == 1) == greedy


def test_probabilities_use_the_notes_and_leave_the_play_as_it_was():
    opening = Tables(Rules(), 0, range(6)).views(np.arange(6))
    asked = []

    class Watched(Master):
        def bid_batch(self, views):
            self.probabilities(opening)
            asked.append(np.abs(self.probabilities(views) - Master().probabilities(views)).max())
            return super().bid_batch(views)

    plain, watched = (play_blocks([bot] + [Half] * 5, Rules(), 1, 3) for bot in (Master, Watched))
    assert np.array_equal(plain.margins(), watched.margins())
    assert asked[0] == 0
    assert max(asked) > 0.1


@pytest.mark.parametrize("rules", [Rules(), Rules.preset("cash")])
def test_a_changed_view_is_the_view_of_a_table_changed_likewise(rules):
    tables = Tables(rules, 0)
    view = tables.views()[2]
    tables.state["purses"][0, 2] += 7
    tables.state["scores"][0, 2] += 7 * (rules.scoring == "profit")
    richer = tables.views()[2]
    assert view._replace(purse=view.purse + 7) == richer == view._replace(purses=richer.purses)
    assert richer._replace(seat=4) == tables.views()[4]
    tables.deal, tables.lot = 2, 3
    assert richer._replace(deal=2, lot=3) == tables.views()[2] == richer._replace(lots_left=13)


def test_fields_that_are_given_are_kept_as_given():
    view = first_view()._replace(purse=1, purses=(5, 6, 7), lots_left=99)
    assert (view.purse, view.purses, view.lots_left, view.deal) == (1, (5, 6, 7), 99, 0)
    with pytest.raises((ValueError, TypeError), match="pursse"):
        view._replace(pursse=1)


@pytest.mark.parametrize("change", [{"add_proceeds": "ask"}, {"auction": "open_outcry"}])
def test_a_coded_bot_can_keep_a_memory_for_each_row(change):
    calls = []

    class Counter(CodedBot):
        revising = True
        seats = None

        def act(self, observations):
            if self.seats is None:
                self.seats = self._views.seat
            assert np.array_equal(self.seats[self.asked_rows()], self._views.seat)
            calls.append(len(observations))
            return np.full(len(observations), 12)

    tables = Tables(Rules(players=5, **change), 0, range(9))
    seating = seat_bots(tables, np.tile([0, 1, 0, 1, 1], (9, 1)), [Counter, Random], 0)
    while not tables.over:
        seating.step()
    assert min(calls) < max(calls) == 18


def curves(*arguments, **options):
    axes = plot_bids(*arguments, **{"matches": 60, **options}, ax=Figure().subplots())
    return {line.get_label(): line.get_xydata().T for line in axes.lines}


def test_the_plot_shows_each_bots_formula():
    drawn = curves(["half", "all-in"], rules=Rules(purse=6), matches=400)
    assert np.array_equal(drawn["half"][1], drawn["half"][0] // 2)
    assert np.array_equal(*drawn["all-in"])
    assert len(drawn["half"][0]) > 5


def test_the_plot_is_of_real_positions_with_the_bots_memory_at_work():
    class Counts(Bot):
        heard = 0

        def bid(self, view):
            assert view.purse == view.purses[view.seat]
            return self.heard * (view.seat != view.dealer)

        def observe(self, event):
            self.heard += 1

    options = {"rules": Rules(purse=999, deals=2), "opponents": Pass}
    (lots, limits), *_ = curves(
        Counts, "lots_left", where=lambda views: views.seat != views.dealer, **options
    ).values()
    assert lots.tolist() == list(range(1, 9))
    assert limits.tolist() == [8, 7, 6, 5, 3, 2, 1, 0]


def test_many_values_are_grouped():
    class Tenth(BatchBot):
        def bid_batch(self, views):
            return views.purses.max(axis=1) // 1000

    rules = dataclasses.replace(Rules(), chips_per_token=1000)
    ((richest, limits),) = curves(
        Tenth, lambda views: views.purses.max(axis=1), rules=rules
    ).values()
    assert 20 < len(richest) <= 120
    assert limits == pytest.approx(richest / 1000, abs=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "money"}, "by must be one of"),
        ({"by": lambda views: views.purses}, "a number for each"),
        ({"where": lambda views: views.deal > 99}, "met no position"),
        ({"matches": 10**9}, "matches must be"),
        ({"rules": Rules(players=4)}, "hold_back"),
    ],
)
def test_a_plot_that_cannot_be_drawn_says_why(options, message):
    with pytest.raises(InputError, match=message):
        curves("half", **options)
