"""Teams, aliases, new names, and entries that are on no roster."""

import pytest

from classroom import bot_file
from cli import hn_here, json_here
from handing_in import bot, write
from hn_env import InputError
from hn_tournaments import league, run_tournament
from hn_tournaments.league import serving
from hn_tournaments.league.grading.sheets import gradebook_ids
from hn_tournaments.league.people.participants import everyone
from leagues import SMALL, by_name, hand_in, pass_every_check, small_league

MOODLE = """\
Name,Email,Groups
Seat North,n@example.org,A
Seat South,s@example.org,A
Seat East,e@example.org,B
"""
CANVAS = """\
Student,ID,SIS Login ID,Crew
"North, Seat",11,n,Red
"South, Seat",12,s,Red
"East, Seat",13,e,Blue
"""


@pytest.fixture
def cup(tmp_path, monkeypatch):
    pass_every_check(monkeypatch)
    return small_league(tmp_path / "cup")


def invite(cup, roster, **options):
    (file := cup.folder.with_name("roster.csv")).write_text(roster)
    return league.invite(cup.folder, roster=file, **options)


def download(cup, files, week=1):
    folder = cup.folder.with_name(f"week {week}")
    return hand_in(cup, write(folder, {name: bot(limit) for name, limit in files.items()}))


def entries(cup):
    return {name: (each.team, each.version) for name, each in by_name(cup).items()}


def test_each_member_has_a_token_for_the_teams_one_entry(cup, tmp_path):
    (tmp_path / "roster.csv").write_text(CANVAS)
    flags = ("--roster", tmp_path / "roster.csv", "--column", "team=Crew")
    invited = json_here("league", "invite", cup.folder, *flags)
    assert [each["team"] for each in invited] == ["Red", "Red", "Blue"]
    north, south, east = (serving.sign_in(cup, each["token"]) for each in invited)
    assert north.author == south.author != east.author
    hand_in(cup, bot_file(tmp_path / "one.py", "return 1"), "Seat South")
    assert entries(cup) == {
        "Seat East": ("Blue", None),
        "Seat North": ("Red", 1),
        "Seat South": ("Red", 1),
    }
    with pytest.raises(InputError, match="enters with Red"):
        league.withdraw(cup.folder, "Seat North")
    assert league.revoke(cup.folder, "Red") == ["Red", "Seat North", "Seat South"]
    assert serving.sign_in(cup, invited[0]["token"]) is None
    league.invite(cup.folder, "Seat North", team="")
    assert entries(cup)["Seat North"] == (None, None)


@pytest.mark.parametrize("roster_first", [True, False])
def test_a_download_by_group_goes_to_the_rosters_groups(cup, roster_first):
    files = {"A_31_assignsubmission_file/bot.py": 1, "B_32_assignsubmission_file/bot.py": 2}
    steps = [lambda: invite(cup, MOODLE), lambda: download(cup, files)]
    for step in steps if roster_first else reversed(steps):
        step()
    assert entries(cup) == {"Seat East": ("B", 1), "Seat North": ("A", 1), "Seat South": ("A", 1)}
    assert not league.status(cup.folder).warnings


@pytest.mark.parametrize("column", [{"team": "Crew"}, {}, None])
def test_a_canvas_group_is_one_entry_whichever_member_sends_it(cup, column):
    if column is not None:
        invite(cup, CANVAS, column=column)
    download(cup, {"group1_11_9001_bot.py": 1, "group2_13_9002_bot.py": 2})
    second = download(cup, {"group1_12_9003_bot.py": 3, "group2_13_9002_bot.py": 2}, week=2)
    assert [(each.status, each.version) for each in second] == [("accepted", 2), ("unchanged", 1)]
    versions = {name: version for name, (_, version) in entries(cup).items()}
    people = {"Seat North": 2, "Seat South": 2, "Seat East": 1}
    assert versions == ({"group1": 2, "group2": 1} if column is None else people)


def test_someone_whom_a_canvas_group_never_named_is_pointed_out(cup):
    invite(cup, CANVAS)
    download(cup, {"red_11_9001_bot.py": 1, "blue_13_9002_bot.py": 2})
    (warning,) = league.status(cup.folder).warnings
    assert "in no team, and handed in nothing: Seat South." in warning


