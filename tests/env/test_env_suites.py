"""The environments under their libraries' own checks, wrappers and algorithms."""

import itertools
import subprocess
import sys

import gymnasium
import numpy as np
import pettingzoo
import pytest
import torch
from gymnasium import wrappers
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test
from pettingzoo.test.state_test import state_test
from pettingzoo.utils.conversions import aec_to_parallel, parallel_to_aec
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO, SAC
from stable_baselines3.common import env_checker
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecCheckNan, VecFrameStack, VecMonitor, VecNormalize

import hn_env
from hn_env.sb3 import EverySeatVecEnv, LearnerVecEnv

pytestmark = pytest.mark.filterwarnings("error")

ID = "hn_env:HighHopes-v0"
SIZES = [{"players": n} for n in (3, 5, 6, 7, 8, 9, 10)] + [{"players": 4, "hold_back": 1}]
# Each kind of action meets each of these at some table size.
VARIANTS = itertools.cycle(
    [
        {},
        {"add_proceeds": "ask", "reward": "raw_margin"},
        {"preset": "cash", "reward": "win", "history": True},
        {"auction": "first_price", "scoring": "stakes", "reward": "expected_win"},
    ]
)
CASES = [
    {**size, **next(VARIANTS), "actions": actions, "deals": 2}
    for size in SIZES
    for actions in ("ladder", "exact", "continuous")
] + [
    {"auction": "second_price", "deals": 1, "history": True},
    {"auction": "all_pay", "deals": 1, "preset": "cash"},
    {"auction": "open_outcry", "deals": 1},
    {"auction": "open_outcry", "deals": 1, "revising": False},
    {"auction": "open_outcry", "players": 3, "actions": "exact", "add_proceeds": "ask"},
    {"auction": "open_outcry", "players": 5, "deals": 1, "actions": "continuous", "history": True},
]


def case_name(case):
    return "-".join(map(str, case.values()))


@pytest.mark.parametrize("options", [{}, *CASES], ids=case_name)
def test_gymnasiums_and_sb3s_checks(options):
    check_env(gymnasium.make(ID, **options).unwrapped)
    env_checker.check_env(gymnasium.make(ID, **options), skip_render_check=False)


@pytest.mark.parametrize("options", [{}, *CASES], ids=case_name)
def test_pettingzoos_checks(options):
    api_test(hn_env.aec_env(**options))
    parallel_api_test(hn_env.parallel_env(**options))
    seed_test(lambda: hn_env.aec_env(**options))
    parallel_seed_test(lambda: hn_env.parallel_env(**options))


def test_pettingzoos_registry_state_and_conversions():
    aec, parallel = (
        pettingzoo.make(form, "HighHopes-v0", players=5) for form in ("aec", "parallel")
    )
    assert aec.possible_agents == parallel.possible_agents == [f"player_{n}" for n in range(5)]
    state_test(aec, parallel)
    api_test(parallel_to_aec(parallel))
    parallel_api_test(aec_to_parallel(aec))


@pytest.mark.parametrize(
    "imports", ["hn_env, gymnasium, pettingzoo", "gymnasium, pettingzoo, hn_env"]
)
def test_the_order_of_imports_does_not_matter(imports):
    code = (
        f"import {imports}; gymnasium.spec('HighHopes-v0'); pettingzoo.spec('aec', 'HighHopes-v0')"
    )
    assert subprocess.run([sys.executable, "-W", "error", "-c", code]).returncode == 0


def test_the_usual_wrappers():
    env = gymnasium.make(ID, actions="continuous", render_mode="ansi_list")
    env = wrappers.RecordEpisodeStatistics(
        wrappers.RescaleAction(wrappers.TimeLimit(env, 99), 0, 1)
    )
    env = wrappers.FrameStackObservation(wrappers.NormalizeObservation(env), 3)
    env = wrappers.FlattenObservation(wrappers.NormalizeReward(wrappers.ClipAction(env)))
    env.reset(seed=0)
    for _ in range(24):
        observation, _, terminated, _, info = env.step(np.array([2.0], np.float32))
    assert terminated
    assert observation.shape == (3 * len(hn_env.OBSERVATION_NAMES),)
    assert info["episode"]["r"] == pytest.approx(info["margin"])
    assert len(env.render()) == 25


def test_an_action_rescaled_in_float32_may_reach_either_end():
    def limits(env, actions):
        env.reset(seed=0)
        return [env.step(np.float32([action]))[0].tolist() for action in actions]

    for low, high in [(0.1, 0.9), (-0.3, 0.7), (0.45, 0.55), (100, 101.3)]:
        env = gymnasium.make(ID, actions="continuous", preset="cash")
        rescaled = wrappers.RescaleAction(env, np.float32(low), np.float32(high))
        assert limits(rescaled, [low, high]) == limits(env, [-1, 1])


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_a_generator_that_is_set_seeds_the_matches(make):
    def matches(generator, seed=None):
        env, seen = make(ID), []
        env.np_random = np.random.default_rng(generator)
        for first in (seed, None):
            env.reset(seed=first)
            seen.append([env.step(np.array([12]))[0].tolist() for _ in range(8)])
        assert seen[0] != seen[1]
        return seen

    assert matches(1) == matches(1) != matches(2)
    assert matches(1, seed=5) == matches(2, seed=5)


