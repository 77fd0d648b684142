"""Minari, unmodified: what its collector stores, its recovered environment plays again."""

import gymnasium
import minari
import numpy as np
import pytest

from hn_env import Pool, Rules


@pytest.mark.parametrize("data_format", ["hdf5", "arrow"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rules": Rules.preset("cash", players=3), "actions": "continuous", "history": True},
        {"players": 3, "actions": "exact", "opponents": Pool(["random", "half"], [1, 2], 0.5)},
    ],
)
def test_a_dataset_plays_again_in_its_recovered_environment(options, data_format):
    env = gymnasium.make("hn_env:HighHopes-v0", **options)
    collector = minari.DataCollector(env, record_infos=True, data_format=data_format)
    collector.action_space.seed(0)
    for seed in (1, 2**64 - 1):
        collector.reset(seed=seed)
        while not collector.step(collector.action_space.sample())[2]:
            pass
    collector.create_dataset("hopes-v0")

    dataset = minari.load_dataset("hopes-v0")
    recovered = dataset.recover_environment()
    assert recovered.unwrapped.rules == env.unwrapped.rules
    abouts = dataset.storage.get_episode_metadata(range(2))
    for episode, about in zip(dataset, abouts, strict=True):
        first, _ = recovered.reset(seed=int(about["seed"]))
        steps = [recovered.step(action) for action in episode.actions]
        assert np.array_equal(episode.observations, [first, *(step[0] for step in steps)])
        assert episode.infos["margin"][-1] == pytest.approx(episode.rewards.sum())
        assert episode.infos["margin"][-1] == steps[-1][4]["margin"]
