"""The stored results: old formats, damage, and the command that repeats a run."""

import json
import shlex
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from cli import ROOT, json_here
from hn_agents import BUILT_INS, Half
from hn_env import InputError, Rules
from hn_env.support import shell
from hn_tournaments import load_result, run_tournament, write_report
from hn_tournaments.execution import launch
from hn_tournaments.execution.final import play_final
from hn_tournaments.execution.incremental import update_standings
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.schedule.designs import round_robin
from hn_tournaments.settings import Execution, TournamentSettings
from hn_tournaments.storage import command
from hn_tournaments.storage import sqlite as store
from hn_tournaments.storage.sqlite import DamagedStoreError
from hn_tournaments.storage.stored_run import load_header
from release.pinned import assert_kept, plain

GOLDEN = ROOT / "tests" / "golden"
# Behind the stored runs of format 2.
FIELD = ["fair", "half", "pacer", "random"]
SETTINGS = TournamentSettings(Rules(3, deals=1), matches=1, baselines=False)


def copied(name, folder):
    return shutil.copytree(GOLDEN / name, folder / "run")


def change(folder, statement, *values):
    with closing(sqlite3.connect(folder / store.FILE_NAME)) as database, database:
        assert database.execute(statement, values).rowcount


def test_the_printed_command_reproduces_the_run():
    rules = Rules.preset("cash", players=3, deals=2)
    result = run_tournament(
        ["fair", "random"], baselines=False, rules=rules, format="duels", rank_by="wins", matches=90
    )
    assert json_here(*shlex.split(result.command)[1:]) == plain(result.to_dict())


def test_results_of_format_1_open_whole():
    result = load_result(GOLDEN / "tournament-1")
    expected = json.loads((GOLDEN / "tournament-1" / "leaderboard.json").read_text())
    assert (result.seed, result.bids) == (expected["seed"], expected["bids"])
    for row, stored in zip(result.leaderboard, expected["leaderboard"], strict=True):
        for name, value in stored.items():
            assert getattr(row, name) == pytest.approx(value)
    assert "ZeroDivisionError" in result.first_faults["Broken"].traceback
    assert len(result.sample.deals) == result.rules.deals


def test_a_file_that_is_not_ours_or_is_newer_is_explained(tmp_path):
    with pytest.raises(InputError, match="holds no tournament"):
        load_result(tmp_path)
    path = tmp_path / store.FILE_NAME
    path.write_text("These are not the results.\n" * 99)
    with pytest.raises(InputError, match="not a database"):
        load_result(tmp_path)
    shutil.copyfile(GOLDEN / "tournament-1" / store.FILE_NAME, path)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer release"):
        load_result(tmp_path)


def test_standings_in_parts_of_format_2_open_whole_and_are_built_on(tmp_path):
    folder = copied("results-2/in-parts", tmp_path)
    expected = json.loads((folder / "leaderboard.json").read_text())
    assert_kept(expected, plain(load_result(folder).to_dict()))
    with Workspace(Execution(in_process=True)) as workspace:
        entries = workspace.intake.many([*FIELD, "pass"], False)
        assert update_standings(workspace, entries, SETTINGS, folder, folder).kept_share > 0


def test_an_interrupted_final_of_format_2_ends_as_it_would_have(tmp_path):
    folder = copied("results-2/final", tmp_path)
    expected = json.loads((folder / "leaderboard.json").read_text())
    assert 0 < load_result(folder).progress < 1
    with Workspace(Execution(in_process=True)) as workspace:
        entries = workspace.intake.many(FIELD, False)
        result = play_final(workspace, entries, SETTINGS, None, folder, places=4, budget=400)
    assert_kept(expected, plain(result.to_dict()))


@pytest.mark.parametrize("kind", ["final", "incremental"])
def test_results_of_format_3_open_whole(kind):
    folder = GOLDEN / "results-3" / kind
    result = load_result(folder)
    assert_kept(json.loads((folder / "leaderboard.json").read_text()), plain(result.to_dict()))
    assert result.first_faults["Shaky"].kind == "faulty"
    assert load_header(folder).kind == kind


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("tournament-1", "tournament"),
        ("results-2/final", "final"),
        ("results-2/in-parts", "incremental"),
        ("release-2/evolution", "evolution"),
    ],
)
def test_an_older_run_is_given_its_kind(name, kind):
    assert load_header(GOLDEN / name).kind == kind


def test_reading_changes_nothing(tmp_path, monkeypatch):
    folder = copied("tournament-1", tmp_path)
    for home in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(home, str(tmp_path))
    assert load_result("~/run").finished
    original = GOLDEN / "tournament-1" / store.FILE_NAME
    assert (folder / store.FILE_NAME).read_bytes() == original.read_bytes()


