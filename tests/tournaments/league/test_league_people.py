"""Rosters, namesakes, tokens and names."""

import pytest

from cli import json_here
from hn_env import InputError
from hn_tournaments import league
from hn_tournaments.entrants.submissions import nearest_valid_name, valid_name
from hn_tournaments.league.people.enrolling import enrol_in
from hn_tournaments.league.people.matching import Person
from hn_tournaments.league.people.participants import changing, select
from hn_tournaments.league.people.tokens import sign_in
from hn_tournaments.league.state.folder import League


@pytest.fixture
def cup(tmp_path):
    return League(league.init(tmp_path / "cup").parent)


def roster(tmp_path, text):
    (tmp_path / "roster.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return tmp_path / "roster.csv"


def moodle(name, number):
    return Person(name, course="moodle", course_id=str(number))


def names(cup, *people):
    with changing(cup) as db:
        return [select(db)[id].name for id in enrol_in(db, cup, people)]


def test_namesakes_stay_apart_and_keep_their_names(cup):
    assert names(cup, moodle("North", 1), moodle("North", 2)) == ["North (1)", "North (2)"]
    assert names(cup, moodle("South", 3)) == ["South"]
    assert names(cup, moodle("south", 4)) == ["south (4)"]
    assert names(cup, moodle("North", 2), moodle("Renamed", 3)) == ["North (2)", "South"]
    assert names(cup, Person("other", course="canvas", course_id="3")) == ["other"]
    with pytest.raises(InputError, match=r"'North \(1\)' or 'North \(2\)'"):
        league.withdraw(cup.folder, "North")


def test_a_download_finds_the_people_of_a_roster(cup):
    names(cup, Person("Student Süd", "s1"), Person("Twin", "s2"), Person("Twin", "s3"))
    canvas = Person("sudstudent", course="canvas", course_id="201")
    assert names(cup, canvas, moodle("Twin", 7)) == ["Student Süd", "Twin"]
    found = league.status(cup.folder).participants[0]
    assert (found.id, found.full_name) == ("s1", "Student Süd")


def test_where_the_numbers_are_the_rosters_a_namesake_is_not_taken_for_the_one_listed(cup):
    names(cup, Person("North", "1"), Person("South", "2"), Person("East", "3"))
    arrivals = (moodle("North", 1), moodle("South", 9), moodle("Participant 3", 3))
    assert names(cup, *arrivals) == ["North", "South (9)", "East"]


def test_a_number_alone_finds_only_someone_who_is_marked_blind(cup):
    names(cup, Person("North", "1"), Person("South", "2"))
    assert names(cup, moodle("East", 1), moodle("Participant 2", 2)) == ["East", "South"]


def test_another_moodle_assignment_numbers_the_same_class_anew(cup):
    people = ["North", "South", "East"]
    for first in (1, 51):
        assert names(cup, *(moodle(name, i) for i, name in enumerate(people, first))) == people


def test_tokens_are_kept_only_as_hashes_and_can_be_ended(cup, tmp_path):
    (first,) = json_here("league", "invite", cup.folder, "North")
    assert sign_in(cup, first["token"]).name == first["name"] == "North"
    stored = b"".join(file.read_bytes() for file in cup.folder.rglob("*") if file.is_file())
    assert first["token"].encode() not in stored

    listed = roster(tmp_path, "name,id\nNorth,1\nSouth,2")
    (south,) = league.invite(cup.folder, roster=listed)
    assert sign_in(cup, first["token"]).number == "1"
    (second,) = league.invite(cup.folder, "north")
    assert sign_in(cup, first["token"]) is None
    assert league.revoke(cup.folder, "1") == [second.name] == ["North"]
    assert sign_in(cup, second.token) is sign_in(cup, "") is None
    assert sign_in(cup, south.token).name == "South"


@pytest.mark.parametrize(
    "name", ["CON", "nul", "Aux.txt", "com1", "LPT9 .x", "dot.", ".dot", "a/b", "..", "x" * 61]
)
def test_a_name_that_windows_cannot_keep_is_refused_unless_it_is_a_persons(name):
    with pytest.raises(InputError, match="can't name a submission"):
        valid_name(name)
    for tag in ("", "12"):
        assert valid_name(near := nearest_valid_name(name, tag)) == near


def test_names_that_only_look_reserved_are_kept():
    for name in ("Conductor", "null", "com10", "a.con", "Con tact", "دانش\u200cجو"):
        assert valid_name(name) == nearest_valid_name(name) == name
