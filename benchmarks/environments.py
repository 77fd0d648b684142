"""The speed of the engine and the environments, at six players under the default rules.

A decision is one seat's bid, and a table-step is one lot at one table. Each function plays whole
matches, resets included, with observations computed. Actions are drawn beforehand.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

SECONDS = 1.5


class Rate(NamedTuple):
    """Per CPU-second of this process, in all of its threads."""

    decisions: float
    table_steps: float

    def __str__(self) -> str:
        return f"{self.decisions:>13,.0f} decisions/s {self.table_steps:>13,.0f} table-steps/s"


def measure(play: Callable[[], tuple[int, int]], seconds: float) -> Rate:
    """Time `play`, which returns its decisions and table-steps. Its first call is left out."""
    play()
    decisions = steps = 0
    start = time.process_time()
    while (spent := time.process_time() - start) < seconds:
        made, taken = play()
        decisions += made
        steps += taken
    return Rate(decisions / spent, steps / spent)


def batched_engine(seconds: float = SECONDS, batch: int = 2048) -> Rate:
    """`Tables`, with an observation for every seat before every bid."""
    from hn_env import Rules, Tables

    rules = Rules()
    rng = np.random.default_rng(0)
    limits = rng.integers(0, rules.purse + 1, (rules.deals, rules.lots, batch, rules.players))

    def play() -> tuple[int, int]:
        tables = Tables(rules, rng.integers(2**63), np.arange(batch))
        for deal in limits:
            for lot in deal:
                tables.observations()
                tables.sell(lot)
            tables.settle()
        tables.margins()
        return limits.size, limits.size // rules.players

    return measure(play, seconds)


def filling_memory(seconds: float = SECONDS, batch: int = 2048) -> Rate:
    """The limit for `batched_engine`: merely filling a new array of its observations' size."""
    from hn_env import OBSERVATION_NAMES, Rules

    rules = Rules()
    steps, shape = rules.deals * rules.lots, (batch * rules.players, len(OBSERVATION_NAMES))

    def play() -> tuple[int, int]:
        for _ in range(steps):
            np.empty(shape, np.float32).fill(0.5)
        return steps * batch * rules.players, steps * batch

    return measure(play, seconds)


def vector_env(seconds: float = SECONDS, num_envs: int = 4096, **options) -> Rate:
    """`gymnasium.make_vec`: a learner and five default opponents at each table."""
    import gymnasium

    env = gymnasium.make_vec("hn_env:HighHopes-v0", num_envs=num_envs, **options)
    rules = env.rules
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(rules.deals * rules.lots)]
    env.reset(seed=0)

    def play() -> tuple[int, int]:
        for action in actions:
            env.step(action)
        # This step only resets the tables, so it takes time and counts for nothing.
        env.step(actions[0])
        steps = len(actions) * num_envs
        return steps * rules.players, steps

    return measure(play, seconds)


def vector_env_with_history(seconds: float = SECONDS) -> Rate:
    return vector_env(seconds, history=True)


def gymnasium_env(seconds: float = SECONDS) -> Rate:
    """`gymnasium.make`, with its usual wrappers: a learner and five default opponents."""
    import gymnasium

    env = gymnasium.make("hn_env:HighHopes-v0")
    rules = env.unwrapped.rules
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(rules.deals * rules.lots)]
    env.reset(seed=0)

    def play() -> tuple[int, int]:
        for action in actions:
            env.step(action)
        env.reset()
        return len(actions) * rules.players, len(actions)

    return measure(play, seconds)


def parallel_env(seconds: float = SECONDS) -> Rate:
    """One PettingZoo Parallel environment, with an agent in each seat."""
    import hn_env

    env = hn_env.parallel_env()
    rules = env.rules
    env.reset(seed=0)
    for seat, agent in enumerate(env.agents):
        env.action_space(agent).seed(seat)
    actions = [
        {agent: env.action_space(agent).sample() for agent in env.agents}
        for _ in range(rules.deals * rules.lots)
    ]

    def play() -> tuple[int, int]:
        for action in actions:
            env.step(action)
        env.reset()
        return len(actions) * rules.players, len(actions)

    return measure(play, seconds)
