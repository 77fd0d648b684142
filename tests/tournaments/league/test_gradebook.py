"""Filling in a teacher's own export: the right rows, and nothing else changed."""

from io import BytesIO
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook

from handing_in import write
from hn_env import InputError
from hn_tournaments.league import Grade, Standing
from hn_tournaments.league.grading.gradebook import filled_gradebook
from hn_tournaments.league.grading.sheets import default_heading
from hn_tournaments.league.people.matching import Person

CLASS = [
    (Person("Seat North", "007", "n@example.org", "moodle", "12", username="north"), 87.5),
    (Person("Seat Süd", "12", "s@example.org", "moodle", "13", username="south"), 0),
    (Person("Seat West", "30", "w@example.org", "moodle", "7", username="west"), None),
]


def fill(tmp_path, contents, heading=None, name="export.csv", students=CLASS):
    people = [person for person, _ in students]
    rest = (None, None, True, "ranked", 1, None, False, None, None)
    grades = [
        Grade(Standing(who.full_name, who.full_name, *rest), points, None, [], Path())
        for who, points in students
    ]
    return filled_gradebook(
        write(tmp_path, {name: contents}) / name, heading, "Bots", grades, people
    )


# Each has North's cell as <N>, South's as <S>, and in brackets what a new column adds.
EXPORTS = {
    "Moodle": (
        '\ufeff"Nom","Adresse de courriel","Devoir: Duel (Brut)",Dernier\r\n'
        '"Süd, ""S""", S@Example.org ,<S>,1\r\n\r\n"Two\nlines",x@example.org,-,1\r\n'
        "North,n@example.org,<N>,1",
        "Duel",
        "utf-8",
    ),
    "a worksheet": (
        "Identifier,Full name,Grade\nParticipant 12,Seat North,<N>\nParticipant 13,Seat Süd,<S>\n",
        "Grade",
        "utf-8",
    ),
    "Canvas": (
        "Student,ID,SIS Login ID,Duel (77)\n    Points Possible,,,100.00\n"
        '"North, Seat",501,north,<N>\n"Süd, Seat",30,south,<S>\n',
        "duel",
        "utf-8",
    ),
    "Blackboard": (
        "\ufeffLast Name\tUsername\tDuel [Total Pts: 100 Score] |41\r\n"
        "North\tnorth\t<N>\r\nSüd\tsouth\t<S>\r\n",
        "Duel",
        "utf-16-le",
    ),
    "Brightspace": (
        "OrgDefinedId,Quiz Points Grade,{Bots Points Grade,}End-of-Line Indicator\n"
        "#007,12,{<N>,}#\n#12,30,{<S>,}#\n#99,7,{,}#\n",
        None,
        "utf-8",
    ),
    "an old spreadsheet": (
        "Kurs 1\n\nNr,Name,Matrikelnummer,Übung\n12,North,7,<N>\n7,Süd,12,<S>\n",
        "Übung",
        "cp1252",
    ),
    "unknown headings": (
        "Nimi,Koe,Numero{,Bots}\nSeat North,12,007{,<N>}\nSeat Süd,30,12{,<S>}\n",
        None,
        "utf-8",
    ),
    "addresses alone": ("Posti{,Bots}\nn@example.org{,<N>}\ns@example.org{,<S>}\n", None, "utf-8"),
}


@pytest.mark.parametrize(("form", "heading", "encoding"), EXPORTS.values(), ids=EXPORTS)
def test_only_the_points_change(tmp_path, form, heading, encoding):
    before = "".join(part.rpartition("}")[2] for part in form.split("{"))
    before = before.replace("<N>", "").replace("<S>", "")
    after = form.replace("{", "").replace("}", "").replace("<N>", "87.5").replace("<S>", "0")
    assert fill(tmp_path, before.encode(encoding), heading).contents == after.encode(encoding)


