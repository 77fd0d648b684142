"""`HighHopesSelfPlay-v0`: every seat of many tables, in Gymnasium's vector form."""

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers

import hn_env
from hn_env import InputError, Rules

ID = "hn_env:HighHopesSelfPlay-v0"


@pytest.mark.parametrize("auction", ["english", "open_outcry"])
def test_each_table_is_the_parallel_environment_on_its_seed(auction):
    options = {"players": 3, "auction": auction, "history": True, "add_proceeds": "ask"}
    many, one = gymnasium.make_vec(ID, num_envs=6, **options), hn_env.parallel_env(**options)
    assert many.num_envs == 6
    many.action_space.seed(0)
    rows, by_agent = many.reset(seed=4)[0], one.reset(seed=5)[0]
    while one.agents:
        assert rows in many.observation_space
        assert np.array_equal(rows[3:], list(by_agent.values()))
        actions = many.action_space.sample()
        rows, rewards, over, _, info = many.step(actions)
        by_agent, paid, _, _, infos = one.step(dict(zip(one.agents, actions[3:], strict=True)))
        assert rewards[3:].tolist() == list(paid.values())
        assert over.tolist() == [not one.agents] * 6
    assert info["margin"][3:].tolist() == [each["margin"] for each in infos.values()]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_it_resets_itself_and_takes_the_usual_wrappers(mode):
    env = gymnasium.make_vec(ID, 10, rules=Rules(5, 1), autoreset_mode=mode, render_mode="ansi")
    env = wrappers.vector.RecordEpisodeStatistics(env)
    env.reset(seed=0)
    ends = [env.step(np.arange(10) * 2)[-1] for _ in range(6)]
    returns = [info["episode"]["r"] for info in ends if "episode" in info]
    assert len(returns) == (2 if mode == "NextStep" else 3)
    assert np.reshape(returns, (-1, 5)).sum(axis=1) == pytest.approx(0)
    assert np.abs(returns).min() > 0
    assert len(env.render()) == 10


def test_wrong_sizes_and_keywords_are_explained():
    for options, message in [
        ({"num_envs": 64}, "multiple of the 6 players, such as 66"),
        ({"num_envs": 6, "preset": "cash", "players": 5}, "multiple of the 5 players"),
        ({"num_envs": 6, "opponents": "half"}, "no opponents"),
        ({"num_envs": 6, "player": 3}, "Did you mean 'players'"),
    ]:
        with pytest.raises(InputError, match=message):
            gymnasium.make_vec(ID, **options)
    with pytest.raises(InputError, match="make_vec"):
        gymnasium.make(ID)


@pytest.mark.parametrize("make", [hn_env.parallel_env, hn_env.aec_env])
def test_an_unknown_keyword_lists_only_those_that_are_taken(make):
    with pytest.raises(InputError, match="Choose from") as refusal:
        make(num_envs=4)
    assert "opponents" not in str(refusal.value)
    assert "render_mode" in str(refusal.value)
