"""A class, from its course's download to the filled gradebook."""

import csv
import re

import pytest

from cli import hn_here, json_here
from handing_in import bot, notebook, write, zipped
from hn_env import InputError
from hn_tournaments import league, submit
from hn_tournaments.league.state import releases
from hn_tournaments.league.state.folder import League

pytestmark = pytest.mark.slow

# It is spelt with a zero-width non-joiner.
PERSIAN = "دانش\u200cجو"
ROSTER = f"""\ufeffPrénom;Nom de famille;Identifiant;Adresse de courriel;Binôme
Nord;Un;n1;n1@example.org;Rouge
Nord;Deux;n2;n2@example.org;Rouge
Sud;Un;s1;s1@example.org;Bleu
Sud;Deux;s2;s2@example.org;Bleu
Est;Seul;est;est@example.org;
Ouest;Seul;ouest;ouest@example.org;
{PERSIAN};Seul;tard;tard@example.org;
Rien;Seul;rien;rien@example.org;
"""
SETTINGS = """
title = "Final Grade Bots"
matches = 600
baselines = ["half"]
deadline = "2020-03-01 23:59 Europe/Paris"
[grades]
entered = 50
beats = { half = 80 }
rank = { 1 = 100 }
late_penalty = 7.5
"""
STRONG = "from hn_agents import Tactician\nclass Ours(Tactician):\n    pass\n"
CHATTY = bot("view.purse // 2", "print('a long line ' * 99, *range(2000), sep='\\n')")
DOWNLOAD = {
    "Duel_Rouge_attempt_2020-03-01-23-59-30_bot.py": STRONG,
    "Duel_s2_attempt_2020-02-27-10-00-00_bot.py": bot(0),
    "Duel_s2_attempt_2020-02-28-10-00-00_bot.py": f"# Ours.\n{STRONG}",
    "Duel_est_attempt_2020-03-01-10-00-00_bot.py": CHATTY,
    "Duel_ouest_attempt_2020-03-02-10-00-00_hw.ipynb": notebook("!ls", bot(1)),
    "Duel_tard_attempt_2020-03-02-10-00-00_bot.py": bot(0),
    "Duel_libre_attempt_2020-03-01-10-00-00_bot.py": bot(2),
}
# The teams tie for first. Est plays as the baseline does, and of the two who are late, Ouest has
# more time.
POINTS = dict.fromkeys(("n1", "n2", "s1", "s2"), 100)
POINTS |= {"est": 50, "ouest": 50, "tard": 42.5, "rien": 0}


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    files = {"roster.csv": ROSTER, "all.zip": zipped(DOWNLOAD), "cup/tournament.toml": SETTINGS}
    desk = write(tmp_path_factory.mktemp("class"), files)
    columns = ("--column", "username=Identifiant", "--column", "team=Binôme")
    hn_here("league", "invite", desk / "cup", "--roster", desk / "roster.csv", *columns)
    submit(desk / "all.zip", to=desk / "cup", workers=1)
    league.extend(desk / "cup", "ouest@example.org", until="2020-03-02 12:00")
    league.final(desk / "cup", budget=1_200, seed=1, workers=1)
    return desk / "cup"


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def words_of(path):
    text = re.sub(r"(?s)<(script|style)\b.*?</\1>|<[^>]*>", "", path.read_text("utf-8"))
    return " ".join(text.split())


def test_every_student_gets_their_points_in_the_teachers_own_gradebook(cup, tmp_path, caplog):
    def sheet(points):
        rows = [f"{name}@example.org;12,5;{points.get(name, '')}" for name in (*POINTS, "autre")]
        return "\r\n".join(["Courriel;Contrôle;Duel", *rows]).encode("cp1252")

    export = write(tmp_path, {"notes.csv": sheet({})}) / "notes.csv"
    graded = json_here("league", "grades", cup, "--into", export, "--heading", "Duel")
    commas = {name: str(points).replace(".", ",") for name, points in POINTS.items()}
    assert (cup / "gradebook.csv").read_bytes() == sheet(commas)
    assert export.read_bytes() == sheet({})
    assert {each["username"]: each["points"] for each in graded} == {**POINTS, "libre": 50}
    for told in (
        "row 10 (autre@example.org",
        "These have no row in the gradebook: libre.",
        "are on no roster: libre.",
        "are in no team, and have no entry: Rien Seul.",
        "Too close to call for place 1: ",
        "Too close to call for surely beating half: Est Seul. They don't get its points.",
    ):
        assert told in caplog.text


