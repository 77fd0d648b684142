"""What goes wrong in a league, and that nothing is lost by it."""

import os
import shutil

import pytest

from classroom import bot_file
from cli import ROOT, hn_here
from handing_in import bot, write
from hn_env import InputError, Rules
from hn_env.support.shell import quoted
from hn_tournaments import league, load_result, submit
from hn_tournaments.league import standings

GOLDEN = ROOT / "tests" / "golden"
QUICK = {"matches": 30, "workers": 1}
NEW = {**QUICK, "rules": Rules(players=3), "baselines": False}


@pytest.fixture
def cup(tmp_path):
    """As the first release left it: ada at version 2, and bo."""
    return shutil.copytree(GOLDEN / "release-1" / "league", tmp_path / "cup")


def hn_submit(path, cup, code=0):
    return hn_here("submit", path, "--to", cup, "--matches", 30, "--workers", 1, code=code)


def names(result):
    return {row.name for row in result.leaderboard}


def test_a_league_of_the_first_release_opens_whole_and_is_graded_as_it_stands(cup):
    files = sorted(cup.rglob("*"))
    found = league.status(cup)
    assert sorted(cup.rglob("*")) == files
    assert found.up_to_date
    assert [(each.name, each.version, each.status) for each in found.participants] == [
        ("ada", 2, "ranked"),
        ("bo", 1, "ranked"),
    ]
    assert [each.standing.row for each in league.grades(cup)] == [
        load_result(cup)[name] for name in ("ada", "bo")
    ]


def test_a_courses_folder_that_the_first_release_stored_is_still_its_authors(cup, tmp_path):
    name = "Student North_11_assignsubmission_file_"
    (cup / "submissions/bo").rename(cup / "submissions" / name)
    download = write(tmp_path / "download", {f"{name}/a.py": bot(7)})
    assert submit(download, cup, **QUICK).accepted == {name: 2}
    assert league.status(cup).participants[0].full_name == "Student North"


@pytest.mark.slow
def test_a_kill_at_any_step_leaves_whole_versions_and_standings(cup, tmp_path, monkeypatch):
    new, kills, copying = bot_file(tmp_path / "bo.py", "return 7"), {}, []

    def copied_before(step):
        def take(*arguments, **options):
            state = tuple((path, path.stat().st_size) for path in sorted(cup.rglob("*")))
            if not copying and state not in kills:
                copying.append(True)
                kills[state] = shutil.copytree(cup, tmp_path / str(len(kills)))
                copying.clear()
            return step(*arguments, **options)

        return take

    with monkeypatch.context() as patch:
        for step in ("mkdir", "fsync", "rename", "replace", "unlink"):
            patch.setattr(os, step, copied_before(getattr(os, step)))
        submit(new, cup, **QUICK)
    found = {folder: league.status(folder) for folder in kills.values()}
    stages = {(s.participants[1].version, s.result.seed, s.up_to_date): f for f, s in found.items()}
    assert all(each.status == "ranked" for s in found.values() for each in s.participants)
    # Before the version, before its results, before their files, and at the end.
    passed = [(version, fresh) for version, _, fresh in stages]
    assert passed == [(1, True), (2, False), (2, False), (2, True)]
    for folder in list(stages.values())[:3]:
        assert submit(new, folder, **QUICK).accepted == {"bo": 2}
        assert league.status(folder).up_to_date
        assert not list(folder.rglob("*.draft"))


def test_replacing_an_entry_by_a_files_name_alone_ends_in_a_warning(cup, tmp_path, capsys):
    shown = hn_submit(bot_file(tmp_path / "bo.py", "return 7"), cup)
    assert "Stored bo as version 2, which replaces version 1." in shown
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("WARNING")
    assert "--name" in last


def test_a_stored_version_comes_back_under_its_authors_name(cup):
    submitted = submit(cup / "submissions/ada/v1", cup, **QUICK)
    assert submitted.accepted == {"ada": 3}
    assert [(each.same_as, each.warning) for each in submitted.verdicts] == [(1, None)]
    assert names(submitted.result) == {"ada", "bo", "half", "pacer"}
    assert (cup / "submissions/ada/v3/files/third.py").exists()


def test_damaged_results_are_played_again(cup):
    store = cup / "results.sqlite"
    store.write_bytes(store.read_bytes()[:9_000])
    with pytest.raises(InputError, match="hn submit --to"):
        league.grades(cup)
    submitted = submit(cup / "submissions/bo/v1/files/third.py", cup, **QUICK)
    assert submitted.accepted == {"bo": 1}
    assert load_result(cup).leaderboard == submitted.result.leaderboard


