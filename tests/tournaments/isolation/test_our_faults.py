"""When the machine fails, the run stops with that error, and no bot is blamed."""

import errno
import os
import pickle
import shutil
import tempfile

import pytest

from classroom import bot_file, needs_signals, written
from cli import ROOT
from hn_env import InputError, Rules
from hn_tournaments import Limits, load_result, run_tournament
from hn_tournaments.execution import executors, referee, screening
from hn_tournaments.execution.screening import screen
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.faults import StoppedError
from hn_tournaments.isolation import sandbox
from hn_tournaments.settings import MAX_ENTRANTS, Execution

QUICK = {"rules": Rules(deals=1), "baselines": False, "matches": 60, "seed": 1, "workers": 1}
# It gets a signal in its first unit, while a file says which.
SIGNALLED = """
    from pathlib import Path
    class Mine(BatchBot):
        def bid_batch(self, views):
            order = Path(os.environ["SIGNAL_FILE"])
            if len(views) > 500 and order.exists():
                number, *again = order.read_text().split()
                again or order.unlink()
                os.kill(os.getpid(), int(number))
            return self.rng.integers(9, size=len(views))
"""


@pytest.fixture
def signalled(tmp_path, monkeypatch):
    monkeypatch.setattr(referee, "_SHUTDOWN_SECONDS", 0)
    monkeypatch.setenv("SIGNAL_FILE", str(tmp_path / "signal.txt"))
    bot = written(tmp_path / "mine.py", SIGNALLED)

    def play(signal=None, **options):
        if signal:
            (tmp_path / "signal.txt").write_text(signal)
        return run_tournament([bot, "half"], **QUICK, **options)

    return play


@needs_signals
def test_a_signal_from_outside_costs_the_bot_nothing(signalled, tmp_path):
    undisturbed = signalled().leaderboard
    with pytest.raises(StoppedError, match=r"(?s)Mine was told to end.*--resume"):
        signalled("15", out=tmp_path / "out")
    assert load_result(tmp_path / "out")["Mine"].status == "ok"
    assert run_tournament(out=tmp_path / "out", resume=True).leaderboard == undisturbed
    # As when Linux frees memory. Nobody has asked for the run to end.
    assert signalled("9").leaderboard == undisturbed
    assert not (tmp_path / "signal.txt").exists()


@needs_signals
def test_a_bot_cannot_stop_a_run_by_signalling_itself(signalled):
    assert signalled("15 every time")["Mine"].reason == "exited, killed by signal 15"


@pytest.fixture(scope="module")
def dask():
    return pytest.importorskip("hn_tournaments.execution.dask")


@pytest.fixture(scope="module")
def cluster(dask):
    """Its worker is a thread of this process, so it has the tests' patches."""
    from distributed import LocalCluster

    options = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster:
        yield cluster


@needs_signals
@pytest.mark.xdist_group("cluster")
def test_a_workers_sandbox_that_cannot_start_is_no_bots_fault(cluster, tmp_path, monkeypatch):
    broken = tmp_path / "bwrap"
    broken.write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    bot = bot_file(tmp_path / "mine.py", "return 1")
    with pytest.raises(StoppedError, match="The sandbox can't start: bwrap: setting up uid map"):
        run_tournament(bot, **QUICK, sandbox=True, scheduler=cluster.scheduler_address)


@pytest.mark.xdist_group("cluster")
def test_a_program_is_built_on_the_worker(cluster):
    bot = ROOT / "tests" / "golden" / "programs" / "version-1"
    result = run_tournament([bot, "half"], **QUICK, scheduler=cluster.scheduler_address)
    assert (result["Third"].reason, result["Third"].faults) == (None, 0)


@pytest.mark.xdist_group("cluster")
def test_a_worker_with_another_version_is_refused(cluster, dask, monkeypatch):
    ours = iter(["high-hopes 9.9"])
    theirs = dask.installed()
    monkeypatch.setattr(dask, "installed", lambda: next(ours, theirs))
    with pytest.raises(StoppedError, match=r"A worker has high-hopes .*has high-hopes 9\.9"):
        run_tournament(["half", "pass"], **QUICK, scheduler=cluster.scheduler_address)


