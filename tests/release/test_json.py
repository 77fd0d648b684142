"""What `--json` printed in a release, it still prints."""

import pytest

from cli import json_here
from release.pinned import assert_kept, assert_same_shape, copied, golden
from release.runs import EXACT_JSON, EXACT_JSON_2, SHAPED_JSON, SHAPED_JSON_2

EXACT = {1: EXACT_JSON, 2: EXACT_JSON_2}


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    copied("bots", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("release", "name"), [(n, name) for n in EXACT for name in EXACT[n]])
def test_old_keys_keep_their_values(release, name):
    assert_kept(golden(f"json/{name}.json", release), json_here(*EXACT[release][name].split()))


@pytest.mark.parametrize("name", SHAPED_JSON)
def test_old_keys_keep_their_types(name):
    assert_same_shape(golden(f"json/{name}.json"), json_here(*SHAPED_JSON[name].split()))


def test_the_keys_of_a_leagues_commands_keep_their_types():
    for name, command in SHAPED_JSON_2.items():
        assert_same_shape(golden(f"json/{name}.json", 2), json_here(*command.split()), at=name)
