"""What `--json` printed in release 1, it still prints."""

import pytest

from cli import hn_json
from release.pinned import assert_kept, assert_same_shape, copied, golden
from release.runs import EXACT_JSON, SHAPED_JSON


@pytest.mark.parametrize("name", EXACT_JSON)
def test_old_keys_keep_their_values(name, tmp_path):
    copied("bots", tmp_path)
    assert_kept(golden(f"json/{name}.json"), hn_json(*EXACT_JSON[name].split(), cwd=tmp_path))


@pytest.mark.parametrize("name", SHAPED_JSON)
def test_old_keys_keep_their_types(name, tmp_path):
    copied("bots", tmp_path)
    printed = hn_json(*SHAPED_JSON[name].split(), cwd=tmp_path)
    assert_same_shape(golden(f"json/{name}.json"), printed)