@pytest.mark.slow
@pytest.mark.xdist_group("cluster")
def test_a_lost_scheduler_is_named_and_the_run_can_go_on(cluster, dask, tmp_path, monkeypatch):
    """The last to use the cluster."""
    monkeypatch.setattr(dask, "CONNECT_SECONDS", 4)

    def pull_the_plug(standings):
        if standings().bids:
            cluster.close()

    options = {**QUICK, "matches": 100_000, "entrants": ["half", "random"], "out": tmp_path}
    with pytest.raises(StoppedError, match=r"(?s)scheduler at tcp://\S+ is lost.*--resume"):
        run_tournament(**options, scheduler=cluster.scheduler_address, progress=pull_the_plug)
    assert 0 < load_result(tmp_path).progress < 1
    assert run_tournament(out=tmp_path, resume=True, workers=1).progress == 1


def test_no_path_object_goes_to_a_worker(dask, tmp_path):
    """One that was made on Windows can't be unpickled on Linux."""
    with Workspace(Execution(workers=1)) as workspace:
        entries = workspace.intake.one(bot_file(tmp_path / "mine.py", "return 1"))
        setup = workspace.executor(entries, Limits()).local.setup
        assert b"pathlib" not in pickle.dumps((dask.Shipment(setup), entries))


@pytest.mark.parametrize(
    ("said", "switch", "remedy"),
    [
        ("bwrap: Unknown option --size", "0", "0.7 or later"),
        ("bwrap: setting up uid map: Permission denied", "1", "apparmor_parser"),
        ("bwrap: No permissions to create new namespace", "0", "user namespaces"),
        ("Traceback ... No module named 'numpy'", "1", "nothing on PYTHONPATH"),
    ],
)
def test_a_refused_sandbox_has_its_remedy(tmp_path, monkeypatch, said, switch, remedy):
    (tmp_path / "switch").write_text(f"{switch}\n")
    monkeypatch.setattr(sandbox, "APPARMOR_SWITCH", tmp_path / "switch")
    assert remedy in sandbox.explain(said)
    assert ("0.7" in sandbox.explain(said)) == ("0.7" in remedy)


def test_a_full_scratch_disk_is_named(tmp_path, monkeypatch):
    def full(source, target):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(source), None, str(target))

    monkeypatch.setattr(shutil, "copyfile", full)
    with pytest.raises(StoppedError) as stopped:
        run_tournament(bot_file(tmp_path / "mine.py", "return 1"), **QUICK)
    assert f"no room in {tempfile.gettempdir()}," in str(stopped.value)


def test_a_dead_worker_is_explained_whatever_its_pipe_raises(monkeypatch):
    def as_on_windows(stream, message):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(executors, "_post", as_on_windows)
    with pytest.raises(StoppedError, match="worker process was killed"):
        run_tournament(["half", "pass"], **{**QUICK, "matches": 100_000, "workers": 2})


def test_a_python_that_cannot_start_is_no_bots_fault(tmp_path, monkeypatch):
    monkeypatch.setattr("hn_tournaments.isolation.fork_server.CAN_FORK", False)
    monkeypatch.setattr("hn_tournaments.isolation.fork_server.HOST", "no_such_host")
    with pytest.raises(StoppedError, match=r"can't start: .*No module named no_such_host"):
        run_tournament(bot_file(tmp_path / "mine.py", "return 1"), **QUICK)


def test_a_file_of_too_many_bots_is_refused_before_any_plays(tmp_path, monkeypatch):
    monkeypatch.setattr(screening, "MAX_ENTRANTS", 3)
    monkeypatch.delattr(screening, "_spar")
    text = "".join(f"class {name}(Bot): bid = lambda self, view: 1\n" for name in "ABCD")
    with pytest.raises(InputError, match="at most 3 entrants"):
        run_tournament(written(tmp_path / "many.py", text), **QUICK)


def test_too_many_entrants_are_refused_before_any_is_loaded():
    with Workspace(Execution(workers=1)) as workspace:
        entries = workspace.intake.one("half") * (MAX_ENTRANTS + 1)
    with pytest.raises(InputError, match=f"at most {MAX_ENTRANTS:,}"):
        screen(entries, Rules(), 1, executor=None)
