"""Rosters, in any language and however they are saved."""

import shlex
from zipfile import ZipFile

import pytest
from openpyxl import Workbook

from handing_in import write, zipped
from hn_env import InputError
from hn_tournaments.league.people.headings import parse_columns
from hn_tournaments.league.people.matching import Person
from hn_tournaments.league.people.roster import read_roster

TWO = [("Student North", "007", "n@example.org"), ("Студент Юг", "12", "s@example.org")]
FINNISH = """Etu nimi,Sukunimi,Numero,Posti,Rooli,Ryhmä
Student,North,007,n@example.org,Student,Red
Студент,Юг,12,s@example.org,Student,Red
"""


def read(tmp_path, text, **columns):
    return read_roster(write(tmp_path, {"roster.csv": text}) / "roster.csv", columns)


@pytest.mark.parametrize(
    "text",
    [
        "name,id,email\nStudent North,007,n@example.org\nСтудент Юг,12,s@example.org",
        "\ufeffE-mail;Student ID;Full Name\r\nn@example.org;007;Student North\r\n\r\n;;\r\n"
        "s@example.org;12.0;Студент\u00a0 Юг\r\n",
        "Students\nAutumn, group 2\n\n\tFirst name\tSurname\tID number\tEmail address\n"
        "\tStudent\tNorth\t007\tn@example.org\n\tСтудент\tЮг\t12\ts@example.org\n"
        "\tСтудент\tЮг\t12\ts@example.org\n",
        "Student,ID,SIS Login ID,Section,Email,Quiz 1 (55)\n    Points Possible,,,,,10\n"
        '"North, Student",007,n,A,n@example.org,9\n"Юг, Студент",12,s,A,s@example.org,\n'
        '"Student, Test",99,x,A,,\n',
        "LastName,FirstName,ID,SIS Login ID\n    Points Possible,,,\n"
        "North,Student,007,n@example.org\nЮг,Студент,12,s@example.org\nStudent,Test,99,x\n",
        "OrgDefinedId,Last Name,First Name,Email,End-of-Line Indicator\n"
        "#007,North,Student,n@example.org,#\n#12,Юг,Студент,s@example.org,#\n",
        "Prénom;Nom de famille;Numéro d’identification;Adresse de courriel\n"
        "Student;North;007;n@example.org\nСтудент;Юг;12;s@example.org\n",
        "Vorname\tName\tID-Nummer\tKontakt\nStudent\tNorth\t007\tn@example.org\n"
        "Студент\tЮг\t12\ts@example.org\n".encode("utf-16"),
    ],
    ids=["plain", "spreadsheet", "titled", "canvas", "split", "brightspace", "French", "German"],
)
def test_a_roster_reads_the_same_however_it_is_saved(tmp_path, text):
    people = read(tmp_path, text).people
    assert [(each.full_name, each.id, each.email) for each in people] == TWO


def test_a_workbook_and_a_bare_list_are_rosters_too(tmp_path):
    book = Workbook()
    for row in (["Class list"], [], ["Name", "ID", "Email"], TWO[0], [TWO[1][0], 12, TWO[1][2]]):
        book.active.append(row)
    book.save(tmp_path / "class.xlsx")
    # Some programs give a sheet's size as one cell.
    with ZipFile(tmp_path / "class.xlsx") as saved:
        parts = {name: saved.read(name) for name in saved.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    assert b'"A1:C5"' in parts[sheet]
    write(tmp_path, {"small.xlsx": zipped({**parts, sheet: parts[sheet].replace(b"A1:C5", b"A1")})})
    for name in ("class.xlsx", "small.xlsx"):
        people = read_roster(tmp_path / name).people
        assert [(each.full_name, each.id, each.email) for each in people] == TWO
    listed = read(tmp_path, "# Autumn\nStudent 1\n\nStudent 2\n---\nTotal: 2\n").people
    assert listed == [Person("Student 1"), Person("Student 2")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("North,1\nSouth,2", "No column is headed Name"),
        ("Email\nn@example.org", "No column is headed Name"),
        ("name\nNorth\nnorth", "Rows 2 and 3 are both"),
        ("name,id\nNorth,1\nSouth,1", "two different names"),
        ("name,id\nNorth,1\n,2", "Row 3 has no name"),
        ("name,id\nNorth, Student,1", "Row 2 has more cells"),
        ("name,id\nNorth,1.23E+11", "rounded the id"),
        ("Prénom,Perhe\nStudent,North", "--column first=Prénom --column last=Perhe"),
        ("name,id,team\nNorth,1,Red\nNorth,1,Blue", "in two teams"),
        ('name,team\nNorth,"Red, Lab 1"\nSouth,"Red, Lab 2"', "only one team in each cell"),
        ("name,id\n", "lists nobody"),
        ("name\nSüd".encode("cp1252"), "CSV UTF-8"),
        ("name\nNorth".encode("utf-16-le"), "CSV UTF-8"),
    ],
)
def test_an_ambiguous_roster_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_refusal_shows_flags_that_work_and_the_reading_says_what_it_took(tmp_path):
    with pytest.raises(InputError, match="No column is headed Name") as refusal:
        read(tmp_path, FINNISH)
    flags = shlex.split(str(refusal.value).partition("as in ")[2].partition(", or")[0])
    columns = parse_columns(flags[1::2])
    found = read(tmp_path, FINNISH, **columns)
    assert "email from 'Posti'. It leaves out 'Numero', 'Rooli', 'Ryhmä'" in found.understood
    people = read(tmp_path, FINNISH, **columns, id="numero", team="Ryhmä").people
    assert [(each.full_name, each.id, each.email) for each in people] == TWO
    assert {each.team for each in people} == {"Red"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["id"], "takes ROLE=HEADING"),
        (["id=Numero", "id=Posti"], "gives id twice"),
        (["emial=Posti"], "Did you mean 'email'"),
        (["name=Nimi"], "No column is headed 'Nimi'. Its columns are 'Etu nimi', 'Sukunimi'"),
    ],
)
def test_a_wrong_flag_is_explained(tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, FINNISH, **parse_columns(flags))


def test_what_a_spreadsheet_does_to_ids_is_undone(tmp_path):
    text = 'Name,ID\nNorth,"1,007"\nSouth,#N/A\nEast,#N/A\nWest,１２\nTotal,1019'
    assert [each.id for each in read(tmp_path, text).people] == ["1007", None, None, "12"]


def test_groups_are_teams_only_when_asked(tmp_path):
    text = "Name,Username,Groups,Team (77),Alias\nNorth,n,Red,9,Owl\nNorth,n,,9,Owl\n"
    north = Person("North", "n", username="n", alias="Owl", groups=("Red",))
    assert read(tmp_path, text).people == [north]
    assert read(tmp_path, text, team="Groups").people[0].team == "Red"
    assert read(tmp_path, "Name,Team\nNorth,Red").people == [Person("North", team="Red")]
    assert read(tmp_path, "Name,Team\nNorth,Red", team="").people == [Person("North")]
    assert read(tmp_path, "Team\nRed").people == [Person("Red")]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Identifier,Full name\nParticipant 71,North", "North"),
        ("ID,Vollständiger Name\nTeilnehmer/in71,North", "North"),
        ("ID,Status,Bewertung\nTeilnehmer/in71,Abgegeben,", "Participant 71"),
    ],
)
def test_moodles_number_for_one_assignment_is_never_a_students_id(tmp_path, text, name):
    assert read(tmp_path, text).people == [Person(name, course="moodle", course_id="71")]
