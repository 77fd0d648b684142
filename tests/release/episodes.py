"""A seeded episode of each environment, with fixed actions."""

import gymnasium
import numpy as np
import pettingzoo

import hn_env
from release.pinned import plain


def gym():
    env = gymnasium.make("hn_env:HighHopes-v0", players=5, deals=3)
    steps, over = [env.reset(seed=1)], False
    while not over:
        steps.append(env.step(5 * len(steps) % 24))
        over = steps[-1][2]
    return [*steps, env.reset()]


def gym_exact():
    options = {"players": 3, "purse": 4, "deals": 2, "actions": "exact", "reward": "raw_margin"}
    env = gymnasium.make("hn_env:HighHopes-v0", opponents=["half", "fair"], **options)
    return [env.reset(seed=2), env.step(3), env.step(5)]


def gym_vector():
    pool = hn_env.Pool(["tactician", "random", "adaptive"], weights=[1, 2, 1], alike=0.25)
    options = {"players": 3, "opponents": pool, "reward": "expected_win", "refine": 2}
    envs = gymnasium.make_vec("hn_env:HighHopes-v0", num_envs=2, **options)
    return [envs.reset(seed=3), *(envs.step(np.array([9 * n, 46 - 7 * n])) for n in range(5))]


def parallel():
    env = pettingzoo.make(
        "parallel", "HighHopes-v0", players=3, preset="cash", actions="continuous"
    )
    steps = [env.reset(seed=4)]
    while env.agents:
        heights = np.float32([[(3 * seat + len(steps)) % 8 / 4 - 1] for seat in range(3)])
        steps.append(env.step(dict(zip(env.agents, heights, strict=True))))
    return steps


def aec():
    env = pettingzoo.make("aec", "HighHopes-v0", players=3, add_proceeds="ask", reward="win")
    env.reset(seed=5)
    steps = []
    for agent in env.agent_iter():
        steps.append([agent, *env.last()])
        env.step(None if steps[-1][3] else 7 * len(steps) % 24)
    return steps


def _sb3(envs, seed):
    envs.seed(seed)
    rows = np.arange(envs.num_envs)
    return [envs.reset(), *(envs.step((7 * rows + 5 * n + 3) % 24) for n in range(4))]


def sb3_learner():
    from hn_env.sb3 import LearnerVecEnv

    return _sb3(LearnerVecEnv(2, players=3, opponents=["pacer", "random"]), 6)


def sb3_every_seat():
    from hn_env.sb3 import EverySeatVecEnv

    return _sb3(EverySeatVecEnv(2, players=3, auction="first_price"), 7)


EPISODES = {
    play.__name__: play
    for play in (gym, gym_exact, gym_vector, parallel, aec, sb3_learner, sb3_every_seat)
}


def episode(name):
    return plain(EPISODES[name]())