def test_the_sheet_has_a_row_for_each_member_with_ties_flags_and_names_as_typed(cup, tmp_path):
    league.grades(cup, out=tmp_path)
    rows = {row["username"]: row for row in rows_of(tmp_path / "grades.csv")}
    for name, team in (("n1", "Rouge"), ("n2", "Rouge"), ("s1", "Bleu"), ("s2", "Bleu")):
        cells = [rows[name][key] for key in ("team", "place", "tied", "place_worst", "earned_by")]
        assert cells == [team, "1", "yes", "2", "place 1"]
        assert rows[name]["flags"].startswith("same_play: ")
    assert (rows["est"]["place"], rows["est"]["tied"]) == ("3", "no")
    assert (rows["tard"]["name"], rows["tard"]["late"]) == (f"{PERSIAN} Seul", "yes")
    assert [bool(row["email"]) for row in rows.values()] == [False] + [True] * 8


def test_a_page_gives_the_threshold_the_tie_and_the_program_and_stays_short(cup, tmp_path):
    pages = {g.standing.username: words_of(g.feedback) for g in league.grades(cup, out=tmp_path)}
    assert "100 points for place 1" in pages["n2"]
    assert "tied for place 1 of 6" in pages["n2"]
    assert "Bleu" not in pages["n2"]
    assert "50 points for being ranked, less 7.5 for being late" in pages["tard"]
    assert f"Feedback for {PERSIAN} Seul" in pages["tard"]
    assert "# From code cell 2, line 1." in pages["ouest"]
    assert "lines are left out here" in pages["est"]
    assert len(pages["est"]) < 5_000


def test_released_grades_hold_nothing_of_anybody_elses(cup, tmp_path):
    north = next(g for g in league.grades(cup, out=tmp_path) if g.standing.username == "n1")
    assert releases.released_to(League.open(cup), north.standing.participant) is None
    league.grades(cup, out=tmp_path, release=True)
    seen = releases.released_to(League.open(cup), north.standing.participant)
    assert (seen.grade["points"], seen.page) == (100, north.feedback.read_text("utf-8"))
    assert "Bleu" not in str(seen.grade)


def test_a_gradebook_that_is_refused_leaves_no_files(cup, tmp_path):
    export = write(tmp_path, {"gradebook.csv": "Email\nx@example.org"}) / "gradebook.csv"
    for out, message in ((tmp_path, "would be written over"), (tmp_path / "out", "No row has")):
        with pytest.raises(InputError, match=message):
            league.grades(cup, into=export, out=out)
    assert list(tmp_path.iterdir()) == [export]


def test_moodle_gets_only_rows_that_it_can_find_and_an_earlier_round_is_graded(tmp_path):
    names = {"North_7001": "view.purse // 2", "South_7002": 0, "Stray_7005": 1}
    download = {f"{name}_assignsubmission_file/bot.py": bot(bid) for name, bid in names.items()}
    settings = "matches = 300\nbaselines = false\n[grades]\nentered = 1\nrank = { 1 = 9 }\n"
    files = {"roster.csv": "Name,Email\nNorth,n@example.org\nSouth,s@example.org"}
    write(tmp_path, {**files, "all.zip": zipped(download), "cup/tournament.toml": settings})
    league.invite(cup := tmp_path / "cup", roster=tmp_path / "roster.csv")
    submit(tmp_path / "all.zip", to=cup, workers=1)
    # Where chips are money, whoever spends the most does worst.
    write(cup, {"tournament.toml": f'{settings}[rules]\nscoring = "profit"'})
    submit([], to=cup, workers=1)
    assert league.grades(cup)[0].points == 1
    earlier = league.grades(cup, round=1)[0].feedback.parents[1]
    assert [row["id"] for row in rows_of(earlier / "grades.csv")] == [""] * 3
    imported = [list(row.values()) for row in rows_of(earlier / "moodle-import.csv")]
    assert imported == [["n@example.org", "9"], ["s@example.org", "1"]]


def test_duels_name_no_other_student_and_nobody_is_held_to_a_baseline_that_broke(tmp_path):
    settings = 'matches = 30\nformat = "duels"\nbaselines = ["ours.py"]\n[rules]\nplayers = 3\n'
    files = {"all/North.py": bot(1), "all/Sunrise.py": bot(9), "cup/ours.py": bot("1 / 0")}
    write(tmp_path, {**files, "cup/tournament.toml": settings})
    submit(tmp_path / "all", to=(cup := tmp_path / "cup"), workers=1)
    north = league.grades(cup)[0]
    assert north.standing.row.worst_case.rival == "Sunrise"
    write(cup, {"tournament.toml": f"{settings}[grades]\nbeats = {{ ours = 9 }}"})
    with pytest.raises(InputError, match="beating ours, which didn't play, or was disqualified"):
        league.grades(cup)
    write(cup, {"tournament.toml": settings.replace("ours.py", "pass")})
    submit([], to=cup, workers=1)
    page = words_of(league.grades(cup)[0].feedback)
    assert ("among a participant’s entry" in page, "Sunrise" in page) == (True, False)
