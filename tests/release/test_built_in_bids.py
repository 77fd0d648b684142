"""A built-in plays as its version did. `NAME-N.json` holds the bids of version N."""

import json

import pytest

from hn_agents import ALL_BUILT_INS, HEURISTICS
from hn_agents.built_in import VERSIONS
from release.bids import assert_same_bids, bids
from release.pinned import GOLDEN

FOLDER = GOLDEN.parent / "built-ins"


def test_each_built_in_is_at_its_latest_pinned_version():
    pinned = [path.stem.rpartition("-") for path in FOLDER.glob("*.json")]
    assert dict(sorted((name, int(version)) for name, _, version in pinned)) == VERSIONS
    assert VERSIONS.keys() == ALL_BUILT_INS.keys()


@pytest.mark.parametrize(("name", "version"), VERSIONS.items())
def test_a_built_in_bids_as_its_version_did(name, version):
    old = json.loads((FOLDER / f"{name}-{version}.json").read_text("utf-8"))
    assert_same_bids(old, bids(ALL_BUILT_INS[name]), network=name not in HEURISTICS)
