"""A stored run outlives changes to the built-ins."""

import shlex

import pytest

from classroom import bot_file
from cli import hn_here
from hn_agents import BUILT_INS, Half
from hn_agents.built_in import VERSIONS
from hn_env import InputError, Rules
from hn_tournaments import load_result, run_tournament

QUICK = {"rules": Rules(3, deals=1), "matches": 1, "seed": 1, "workers": 1}


class Newcomer(Half):
    name = "newcomer"


@pytest.fixture
def upgrade(monkeypatch):
    """Calling it adds a built-in."""
    monkeypatch.setitem(VERSIONS, Newcomer.name, 1)
    return lambda: monkeypatch.setitem(BUILT_INS, Newcomer.name, Newcomer)


def names(result):
    return {row.name for row in result.leaderboard}


def test_a_built_in_is_known_by_its_version_and_not_by_its_file(tmp_path, monkeypatch):
    first = run_tournament(["half", "pass"], **QUICK, baselines=False, out=tmp_path)
    monkeypatch.setitem(BUILT_INS, "half", type("Moved", (Half,), {"name": "half"}))
    assert run_tournament(out=tmp_path, resume=True) == first
    monkeypatch.setitem(VERSIONS, "half", 2)
    with pytest.raises(InputError, match="half has changed"):
        run_tournament(out=tmp_path, resume=True)


def test_a_stored_run_keeps_its_baselines_in_its_command_too(tmp_path, upgrade):
    named = "pass"
    first = run_tournament(named, **QUICK, out=tmp_path / "out")
    upgrade()
    assert names(run_tournament(named, **QUICK)) == {*names(first), "newcomer"}
    for entrants in (named, ()):
        resumed = run_tournament(entrants, **QUICK, out=tmp_path / "out", resume=True)
        assert resumed.leaderboard == first.leaderboard
    hn_here(*shlex.split(resumed.command)[1:], "--out", tmp_path / "again")
    assert load_result(tmp_path / "again").leaderboard == first.leaderboard


def test_a_built_in_that_is_no_baseline_is_just_named_in_the_command():
    command = run_tournament("closer", **QUICK).command
    assert command == "hn tournament closer --players 3 --rule deals=1 --matches 1 --seed 1"


def test_a_users_folder_keeps_a_name_that_a_later_built_in_takes(tmp_path, monkeypatch, upgrade):
    monkeypatch.chdir(tmp_path)
    bot_file(tmp_path / "newcomer" / "bot.py", "return 0", "newcomer")
    first = run_tournament("newcomer", **QUICK, out="out", in_process=True)
    upgrade()
    assert run_tournament("newcomer", out="out", resume=True).leaderboard == first.leaderboard
    both = run_tournament("newcomer", **QUICK, in_process=True)
    assert names(both) == {*names(first), "newcomer (built-in)"}
    assert both["newcomer"].margin < both["newcomer (built-in)"].margin
