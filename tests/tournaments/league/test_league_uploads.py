"""The queue of uploads: its limits, and one final status for each, whatever happens."""

import errno
import json
import os
import subprocess
import sys
from datetime import timedelta

import pytest

from hn_env import Rules
from hn_tournaments import league
from hn_tournaments.league import serving, standings
from hn_tournaments.league.deadline import Deadline, now
from hn_tournaments.league.entering import permits, turns
from hn_tournaments.league.serving import League, UploadRefused, find_upload, queue, settle
from leagues import author, configure, send, statuses, versions


@pytest.fixture
def cup(tmp_path):
    options = {"rules": Rules(players=3), "baselines": False, "matches": 30, "workers": 1}
    return League(league.init(tmp_path / "cup", **options).parent)


def refusal(action, *arguments, **options):
    with pytest.raises(UploadRefused) as caught:
        action(*arguments, **options)
    return caught.value


@pytest.mark.slow
def test_the_last_valid_upload_is_ranked_and_each_version_has_its_record(cup):
    north = [send(cup, "North", body) for body in ("return 0", "return 1", "return oops")]
    south = send(cup, "South", "return 9", top="print('south talks')")
    assert send(cup, "South", "return 9", top="print('south talks')").id == south.id
    assert settle(cup)
    assert statuses(cup, *north, south) == ["queued", "queued", "refused", "ranked"]
    assert settle(cup)
    assert statuses(cup, *north) == ["superseded", "ranked", "refused"]
    assert not settle(cup)
    assert "NameError" in find_upload(cup, north[2].id).message
    assert not list((cup.folder / "uploads").iterdir())

    again = send(cup, "South", "return 9", "renamed.py", top="print('south talks')")
    better = send(cup, "North", "return view.purse // 2")
    settle(cup)
    assert [find_upload(cup, each.id).version for each in (again, better)] == [1, 2]
    assert serving.ranks_before(cup) == {"South": 1, "North": 2}
    assert find_upload(cup, better.id).rank == 1

    back = serving.go_back(cup, author(cup, "North"), 1)
    settle(cup)
    assert find_upload(cup, back.id).message == "Your version 1 is back, as version 3."
    records = versions(cup, "North")
    assert [(r.version, r.same_as, r.row["rank"]) for r in records] == [
        (3, 1, 2),
        (2, None, 1),
        (1, None, 2),
    ]
    assert records[0].check["passed"]
    assert "North" in records[0].sample["names"]
    assert "south talks" in versions(cup, "South")[0].log
    played = [{row.name: row.version for row in each.rows} for each in serving.history(cup)]
    assert [each.get("North") for each in played] == [None, 1, 2, 3]


def test_the_public_leaderboard_holds_no_seed_flag_or_error_text(cup):
    configure(cup, "seed = 987654321")
    # It behaves in its check, which hands in no rival.
    trap = cup.folder.parent / "trap"
    sent = send(
        cup,
        "North",
        f"assert not os.path.exists({str(trap)!r}), 'SECRET'\nreturn 1",
        top="import os",
    )
    turns.check_uploads(cup, cup.settings(), cup.settings().execution())
    trap.touch()
    settle(cup)
    assert statuses(cup, sent) == ["refused"]
    assert "disqualified in play" in find_upload(cup, sent.id).message
    private, public = league.status(cup.folder).to_dict(), serving.current_board(cup).document
    assert (private["seed"], public["seed"]) == (987654321, None)
    assert "SECRET" in private["leaderboard"][0]["reason"]
    assert public["leaderboard"][0]["reason"] == "faulted"
    assert public.keys() == cup.result().to_dict().keys() - {"flags"}
    assert not any(word in json.dumps(public) for word in ("SECRET", "987654321", str(cup.folder)))