def test_an_absent_field_has_its_default(tmp_path):
    folder = copied("tournament-1", tmp_path)
    whole = load_result(folder)
    absent = "'$.limits', '$.rank_by', '$.rules.hold_back', '$.rules.auction'"
    change(folder, f"UPDATE facts SET json = json_remove(json, {absent}) WHERE name = 'settings'")
    change(folder, "DELETE FROM facts WHERE name = 'sandbox'")
    assert load_result(folder) == whole


@pytest.mark.slow
def test_a_run_of_format_1_resumes_on_the_design_that_it_began_with(tmp_path, monkeypatch):
    def stop(standings):
        if standings().bids:
            raise KeyboardInterrupt

    # The designs differ only in a large field.
    crowd = [type(f"Bot{number}", (Half,), {}) for number in range(81)]
    options = {"rules": Rules(3, deals=1), "matches": 432, "seed": 1, "in_process": True}
    options |= {"baselines": False, "out": tmp_path}
    monkeypatch.setattr(launch, "DESIGN", 1)
    with pytest.raises(KeyboardInterrupt):
        run_tournament(crowd, **options, progress=stop)
    monkeypatch.undo()
    change(tmp_path, "DELETE FROM facts WHERE name IN ('design', 'kind', 'final')")
    change(tmp_path, "PRAGMA user_version = 1")
    resumed = run_tournament(crowd, **options, resume=True)
    first, second = (
        round_robin(
            np.arange(81), TournamentSettings(options["rules"], matches=432), 1, design
        ).matches
        for design in (1, 2)
    )
    assert {row.matches for row in resumed.leaderboard} == {first} != {second}


def test_a_design_from_a_newer_release_is_not_resumed(tmp_path):
    folder = copied("results-2/final", tmp_path)
    change(folder, "UPDATE facts SET json = '99' WHERE name = 'design'")
    with pytest.raises(InputError, match="newer release"):
        run_tournament(out=folder, resume=True)


def test_a_file_that_is_cut_short_or_has_lost_a_unit_is_damaged(tmp_path):
    folder = copied("tournament-1", tmp_path)
    path = folder / store.FILE_NAME
    whole = path.read_bytes()
    for length in (0, 50, len(whole) // 2, len(whole) - 1000, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(DamagedStoreError, match=store.FILE_NAME):
            load_result(folder)
    path.write_bytes(whole)
    change(folder, "DELETE FROM units WHERE position = 0")
    with pytest.raises(DamagedStoreError, match="matches are missing"):
        load_result(folder)


def test_any_damage_gets_a_message_or_leaves_the_figures_right(tmp_path):
    folder, rng = copied("tournament-1", tmp_path), np.random.default_rng(0)
    path = folder / store.FILE_NAME
    whole, refused = path.read_bytes(), 0
    margins = {row.margin for row in load_result(folder).leaderboard}
    for trial, place in enumerate(rng.choice(np.flatnonzero(np.frombuffer(whole, np.uint8)), 60)):
        damaged = np.frombuffer(whole, np.uint8).copy()
        if trial % 2:
            damaged[place : place + 300] = 0
        else:
            damaged[place] ^= 1 << rng.integers(8)
        path.write_bytes(damaged.tobytes())
        try:
            assert {row.margin for row in write_report(folder).leaderboard} == margins
        except InputError:
            refused += 1
    assert refused > 40


def test_the_command_names_the_baselines_of_its_day_and_how_the_bots_ran(tmp_path, monkeypatch):
    options = {"rules": Rules(3, deals=1), "matches": 1, "seed": 2, "in_process": True}
    first = run_tournament(**options, out=tmp_path)
    flags = "--players 3 --rule deals=1 --in-process --matches 1 --seed 2"
    assert first.command == f"hn tournament {flags}"
    monkeypatch.setattr(command, "BUILT_INS", {**BUILT_INS, "newcomer": None})
    named = " ".join(BUILT_INS)
    assert load_result(tmp_path).command == f"hn tournament {named} --no-baselines {flags}"


@pytest.mark.parametrize(
    ("word", "posix", "windows"),
    [
        ("bots/north.py:Bot", "bots/north.py:Bot", "bots/north.py:Bot"),
        ("my bots", '"my bots"', '"my bots"'),
        ("it's;a&b", '"it\'s;a&b"', '"it\'s;a&b"'),
        ("my bots\\", "'my bots\\'", '"my bots\\\\"'),
        ("a\\b.py", "'a\\b.py'", '"a\\b.py"'),
    ],
)
def test_a_word_is_quoted_for_every_shell_or_else_for_this_one(word, posix, windows, monkeypatch):
    for platform, expected in (("linux", posix), ("win32", windows)):
        monkeypatch.setattr(shell, "sys", SimpleNamespace(platform=platform))
        assert shell.quoted(word) == expected
    assert shlex.split(posix) == [word]
