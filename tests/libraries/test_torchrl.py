"""TorchRL, unmodified. `make test-libraries` runs this folder, which `make test` leaves out."""

import gymnasium
import numpy as np
import pytest
from torchrl.envs import GymEnv, PettingZooWrapper
from torchrl.envs.utils import check_env_specs

import hn_env

ID = "hn_env:HighHopes-v0"


@pytest.mark.parametrize(
    "options",
    [{}, {"actions": "continuous", "history": True}, {"actions": "exact", "add_proceeds": "ask"}],
)
def test_a_rollout_is_the_episode_that_gymnasium_plays(options):
    env = GymEnv(ID, categorical_action_encoding=True, **options)
    check_env_specs(env)
    env.set_seed(4)
    rollout = env.rollout(100)
    plain = gymnasium.make(ID, **options)
    # TorchRL resets once to seed, and once more to begin.
    plain.reset(seed=4)
    plain.reset()
    steps = [plain.step(action) for action in rollout["action"].numpy()]
    assert np.array_equal(rollout["next", "observation"], [step[0] for step in steps])
    assert rollout["next", "terminated"].ravel().tolist() == [step[2] for step in steps]
    assert steps[-1][2]
    assert rollout["next", "reward"].sum() == pytest.approx(steps[-1][4]["margin"], abs=1e-4)


def test_torchrl_skips_frames_by_itself():
    assert len(GymEnv(ID, frame_skip=2).rollout(100)) == 12


def test_a_mistyped_keyword_is_still_named():
    with pytest.raises(hn_env.InputError, match="Did you mean 'players'"):
        GymEnv(ID, player=5)


def test_every_seat_as_an_agent():
    env = PettingZooWrapper(hn_env.parallel_env(players=5, history=True))
    check_env_specs(env)
    rollout = env.rollout(100)
    assert rollout["player", "observation"].shape == (10, 5, 128)
    assert rollout["next", "player", "reward"].sum() == pytest.approx(0, abs=1e-4)
