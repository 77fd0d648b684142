"""What was pickled under a release still loads, and bots bid as they did."""

import pickle
import sys

import pytest

from hn_agents import BUILT_INS, HEURISTICS, Half
from hn_env import CodedBot, Coding, Pool, Rules, Sale, View, Views
from hn_env.gym_env import HighHopesEnv
from hn_tournaments import Limits, Result
from hn_train import Family, Settings
from release.bids import assert_same_bids, bids
from release.pinned import RELEASES, assert_kept, golden, plain
from release.runs import TRAINING

EXPECTED = golden("pickles/expected.json")
EXPECTED_2 = golden("pickles/expected.json", 2)


def load(name, release=1):
    return pickle.loads((RELEASES[release] / "pickles" / f"{name}.pickle").read_bytes())


def assert_bids_as_before(name, bot, network=False):
    assert_same_bids(EXPECTED["bids"][name], bids(bot, ["classic"]), network)


def test_the_built_ins():
    for name, (cls, instance) in load("built-ins").items():
        assert cls is type(instance) is BUILT_INS[name]
        assert_bids_as_before(name, instance, network=name not in HEURISTICS)


def test_a_policy():
    assert_bids_as_before("policy", load("policy-bot"), network=True)


@pytest.mark.skipif(
    list(sys.version_info[:2]) != EXPECTED["python"], reason="They hold one Python's bytecode."
)
def test_a_users_subclasses_from_cloudpickle():
    coded, eager = load("subclasses")
    assert issubclass(coded, CodedBot)
    assert issubclass(eager, BUILT_INS["pacer"])
    assert_bids_as_before("coded subclass", coded)
    assert_bids_as_before("built-in subclass", eager)


def test_values():
    values = load("values")
    rules = Rules.preset("cash", players=3, deals=2)
    assert values["rules"] == rules
    assert hash(values["rules"]) == hash(rules)
    assert_kept(EXPECTED["rules"], values["rules"].to_dict())
    assert values["pool"] == Pool([Half, "pacer"], weights=[1, 2], alike=0.25)
    assert values["coding"] == Coding("ladder", 2)
    assert values["sale"] == Sale(0, 0, 1, 4, (3, None, 0))
    assert values["limits"] == Limits(hang_seconds=5)
    assert values["settings"] == Settings(out="agent", opponents=[Half], **TRAINING)

    view, views = values["view"], values["views"]
    assert isinstance(view, View)
    assert isinstance(views, Views)
    assert view == views[1]
    assert view.rules == rules
    for name, value in EXPECTED["view"].items():
        assert plain(getattr(view, name)) == value, name
    assert_kept(EXPECTED["observations"], plain(values["coding"].observe(views)), 1e-6)


def test_a_tournaments_result():
    result = load("result")
    assert isinstance(result, Result)
    assert_kept(golden("json/report.json"), plain(result.to_dict()))
    assert_kept(EXPECTED["sample"], result.sample.to_dict())


@pytest.mark.parametrize("name", EXPECTED_2)
def test_the_results_of_release_2(name):
    value = load(name, 2)
    now = [each.to_dict() for each in value] if isinstance(value, list) else value.to_dict()
    assert_kept(EXPECTED_2[name], plain(now))


def test_a_family_and_master():
    family = load("family", 2)
    assert isinstance(family, Family)
    assert [run.settings.seed for run in family.runs] == [3, 4]
    assert bids(load("master", 2), ["classic"]) == bids(BUILT_INS["master"], ["classic"])


def test_an_environment_goes_on_from_the_middle_of_its_match():
    env, fresh = load("environment", 2), HighHopesEnv()
    fresh.reset(seed=1)
    fresh.step(3)
    rewards = [env.step(5)[1] for _ in range(8)]
    assert rewards == [fresh.step(5)[1] for _ in range(8)]
    assert rewards[2] == pytest.approx(-35 / 39)
