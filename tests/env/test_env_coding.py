"""Observations and actions against docs/reference/observations.md, and the errors."""

import re

import gymnasium
import numpy as np
import pytest

import hn_env
from cli import ROOT
from hn_agents import Half
from hn_env import (
    OBSERVATION_NAMES,
    Bot,
    BotError,
    CodedBot,
    Coding,
    InputError,
    Pool,
    Rules,
    Tables,
    Views,
    record_match,
)
from hn_env.sb3 import EverySeatVecEnv, LearnerVecEnv

ID = "hn_env:HighHopes-v0"


def test_the_docs_list_every_observation():
    listed = re.findall(
        r"^\| (\d+) \| `(\w+)`", (ROOT / "docs/reference/observations.md").read_text("utf-8"), re.M
    )
    assert [(int(index), name) for index, name in listed[:21]] == list(
        enumerate(OBSERVATION_NAMES[:21])
    )
    page = (ROOT / "docs/reference/observations.md").read_text("utf-8").partition("### Revising")[2]
    listed = re.findall(r"^\| `(\w+)`", page.partition("\n### ")[0], re.M)
    assert [name.replace("_k", "_1") for name in listed] == list(hn_env.OUTCRY_NAMES[:14])


def ladder(rules, coding=None, actions=range(24)):
    view = Tables(rules, 0).views()[0]
    return (coding or Coding()).chips(Views.of(*[view] * len(actions)), list(actions)).tolist()


def test_the_ladder_has_close_rungs_around_a_cards_worth():
    assert set(ladder(Rules())) == set(range(21))
    cash = ladder(Rules.preset("cash"))
    assert cash == sorted(cash)
    assert (cash[0], cash[-1]) == (0, 2000)
    assert {48, 49, 50, 51, 52} <= set(cash)


def test_finer_and_continuous_actions_climb_the_same_ladder():
    rules = Rules(purse=1000)
    rungs = ladder(rules)
    fine = ladder(rules, Coding(refine=2), range(47))
    assert fine[::2] == rungs
    assert fine[21] == (rungs[10] + rungs[11]) / 2
    assert ladder(rules, Coding("continuous"), np.linspace(-1, 1, 24)) == rungs
    assert ladder(rules, Coding("continuous"), [0.0]) == [fine[23]]


def test_masks_allow_the_purse_and_then_the_till():
    env = hn_env.parallel_env(players=3, actions="exact", add_proceeds="ask")
    observations, _ = env.reset(seed=0)
    assert np.flatnonzero(observations["player_1"]["action_mask"]).tolist() == list(range(21))
    # Above the purse, a bid is all in.
    observations, *_ = env.step({"player_0": 99, "player_1": 6, "player_2": 0})
    allowed = [each["action_mask"].sum() for each in observations.values()]
    assert allowed == [1 + 7 * (seat == env.view().dealer) for seat in range(3)]


@pytest.mark.parametrize(
    "coding", [{}, {"refine": 3}, {"actions": "continuous"}, {"actions": "exact"}]
)
@pytest.mark.parametrize("rules", [Rules(add_proceeds="ask"), Rules.preset("cash", players=5)])
def test_a_coded_bot_plays_as_its_policy_did_in_the_environment(rules, coding):
    env = gymnasium.make(ID, rules=rules, opponents=Half, **coding)
    weights = np.random.default_rng(0).normal(size=len(OBSERVATION_NAMES))

    def policy(observations):
        height = np.sin(observations @ weights)
        return (
            height[:, None] if "continuous" in coding.values() else (11 + 11 * height).astype(int)
        )

    class Learned(CodedBot):
        actions, refine = coding.get("actions", "ladder"), coding.get("refine", 1)

        def act(self, observations):
            assert self.action_masks()[:, 0].all()
            return policy(observations)

    (observation, info), over = env.reset(seed=8), False
    while not over:
        observation, _, over, _, info = env.step(policy(observation[None])[0])
    replay = record_match([Learned] + [Half] * (rules.players - 1), rules, 8)
    assert (info["margin"], info["raw_margin"]) == (replay.margins[0], replay.raw_margins[0])


def test_the_table_is_drawn(capsys):
    class Sly(Bot):
        name = "sly\x1b[2J"

        def bid(self, view):
            return 250

    options = {"preset": "cash", "players": 3, "deals": 1, "actions": "exact"}
    ansi, human = (
        gymnasium.make(ID, opponents=[Sly, "pass"], render_mode=mode, **options)
        for mode in ("ansi", "human")
    )
    frames = []
    for env in (ansi, human):
        env.reset(seed=0)
        frames.append(env.render() if env is ansi else "")
        env.step(300)
        frames.append(env.render() if env is ansi else "")
    assert "Deal 1 of 1, lot 1 of 1. Stakes 24.00, till 0.00." in frames[0]
    assert re.search(r"sly\\x1b\[2J +20.00 +17 +-8.00", frames[0])
    assert "Lot 1 goes to learner for 2.51.\nDeal 1: the dealer adds 2.51." in frames[1]
    assert capsys.readouterr().out == f"{frames[0]}\n{frames[1]}\n"
    many = gymnasium.make_vec(
        ID, num_envs=2, opponents=[Sly, "pass"], render_mode="ansi", **options
    )
    many.reset(seed=0)
    assert len(many.render()) == 2
    assert many.render()[0] == frames[0]


