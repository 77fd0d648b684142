"""Handing bots in from the organiser's machine."""

import json
import shutil
import sys

import pytest

from classroom import bot_file, start_hn
from cli import ROOT, hn_here
from handing_in import bot, write, zipped
from hn_agents import load_bots
from hn_env import InputError, Rules
from hn_tournaments import league, load_result, run_tournament, submit

QUICK = {"rules": Rules(3), "baselines": False, "matches": 60, "workers": 1}


@pytest.mark.slow
def test_a_new_version_replaces_the_old_which_is_kept(tmp_path):
    cup = tmp_path / "cup"
    first = bot_file(tmp_path / "Вера.py", "return 0")
    rival = bot_file(tmp_path / "rival" / "bot.py", "return 2").parent
    assert submit([first, rival], cup, **QUICK).result["Вера"].rank == 2

    second = bot_file(tmp_path / "v2.py", "return 9")
    output = hn_here("submit", second, "--name", "Вера", "--to", cup, "--workers", 1)
    assert "replaces version 1" in output
    assert [row.name for row in load_result(cup).leaderboard] == ["Вера", "rival"]
    assert "up 1" in output
    assert "down 1" in output
    assert (cup / "submissions/Вера/v1/files/Вера.py").read_text() == first.read_text()
    result = load_result(cup)
    assert run_tournament(cup, **QUICK, seed=result.seed).leaderboard == result.leaderboard


def test_what_fails_its_check_is_not_stored(tmp_path):
    (tmp_path / "helper.py").write_text("LIMIT = 3")
    needy = bot_file(tmp_path / "needy.py", "return helper.LIMIT", top="import helper")
    two = tmp_path / "two.py"
    two.write_text("from hn_agents import Half\nclass A(Half): pass\nclass B(Half): pass\n")
    submitted = submit(
        [needy, two, bot_file(tmp_path / "fine.py", "return 1")], tmp_path / "cup", **QUICK
    )
    assert submitted.accepted == {"fine": 1}
    assert "No module named 'helper'" in submitted.refused[0].findings[0].detail
    assert "submit a folder with a bot.py" in submitted.refused[0].findings[0].detail
    assert "holds 2 bots" in submitted.refused[1].findings[0].detail
    assert [row.name for row in submitted.result.leaderboard] == ["fine"]


@pytest.mark.slow
def test_two_submissions_at_once_lose_nothing(tmp_path):
    cup = tmp_path / "cup"
    files = [bot_file(tmp_path / f"{name}.py", "return 3") for name in ("a", "b")]
    flags = ("--no-baselines", "--matches", 60, "--workers", 1)
    runs = [start_hn("submit", file, "--to", cup, *flags) for file in files]
    for run in runs:
        errors = run.communicate()[1]
        assert run.returncode == 0, errors
    rows = json.loads((cup / "leaderboard.json").read_text())["leaderboard"]
    assert [row["name"] for row in rows] == ["a", "b"]


def test_a_competition_of_format_1_plays_by_its_own_settings(tmp_path):
    cup = shutil.copytree(ROOT / "tests" / "golden" / "competition-1", tmp_path / "cup")
    result = submit([], cup, workers=1).result
    assert (result.rules, result.seed) == (Rules(players=5, purse=10), 3)
    assert [row.name for row in result.leaderboard] == ["third", "pass"]
    with pytest.raises(InputError, match="This competition has players = 5"):
        submit([], cup, rules=Rules())


def test_in_a_collection_each_authors_folder_names_the_bot(tmp_path):
    for path in ("north/work/bot.py", "south/work/bot.py", "east/mine.py", "top.py"):
        bot_file(tmp_path / "class" / path, "return 1")
    submitted = submit(tmp_path / "class", tmp_path / "cup", **QUICK)
    assert set(submitted.accepted) == {"north", "south", "east", "top"}
    with pytest.raises(InputError, match="is a competition"):
        load_bots(tmp_path / "cup")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows can't make these folders.")
def test_a_name_that_windows_cannot_store_is_refused_alone(tmp_path):
    for name in ("north", "nul", "a?b"):
        bot_file(tmp_path / "class" / name / "mine.py", "return 1")
    submitted = submit(tmp_path / "class", tmp_path / "cup", **QUICK)
    assert set(submitted.accepted) == {"north"}
    assert {report.name for report in submitted.refused} == {"nul", "a?b"}
    assert "Windows" in {each.name: each.message for each in submitted.verdicts}["nul"]
    assert [each.name for each in league.status(tmp_path / "cup").participants] == ["north"]


def test_a_command_that_we_suggest_can_be_pasted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert 'hn submit PATH --to "spring cup"' in hn_here("league", "init", "spring cup")
    with pytest.raises(InputError, match='hn league init "a&b"'):
        league.status("a&b")


def test_names_that_would_clash_or_escape_are_refused(tmp_path):
    one, other = (bot_file(tmp_path / folder / "mine.py", "return 1") for folder in "ab")
    with pytest.raises(InputError, match="would both be 'mine'"):
        submit([one, other], tmp_path / "cup")
    with pytest.raises(InputError, match="can't name a submission"):
        submit(one, tmp_path / "cup", name="../up")
    assert not (tmp_path / "cup").exists()


def test_a_name_that_no_disk_could_hold_blocks_nobody_else(tmp_path):
    files = {"all.zip": zipped({f"{'x' * 300}/a.py": bot(1), "north/a.py": bot(2)})}
    submitted = submit(write(tmp_path, files) / "all.zip", tmp_path / "cup", **QUICK)
    assert (submitted.accepted, len(submitted.refused)) == ({"north": 1}, 1)


@pytest.mark.parametrize("to", ["localhost:8000", "10.0.0.5:8000/", "cup.example.org"])
def test_half_an_address_makes_no_league(tmp_path, monkeypatch, to):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HN_TOKEN", "" if ":" in to else "hn_0")
    with pytest.raises(InputError, match="starts as in http://"):
        hn_here("submit", "bot.py", "--to", to)
    with pytest.raises(InputError, match="is a server's address"):
        submit("bot.py", f"http://{to}")
    assert not list(tmp_path.iterdir())