def test_members_who_hand_in_different_bots_are_told_so(cup):
    invite(cup, CANVAS, column={"team": "Crew"})
    same = download(cup, {"northseat_11_9001_a.py": 1, "southseat_12_9002_a.py": 1})
    assert [(each.name, each.status) for each in same] == [("Red", "accepted")]
    (differ,) = download(cup, {"northseat_11_9003_a.py": 2, "southseat_12_9004_a.py": 3}, week=2)
    assert "different bots for one team" in differ.message
    assert differ.version == 1


def test_an_entry_on_no_roster_is_pointed_out_and_can_be_given_to_its_author(cup, caplog):
    north, *_ = invite(cup, MOODLE)
    files = {"S. Nord_7_assignsubmission_file/bot.py": 1}
    download(cup, files)
    shown = " ".join(hn_here("league", "status", cup.folder).split())
    assert "are on no roster: S. Nord." in shown
    assert "handed in nothing: Seat East, Seat North and Seat South." in shown
    league.rename(cup.folder, "S. Nord", "Seat North")
    assert [each.status for each in download(cup, files, week=2)] == ["unchanged"]
    found = by_name(cup)["Seat North"]
    assert (found.status, found.email, len(by_name(cup))) == ("ranked", "n@example.org", 3)
    assert serving.sign_in(cup, north.token).id == found.participant
    with pytest.raises(InputError, match="another participant's name"):
        league.rename(cup.folder, "Seat South", "Seat North")


def test_a_slip_in_an_invitation_is_caught_or_can_be_removed(cup, caplog):
    invite(cup, MOODLE)
    with pytest.raises(InputError, match=r"Did you mean 'n@example\.org'"):
        league.invite(cup.folder, "n@exampel.org")
    (slip,) = league.invite(cup.folder, "Seat Nroth")
    assert "Did you mean 'Seat North'" in caplog.text
    assert json_here("league", "remove", cup.folder, "Seat Nroth")["names"] == ["Seat Nroth"]
    assert serving.sign_in(cup, slip.token) is None
    assert list(by_name(cup)) == ["Seat East", "Seat North", "Seat South"]


def test_a_new_name_or_an_alias_keeps_the_versions_the_matches_and_the_history(cup, tmp_path):
    for name, limit in (("a  b", 1), ("a b", 2), ("north", 9), ("gone", 3)):
        hand_in(cup, bot_file(tmp_path / f"{name}.py", f"return {limit}"))
    league.remove(cup.folder, "gone")
    before = by_name(cup)
    assert [each.status for each in before.values()] == ["ranked"] * 3

    result = league.rename(cup.folder, "north", "Seat North", alias="Fox").result
    assert result["Fox"].margin == pytest.approx(before["north"].row.margin)
    assert "north" not in (cup.folder / "report.html").read_text("utf-8").casefold()
    assert [each.rows[0].name for each in serving.history(cup)] == ["Fox", "Fox"]
    played = run_tournament(cup.folder, **SMALL)
    assert len(played.leaderboard) == 3
    assert played["Fox"].rank == 1
    for taken in ("fox", "pacer", "Seat North"):
        with pytest.raises(InputError, match="the name of another"):
            league.rename(cup.folder, "a b", alias=taken)

    assert hand_in(cup, bot_file(tmp_path / "north.py", "return 8"))[0].name == "Seat North"
    (again,) = hand_in(cup, bot_file(tmp_path / "gone.py", "return 4"))
    assert (again.name, again.version) == ("gone", 1)
    assert "return 3" in (cup.folder / "submissions/gone/v1/files/gone.py").read_text()


def test_teams_are_told_apart_as_a_reader_would(cup):
    cells = ["Lab 1.1", "lab 1-1", "Lab 11", "C++", "C#", "Élan", "elan", "-", "-", "N/A", "None"]
    roster = "Name,Team\n" + "".join(f"Seat {chr(65 + n)},{cell}\n" for n, cell in enumerate(cells))
    teams = ["Lab 1.1", "Lab 1.1", "Lab 11", "C++", "C#", "Élan", "Élan", *[None] * 4]
    for _ in range(2):
        invite(cup, roster)
        assert [team for team, _ in entries(cup).values()] == teams
    download(cup, {"Lab 1.1_31_assignsubmission_file/bot.py": 1})
    assert [version for _, version in entries(cup).values()][:3] == [1, 1, None]


def test_a_strangers_canvas_number_is_not_offered_among_the_rosters_numbers(cup):
    invite(cup, "Name,Student number\nSeat North,500\nSeat South,12\n")
    download(cup, {"northseat_11_9001_bot.py": 1, "stray_13_9002_bot.py": 2})
    assert list(gradebook_ids(everyone(cup)).values()) == ["500", "12", None]
