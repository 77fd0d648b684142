import logging
import subprocess
import sys

import pytest

from cli import ROOT
from hn_agents import BUILT_INS, HEURISTICS, Champion, Pacer
from hn_agents.trained.champion import WEIGHTS, champion_policy
from hn_env import Rules, Tables
from hn_env.play.crew import LocalCrew
from hn_env.play.opponents import OpponentDraw
from hn_train import Settings, evaluate


@pytest.mark.parametrize("name", HEURISTICS)
def test_it_beats_each_heuristic_both_ways(name):
    alone = evaluate(Champion, HEURISTICS[name], matches=3_000, seed=1)
    assert alone.margin.low > 0
    assert alone.win_share.low > 1 / 6
    assert evaluate(HEURISTICS[name], Champion, matches=1_200, seed=1).margin.high < 0


def test_it_is_what_its_settings_describe():
    settings = Settings.from_toml(ROOT / "benchmarks" / "champion.toml")
    policy = champion_policy()
    sizes = [rules for rules in map(Rules, range(3, 11)) if rules.lots]
    assert list(policy.trained_for) == list(dict.fromkeys(settings.games)) == sizes
    assert tuple(len(bias) for _, bias in policy.layers[:-1]) == settings.hidden
    assert set(HEURISTICS) - set(settings.opponents) == {"half", "adaptive", "tactician"}
    assert WEIGHTS.stat().st_size < 2_000_000


def test_it_is_a_built_in_but_no_default_opponent():
    assert BUILT_INS["champion"] is Champion
    assert Champion not in [
        *HEURISTICS.values(),
        *OpponentDraw(None, 5).bots,
        *Settings().opponents,
    ]


def test_its_mixed_strategy_follows_its_seed():
    views = Tables(Rules(), 0, range(50)).views()
    first, again, other = (
        LocalCrew(Champion, Rules(), len(views), seed).bid(views).tolist() for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize(
    "rules", [Rules.preset("cash", deals=2), Rules(4, hold_back=1, add_proceeds="ask")], ids=str
)
def test_under_other_rules_it_plays_and_says_so(rules, caplog):
    with caplog.at_level(logging.WARNING, "hn_agents"):
        Champion().check_rules(Rules(9))
        assert not caplog.messages
        Champion().check_rules(rules)
        assert evaluate(Champion, Pacer, rules, matches=12, seed=0).matches == 12
    (message,) = caplog.messages
    assert "champion wasn't trained for these rules" in message


def test_importing_the_bots_loads_nothing_heavy():
    program = "import sys, hn_agents; print({'numba', 'safetensors', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
