"""Earlier rounds, frozen finals, and the organiser's own baselines."""

import json
import shlex
import shutil
import threading
from types import SimpleNamespace

import pytest

from classroom import bot_file, needs_bubblewrap, wait_until
from cli import ROOT, json_here
from hn_env import InputError
from hn_tournaments import league, load_result, submit
from hn_tournaments.league import serving
from hn_tournaments.league.kit import kit_archive
from leagues import by_name, configure, pass_every_check, send, small_league, statuses, versions

pytestmark = pytest.mark.xdist_group("league_rounds")

SECRET = "assert view.purse != 20 or self.rng.random() > 0.05, 'STAFF_SECRET'\nreturn 2"


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    """Standings, a change of rules, and a final, among two entries and the organiser's bot."""
    desk, seen = tmp_path_factory.mktemp("term"), SimpleNamespace()
    bot_file(desk / "cup/staff/ours.py", SECRET, top="print('STAFF_SECRET')")
    cup = seen.cup = small_league(desk / "cup", baselines=["pass", "staff/ours.py"])
    configure(cup, end="[grades]\nbeats = { 'staff/ours.py' = 80 }\nrank = { 1 = 100 }")
    files = [
        bot_file(desk / f"{n}.py", f"return {limit}") for n, limit in (("north", 6), ("south", 1))
    ]
    with pytest.MonkeyPatch.context() as patch:
        pass_every_check(patch)
        seen.first = submit(files, cup.folder).result
    edit(cup, "purse = 20", "purse = 30")
    seen.second = submit([], cup.folder).result
    seen.final = league.final(cup.folder, budget=60)
    return seen


@pytest.fixture
def cup(term, tmp_path):
    return serving.League(shutil.copytree(term.cup.folder, tmp_path / "cup"))


def edit(cup, old, new):
    cup.settings_file.write_text(cup.settings_file.read_text().replace(old, new))


def figures(result):
    return [(row.name, row.margin, row.win_share) for row in result.leaderboard]


def test_a_change_of_rules_keeps_the_earlier_standings_as_a_round(term):
    rounds = league.status(term.cup.folder).rounds
    assert [(r["round"], r["rules"]["purse"], r["current"], r["final"]) for r in rounds] == [
        (1, 20, False, False),
        (2, 30, True, False),
        (3, 30, True, True),
    ]
    assert by_name(term.cup, round=1)["north"].row == term.first["north"]
    assert by_name(term.cup)["north"].row == term.second["north"]
    margins = {number: row["margin"] for number, row in versions(term.cup, "north")[0].rows.items()}
    assert margins == {1: term.first["north"].margin, 2: term.second["north"].margin}
    with pytest.raises(InputError, match=r"no round 4\. It has 1, 2, 3"):
        league.status(term.cup.folder, round=4)


def test_the_organisers_own_baseline_is_beaten_but_never_seen(term):
    assert "ours" in term.final.beats["north"]
    assert [each.name for each in term.final.placings] == ["north", "south"]
    assert term.first["ours"].faults
    shown = [*term.cup.folder.rglob("*.html"), *term.cup.folder.rglob("leaderboard.*")]
    shown += [*term.cup.folder.rglob("*.log"), *term.cup.folder.rglob("check.json")]
    texts = [file.read_bytes() for file in shown] + [kit_archive(term.cup)]
    assert len(texts) > 9
    assert not any(b"STAFF_SECRET" in text for text in texts)


@pytest.mark.slow
def test_a_final_is_repeated_with_its_own_field_and_rules_in_another_folder(term, cup):
    graded = (cup.folder / "final/results.sqlite").read_bytes()
    edit(cup, "purse = 30", "purse = 10")
    bot_file(cup.folder / "staff/ours.py", "return 0")
    league.remove(cup.folder, "south")
    _, *words = shlex.split(term.final.command)
    words[words.index(str(term.cup.folder))] = cup.folder
    json_here(*words)
    assert figures(load_result(cup.folder / "final-repeat")) == figures(term.final)
    assert (cup.folder / "final/results.sqlite").read_bytes() == graded
    assert serving.current_board(cup).result.rules == term.final.rules

    assert "south" not in dict.fromkeys(
        r.name for r in league.final(cup.folder, overwrite=True).leaderboard
    )
    assert figures(league.status(cup.folder, round=3).result) == figures(term.final)
    assert [each["current"] for each in league.status(cup.folder).rounds] == [False] * 3 + [
        True
    ] * 2


