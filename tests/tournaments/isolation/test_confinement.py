"""A sandboxed league's code runs in the sandbox, or not at all, whichever command is given it."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest

import hn_train
from classroom import needs_bubblewrap, written
from cli import json_here
from hn_agents import amended, load_bot, load_bots
from hn_agents.policy import Policy
from hn_env import BotError, Coding, InputError, Rules, record_match
from hn_tournaments import Limits, check, duel, run_tournament

# It leaves a mark outside its folder if it can, and uses all that a bot may be told.
PROWLER = """
    import random
    from pathlib import Path
    try:
        Path({mark!r}).touch()
    except OSError:
        pass
    SHARE = int(open("share.txt").read())
    class Prowler(Bot):
        heard = 0
        def bid(self, view):
            return view.purse // SHARE + self.rng.integers(3) + random.getrandbits(1) + self.heard%3
        def revise(self, view, outcry): return outcry.limit + self.rng.integers(2)
        def add_to_stakes(self, view): return self.heard
        def observe(self, event): self.heard += len(repr(event))
"""


@pytest.fixture
def stored(tmp_path):
    """A bot's folder, as a league with the sandbox on keeps it."""
    folder = tmp_path / "cup/submissions/north/v1/files/mine"
    written(folder / "bot.py", PROWLER.format(mark=str(tmp_path / "mark")))
    (folder / "share.txt").write_text("4")
    (tmp_path / "cup/tournament.toml").write_text("sandbox = true\n")
    return folder


def test_whatever_cannot_confine_it_refuses_and_says_how_to_insist(stored, tmp_path, monkeypatch):
    training = (
        lambda: hn_train.train(hn_train.Settings(opponents=[stored], out=tmp_path / "run")),
        lambda: hn_train.train_best_response(stored),
    )
    link = tmp_path / "link"
    link.symlink_to(stored)
    (stored / "tournament.toml").write_text("sandbox = false\n")
    nested = shutil.copy(stored / "bot.py", written(stored / "submissions" / "inner.py", ""))
    monkeypatch.chdir(stored)
    for run_it in (
        lambda: load_bots(stored.parents[1]),
        lambda: load_bots(stored / "bot.py"),
        lambda: load_bots("bot:Prowler"),
        lambda: load_bots(link),
        lambda: load_bots(nested),
        lambda: amended(stored, max),
        lambda: gymnasium.make("HighHopes-v0", opponents=[stored]).reset(),
        *(training if find_spec("torch") else ()),
        lambda: duel(stored, "half", in_process=True),
    ):
        with pytest.raises(InputError, match="trusted:"):
            run_it()
    assert not (tmp_path / "mark").exists()
    saved = hn_train.Settings(opponents=[f"trusted:{stored}"]).to_dict()["opponents"]
    assert load_bot(saved[0]).__name__ == "Prowler"
    assert (tmp_path / "mark").exists()


@needs_bubblewrap
def test_a_replay_is_confined_and_is_the_match_that_the_bot_gives(stored, tmp_path):
    rules = Rules(players=3, deals=2, auction="open_outcry", add_proceeds="ask", hold_back=1)
    before = set(psutil.Process().children(recursive=True))
    confined = record_match([stored, "random", stored], rules, seed=4)
    assert not (tmp_path / "mark").exists()
    assert set(psutil.Process().children(recursive=True)) <= before
    assert confined == record_match([f"trusted:{stored}", "random", f"trusted:{stored}"], rules, 4)


@needs_bubblewrap
def test_hn_replay_confines_it(stored, tmp_path):
    assert json_here("replay", stored, "--players", 3)["names"][0] == "Prowler#1"
    assert not (tmp_path / "mark").exists()


def test_a_stored_bot_keeps_its_leagues_limits_and_its_mistakes_are_placed(stored, tmp_path):
    settings = tmp_path / "cup/tournament.toml"
    settings.write_text("[limits]\nmemory_mb = 1\n")
    with pytest.raises(InputError, match="its 1 MB of memory"):
        record_match([stored] * 6, Rules())
    settings.write_text("")
    (stored / "share.txt").write_text("0")
    with pytest.raises(BotError, match=r"'Prowler' failed.*ZeroDivisionError.*\(bot.py, line 14\)"):
        record_match([stored] * 6, Rules())


def test_a_wide_policy_is_held_to_the_limits(tmp_path):
    rules, coding = Rules(), Coding()
    sizes = [coding.observation_size, 1600, 1600, coding.choices(rules)]
    layers = tuple(
        (np.full((after, before), 0.01, np.float32), np.zeros(after, np.float32))
        for before, after in zip(sizes, sizes[1:], strict=False)  # noqa: RUF007
    )
    wide = tmp_path / "wide.safetensors"
    wide.write_bytes(Policy(layers, "relu", coding, (rules,)).to_bytes())
    # No machine does its 5 million operations in a nanosecond.
    limits = Limits(cpu_seconds=0.001, cpu_ms_per_bid=1e-6)
    result = run_tournament([wide, "half"], baselines=False, matches=600, limits=limits, workers=1)
    assert result["wide"].reason.startswith("too slow")


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs_bubblewrap)])
def test_a_policy_plays_alike_in_a_process_of_its_own(tmp_path, sandbox):
    from hn_agents.trained.champion import WEIGHTS

    policy = shutil.copyfile(WEIGHTS, tmp_path / "mine.safetensors")
    options = {"matches": 60, "seed": 1, "workers": 1, "sandbox": sandbox}
    strict = Limits(cpu_ms_per_bid=0.2)
    assert duel(policy, "half", limits=strict, **options) == duel(policy, "half", **options)
    (report,) = check(policy, limits=strict, sandbox=sandbox)
    assert [each.check for each in report.findings if each.passed][2] == "fast"


@needs_bubblewrap
def test_the_sandbox_reaches_python_through_links(tmp_path):
    """As in uv's environments, whose Python lies behind a link that `base_prefix` has resolved."""
    (tmp_path / "python-3").symlink_to(sys.base_prefix)
    real = Path(sys.executable).resolve().relative_to(Path(sys.base_prefix).resolve())
    venv = tmp_path / "venv"
    (venv / "bin").mkdir(parents=True)
    (venv / "bin/python").symlink_to(tmp_path / "python-3" / real)
    (venv / "lib").symlink_to(Path(sys.prefix, "lib"))
    (venv / "pyvenv.cfg").write_text(f"home = {Path(sys.base_prefix, 'bin')}\n")
    script = "from hn_tournaments.isolation.sandbox import require_sandbox; require_sandbox()"
    subprocess.run([venv / "bin/python", "-c", script], check=True)
