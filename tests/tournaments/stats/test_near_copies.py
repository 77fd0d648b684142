"""A thin disguise is flagged, and simple or unrelated bots are not."""

import numpy as np
import pytest
from calibration_flags import formula

from hn_agents import Master, Tactician
from hn_tournaments import load_result, run_tournament


class Richer(Master):
    name = "richer"

    def bid_batch(self, views):
        return super().bid_batch(views) + 1


class Shaky(Tactician):
    name = "shaky"

    def bid_batch(self, views):
        return super().bid_batch(views) * 0.9 + self.rng.integers(2, size=len(views))


class Heir(Tactician):
    name = "heir"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies")
    simple = [formula(f"limit {k}", lambda v, k=k: np.full(len(v), k)) for k in (5, 6)]
    simple += [formula(f"purse / {k}", lambda v, k=k: v.purse // k) for k in (3, 4)]
    field = [Richer, Shaky, Heir, *simple, "master", "champion", "tactician", "half", "random"]
    terms = {"baselines": False, "matches": 6, "seed": 1, "in_process": True}
    return run_tournament(field, out=folder, **terms), folder


def test_only_the_disguises_are_flagged_each_with_its_original(played):
    flags = {(flag.kind, *flag.entrants) for flag in played[0].flags}
    assert flags == {
        ("near_copy", "master", "richer"),
        ("near_copy", "tactician", "shaky"),
        ("same_play", "tactician", "heir"),
    }


def test_the_evidence_is_stored_with_the_run(played):
    result, folder = played
    (flag,) = (each for each in result.to_dict()["flags"] if "richer" in each["entrants"])
    assert flag["headline"] == "richer may be master in a thin disguise."
    # Where master is all in, a chip more is no more.
    assert flag["chips_more"] == [pytest.approx(0.7, abs=0.35)]
    assert load_result(folder).flags == result.flags