@pytest.mark.parametrize(
    "step",
    [
        "hn_tournaments.entrants.submissions.flush",
        "hn_tournaments.league.state.recovery.take_in_version",
        "hn_tournaments.league.entering.turns.note_refusals",
        "hn_tournaments.league.standings.write_files",
        "hn_tournaments.league.standings.conclude_uploads",
    ],
)
def test_a_worker_that_dies_at_any_step_loses_nothing_and_stores_nothing_twice(
    cup, step, monkeypatch
):
    sent = [send(cup, "North", "return 1"), send(cup, "North", "return 2")]
    with monkeypatch.context() as patch:
        patch.setattr(step, lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            settle(cup)
    assert serving.needs_settling(cup)
    settle(cup)
    assert statuses(cup, *sent) == ["superseded", "ranked"]
    assert find_upload(cup, sent[1].id).message == "Your entry was accepted as version 1."
    assert [each.version for each in versions(cup, "North")] == [1]
    assert not serving.needs_settling(cup)


@pytest.mark.slow
def test_the_time_of_the_upload_decides_and_the_final_waits_for_those_in_time(cup, monkeypatch):
    due = now() - timedelta(minutes=1)
    configure(cup, f"deadline = '{Deadline(due)}'")
    with monkeypatch.context() as patch:
        patch.setattr(permits, "now", lambda: due)
        in_time = send(cup, "North", "return 1")
    late = send(cup, "South", "return 2")
    configure(cup, "late = 'refuse'")
    assert send(cup, "North", "return 1").id == in_time.id
    assert refusal(send, cup, "North", "return 3").kind == "closed"
    assert "The deadline was" in str(refusal(serving.permit_upload, cup, author(cup, "East")))

    assert not serving.current_board(cup).is_final
    result = league.final(cup.folder, budget=30)
    assert (in_time.late, late.late) == (False, True)
    assert statuses(cup, in_time, late) == ["ranked", "refused"]
    assert [row.name for row in result.leaderboard] == ["North"]
    assert serving.current_board(cup).is_final
    assert serving.current_board(cup).document["seed"] is None
    assert "frozen" in str(refusal(serving.permit_upload, cup, author(cup, "North")))


def test_size_rate_and_room_are_limited_for_each_participant(cup, monkeypatch):
    configure(cup, end="[uploads]\nmax_mb = 1\ndisk_mb = 1\nper_hour = 3")
    assert "at most 1 MB" in str(refusal(send, cup, "North", "return 1", top="#" * 2**20))
    send(cup, "North", "return 1", top="#" * 2**19)
    assert "may store" in str(refusal(send, cup, "North", "return 2", top="#" * 2**19))
    often = refusal(serving.permit_upload, cup, author(cup, "North"))
    assert often.kind == "too_often"
    assert 0 < often.retry_after <= 3600
    assert send(cup, "South", "return 1", "..\\../up/CON.py").filename == "CON_.py"
    assert len(queue(cup)) == 2
    monkeypatch.setattr(permits, "now", lambda: now() + timedelta(hours=1))
    assert serving.permit_upload(cup, author(cup, "North"))


@pytest.mark.parametrize("failing", [1, 2])
def test_a_full_disk_is_a_refusal_that_leaves_nothing(cup, monkeypatch, failing):
    calls = iter(range(1, 9))

    def flush(*_):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(permits, "flush", flush)
    assert refusal(send, cup, "North", "return 1").kind == "disk_full"
    assert not queue(cup)
    assert not list(cup.folder.glob("uploads/*"))


@pytest.mark.slow
def test_uploads_and_commands_do_not_wait_for_the_matches(cup, monkeypatch):
    first, meanwhile = send(cup, "North", "return 1"), []
    write_files = standings.write_files

    def while_playing(*arguments):
        if not meanwhile:
            league.invite(cup.folder, "South")
            meanwhile.extend([send(cup, "South", "return 2"), league.status(cup.folder)])
        write_files(*arguments)

    monkeypatch.setattr(standings, "write_files", while_playing)
    settle(cup)
    assert [each.status for each in meanwhile[1].queue] == ["playing", "queued"]
    league.withdraw(cup.folder, ["North", "South"])
    assert statuses(cup, first, meanwhile[0]) == ["ranked", "refused"]
    assert serving.current_board(cup).document["leaderboard"] == []
    assert refusal(serving.permit_upload, cup, author(cup, "South")).kind == "closed"
    assert [row.name for row in league.restore(cup.folder, "South").result.leaderboard] == ["South"]


def test_a_server_reads_a_league_without_the_engine(cup):
    script = (
        "import sys; from hn_tournaments.league import serving as s; "
        "cup = s.League.open(sys.argv[1]); s.current_board(cup); s.kit_archive(cup); "
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, cup.folder], check=True)
