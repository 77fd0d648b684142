"""Each environment plays the episode that it played in release 1."""

from pkgutil import resolve_name

import gymnasium
import pettingzoo
import pytest

from release.episodes import EPISODES, episode
from release.pinned import assert_kept, golden


@pytest.mark.parametrize("name", EPISODES)
def test_a_seeded_episode_is_the_same(name):
    # Observations are float32.
    assert_kept(golden(f"episodes/{name}.json"), episode(name), tolerance=1e-6)


def test_the_entry_points_make_what_the_registries_make():
    old = golden("entry-points.json")
    spec = gymnasium.spec("HighHopes-v0")
    for key in ("entry_point", "vector_entry_point"):
        assert resolve_name(old[key]) is resolve_name(getattr(spec, key))
    for form in ("parallel", "aec"):
        made = pettingzoo.make(form, "HighHopes-v0")
        assert type(resolve_name(old[form])().unwrapped) is type(made.unwrapped)
