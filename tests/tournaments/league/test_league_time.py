"""Who is late: by when an entry arrived, and the deadline now in force for its author."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from classroom import bot_file
from cli import json_here
from handing_in import bot, write
from hn_tournaments import CheckReport, Finding, league
from hn_tournaments.league import serving, settling, standings
from hn_tournaments.league.entering import admission, permits
from hn_tournaments.league.state import database
from leagues import (
    author,
    by_name,
    hand_in,
    pass_every_check,
    send,
    small_league,
    statuses,
    take_turns,
    versions,
)

DUE = datetime(2020, 5, 31, 23, 59, tzinfo=UTC)
IN_TIME, LATE = DUE + timedelta(seconds=2), DUE + timedelta(minutes=1)


@pytest.fixture
def cup(tmp_path, monkeypatch):
    pass_every_check(monkeypatch)
    return small_league(tmp_path / "cup", deadline="2020-05-31 23:59 UTC")


@pytest.fixture
def at(cup, monkeypatch):
    """Upload a bot that bids `limit`, at a time of the test's choosing."""

    def upload(moment, name, limit, checked=True):
        with monkeypatch.context() as patch:
            patch.setattr(permits, "now", lambda: moment)
            sent = send(cup, name, f"return {limit}")
        if checked:
            take_turns(cup)
        return sent

    return upload


def edit(cup, old, new):
    cup.settings_file.write_text(cup.settings_file.read_text().replace(old, new))


def go_back(cup, name, version):
    upload = serving.go_back(cup, author(cup, name), version)
    take_turns(cup)
    return upload


def test_lateness_follows_the_deadline_that_is_now_in_force(cup, at):
    assert not at(IN_TIME, "North", 1).late
    assert at(LATE, "South", 2).late
    at(LATE + timedelta(days=2), "East", 3)

    def late():
        return sorted(name for name, each in by_name(cup).items() if each.late)

    assert late() == ["East", "South"]
    edit(cup, "05-31 23:59", "06-01 12:00")
    assert late() == ["East"]
    edit(cup, "06-01 12:00", "05-31 12:00")
    assert late() == ["East", "North", "South"]
    granted = json_here(
        "league", "extend", cup.folder, "East", "North", "--until", "2020-06-02 9:00"
    )
    assert [(each["name"], each["late"]) for each in granted] == [("East", True), ("North", False)]
    assert granted[0]["until"] == "2020-06-02T09:00:00+00:00"
    (taken_back,) = league.extend(cup.folder, "North", until="2020-01-01 0:00 UTC")
    assert f"{taken_back.until:%m-%d %H:%M}" == "05-31 12:00"
    assert [each.name for each in league.status(cup.folder).participants if each.until] == ["East"]
    assert late() == ["East", "North", "South"]


def test_more_time_lets_someone_in_where_late_entries_are_refused(cup, tmp_path, caplog):
    edit(cup, '"mark"', '"refuse"')
    league.invite(cup.folder, ["North", "South"], team="Foxes")
    file = bot_file(tmp_path / "mailed.py", "return 1")
    assert hand_in(cup, file, "North")[0].status == "refused"
    assert "hn league extend" in caplog.text
    (granted,) = league.extend(cup.folder, "South", until="2999-01-01 0:00 UTC")
    (verdict,) = hand_in(cup, file, "North")
    assert (granted.name, verdict.name, verdict.status) == ("Foxes", "Foxes", "accepted")
    assert not verdict.late
    assert not send(cup, "North", "return 2").late


def test_what_came_in_time_is_kept_behind_a_late_upload(cup, at):
    first = at(IN_TIME, "North", 1, checked=False)
    other = at(LATE, "North", 2, checked=False)
    take_turns(cup)
    assert statuses(cup, first, other) == ["playing", "playing"]
    assert [(each.version, each.late) for each in versions(cup, "North")] == [(2, True), (1, False)]
    assert not at(LATE, "North", 1).late
    assert (by_name(cup)["North"].version, by_name(cup)["North"].late) == (3, False)


def test_only_the_version_that_stood_at_the_deadline_is_a_free_return(cup, at):
    at(IN_TIME, "North", 1)
    at(IN_TIME, "North", 2)
    entry = serving.entry_of(cup, author(cup, "North"))
    assert "will be marked late. Your version 2 is on time" in entry.late_warning()
    assert [each.late_to_return for each in versions(cup, "North")] == [False, True]
    assert go_back(cup, "North", 1).late
    assert "go back to version 2 without" in serving.entry_of(cup, entry.author.id).late_warning()
    assert not go_back(cup, "North", 2).late
    assert [each.late for each in versions(cup, "North")] == [False, True, False, False]


