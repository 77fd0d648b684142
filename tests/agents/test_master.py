import runpy

import pytest

from cli import ROOT
from hn_agents import BUILT_INS, HEURISTICS, Champion, Half, Master, Pass
from hn_agents.trained.shipped import shipped_policy
from hn_env import BatchBot, Bot, Pool, Rules, record_match
from hn_train import evaluate


def test_it_is_what_its_recipe_describes():
    recipe = runpy.run_path(str(ROOT / "benchmarks" / "master" / "training.py"))
    policy = shipped_policy(Master._weights)
    assert list(policy.trained_for) == [rules for rules in map(Rules, range(3, 11)) if rules.lots]
    assert [len(bias) for _, bias in policy.layers[:-1]] == recipe["COMMON"]["hidden"]
    assert set(HEURISTICS) - set(recipe["OPPONENTS"]) == {"half", "fixed", "adaptive"}
    assert policy.coding.history
    assert Master._weights.stat().st_size < 2_000_000


@pytest.mark.slow
def test_it_leads_the_champion_on_both_measures():
    field = Pool([bot for bot in BUILT_INS.values() if bot not in (Master, Champion)])
    ours, theirs = (evaluate(bot, field, matches=24_000, seed=1) for bot in (Master, Champion))
    assert ours.margin.mean > theirs.margin.mean + 0.15
    assert ours.win_share.low > theirs.win_share.high + 0.01


@pytest.mark.parametrize("name", ["champion", "tactician", "adaptive"])
def test_the_strongest_others_gain_nothing_among_masters(name):
    score = evaluate(name, Master, matches=1_200, seed=1)
    assert score.margin.high < 0
    assert score.win_share.high < 1 / 6


def limits(bot, rival=Half):
    match = record_match([bot] + [rival] * 5, Rules(), 3)
    return [lot.limits[0] for deal in match.deals for lot in deal.lots]


class HoldsOne(Bot):
    def __init__(self):
        self.inner = Master()
        self.inner.rng = self.rng

    def bid(self, view):
        return self.inner.bid(view)

    def observe(self, event):
        self.inner.observe(event)


class HoldsMany(BatchBot):
    __init__ = HoldsOne.__init__

    def bid_batch(self, views):
        return self.inner.bid_batch(views)

    def observe_batch(self, events):
        self.inner.observe_batch(events)


class Listener(Master):
    def observe(self, event):
        self.last = event


@pytest.mark.parametrize("bot", [HoldsOne, HoldsMany, Listener])
def test_it_keeps_its_notes_inside_another_bot(bot):
    assert limits(bot) == limits(Master)


def test_without_its_notes_it_would_bid_otherwise():
    class Deaf(HoldsOne):
        observe = Bot.observe

    assert limits(Deaf, Pass) != limits(Master, Pass)