@pytest.mark.parametrize("id", ["1030", "01030", "1.030", "1 030", "1030.0"])
def test_an_id_is_known_however_a_spreadsheet_shows_it(tmp_path, id):
    filled = fill(tmp_path, f"ID;Test\n{id};", students=[(Person("North", "1030"), 5)])
    assert filled.contents.decode() == f"ID;Test;Bots\n{id};;5"


def test_numbers_are_written_as_the_sheet_writes_its_own(tmp_path):
    filled = fill(tmp_path, "Mail;Test\nn@example.org;1,5\n").contents
    assert filled == b"Mail;Test;Bots\nn@example.org;1,5;87,5\n"
    filled = fill(tmp_path, 'Mail,Test\nn@example.org,"1,5"\n').contents
    assert filled == b'Mail,Test,Bots\nn@example.org,"1,5","87,5"\n'


def test_a_workbook_keeps_its_other_sheets_and_its_formulas(tmp_path):
    book = Workbook()
    book.active.append(["Read me", "first"])
    marks = book.create_sheet("Marks")
    for row in (["ID", "Duel", "Total"], [7, None, "=B2*2"], [12, 5, "=B3*2"]):
        marks.append(row)
    book.save(saved := BytesIO())
    filled = fill(tmp_path, saved.getvalue(), "Duel", "export.xlsx")
    first, marks = (list(each.values) for each in load_workbook(BytesIO(filled.contents)))
    assert (first, marks[1:]) == ([("Read me", "first")], [(7, 87.5, "=B2*2"), (12, 0, "=B3*2")])
    assert "held other values for these, which are replaced: Seat Süd." in filled.warnings[-1]


def test_everybody_who_is_not_matched_is_named_and_left_alone(tmp_path):
    text = "Name,ID,Email,Duel\nSeat East,12,,1\nSeat West,30,w@example.org,2\nNorth,007,,\n"
    filled = fill(tmp_path, text, "Duel")
    assert filled.contents.decode() == text.replace("007,,", "007,,87.5")
    assert filled.warnings == [
        "These are no participant's, and stay as they were: row 2 (Seat East, 12).",
        "These have no row in the gradebook: Seat Süd.",
        "The points of these are yours to fill in: Seat West.",
    ]


def test_a_number_of_another_list_gives_nobody_the_wrong_points(tmp_path):
    by_email = "ID,Email\n12,n@example.org\n007,s@example.org\n30,x@example.org\n"
    assert fill(tmp_path, by_email).contents.split()[1:] == [
        *(b"12,n@example.org,87.5", b"007,s@example.org,0", b"30,x@example.org,")
    ]
    torn = fill(tmp_path, "ID,Username\n007,north\n12,west\n")
    assert torn.contents.split()[1:] == [b"007,north,87.5", b"12,west,"]
    assert torn.warnings[0].startswith("Row 3 (12, west) could be Seat Süd or Seat West")


@pytest.mark.parametrize(
    ("text", "heading", "message"),
    [
        ("Identifier,Full name\nParticipant 12,Seat Süd", None, "No row has the email"),
        ("Name,Quiz\nSeat East,12\nSeat Other,30", None, "No row has the email"),
        ("North,n@example.org\nSüd,s@example.org", None, "no header row"),
        ("Name,Email\nNorth,n@example.org", "Name", "says who the students are"),
        ("Email,A (1),A (2)\nn@example.org", "A", "2 columns are headed 'A'"),
        ("Email\nn@example.org", "=1+1", "for a formula"),
        ("Name,Email\nSüd,s@example.org".encode("cp1252"), "Übung", "not UTF-8"),
        ("", None, "no header row"),
    ],
)
def test_what_can_not_be_filled_in_is_explained(tmp_path, text, heading, message):
    with pytest.raises(InputError, match=message):
        fill(tmp_path, text, heading)


def test_canvas_is_given_no_heading_that_it_drops(tmp_path):
    assert default_heading("Final Grade Bots") == "High Hopes: Final-Grade Bots"
    filled = fill(tmp_path, "Student,ID,Section\nSeat North,007,A", "Final Score")
    assert "Canvas imports no column with 'Final Score'" in filled.warnings[-1]