def test_if_that_one_is_disqualified_an_earlier_one_is_free_too(cup, at):
    at(IN_TIME, "North", 1)
    at(IN_TIME, "North", 2)
    edit(cup, '"mark"', '"refuse"')
    with pytest.raises(serving.UploadRefused, match="takes no late entries"):
        go_back(cup, "North", 1)
    with database.writing(cup.folder) as db:
        db.execute("UPDATE versions SET disqualified = 1 WHERE number = 2")
    go_back(cup, "North", 1)
    assert (by_name(cup)["North"].version, by_name(cup)["North"].late) == (3, False)


def test_a_courses_mark_holds_until_its_author_has_time_up_to_the_download(cup, tmp_path, caplog):
    files = {"north_LATE_11_9001_a.py": bot(1), "south_12_9002_a.py": bot(2)}
    verdicts = hand_in(cup, write(tmp_path / "download", files))
    assert [each.late for each in verdicts] == [True, False]
    assert league.extend(cup.folder, "north", until="2020-06-05 12:00")[0].late
    assert "when you handed its download in" in caplog.text
    assert not league.extend(cup.folder, "north", until="2999-01-01 12:00")[0].late


def test_of_a_courses_attempts_the_last_in_time_is_kept_once(cup, tmp_path):
    days = {"May 30": 1, "May 31": 2, "Jun 2": 3}
    files = {f"11-5 - Seat North - {day}, 2020 911 PM/bot.py": bot(n) for day, n in days.items()}
    download = write(tmp_path / "download", files)
    assert [(each.version, each.late) for each in hand_in(cup, download)] == [(2, True)]
    assert [each.status for each in hand_in(cup, download)] == ["unchanged"]
    kept = versions(cup, "Seat North")[-1]
    assert (kept.at, kept.late_to_return) == (datetime(2020, 5, 31, 21, 11, tzinfo=UTC), False)


def test_every_upload_that_came_in_time_becomes_a_version_before_any_plays(cup, at, monkeypatch):
    played = []
    monkeypatch.setattr(standings, "play", lambda *_, **__: played.append(versions(cup, "North")))
    for limit in (1, 2, 3):
        at(IN_TIME, "North", limit, checked=False)
    settling.settle(cup, "quick")
    (stored,) = played
    assert [Path(each.source.location).read_text()[-2] for each in stored] == ["3", "2", "1"]


def test_the_same_bytes_stay_on_time_though_they_are_now_read_otherwise(cup, at):
    at(IN_TIME, "North", 1)
    with database.writing(cup.folder) as db:
        db.execute("UPDATE versions SET digest = 'of an earlier release'")
        db.execute("UPDATE uploads SET status = 'ranked'")
    at(LATE, "North", 1)
    assert [each.late for each in versions(cup, "North")] == [False, False]


@pytest.mark.parametrize("last", [{"May 31": "report.pdf"}, {"Jun 2": "bot.py"}])
def test_an_attempt_that_is_refused_leaves_the_one_before_it(cup, tmp_path, monkeypatch, last):
    def reports(workspace, copies, *_):
        sound = ["return 3" not in (workspace.scratch / each.copy).read_text() for each in copies]
        return [CheckReport("", [Finding("loads", each, "It is broken.")]) for each in sound]

    monkeypatch.setattr(admission, "_reports", reports)
    edit(cup, '"mark"', '"refuse"')
    days = dict.fromkeys(("May 27", "May 28", "May 29"), "bot.py") | last
    files = {
        f"11-5 - Seat North - {day}, 2020 911 PM/{name}": bot(number)
        for number, (day, name) in enumerate(days.items(), 1)
    }
    for _ in range(2):
        (verdict,) = hand_in(cup, write(tmp_path / "download", files))
        assert "Your version 1 still stands." in verdict.message
    assert [each.at.day for each in versions(cup, "Seat North")] == [28]


def test_a_time_that_a_download_does_not_show_is_pointed_out(cup, tmp_path, caplog):
    league.invite(cup.folder, "north")
    league.extend(cup.folder, "north", until="2020-06-05 12:00")
    hand_in(cup, write(tmp_path / "one", {"north_LATE_11_9001_a.py": bot(1)}))
    assert "north had until 2020-06-05 12:00 UTC, but Canvas marks" in caplog.text
    hand_in(cup, write(tmp_path / "two", {"12-5 - South - 2 juin 2020 2111/bot.py": bot(2)}))
    assert "The date of South can't be read" in caplog.text
