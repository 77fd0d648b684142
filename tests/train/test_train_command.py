import json
import runpy
import subprocess
import sys
import tomllib

import pytest
from matplotlib.image import imread

from cli import HN, ROOT, hn, hn_here
from hn_agents import load_bot
from hn_cli.app import app
from hn_env import InputError, Rules
from hn_train import saved_settings

CHATTY = """
from hn_env import Bot

print("Loading")

class Chatty(Bot):
    def bid(self, view):
        return 3
"""


@pytest.mark.slow
def test_a_killed_run_resumes_from_its_folder_alone(tmp_path, capsys):
    (tmp_path / "chatty.py").write_text(CHATTY)
    (tmp_path / "run.toml").write_text(
        "steps = 100_000_000\nseed = 1\nlearners = 64\ninterval = 3_000\neval_matches = 60\n"
        "[rules]\npurse = 9\ndeals = 2\n"
    )
    out = tmp_path / "my agent"
    flags = ["--config", "run.toml", "--out", out, "--seed", "2", "--rule", "deals=3"]
    command = [*HN, "train", *flags, "--opponents", "chatty.py"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, encoding="utf-8") as first:
        reported = any("3,072 steps" in line for line in first.stderr)
        first.kill()
    assert reported

    app(["train", "--out", str(out), "--resume", "--steps=9000", "--json"], standalone_mode=False)
    result = json.loads(capsys.readouterr().out)
    assert result["seed"] == 2
    assert [row["steps"] for row in result["evaluations"]][:4] == [0, 3_072, 6_144, 9_216]
    assert result["best"]["margin"] == max(row["margin"] for row in result["evaluations"])
    assert tomllib.loads((out / "settings.toml").read_text())["rules"] == {"purse": 9, "deals": 3}
    assert imread(out / "curve.png").std() > 0.05
    bot = load_bot(out)
    assert (bot.name, bot.policy.trained_for) == ("my agent", (Rules(purse=9, deals=3),))


def test_bad_settings_are_refused_before_anything_is_written(tmp_path):
    assert "hold_back=1" in hn("train", "--players", 4, code=1, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("no_picture")
def test_set_changes_any_setting_and_comes_before_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run.toml").write_text("learners = 64\neval_matches = 30\n")
    typed = ["out=2024", "learners = 16", "hidden=[8, 4]", "learning-rate=.01", "steps=1e2"]
    typed += ["opponents=half,pacer", "history=True", "activation='tanh'", "rules.deals=2"]
    hn_here("train", "--config", "run.toml", "--set=purse=9", *(f"--set={each}" for each in typed))
    saved = saved_settings("2024")
    assert (saved.learners, saved.eval_matches, saved.steps, saved.hidden) == (16, 30, 100, (8, 4))
    assert (saved.learning_rate, saved.history, saved.activation) == (0.01, True, "tanh")
    assert (saved.opponents, saved.games) == (("half", "pacer"), (Rules(deals=2, purse=9),))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--set entropy", "takes NAME=VALUE"),
        ("--set entrpy=0.1", "Did you mean 'entropy'"),
        ("--set entropy=0,1", "entropy must be a number from 0 to 1, not '0,1'"),
        ("--set steps=5 --steps 6", "steps is given twice, as 6 and as 5"),
        ("--set deals=2 --rule deals=3", "deals is given twice"),
        ("--set rules={deals=2}", "one rule at a time"),
    ],
)
def test_set_refuses_what_it_cannot_understand(flags, message):
    with pytest.raises(InputError, match=message):
        hn_here("train", *flags.split())


def test_the_example_trains_an_entrant(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["train_agent.py", "1"])
    runpy.run_path(str(ROOT / "examples" / "train_agent.py"))
    assert "alone among tactician" in capsys.readouterr().out
    assert load_bot("runs/example").name == "example"
