"""Checking a bot, and handing it in."""

import json
import shutil
from pathlib import Path

import pytest

from classroom import bot_file, start_hn
from cli import ROOT, hn
from hn_agents import load_bots
from hn_env import InputError, Rules
from hn_tournaments import Limits, check, load_result, run_tournament, submit

QUICK = {"baselines": False, "matches": 60}


def test_a_sound_bot_passes_and_sees_where_it_stands():
    output = hn("check", ROOT / "examples" / "my_bot.py").stdout
    assert output.count("  ok ") == 4
    assert "tactician" in output


def test_a_failure_exits_non_zero_and_points_at_the_line(tmp_path):
    output = hn("check", bot_file(tmp_path / "six.py", "return view.purses[5]"), code=1).stdout
    assert "at 3 players: IndexError" in output
    assert "(six.py, line 5)" in output


@pytest.mark.parametrize(
    ("body", "top", "failed"),
    [
        ("return os.urandom(1)[0] % 9", "import os", "reproducible"),
        ("seen.append(1)\nreturn len(seen) % 7 + len(seen) // 999", "seen = []", "reproducible"),
        ("return sum(range(20_000)) % 9", "", "fast"),
        ("return None if view.lots_left == 1 else 1", "", "legal"),
        ("return 1", "import helper_that_is_missing", "loads"),
    ],
)
def test_each_check_can_fail(tmp_path, body, top, failed):
    limits = Limits(cpu_ms_per_bid=0.05)
    (report,) = check(bot_file(tmp_path / "bot.py", body, top=top), limits=limits, seed=1)
    assert [finding.check for finding in report.findings if not finding.passed] == [failed]


def test_a_new_version_replaces_the_old_which_is_kept(tmp_path):
    cup = tmp_path / "cup"
    first = bot_file(tmp_path / "Вера.py", "return 0")
    rival = bot_file(tmp_path / "rival" / "bot.py", "return 2").parent
    assert submit([first, rival], cup, **QUICK).result["Вера"].rank == 2

    output = hn(
        "submit", bot_file(tmp_path / "v2.py", "return 9"), "--name", "Вера", "--to", cup
    ).stdout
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


def test_two_submissions_at_once_lose_nothing(tmp_path):
    cup = tmp_path / "cup"
    files = [bot_file(tmp_path / f"{name}.py", "return 3") for name in ("a", "b")]
    runs = [
        start_hn("submit", file, "--to", cup, "--no-baselines", "--matches", 60) for file in files
    ]
    for run in runs:
        errors = run.communicate()[1]
        assert run.returncode == 0, errors
    rows = json.loads((cup / "leaderboard.json").read_text())["leaderboard"]
    assert [row["name"] for row in rows] == ["a", "b"]


def test_a_competition_of_format_1_plays_by_its_own_settings(tmp_path):
    cup = shutil.copytree(Path(__file__).parents[1] / "golden" / "competition-1", tmp_path / "cup")
    result = submit([], cup).result
    assert (result.rules, result.seed) == (Rules(players=5, purse=10), 3)
    assert [row.name for row in result.leaderboard] == ["third", "pass"]
    with pytest.raises(InputError, match="This competition has players = 5"):
        submit([], cup, rules=Rules())


def test_in_a_collection_each_authors_folder_names_the_bot(tmp_path):
    for path in ("north/work/bot.py", "south/work/bot.py", "east/mine.py", "a?b/mine.py", "top.py"):
        bot_file(tmp_path / "class" / path, "return 1")
    submitted = submit(tmp_path / "class", tmp_path / "cup", **QUICK)
    assert set(submitted.accepted) == {"north", "south", "east", "top"}
    assert [report.name for report in submitted.refused] == ["a?b"]
    with pytest.raises(InputError, match="is a competition"):
        load_bots(tmp_path / "cup")


def test_names_that_would_clash_or_escape_are_refused(tmp_path):
    one, other = (bot_file(tmp_path / folder / "mine.py", "return 1") for folder in "ab")
    with pytest.raises(InputError, match="would both be 'mine'"):
        submit([one, other], tmp_path / "cup")
    with pytest.raises(InputError, match="can't name a submission"):
        submit(one, tmp_path / "cup", name="../up")
    assert not (tmp_path / "cup").exists()