def test_a_damaged_entry_is_reported_and_no_older_one_stands_in(cup, caplog):
    (cup / "submissions/ada/v2/entry.json").unlink()
    (cup / "submissions/bo/v1/entry.json").write_text("")
    (cup / "submissions/ada/.draft/files").mkdir(parents=True)
    assert names(submit([], cup, **QUICK).result) == {"half", "pacer"}
    assert "Version 2 of ada is damaged" in caplog.text
    assert [each.status for each in league.status(cup).participants] == ["damaged", "damaged"]
    with pytest.raises(InputError, match="Version 2 of ada is damaged"):
        league.final(cup)
    assert submit(cup / "submissions/ada/v2", cup, **QUICK).accepted == {"ada": 3}
    assert (cup / "submissions/ada/v3/files/most.py").exists()


def test_ctrl_c_in_play_says_what_is_stored_and_how_to_play_it(cup, tmp_path, monkeypatch, capsys):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(standings, "start", interrupt)
    shown = hn_submit(bot_file(tmp_path / "cy.py", "return 7"), cup, code=130)
    assert "Stored cy as version 1." in shown
    assert f"To play, run: hn submit --to {quoted(cup)}" in capsys.readouterr().err
    assert not league.status(cup).up_to_date
    with pytest.raises(InputError, match="not of today's entries"):
        league.grades(cup)


def test_in_a_class_each_mistake_is_told_to_its_author_alone(tmp_path):
    work = tmp_path / "class"
    bot_file(work / "sized" / "mine.py", "return [1, 2, 3][view.seat]")
    bot_file(work / "needy" / "mine.py", "return 1", top="import a_package_that_nobody_has")
    bot_file(work / "pacer" / "mine.py", "return 1")
    for file in ("one.py", "other.py"):
        bot_file(work / "twice" / file, f"return {len(file)}")
    submitted = submit(work, tmp_path / "cup", **NEW)
    told = {each.name: each.message for each in submitted.verdicts}
    assert submitted.accepted == {"pacer": 1, "sized": 1}
    assert names(submitted.result) == {"pacer (participant)", "sized"}
    assert "would fail at 4 players: IndexError" in told["sized"]
    assert "install" in told["needy"]
    assert "submit a folder" not in told["needy"]
    assert "one.py" in told["twice"]
    refused = [each.name for each in league.status(tmp_path / "cup").participants if each.problem]
    assert refused == ["needy", "twice"]


def test_a_league_that_refuses_late_entries_still_takes_an_unchanged_one(cup, tmp_path):
    settings = cup / "tournament.toml"
    settings.write_text("deadline = 2001-01-01T00:00:00Z\nlate = 'refuse'\n" + settings.read_text())
    unchanged = shutil.copy(cup / "submissions/bo/v1/files/third.py", tmp_path / "bo.py")
    submitted = submit([unchanged, bot_file(tmp_path / "ada.py", "return 7")], cup, **QUICK)
    assert submitted.accepted == {"bo": 1}
    assert submitted.verdicts[1].message == (
        "Your entry was not accepted. It is late, and this league takes no late entries. "
        "The deadline was 2001-01-01 00:00 UTC. Your version 2 still stands."
    )


def test_baselines_true_takes_in_a_new_built_in_and_says_so(cup, caplog, monkeypatch):
    for module in ("standings", "config", "baselines"):
        kept = dict.fromkeys(("half", "pacer", "fixed"))
        monkeypatch.setattr(f"hn_tournaments.league.{module}.BUILT_INS", kept)
    settings = cup / "tournament.toml"
    settings.write_text(settings.read_text().replace('["half", "pacer"]', "true"))
    assert "fixed" in names(submit([], cup, **QUICK).result)
    assert "these now play too: fixed." in caplog.text


def test_an_interrupted_final_goes_on_to_the_same_result(cup, tmp_path):
    twin = shutil.copytree(cup, tmp_path / "twin")
    options = {"seed": 3, "budget": 600, "workers": 1}

    def stop(standings):
        if standings().bids:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        league.final(cup, **options, progress=stop)
    with pytest.raises(InputError, match="final is unfinished"):
        league.grades(cup)
    assert league.final(cup, workers=1).leaderboard == league.final(twin, **options).leaderboard