@pytest.mark.slow
def test_the_command_in_an_earlier_releases_report_leaves_its_final_alone(tmp_path):
    folder = shutil.copytree(ROOT / "tests/golden/release-2/graded", tmp_path / "graded")
    graded, (_, *words) = (
        load_result(folder / "final"),
        shlex.split(load_result(folder / "final").command),
    )
    words[2] = folder
    league.withdraw(folder, "south", matches=30, workers=1)
    again = json_here(*words, "--workers", 1)
    assert again["leaderboard"] == json.loads(json.dumps(graded.to_dict()))["leaderboard"]
    assert load_result(folder / "final").command == graded.command


@pytest.mark.slow
def test_entries_close_when_the_final_is_typed_and_not_when_its_turn_comes(cup, monkeypatch):
    pass_every_check(monkeypatch)
    shutil.move(cup.folder / "final", cup.folder.with_name("away"))
    in_time = send(cup, "east", "return 3")
    final = threading.Thread(target=league.final, args=[cup.folder], kwargs={"budget": 30})
    with cup.lock():
        final.start()
        wait_until(lambda: cup.frozen)
        with pytest.raises(serving.UploadRefused, match="frozen"):
            send(cup, "west", "return 4")
    final.join()
    assert statuses(cup, in_time) == ["ranked"]
    assert {each.name for each in load_result(cup.folder / "final").placings} == {
        *("north", "south", "east")
    }


def test_a_lost_database_is_rebuilt_with_its_people_and_its_rounds(term, cup):
    league.rename(cup.folder, "north", "Seat North", alias="Fox")
    league.invite(cup.folder, ["Seat East", "Seat West"], team="south")
    league.extend(cup.folder, "Seat East", until="2999-01-01 0:00 UTC")

    def state():
        document = league.status(cup.folder).to_dict()
        for each in document["participants"]:
            del each["invited"], each["participant"], each["author"]
        rounds = [{**each, "began": None} for each in document.pop("rounds")]
        return document, rounds, serving.current_board(cup).result

    before = state()
    (cup.folder / "league.sqlite").unlink()
    assert state() == before
    league.invite(cup.folder, "Seat North")
    assert state() == before
    assert before[2].leaderboard[0].name == "Fox"


@pytest.mark.slow
def test_a_backup_made_while_uploads_come_is_a_league_that_goes_on(cup, tmp_path, monkeypatch):
    pass_every_check(monkeypatch)
    shutil.rmtree(cup.folder / "final")
    token = league.invite(cup.folder, "east")[0].token
    waiting = send(cup, "east", "return 3")
    copy_file = shutil.copy2

    def while_the_league_plays(source, target):
        if source.name == "tournament.toml":
            serving.settle(cup)
        copy_file(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copy2", while_the_league_plays)
        json_here("league", "backup", cup.folder, tmp_path / "backups/monday")
    assert statuses(cup, waiting) == ["ranked"]
    with pytest.raises(InputError, match="inside the league"):
        league.backup(cup.folder, cup.folder / "copy")

    shutil.rmtree(cup.folder)
    (tmp_path / "backups/monday").rename(cup.folder)
    assert statuses(cup, waiting) == ["queued"]
    serving.settle(cup)
    assert statuses(cup, waiting) == ["ranked"]
    assert serving.sign_in(cup, token).name == "east"
    assert [(e.version, e.status) for e in by_name(cup).values()] == [(1, "ranked")] * 3
    assert league.status(cup.folder, round=1).result.rules.purse == 20


@pytest.mark.slow
@needs_bubblewrap
def test_no_bot_can_read_the_organisers_baseline(tmp_path):
    ours = bot_file(tmp_path / "staff/ours.py", SECRET)
    cup = small_league(tmp_path / "cup", baselines=[ours], sandbox=True)
    pries = f"import os\nprint('sees', os.path.exists({str(ours)!r}))"
    submitted = submit(bot_file(tmp_path / "north.py", "return 1", top=pries), cup.folder)
    for log in (submitted.verdicts[0].check.log, submitted.result.logs["north"]):
        assert set(log.splitlines()) == {"sees False"}
