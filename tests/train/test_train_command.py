import json
import runpy
import subprocess
import sys
import tomllib

from matplotlib.image import imread

from cli import HN, ROOT, hn
from hn_agents import load_bot
from hn_cli.app import app
from hn_env import Rules

CHATTY = """
from hn_env import Bot

print("Loading")

class Chatty(Bot):
    def bid(self, view):
        return 3
"""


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


def test_the_example_trains_an_entrant(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["train_agent.py", "1"])
    runpy.run_path(str(ROOT / "examples" / "train_agent.py"))
    assert "alone among tactician" in capsys.readouterr().out
    assert load_bot("runs/example").name == "example"
