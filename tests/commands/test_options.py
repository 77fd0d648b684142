"""What all the commands do alike."""

import builtins
import os

import pytest

import hn_cli
from classroom import bot_file
from cli import hn, hn_here
from hn_tournaments import load_result

QUICK = ("--no-baselines", "--rule", "deals=1", "--matches", 1)


@pytest.mark.parametrize("command", ["", "bots", "league", "league init"])
def test_help_shows_no_value_after_a_flag(command):
    shown = hn_here(*command.split(), "--help")
    assert "Show this message" in shown
    assert "<bool>" not in shown


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        (
            "--players 5 --players 3",
            "--players is given more than once, and only the last counts: 3",
        ),
        ("--players 3 --limit memory_mb=99 --limit memory-mb=500", "--limit memory_mb is given"),
        ("--players 3 --limit memory_mb=500 --limit hang_seconds=5 --json --json", ""),
    ],
)
def test_a_value_that_replaces_another_is_remarked_on(tmp_path, caplog, flags, warning):
    hn_here("tournament", "half", "pass", *QUICK, *flags.split(), "--out", tmp_path)
    assert load_result(tmp_path).rules.players == 3
    assert warning in caplog.text
    assert ("more than once" in caplog.text) == bool(warning)


@pytest.mark.parametrize("command", ["train", "league init"])
def test_so_it_is_in_every_command(caplog, command):
    hn_here(*command.split(), "--seed", 1, "--seed", 2, "--help")
    assert "--seed is given more than once" in caplog.text


def test_a_tilde_is_the_home_folder_where_no_shell_expands_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    bot_file(tmp_path / "home" / "mine.py", "return 1")
    hn_here("tournament", "~/mine.py", "half", *QUICK, "--in-process", "--out=~/results")
    assert load_result(tmp_path / "home" / "results")["MyBot"].status == "ok"
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_a_tournament_that_ranks_nobody_fails(tmp_path):
    broken = bot_file(tmp_path / "broken.py", "return None")
    hn_here("tournament", broken, "half", *QUICK, "--in-process", code=0)
    hn_here("tournament", broken, *QUICK, "--in-process", code=1)


@pytest.mark.slow
def test_a_command_leaves_the_other_cores_to_its_workers(tmp_path):
    count = "import psutil\nopen('threads', 'w').write(str(psutil.Process().num_threads()))"
    bot = bot_file(tmp_path / "counter.py", "return 1", top=count)
    plain = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}

    def threads(**variables):
        hn("tournament", bot, "half", *QUICK, "--in-process", cwd=tmp_path, env=plain | variables)
        return int((tmp_path / "threads").read_text())

    assert threads() == threads(OMP_NUM_THREADS="1")


def test_ctrl_c_during_the_first_imports_is_a_clean_end(monkeypatch):
    def interrupted(*arguments):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(builtins, "__import__", interrupted)
    with pytest.raises(SystemExit, match="130"):
        hn_cli.main()
