"""The speed of other game environments, measured as `environments.py` measures ours.

They play other games, with smaller observations. They need the `bench` extra. Where they take
actions from outside, those are drawn beforehand too.
"""

import itertools
import random

import numpy as np
from environments import SECONDS, Rate, measure

AUCTION = "first_sealed_auction(players=5)"
_GAMES = 200


def pgx_kuhn_poker(seconds: float = SECONDS, batch: int = 8192) -> Rate:
    """pgx's Kuhn poker, jitted and batched: the faster of its two usual ways to start new games."""
    return max(_pgx_auto_reset(seconds / 2, batch), _pgx_whole_games(seconds / 2, batch))


def _pgx_auto_reset(seconds: float, batch: int) -> Rate:
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("kuhn_poker")
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    keys = list(jax.random.split(jax.random.PRNGKey(0), (24, batch)))
    actions = list(jax.random.randint(jax.random.PRNGKey(1), (24, batch), 0, 2))
    state = jax.jit(jax.vmap(env.init))(keys[0])

    def play() -> tuple[int, int]:
        nonlocal state
        for action, key in zip(actions, keys, strict=True):
            state = step(state, action, key)
        state.observation.block_until_ready()
        return len(actions) * batch, len(actions) * batch

    return measure(play, seconds)


def _pgx_whole_games(seconds: float, batch: int) -> Rate:
    import jax
    import pgx

    env = pgx.make("kuhn_poker")
    init, step = jax.jit(jax.vmap(env.init)), jax.jit(jax.vmap(env.step))
    keys = list(jax.random.split(jax.random.PRNGKey(0), (8, batch)))
    actions = list(jax.random.randint(jax.random.PRNGKey(1), (3, batch), 0, 2))
    # A game has a third move only after a pass and a bet. A finished game makes no decision.
    third = int((~step(step(init(keys[0]), actions[0]), actions[1]).terminated).sum())
    decisions = len(keys) * (2 * batch + third)

    def play() -> tuple[int, int]:
        for key in keys:
            state = init(key)
            for action in actions:
                state = step(state, action)
        state.observation.block_until_ready()
        return decisions, decisions

    return measure(play, seconds)


def open_spiel_raw(seconds: float = SECONDS) -> Rate:
    """OpenSpiel's sealed auction through `pyspiel`, with the mover's observation tensor."""
    import pyspiel

    game = pyspiel.load_game(AUCTION)
    rng = random.Random(0)
    # Chance's moves are drawn beforehand as well, which spares the peer some Python.
    scripts, decisions = [], 0
    for _ in range(_GAMES):
        state, script = game.new_initial_state(), []
        while not state.is_terminal():
            script.append((not state.is_chance_node(), rng.choice(state.legal_actions())))
            state.apply_action(script[-1][1])
        scripts.append(script)
        decisions += sum(decides for decides, _ in script)

    def play() -> tuple[int, int]:
        for script in scripts:
            state = game.new_initial_state()
            for decides, action in script:
                if decides:
                    state.observation_tensor()
                state.apply_action(action)
            state.returns()
        return decisions, decisions

    return measure(play, seconds)


def open_spiel_rl_environment(seconds: float = SECONDS) -> Rate:
    """The same game through OpenSpiel's `rl_environment`, with its smaller kind of tensor."""
    from open_spiel.python import rl_environment

    env = rl_environment.Environment(
        AUCTION, observation_type=rl_environment.ObservationType.OBSERVATION
    )
    env.seed(0)
    shares = itertools.cycle(np.random.default_rng(0).random(1000).tolist())

    def play() -> tuple[int, int]:
        decisions = 0
        for _ in range(_GAMES):
            step = env.reset()
            while not step.last():
                seen = step.observations
                legal = seen["legal_actions"][seen["current_player"]]
                step = env.step([legal[int(next(shares) * len(legal))]])
                decisions += 1
        return decisions, decisions

    return measure(play, seconds)


def axelrod_tournament(seconds: float = SECONDS) -> Rate:
    """A round robin of twelve of Axelrod's simplest strategies, with its results, in one process.

    Axelrod plays a match between two deterministic strategies once and repeats it from a cache,
    so there is one repetition, of matches long enough to outweigh the fixed cost of the results.
    """
    import axelrod

    names = (
        *("Cooperator", "Defector", "Alternator", "TitForTat", "TitFor2Tats", "TwoTitsForTat"),
        *("Grudger", "WinStayLoseShift", "SuspiciousTitForTat", "AntiTitForTat", "Bully", "Random"),
    )
    turns = 5_000
    decisions = len(names) * (len(names) + 1) * turns

    def play() -> tuple[int, int]:
        players = [getattr(axelrod, name)() for name in names]
        axelrod.Tournament(players, turns=turns, repetitions=1, seed=0).play(progress_bar=False)
        return decisions, decisions // 2

    return measure(play, seconds)


def cartpole_ppo(seconds: float = SECONDS) -> Rate:
    """Stable-Baselines3's PPO on CartPole, at its defaults."""
    from stable_baselines3 import PPO

    model = PPO("MlpPolicy", "CartPole-v1", seed=0, device="cpu")

    def play() -> tuple[int, int]:
        model.learn(model.n_steps, reset_num_timesteps=False)
        return model.n_steps, model.n_steps

    return measure(play, seconds)
