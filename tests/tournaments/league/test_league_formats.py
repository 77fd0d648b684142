"""A league in each version of its formats opens whole, and a newer one is refused."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from cli import ROOT
from hn_env.support.formats import NewerFormatError
from hn_tournaments import league
from hn_tournaments.league import serving
from leagues import versions as versions_of

GOLDEN = ROOT / "tests" / "golden"


@pytest.fixture
def cup(tmp_path):
    return serving.League(shutil.copytree(GOLDEN / "league-1", tmp_path / "cup"))


def test_its_people_versions_and_history_are_all_there(cup):
    found = league.status(cup.folder)
    assert (found.title, found.deadline.moment) == ("Cup", datetime(2001, 1, 1, 11, tzinfo=UTC))
    assert (cup.settings().incremental, cup.settings().uploads.max_mb) == (True, 5)
    assert [(e.name, e.id, e.status, e.version, e.late) for e in found.participants] == [
        ("East Seat", "13", "refused", None, False),
        ("North Seat", "11", "unplayed", 3, True),
        ("South Seat", "12", "withdrawn", 1, False),
        ("West Seat", "14", "nothing", None, False),
    ]
    assert "NameError" in found.participants[0].problem
    assert serving.sign_in(cup, "hn_" + "0" * 40).person.email == "north@example.org"
    versions = versions_of(cup, "North Seat")
    assert [(v.version, v.same_as, v.late, v.row["rank"]) for v in versions] == [
        (3, 1, True, 1),
        (2, None, False, 2),
        (1, None, True, 1),
    ]
    assert all(v.check["passed"] and "North Seat" in v.sample["names"] for v in versions)
    assert "north talks" in versions[0].log
    leaders = [each.rows[0].name for each in serving.history(cup)]
    assert leaders == ["North Seat", "South Seat", "North Seat", "North Seat"]


def test_its_waiting_upload_and_its_final_go_on(cup):
    (waiting,) = serving.queue(cup)
    serving.settle(cup)
    assert serving.find_upload(cup, waiting.id).rank == 2
    shutil.copytree(GOLDEN / "final-1", cup.folder / "final")
    result = league.final(cup.folder)
    assert (result.seed, result.final.places, result.final.budget) == (7, 1, 60)
    assert [each.points for each in league.grades(cup.folder)] == [0, 90, None, 40]
    assert '"Seat, North","11","s1","","",90' in (cup.folder / "canvas-import.csv").read_text()


@pytest.mark.parametrize(
    "file", ["league.sqlite", "final/entries.json", "submissions/North Seat/v3/entry.json"]
)
def test_a_newer_releases_file_is_refused(cup, file):
    shutil.copytree(GOLDEN / "final-1", cup.folder / "final")
    path = cup.folder / file
    if path.suffix == ".json":
        path.write_text(json.dumps({**json.loads(path.read_text()), "version": 99}))
    else:
        with closing(sqlite3.connect(path)) as ledger:
            ledger.execute("PRAGMA user_version = 99")
    with pytest.raises(NewerFormatError):
        (league.final if "final" in file else league.status)(cup.folder)


def test_a_kill_at_any_statement_of_the_migration_loses_nothing(tmp_path, monkeypatch):
    served = GOLDEN / "release-2" / "served"
    folder, kills, connect = shutil.copytree(served, tmp_path / "cup"), {}, sqlite3.connect

    def copy_the_disk(_):
        files = {file.name: file.read_bytes() for file in folder.glob("league.sqlite*")}
        kills[tuple(files.values())] = files

    def watched(path, *arguments, **options):
        db = connect(path, *arguments, **options)
        if path == folder / "league.sqlite":
            # With hardly any cache, half-done changes reach the file itself.
            db.execute("PRAGMA cache_size = 1")
            db.set_trace_callback(copy_the_disk)
        return db

    def state(folder):
        cup = serving.League.open(folder)
        return (
            serving.entries(cup),
            serving.queue(cup),
            serving.history(cup),
            serving.all_rounds(cup)[0].field,
        )

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", watched)
        serving.League.open(folder)
    whole = state(folder)
    assert (len(whole[1]), len(kills) > 10) == (1, True)
    for files in kills.values():
        for name, contents in files.items():
            (folder / name).write_bytes(contents)
        assert state(folder) == whole


@pytest.mark.parametrize("database", ["kept", "lost"])
def test_the_second_formats_keep_teams_aliases_extensions_and_rounds(tmp_path, database):
    cup = serving.League(shutil.copytree(GOLDEN / "league-2", tmp_path / "cup"))
    if database == "lost":
        (cup.folder / "league.sqlite").unlink()
    else:
        north = serving.sign_in(cup, "hn_9d09dbdfd60f425759d2470d4d04590b47fe22bb")
        assert serving.released_to(cup, north.id).grade["points"] == 80
        assert [each.round for each in serving.history(cup)] == [1, 2]
    found = league.status(cup.folder)
    assert found.up_to_date
    assert [(each.name, each.entrant, each.late) for each in found.participants] == [
        ("East Seat", "Fox", True),
        ("North Seat", "Red", False),
        ("South Seat", "Red", False),
    ]
    assert [(r["rules"]["purse"], r["final"]) for r in found.rounds] == [
        (20, False),
        (30, False),
        (30, True),
    ]
    assert [each.points for each in league.grades(cup.folder)] == [40, 80, 80]
    assert league.grades(cup.folder, round=1)[1].standing.row.rank == 1