def test_what_torchrl_and_minari_rely_on():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gymnasium.make(ID, frameskip=1)
    pool = hn_env.Pool(["half", "random", "pacer"], weights=[1, 2, 3], alike=0.5)
    env = gymnasium.make(ID, rules=hn_env.Rules(3, purse=9), opponents=pool, actions="exact")
    recovered = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    first, second = (
        [each.reset(seed=1), *(each.step(4) for _ in range(3))] for each in (env, recovered)
    )
    assert data_equivalence(first, second, exact=True)
    assert first[-1][2]
    assert len({tuple(step[-1]) for step in first}) == 1
    with pytest.raises(hn_env.InputError, match="the fields of a Pool"):
        gymnasium.make(ID, opponents={"half": 2})


def test_the_usual_vector_wrappers():
    env = wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(ID, num_envs=5, deals=1))
    env = wrappers.vector.NormalizeReward(wrappers.vector.NormalizeObservation(env))
    env = wrappers.vector.DictInfoToList(env)
    env.reset(seed=0)
    ends = []
    for _ in range(14):
        *_, terminated, _, infos = env.step(np.full(5, 12))
        ends += infos if terminated.all() else []
    assert len(ends) == 3 * 5
    assert all(end["episode"]["l"] == 4 for end in ends)
    assert all(end["episode"]["r"] == pytest.approx(end["margin"]) for end in ends)


ON_POLICY = {"n_steps": 16, "batch_size": 16, "n_epochs": 1}
OFF_POLICY = {"learning_starts": 8, "batch_size": 8, "buffer_size": 500, "train_freq": 4}
MAKERS = {
    "gymnasium": lambda **options: gymnasium.make(ID, **options),
    "learner": lambda **options: VecMonitor(VecCheckNan(LearnerVecEnv(3, **options))),
    "every seat": lambda **options: VecNormalize(VecFrameStack(EverySeatVecEnv(1, **options), 2)),
}


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.parametrize(
    ("algorithm", "actions", "settings"),
    [
        (PPO, "ladder", ON_POLICY),
        (PPO, "continuous", ON_POLICY),
        (A2C, "ladder", {}),
        (DQN, "ladder", OFF_POLICY),
        (SAC, "continuous", OFF_POLICY),
        (MaskablePPO, "exact", ON_POLICY),
    ],
)
def test_stock_algorithms_train(algorithm, actions, settings, maker):
    torch.set_num_threads(1)
    env = MAKERS[maker](actions=actions, players=5, deals=2, add_proceeds="ask")
    model = algorithm(
        "MlpPolicy", env, seed=0, device="cpu", policy_kwargs={"net_arch": [8]}, **settings
    )
    before = model.policy.parameters_to_vector()
    after = model.learn(16 * model.n_envs).policy.parameters_to_vector()
    assert np.isfinite(after).all()
    assert not np.array_equal(before, after)


def test_sb3_makes_the_environment_from_its_id_and_gets_pictures():
    assert PPO("MlpPolicy", ID, device="cpu").action_space.n == 24
    env = make_vec_env(ID, 2, seed=0)
    env.reset()
    before = env.get_images()
    env.step([5, 5])
    after = env.get_images()
    assert before[0].shape == after[1].shape == (320, 640, 3)
    assert not np.array_equal(before[0], after[0])


def test_sb3_evaluates_a_policy_by_its_margin():
    class Passer:
        def predict(self, observations, **options):
            return np.zeros(len(observations), int), None

    env = VecMonitor(LearnerVecEnv(4, opponents=["fair"], deals=1, add_proceeds="never"))
    mean, spread = evaluate_policy(Passer(), env, n_eval_episodes=8)
    assert (mean, spread) == pytest.approx(((8 - 52 / 6) * 24 / 52, 0), abs=1e-6)


@pytest.mark.parametrize("make", [LearnerVecEnv, EverySeatVecEnv])
def test_sb3_is_told_of_each_episode_what_its_monitor_would_tell(make):
    options = {"players": 3, "preset": "cash", "add_proceeds": "ask", "reward": "raw_margin"}
    told = []
    for env in (make(2, **options), VecMonitor(make(2, **options))):
        model = PPO("MlpPolicy", env, seed=0, device="cpu", **ON_POLICY).learn(1)
        told.append([(episode["r"], episode["l"]) for episode in model.ep_info_buffer])
    assert len(told[0]) == 2 * env.num_envs
    assert np.allclose(*told, atol=1e-4)
