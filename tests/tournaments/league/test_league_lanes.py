"""A slow or bulky entry holds up nobody else, and withdrawing it ends its run."""

import threading

import pytest

from classroom import wait_until
from handing_in import bot, zipped
from hn_tournaments import Limits, league
from hn_tournaments.league import serving
from hn_tournaments.league.entering import lanes, permits
from leagues import author, by_name, pass_every_check, send, small_league, statuses


def ranked(cup):
    return {row.name for row in serving.current_board(cup).result.leaderboard}


@pytest.mark.slow
def test_a_slow_entry_plays_apart_until_it_is_withdrawn(tmp_path, monkeypatch):
    monkeypatch.setattr(lanes, "_SECONDS_A_RUN", 0)
    monkeypatch.setattr(lanes, "_SECONDS_A_BID", 0.0003)
    limits = Limits(cpu_ms_per_bid=50, hang_seconds=3600, cpu_seconds=3600)
    cup, gate = small_league(tmp_path / "cup", limits=limits), tmp_path / "gate"
    # It works and doesn't sleep, since a busy machine hides short sleeps from the watchdog.
    body = "end = time.process_time() + 0.0006\nwhile time.process_time() < end:\n    pass\n"
    # While the gate is shut, its matches never end.
    body += f"while os.path.exists({str(gate)!r}):\n"
    body += f"    open({str(gate)!r}, 'w').write('reached')\n    time.sleep(0.05)\nreturn 2"
    slow, north = send(cup, "slow", body, top="import os, time"), send(cup, "north", "return 1")
    serving.settle(cup, "quick")
    assert statuses(cup, slow, north) == ["checking", "ranked"]
    serving.settle(cup, "slow")
    assert statuses(cup, slow) == ["ranked"]
    assert ranked(cup) == {"slow", "north"}

    gate.touch()
    south = send(cup, "south", "return 3")
    serving.settle(cup, "quick")
    lane = threading.Thread(target=serving.settle, args=[cup, "slow"], daemon=True)
    lane.start()
    wait_until(gate.read_text)
    better = send(cup, "north", "return 4")
    serving.settle(cup)
    assert statuses(cup, south, better) == ["ranked", "ranked"]
    assert ranked(cup) == {"north", "south"}
    assert (by_name(cup)["slow"].status, league.status(cup.folder).up_to_date) == (
        "unplayed",
        False,
    )

    league.withdraw(cup.folder, "slow")
    wait_until(lambda: not lane.is_alive())
    assert league.status(cup.folder).up_to_date


def test_a_bulky_upload_is_unpacked_apart_and_then_plays_with_the_rest(tmp_path, monkeypatch):
    pass_every_check(monkeypatch)
    monkeypatch.setattr(permits, "_BULKY_FILES", 5)
    cup = small_league(tmp_path / "cup")
    file = cup.arrivals() / "incoming"
    file.write_bytes(zipped({"bot.py": bot(1)} | {f"data/{n}.txt": "x" for n in range(9)}))
    bulky = serving.permit_upload(cup, author(cup, "bulky")).receive("bulky.zip", file)
    north = send(cup, "north", "return 2")
    serving.settle(cup, "quick")
    assert statuses(cup, bulky, north) == ["queued", "ranked"]
    serving.settle(cup)
    assert statuses(cup, bulky) == ["ranked"]
