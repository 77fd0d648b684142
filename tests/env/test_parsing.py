"""A TOML or JSON file that is out of all proportion gets one line, like any other mistake."""

import pytest

from hn_env import InputError, Replay
from hn_env.support.files import parse_json, read_toml
from hn_env.support.formats import Format

HUGE = {
    "digits": ("9" * 5000, "100 digits"),
    "fewer digits": ("-" + "9" * 101, "100 digits"),
    "brackets": ("[" * 5000 + "]" * 5000, "100 deep"),
    "fewer brackets": ("[" * 150 + "]" * 150, "100 deep"),
}
HUGE_TOML = {
    "hexadecimal": ("0x" + "f" * 5000, "100 digits"),
    "dotted key": ("{" + "a." * 200 + "a = 1}", "100 deep"),
    "longer key": ("{" + "a." * 200_000 + "a = 1}", "1,000 dots"),
}


@pytest.mark.parametrize("kind", HUGE | HUGE_TOML)
def test_toml(kind, tmp_path):
    value, message = (HUGE | HUGE_TOML)[kind]
    (file := tmp_path / "settings.toml").write_text(f"seed = {value}")
    with pytest.raises(InputError, match=rf"^.*settings\.toml is not valid TOML: .*{message}\.$"):
        read_toml(file, Format("settings"))


@pytest.mark.parametrize("kind", HUGE)
def test_json(kind, tmp_path):
    value, message = HUGE[kind]
    (file := tmp_path / "match.json").write_text(f'{{"seed": {value}}}')
    with pytest.raises(InputError, match=rf"^.*match\.json: .* JSON: .*{message}\.$"):
        Replay.load(file)


def test_what_is_in_proportion_is_read():
    assert parse_json(f'{{"a": [[{2**64}, "{"9" * 5000}"]]}}'.encode("utf-16"))["a"][0][0] == 2**64
