import re
from dataclasses import fields

import pytest

from cli import ROOT
from hn_agents import Pacer
from hn_env import InputError, Rules
from hn_train import Settings

TOML = 'algo = "dqn"\nplayers = [5, 6]\nopponents = "pacer"\n\n[rules]\npurse = 9\n'


@pytest.mark.parametrize("data", [TOML.encode(), TOML.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_file_is_read_as_any_editor_saves_it(tmp_path, data):
    (tmp_path / "run.toml").write_bytes(data)
    settings = Settings.from_toml(tmp_path / "run.toml", steps=7)
    assert settings.games == (Rules(5, purse=9), Rules(6, purse=9))
    assert (settings.algo, settings.opponents, settings.steps) == ("dqn", ("pacer",), 7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stesp = 5", "Did you mean 'steps'"),
        ("version = 2", "comes from a newer release"),
        pytest.param("#" * 2**20, "over 1 MB", id="huge"),
        ("purse = 5", r"goes under \[rules\]"),
        ("[rules]\nsteps = 5", "no rule called 'steps'"),
        ("[rules]\nplayers = 5", "a setting of its own"),
        ("rules = 5", "rules must be a table"),
        ("steps = ", "not valid TOML.*line 1"),
        ("steps = 0", "steps must be a whole number from 1"),
        ('steps = "many"', "steps must be a whole number"),
        ("seed = -1", "seed must be"),
        ('algo = "sac"', "algo must be one of 'ppo', 'maskable-ppo', 'a2c', 'dqn'"),
        ('objective = "fun"', "objective must be one of"),
        ('objective = "wins"\nwin_bonus = 5', "win_bonus adds to"),
        ("learning_rate = nan", "learning_rate must be a number from 0 to 1"),
        ('self_play = "no"', "true or false"),
        ("revising = true", 'Nobody can revise.*"english"'),
        ("players = 4", "hold_back=1"),
        ("players = []", "players must not be empty"),
        ("opponents = [3]", "A bot is a subclass"),
        ("hidden = [64, 100000]", "hidden must be"),
        ("learners = 65536\nrollout = 4096", "learners × rollout"),
        ('actions = "exact"', "maskable-ppo"),
        ('algo = "maskable-ppo"\nplayers = [5, 6]', "Several table sizes"),
        ('algo = "maskable-ppo"\npreset = "cash"', "26,401 bids"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "run.toml").write_text(text + "\n")
    with pytest.raises(InputError, match=message):
        Settings.from_toml(tmp_path / "run.toml")


def test_a_file_that_cannot_be_read_is_refused(tmp_path):
    with pytest.raises(InputError, match="Can't read the settings"):
        Settings.from_toml(tmp_path / "run.toml")
    (tmp_path / "run.toml").write_text(TOML, encoding="utf-16")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        Settings.from_toml(tmp_path / "run.toml")


def test_saved_opponents_mean_the_same_from_any_folder(monkeypatch):
    monkeypatch.chdir(ROOT / "examples")
    saved = Settings(opponents=["all-in", "my_bot.py", Pacer]).to_dict()["opponents"]
    assert saved == [
        "all-in",
        str(ROOT / "examples" / "my_bot.py"),
        "pacer",
    ]


def test_the_docs_name_every_setting():
    named = re.findall(
        r"`(\w+)`", (ROOT / "docs/reference/training-settings.md").read_text("utf-8")
    )
    assert {field.name for field in fields(Settings)} <= set(named)
