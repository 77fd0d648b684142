"""A class, from its first download to its grades."""

import csv
import json
import shlex
import shutil
from types import SimpleNamespace

import pytest

from cli import hn_here, json_here
from handing_in import bot, zipped
from hn_env import InputError, Rules
from hn_tournaments import league, load_result, submit

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("league_story")]

ROSTER = """\
First name,Last name,ID number,Email address,Groups
Student,North,s1,north@example.org,A
Student,South,s2,south@example.org,A
Student,East,s3,east@example.org,B
Student,West,s4,west@example.org,B
Student,Absent,s5,absent@example.org,B
=Student,Broken,s6,broken@example.org,B
"""
POINTS = """
[grades]
entered = 50
beats = { pass = 70 }
rank = { 1 = 100 }
late_penalty = 5
"""


def download(path, files):
    """As Moodle packs one."""
    path.write_bytes(
        zipped({f"{who}_assignsubmission_file_/my_bot.py": text for who, text in files.items()})
    )
    return path


FIRST_WEEK = {
    "Student North_11": bot(0, "print('north talks')"),
    "Student South_12": bot(0),
    "Student East_13": bot(5),
    "=Student Broken_16": bot("SECRET_OF_BROKEN"),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    desk = tmp_path_factory.mktemp("course")
    cup, seen = desk / "cup", SimpleNamespace()
    settings = league.init(
        cup, rules=Rules(players=3), matches=300, workers=1, deadline="2999-01-01 12:00 UTC"
    )
    text = settings.read_text().replace("baselines = true", 'baselines = ["pass"]') + POINTS
    settings.write_text(text)
    (desk / "roster.csv").write_text(ROSTER)
    seen.invited = league.invite(cup, roster=desk / "roster.csv")
    seen.first = submit(download(desk / "week1.zip", FIRST_WEEK), cup)
    seen.withdrawn = league.withdraw(cup, "s3")

    # The teacher downloads after the deadline, which makes nobody in the download late.
    settings.write_text(text.replace("2999", "2001"))
    better = {"Student North_11": bot("view.purse // 2", "print('north talks')")}
    seen.second = submit(download(desk / "week2.zip", FIRST_WEEK | better), cup)
    (desk / "mailed.py").write_text(bot(1))
    seen.mailed = submit(desk / "mailed.py", cup, name="student west")

    seen.standings = (cup / "leaderboard.json").read_bytes()
    seen.final = league.final(cup, budget=600, seed=5)
    seen.grades = league.grades(cup)
    seen.desk, seen.cup = desk, cup
    return seen


def test_everybody_gets_a_verdict_under_their_own_name(course):
    assert course.first.accepted == {"Student North": 1, "Student South": 1, "Student East": 1}
    (refused,) = (each for each in course.first.verdicts if each.status == "refused")
    assert (refused.name, refused.email) == ("=Student Broken", "broken@example.org")
    assert "SECRET_OF_BROKEN" in refused.message
    assert "(my_bot.py, line 5)" in refused.message
    assert str(course.desk) not in json.dumps(refused.to_dict())


def test_the_second_week_stores_only_what_changed(course):
    assert course.second.accepted == {"Student North": 2, "Student South": 1, "Student East": 1}
    statuses = {each.name: (each.status, each.late) for each in course.second.verdicts}
    assert statuses["Student North"] == ("accepted", False)
    assert statuses["Student South"] == ("unchanged", False)
    assert course.second.result.in_parts
    assert course.second.result["Student North"].rank == 1


def test_a_withdrawal_outlasts_the_next_download(course):
    for result in (course.withdrawn.result, course.second.result, course.final):
        assert "Student East" not in [row.name for row in result.leaderboard]
    assert (course.cup / "submissions/Student East/v1/files/my_bot.py").exists()


def test_a_file_after_the_deadline_is_marked_late(course):
    (verdict,) = course.mailed.verdicts
    assert (verdict.name, verdict.late) == ("Student West", True)
    assert verdict.message.endswith("It is marked late.")


def test_the_final_is_kept_apart_and_freezes_the_entries(course):
    assert (course.cup / "leaderboard.json").read_bytes() == course.standings
    assert load_result(course.cup / "final").leaderboard == course.final.leaderboard
    assert league.final(course.cup).leaderboard == course.final.leaderboard
    with pytest.raises(InputError, match="entries are frozen"):
        submit(course.desk / "mailed.py", course.cup, name="Student Absent")
    with pytest.raises(InputError, match="another --seed"):
        league.final(course.cup, seed=6)


def test_the_finals_own_command_repeats_it(course, tmp_path):
    copy = shutil.copytree(course.cup, tmp_path / "cup")
    _, *words = shlex.split(course.final.command)
    words[words.index(str(course.cup))] = copy
    stored = json.loads((course.cup / "final/leaderboard.json").read_text())
    assert json_here(*words) == stored


def test_a_final_writes_its_report_again_and_tells_of_its_damage(course, tmp_path, caplog):
    copy = shutil.copytree(course.cup, tmp_path / "cup")
    (copy / "final/report.html").unlink()
    assert league.final(copy, places=3).leaderboard == course.final.leaderboard
    assert "--seed 5" in (copy / "final/report.html").read_text("utf-8")
    store = copy / "final/results.sqlite"
    store.write_bytes(store.read_bytes()[:5_000])
    assert league.status(copy).final is None
    assert "is damaged" in caplog.text
    with pytest.raises(InputError, match="plays the same final again"):
        league.grades(copy)


def test_a_review_adds_its_tips_to_its_authors_page(course, tmp_path):
    copy = shutil.copytree(course.cup, tmp_path / "cup")
    league.withdraw(copy, ["Student North", "Student West"])
    graded = league.grades(copy, out=tmp_path / "out", review=True)
    helped = [each for each in graded if "What to change" in each.feedback.read_text("utf-8")]
    assert [each.feedback for each in helped] == [tmp_path / "out/feedback/Student South.html"]


def test_the_gradebook_has_everybody_with_their_points(course):
    with (course.cup / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["id"]: row for row in csv.DictReader(file)}
    assert {id: (row["status"], row["beats"], row["points"]) for id, row in rows.items()} == {
        "s1": ("ranked", "pass", "100"),
        "s2": ("ranked", "", "50"),
        "s3": ("withdrawn", "", ""),
        "s4": ("ranked", "pass", "65"),
        "s5": ("nothing", "", "0"),
        "s6": ("refused", "", "0"),
    }
    assert rows["s6"]["name"] == "'=Student Broken"
    assert float(rows["s1"]["margin"]) == round(course.final["Student North"].margin, 5)


def test_a_feedback_page_has_only_its_own_errors_and_output(course):
    pages = {each.standing.name: each.feedback.read_text("utf-8") for each in course.grades}
    assert [name for name in pages if "SECRET_OF_BROKEN" in pages[name]] == ["=Student Broken"]
    assert [name for name in pages if "north talks" in pages[name]] == ["Student North"]
    assert [name for name in pages if "Student South" in pages[name]] == ["Student South"]
    assert "You handed in nothing." in pages["Student Absent"]
    assert "costs 5 points" in pages["Student West"]


def test_status_tells_the_whole_story(course):
    shown = " ".join(hn_here("league", "status", course.cup).split())
    for phrase in ("It has passed", "frozen", "Student West ranked, late 1", "SECRET_OF_BROKEN"):
        assert phrase in shown
    document = json.loads(json.dumps(league.status(course.cup).to_dict()))
    assert document["up_to_date"]
    assert document["final"]["seed"] == 5
    assert {"kind": "same_play", "entrants": ["Student South", "pass"]} in [
        {"kind": flag["kind"], "entrants": sorted(flag["entrants"])} for flag in document["flags"]
    ]
    assert "bid alike." in shown
