"""Nothing lost: stored results, interruptions, and the same leaderboard however it is run."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from classroom import (
    all_ended,
    bot_file,
    needs_signals,
    start_hn,
    units_stored,
    wait_until,
    written,
)
from cli import json_here
from hn_agents import HEURISTICS
from hn_env import Bot, InputError, Rules
from hn_tournaments import load_result, run_tournament
from hn_tournaments.execution import launch
from hn_tournaments.storage import sqlite as store

pytestmark = pytest.mark.slow

MATCHES = 24_000
SHORT = ("--rule", "deals=1", "--no-baselines", "--matches", MATCHES, "--seed", 4)
DICE = """
    import numpy as np
    class Dice(BatchBot):
        def bid_batch(self, views):
            time.sleep(float(os.environ.get("PAUSE", 0)))
            return np.random.randint(20, size=len(views))
"""


class StopError(Exception):
    pass


def stop_after(units):
    """A progress callback that interrupts a run."""
    calls = iter(range(units + 1))

    def progress(standings):
        if next(calls) == units:
            raise StopError

    return progress


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    """Entrants, and what an undisturbed run on one worker makes of them."""
    bots = tmp_path_factory.mktemp("bots")
    written(bots / "dice.py", DICE)
    arguments = ("tournament", bots, "random", "half", *SHORT)
    return arguments, json_here(*arguments, "--workers", 1)


@pytest.mark.xdist_group("field")
@needs_signals
def test_ctrl_c_then_kill_then_resume_ends_as_if_undisturbed(field, tmp_path):
    arguments, expected = field
    stored, slowly = 0, {**os.environ, "PAUSE": "0.1"}
    for stop, more in ((signal.SIGINT, ()), (signal.SIGKILL, ("--resume",))):
        run = start_hn(*arguments, "--out", tmp_path, "--workers", 2, *more, env=slowly)
        wait_until(lambda before=stored: units_stored(tmp_path) > before)
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(stop)
        _, errors = run.communicate()
        assert run.returncode in (130, -9)
        assert "Traceback" not in errors
        assert len(family) >= 4
        wait_until(lambda family=family: all_ended(family), 20)
        stored = units_stored(tmp_path)

    partial = json_here("report", tmp_path)
    assert partial["seed"] is None
    assert 0 < partial["bids"] < expected["bids"]
    assert json_here("tournament", "--out", tmp_path, "--resume", "--workers", 1) == expected


@pytest.mark.xdist_group("field")
def test_a_cluster_that_loses_a_worker_gives_the_same_leaderboard(field, tmp_path):
    local_cluster = pytest.importorskip("distributed").LocalCluster
    arguments, expected = field
    bots = shutil.copytree(arguments[1], tmp_path / "bots")
    workers, family = [], []

    def sabotage(standings):
        # No shared disk: the workers can use only what was shipped to them.
        shutil.rmtree(bots, ignore_errors=True)
        if standings().bids and not family:
            victim = next(each for each in workers if each.children())
            family.extend(victim.children(recursive=True))
            victim.kill()

    place = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with local_cluster(n_workers=0, processes=False, **place) as cluster, ExitStack() as stack:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "dask", "worker", address, "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        for _ in range(2):
            alone = [*command, "--nthreads", "1", "--no-nanny"]
            worker = stack.enter_context(subprocess.Popen(alone, cwd=tmp_path))
            stack.callback(worker.kill)
            workers.append(psutil.Process(worker.pid))
        result = run_tournament(
            [bots, "random", "half"],
            rules=Rules(deals=1),
            baselines=False,
            matches=MATCHES,
            seed=4,
            scheduler=address,
            progress=sabotage,
        )
    assert json.loads(json.dumps(result.to_dict()["leaderboard"])) == expected["leaderboard"]
    wait_until(lambda: family and all_ended(family), 20)


def test_a_late_disqualification_is_topped_up_and_survives_a_resume(tmp_path):
    # It goes out by chance, at a turn that the seed decides.
    body = "if self.rng.random() < 3e-5:\n    raise SystemExit\nreturn 5"
    entrants = [bot_file(tmp_path / "late.py", body, "Late"), *HEURISTICS]
    entrants += [bot_file(tmp_path / f"{limit}.py", f"return {limit}") for limit in (2, 4, 8)]
    options = {
        "rules": Rules(deals=1),
        "baselines": False,
        "matches": 9000,
        "seed": 6,
        "workers": 1,
    }
    seen = []
    whole = run_tournament(entrants, **options, progress=lambda now: seen.append(now()))
    turn = next(i for i, now in enumerate(seen) if i and now["Late"].status == "disqualified")
    assert any(now.bids and now["Late"].status == "ok" for now in seen[1:turn]), "It must be late."
    assert whole.schedule == "a balanced sample of tables"
    assert len({row.matches for row in whole.leaderboard[:-1]}) == 1
    assert whole.leaderboard[0].matches >= 9000
    assert sum(row.margin for row in whole.leaderboard[:-1]) == pytest.approx(0, abs=1e-9)

    with pytest.raises(StopError):
        run_tournament(entrants, **options, out=tmp_path / "out", progress=stop_after(turn))
    assert load_result(tmp_path / "out")["Late"].status == "disqualified"
    resumed = run_tournament(out=tmp_path / "out", resume=True, workers=1)
    assert resumed.leaderboard == whole.leaderboard


def test_resume_names_what_has_changed(tmp_path):
    bot, out = bot_file(tmp_path / "mine.py", "return 3"), tmp_path / "out"
    run_tournament([bot, "half"], baselines=False, matches=60, out=out)
    for changes, message in (
        ({"rules": Rules(purse=30)}, "purse was 20, and is now 30"),
        ({"entrants": [bot]}, "half is missing"),
        ({"entrants": [bot, "half", "pass"]}, "pass is new"),
        ({"seed": 1}, "seed was another"),
    ):
        with pytest.raises(InputError, match=message):
            run_tournament(**changes, out=out, resume=True)
    bot_file(bot, "return 4")
    with pytest.raises(InputError, match=r"mine\.py has changed"):
        run_tournament(out=out, resume=True)


def test_a_second_run_does_not_overwrite_a_first_unasked(tmp_path):
    options = {"baselines": False, "matches": 60, "out": tmp_path}
    first = run_tournament(["half", "pass"], **options)
    with pytest.raises(InputError, match="--overwrite"):
        run_tournament(["half", "fair"], **options)
    assert load_result(tmp_path) == first
    assert run_tournament(["half", "fair"], **options, overwrite=True) == load_result(tmp_path)


def test_a_full_disk_is_a_clear_error_and_the_run_can_go_on(tmp_path, monkeypatch):
    connect = sqlite3.connect

    def cramped(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 90")
        return database

    options = {"baselines": False, "rules": Rules(deals=1), "matches": 12_000, "seed": 1}
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", cramped)
        with pytest.raises(InputError, match=r"(?s)disk is full.*--resume"):
            run_tournament(["half", "random"], **options, out=tmp_path)
    assert 0 < load_result(tmp_path).progress < 1
    resumed = run_tournament(out=tmp_path, resume=True)
    assert resumed.leaderboard == run_tournament(["half", "random"], **options).leaderboard


def test_a_run_goes_on_under_the_design_that_it_began_with(tmp_path, monkeypatch):
    crowd = tmp_path / "crowd.py"
    lines = [f"class Copy{number}(Half): pass" for number in range(81)]
    crowd.write_text("\n".join(["from hn_agents import Half", *lines]))
    options = {"rules": Rules(3, deals=1), "baselines": False, "matches": 330, "in_process": True}
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(launch, "DESIGN", 1)
        with pytest.raises(StopError):
            run_tournament(crowd, **options, out=tmp_path / "out", progress=stop_after(3))
    resumed = run_tournament(out=tmp_path / "out", resume=True, in_process=True)
    # In 18 groups, where the second design visits 16.
    assert {row.matches for row in resumed.leaderboard} == {18 * 27}


def test_an_interrupted_overwrite_leaves_no_file_of_the_earlier_run(tmp_path):
    loud = bot_file(tmp_path / "loud.py", "return 1", top="print('here')")
    out, options = tmp_path / "out", {"baselines": False, "rules": Rules(3, deals=1), "matches": 1}
    run_tournament([loud, "half"], **options, out=out)
    assert list(out.glob("logs/*"))
    with pytest.raises(StopError):
        run_tournament(["pass", "half"], **options, out=out, overwrite=True, progress=stop_after(0))
    left = {path.name for path in out.rglob("[!.]*") if path.is_file()}
    assert left == {store.FILE_NAME}


class Limit(Bot):
    def __init__(self, limit):
        self.limit = limit

    def bid(self, view):
        return self.limit


LIMIT = 3


class Global(Bot):
    def bid(self, view):
        return LIMIT


def test_resuming_tells_instances_of_one_class_apart(tmp_path):
    first = run_tournament([Limit(1), "half"], baselines=False, matches=1, out=tmp_path)
    assert run_tournament([Limit(1), "half"], out=tmp_path, resume=True) == first
    with pytest.raises(InputError, match="Limit has changed"):
        run_tournament([Limit(2), "half"], out=tmp_path, resume=True)


def test_results_inside_an_entrants_folder_are_no_part_of_it(tmp_path):
    bot_file(tmp_path / "bot.py", "return 1")
    first = run_tournament(tmp_path, baselines=False, matches=1, out=tmp_path / "results")
    assert run_tournament(out=tmp_path / "results", resume=True) == first


def test_a_run_that_stopped_while_screening_takes_no_other_entrants(tmp_path):
    options = {"baselines": False, "matches": 1, "out": tmp_path}
    with pytest.raises(StopError):
        run_tournament([Limit(1), "half"], **options, progress=stop_after(0))
    with pytest.raises(InputError, match=r"Limit is missing\s+pass is new"):
        run_tournament(["pass", "half"], **options, resume=True)


def test_resume_sees_a_changed_global_and_a_changed_neighbour(tmp_path, monkeypatch):
    lone = bot_file(tmp_path / "lone.py", "return utils.LIMIT", top="import utils")
    (tmp_path / "utils.py").write_text("LIMIT = 1")
    options = {"baselines": False, "matches": 1, "out": tmp_path / "out", "workers": 1}
    first = run_tournament([Global, lone], **options)
    assert run_tournament([Global, lone], **options, resume=True) == first
    monkeypatch.setitem(globals(), "LIMIT", 9)
    (tmp_path / "utils.py").write_text("LIMIT = 2")
    with pytest.raises(InputError, match=r"Global .* a global") as refused:
        run_tournament([Global, lone], **options, resume=True)
    assert "lone.py uses a module or data beside it" in str(refused.value)
