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
from gymnasium.utils.env_checker import check_env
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
        {"preset": "cash", "reward": "win"},
        {"auction": "first_price", "scoring": "stakes", "reward": "expected_win"},
    ]
)
CASES = [
    {**size, **next(VARIANTS), "actions": actions, "deals": 2}
    for size in SIZES
    for actions in ("ladder", "exact", "continuous")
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