MAKERS = [
    lambda **options: gymnasium.make(ID, **options),
    lambda **options: gymnasium.make_vec(ID, num_envs=2, **options),
    hn_env.parallel_env,
    hn_env.aec_env,
    lambda **options: LearnerVecEnv(2, **options),
    lambda **options: EverySeatVecEnv(2, **options),
]


@pytest.mark.parametrize("make", MAKERS)
def test_wrong_keywords_are_named(make):
    for options, message in [
        ({"player": 5}, "Unknown keyword 'player'. Did you mean 'players'"),
        ({"players": 4}, "hold_back=1"),
        ({"actions": "chips"}, "actions must be one of"),
        ({"reward": "score"}, "reward must be one of"),
        ({"rules": Rules(), "deals": 2}, "not both"),
        ({"actions": "exact", "purse": 10**6}, "allows 1,000,000 actions"),
        ({"opponents": ["hlaf"]}, "Did you mean 'half'|no opponents"),
        ({"opponents": []}, "at least one bot|no opponents"),
        ({"opponents": [len]}, "subclass of Bot|no opponents"),
    ]:
        with pytest.raises(InputError, match=message):
            make(**options)


def test_other_wrong_settings_are_named():
    with pytest.raises(InputError, match="render_mode must be one of 'ansi', 'human'"):
        hn_env.parallel_env(render_mode="3d")
    with pytest.raises(InputError, match="Only the Gymnasium and PettingZoo"):
        LearnerVecEnv(2, render_mode="ansi")
    with pytest.raises(InputError, match="from 1 to 1,000,000"):
        gymnasium.make_vec(ID, num_envs=10**9)
    with pytest.raises(InputError, match="weights"):
        Pool([Half], weights=[1, 2])
    many = gymnasium.make_vec(ID, num_envs=2)
    for wrong, message in [({"seed": -1}, "seed must"), ({"seed": [1, 2, 3]}, "one seed or 2")]:
        with pytest.raises(InputError, match=message):
            many.reset(**wrong)
    with pytest.raises(InputError, match="lockstep"):
        many.reset(options={"reset_mask": np.array([True, False])})


def stepper(form, **options):
    """A three-seat, one-lot environment, and a way to give all its learners one action."""
    options = {"players": 3, "deals": 1, **options}
    if form == "gymnasium":
        env = gymnasium.make(ID, **options).unwrapped
        return env, env.step
    if form == "vector":
        env = gymnasium.make_vec(ID, num_envs=2, autoreset_mode="Disabled", **options)
        return env, lambda action: env.step([action] * 2)
    if form == "parallel":
        env = hn_env.parallel_env(**options)
        return env, lambda action: env.step(dict.fromkeys(env.possible_agents, action))
    env = hn_env.aec_env(**options)
    return env, lambda action: [env.step(action) for _ in range(3)]


@pytest.mark.parametrize("form", ["gymnasium", "vector", "parallel", "aec"])
@pytest.mark.parametrize(
    ("actions", "wrong"),
    [
        ("ladder", [24, -1, 1.5, None, "3", 10**30, [1, 2]]),
        ("exact", [85, -1, 2.0]),
        ("continuous", [1.01, -2, np.nan, np.inf, None]),
    ],
)
def test_a_wrong_step_is_refused_and_changes_nothing(form, actions, wrong):
    env, step = stepper(form, actions=actions)
    with pytest.raises(InputError, match=r"Call reset\(\) first"):
        step(1)
    env.reset(seed=0)
    before = env.view()
    for action in wrong:
        with pytest.raises(InputError, match=r"outside the action space|Expected \d action"):
            step(action)
    assert env.view() == before
    step(1)
    if form == "aec":
        step(None)
    with pytest.raises(InputError, match="The match is over"):
        step(1)


def test_a_parallel_step_needs_every_agent_and_no_other():
    env = hn_env.parallel_env(players=3)
    env.reset(seed=0)
    for actions in ({"player_0": 1}, dict.fromkeys([*env.agents, "player_3"], 1), [1, 1, 1]):
        with pytest.raises(InputError, match="an action for each of"):
            env.step(actions)


def test_an_opponents_failure_names_it():
    class Broken(Bot):
        def bid(self, view):
            return 1 / 0

    env = gymnasium.make(ID, opponents=Broken)
    env.reset(seed=0)
    with pytest.raises(BotError, match="'Broken' failed: ZeroDivisionError"):
        env.step(0)
