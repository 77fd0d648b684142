"""The files that the releases made, and how today's results are held to them.

They are never made again. These tests use only public names and the `hn` command.
"""

import json
import shutil

import pytest

from cli import ROOT

# Release 1 is the commit 636bbea, and release 2 is d1a4b81.
RELEASES = {number: ROOT / "tests" / "golden" / f"release-{number}" for number in (1, 2)}
GOLDEN = RELEASES[1]


def golden(name, release=1):
    return json.loads((RELEASES[release] / name).read_text("utf-8"))


def copied(name, folder, release=1):
    return shutil.copytree(RELEASES[release] / name, folder / name.rpartition("/")[2])


def plain(value):
    """In JSON's own types."""
    return json.loads(json.dumps(value, default=lambda array: array.tolist()))


def assert_kept(old, new, tolerance=1e-9, at="$"):
    """Every old key has its old value. Keys may be added at any depth."""
    if isinstance(old, dict):
        assert isinstance(new, dict), at
        for key, value in old.items():
            assert key in new, f"{at}.{key} is gone"
            assert_kept(value, new[key], tolerance, f"{at}.{key}")
    elif isinstance(old, list):
        assert isinstance(new, list), at
        assert len(new) == len(old), at
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_kept(*pair, tolerance, f"{at}[{index}]")
    else:
        assert type(new) is type(old), at
        assert new == (pytest.approx(old, abs=tolerance) if isinstance(old, float) else old), at


def assert_same_shape(old, new, at="$"):
    """Every old key holds the same type. A list may have any length, and a null may be filled."""
    if old is not None:
        assert type(new) is type(old), at
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{at}.{key} is gone"
            assert_same_shape(value, new[key], f"{at}.{key}")
    elif isinstance(old, list) and old:
        assert new, f"{at} is empty"
        for index, item in enumerate(new):
            assert_same_shape(old[0], item, f"{at}[{index}]")
