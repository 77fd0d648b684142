"""A league's settings, which are never dropped without a word."""

import runpy
import shutil
import sys
from datetime import UTC, datetime
from io import BytesIO
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from classroom import bot_file
from cli import ROOT, hn_here
from hn_agents import BUILT_INS, load_bot
from hn_agents.loading.confinement import needs_sandbox
from hn_agents.loading.sources import Source
from hn_env import InputError, Rules
from hn_tournaments import Limits, league, run_tournament, submit
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.deadline import Deadline
from hn_tournaments.league.kit import kit_archive, new
from hn_tournaments.league.state import folder
from hn_tournaments.league.state.folder import League

RELEASED = ROOT / "tests" / "golden" / "release-1" / "league"


@pytest.mark.parametrize(
    "text",
    [
        "2030-05-31 23:30 Europe/Berlin",
        "2030-05-31T21:30:00Z",
        "2030-05-31T23:30+02:00",
        "2030-05-31 21:30 utc",
        "2030-06-01  3:00 UTC+0530",
        "2030-05-31 17:30 -4",
    ],
)
def test_a_deadline_is_one_moment_however_it_is_written(text):
    deadline = Deadline.parse(text)
    assert deadline.moment == datetime(2030, 5, 31, 21, 30, tzinfo=UTC)
    assert Deadline.parse(str(deadline)) == deadline
    assert not deadline.passed(datetime(2030, 5, 31, 21, 30, 59, 999_999, tzinfo=UTC))
    assert deadline.passed(datetime(2030, 5, 31, 21, 31, tzinfo=UTC))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("matchs = 5", "Did you mean 'matches'"),
        ("players = 5", r"players belongs under \[rules\]"),
        ("[rules]\nmatches = 5", "matches belongs at the top"),
        ("[limits]\nhang_secs = 5", "Did you mean 'hang_seconds'"),
        ("[rules]\nplayers = 11", "players must be"),
        ("baselines = ['paser']", "Did you mean 'pacer'"),
        ("version = 2", "comes from a newer release"),
        ("format = duels", "line 1"),
        ("deadline = 2030-05-31T23:59:00", "needs a time zone"),
        ("deadline = 2030-05-31", "a date, a time and a time zone"),
        ("deadline = '01/02/2030 10:00 UTC'", "a date, a time and a time zone"),
        ("deadline = '2030-02-30 10:00 UTC'", "no real time"),
        ("deadline = '2030-05-31 10:00 Europe'", "no time zone 'Europe'"),
        ("deadline = '2030-10-27 02:30 Europe/Berlin'", "The clocks change"),
        ("late = 'reject'", "late must be one of"),
        ("[grades]\nbeats = { paser = 5 }", "Did you mean 'pacer'"),
        ("[grades]\nrank = { first = 5 }", "whole numbers from 1"),
        ("[grades]\nentered = '50'", "must be 0 or more"),
        ("[entries]\nforbid = ['mastre']", "Did you mean 'master'"),
        ("[entries]\nforbid = 'master'", "forbid must be a list"),
        ("board = 'private'", "board must be one of"),
        ("baselines = ['a/ours.py', 'b/ours.py']", "would both play as 'ours'"),
        ("baselines = ['staff/pacer.py']", "would both play as 'pacer'"),
        ("[uploads]\nmax_mb = 0", "max_mb must be"),
    ],
)
def test_a_mistake_in_the_settings_is_explained(tmp_path, text, message):
    (tmp_path / "tournament.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        LeagueSettings.load(tmp_path / "tournament.toml")


def test_settings_saved_on_windows_read_the_same(tmp_path):
    path = tmp_path / "tournament.toml"
    path.write_bytes("# Кубок\r\n[rules]\r\npreset = 'cash'\r\n".encode("utf-8-sig"))
    assert LeagueSettings.load(path).tournament.rules == Rules.preset("cash")


def test_init_writes_what_it_was_given_and_never_writes_over_a_league(tmp_path):
    path = league.init(tmp_path, rules=Rules(players=5), deadline="2030-05-31 23:59 Asia/Tokyo")
    settings = LeagueSettings.load(path)
    assert settings.incremental
    assert (settings.tournament.rules, settings.baselines) == (
        Rules(players=5),
        tuple(BUILT_INS),
    )
    assert str(settings.deadline) == "2030-05-31 23:59 Asia/Tokyo"
    with pytest.raises(InputError, match="a league already"):
        league.init(tmp_path)


@pytest.mark.parametrize("text", [None, "", "# Only a comment\nversion = 1\n"])
def test_a_league_of_the_first_release_refuses_to_play_without_its_rules(tmp_path, text):
    cup = shutil.copytree(RELEASED, tmp_path / "cup")
    before = (cup / "results.sqlite").read_bytes()
    path = cup / "tournament.toml"
    path.unlink() if text is None else path.write_text(text)
    with pytest.raises(
        InputError, match=r"is (missing|empty), so this league would lose players = 3"
    ):
        submit([], cup)
    assert (cup / "results.sqlite").read_bytes() == before


def test_the_sandbox_goes_on_with_the_comments_kept_and_off_only_in_so_many_words(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(folder, "require_sandbox", lambda: None)
    cup = League(shutil.copytree(RELEASED, tmp_path / "cup"))
    stored = Source("file", str(cup.folder / "submissions/bo/v1/files/third.py"))
    own = "# Autumn term\nmatches = 300  # Enough\n\n[rules]\nplayers = 3  # Small tables\n"
    cup.settings_file.write_text(own)
    assert not needs_sandbox(stored)
    cup.require_sandbox()
    assert cup.settings_file.read_text().replace("sandbox = true\n", "") == own
    assert cup.settings().execution().sandbox

    cup.settings_file.write_text(own)
    assert needs_sandbox(stored)
    with pytest.raises(InputError, match="would lose the sandbox"):
        league.final(cup.folder)
    cup.settings_file.write_text("sandbox = false\n" + own)
    assert not cup.settings().sandbox
    assert not needs_sandbox(stored)


def test_a_tournament_among_its_entries_warns_of_other_rules(tmp_path, caplog):
    cup = shutil.copytree(RELEASED, tmp_path / "cup")
    quick = {"matches": 30, "baselines": False, "in_process": True}
    run_tournament(cup, rules=League(cup).settings().tournament.rules, **quick)
    assert "is a league" not in caplog.text
    assert run_tournament(cup, **quick).rules == Rules()
    assert "is a league with players = 3" in caplog.text
    (cup / "tournament.toml").write_text("sandbox = true")
    with pytest.raises(InputError, match="run in the sandbox"):
        run_tournament(cup, **quick)


@pytest.mark.parametrize("command", [["withdraw", "bo"], ["restore", "bo"], ["final"]])
def test_a_command_that_plays_refuses_rules_or_limits_other_than_the_leagues(tmp_path, command):
    cup = shutil.copytree(RELEASED, tmp_path / "cup")
    for flags, ours in (("--players 5", "players = 3"), ("--limit memory_mb=99", "memory_mb = 2")):
        with pytest.raises(InputError, match=f"This competition has {ours}"):
            hn_here("league", command[0], cup, *command[1:], *flags.split())
    assert len(list(cup.rglob("*"))) == len(list(RELEASED.rglob("*")))


def test_the_starter_kit_works_under_the_leagues_rules_and_keeps_its_seed(tmp_path, monkeypatch):
    rules, limits = Rules.preset("cash", players=3), Limits(cpu_ms_per_bid=5)
    cup = league.init(tmp_path / "cup", rules=rules, limits=limits, rank_by="wins", seed=987654321)
    cup = cup.parent
    paths = new(tmp_path / "kit", league=cup)
    with ZipFile(BytesIO(kit_archive(League(cup)))) as archive:
        assert [archive.read(name) for name in archive.namelist()] == [
            p.read_bytes() for p in paths
        ]
    assert not any(b"987654321" in path.read_bytes() for path in paths)
    assert "--players 3 --rule add_proceeds=always" in paths[0].read_text()
    assert paths[0].read_text().count("--limit cpu_ms_per_bid=5 --rank-by wins`") == 2

    monkeypatch.setitem(sys.modules, "bot", SimpleNamespace(MyBot=load_bot(paths[1])))
    tests = runpy.run_path(str(paths[2]), run_name="__main__")
    assert (tests["RULES"], tests["LIMITS"]) == (rules, limits)

    pytest.importorskip("torch")
    asked = []
    monkeypatch.setattr("sys.argv", ["train.py"])
    monkeypatch.setattr(
        "hn_train.train", lambda settings, **_: asked.append(settings) or League(cup)
    )
    runpy.run_path(str(paths[3]), run_name="__main__")
    assert list(asked[0].games) == [rules]
    with pytest.raises(InputError, match="exists already"):
        new(tmp_path / "kit")


def test_baselines_cannot_be_both_named_and_refused(tmp_path):
    with pytest.raises(InputError, match="not both"):
        hn_here("league", "init", tmp_path / "cup", "--no-baselines", "--baselines", "half")
    assert not (tmp_path / "cup").exists()


def test_baselines_may_be_listed_in_a_call_as_in_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ours = bot_file(tmp_path / "staff" / "ours.py", "return 1")
    path = league.init("cup", baselines=["master", "staff/ours.py"], forbid=["master"])
    settings = LeagueSettings.load(path)
    assert settings.named_baselines == {"master": "master", "ours": str(ours)}
    assert settings.forbid == ("master",)
    with pytest.raises(InputError, match=r"This competition has baselines = \['master', "):
        submit(ours, "cup", baselines=["master"])
    with pytest.raises(InputError, match=r"lists the baseline 'staff/lost\.py'"):
        league.init("other", baselines=["staff/lost.py"])
    assert not (tmp_path / "other").exists()
