"""Every process that a bot starts is ended, and no other ever is."""

import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

from classroom import all_ended, needs_bubblewrap, start_hn, wait_until, written
from hn_tournaments.isolation import streams, trees
from hn_tournaments.isolation.reaper import Reaper


@pytest.fixture
def sleeper():
    """Starts processes that do nothing, each newer than the last on the system's clock."""
    started = []

    def start():
        command = [sys.executable, "-S", "-c", "import time; time.sleep(.03); print(); input()"]
        pipe = subprocess.PIPE
        started.append(streams.start_apart(command, stdin=pipe, stdout=pipe))
        started[-1].stdout.readline()
        return psutil.Process(started[-1].pid)

    yield start
    for child in started:
        child.kill()
        child.communicate()


def spared(*processes):
    ending = (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)
    return all(each.is_running() and each.status() not in ending for each in processes)


def test_a_stranger_whose_dead_parents_id_is_now_ours_is_spared(sleeper, monkeypatch):
    """Windows gives ids out again, and never corrects a process's parent id."""
    oldest, bot, stranger, child, grandchild = (sleeper() for _ in range(5))
    parents = {oldest: bot, child: bot, stranger: child, grandchild: child}
    monkeypatch.setattr(trees, "_LISTS_CHILDREN", False)
    monkeypatch.setattr(psutil, "_ppid_map", lambda: {a.pid: b.pid for a, b in parents.items()})
    trees.kill_trees([bot])
    wait_until(lambda: all_ended([bot, child, grandchild]))
    assert spared(oldest, stranger)


def test_the_reaper_spares_a_newcomer_who_has_a_watched_id(sleeper, monkeypatch):
    ours, newcomer, reaper = sleeper(), sleeper(), Reaper()
    reaper.watch(ours.pid)
    earlier = trees.started(ours)
    monkeypatch.setattr(trees, "started", lambda process: earlier)
    reaper.watch(newcomer.pid)
    reaper.close()
    wait_until(lambda: all_ended([ours]))
    assert spared(newcomer)


def test_on_windows_a_child_is_out_of_reach_of_ctrl_c(monkeypatch):
    windows = SimpleNamespace(CREATE_NEW_PROCESS_GROUP=0x200, Popen=lambda command, **given: given)
    monkeypatch.setattr(streams, "subprocess", windows)
    monkeypatch.setattr(streams, "sys", SimpleNamespace(platform="win32"))
    assert streams.start_apart(["python"])["creationflags"] == 0x200


@pytest.mark.parametrize(
    "flags", [(), pytest.param(("--sandbox",), marks=[needs_bubblewrap, pytest.mark.slow])]
)
@pytest.mark.slow
def test_a_hung_bot_and_its_detached_child_end_when_the_organiser_is_killed(tmp_path, flags):
    text = """
        import subprocess
        STAY = [sys.executable, "-S", "-c", "import time; time.sleep(99)", "stays"]
        DETACH = f"import subprocess; subprocess.Popen({STAY}, start_new_session=True)"
        subprocess.run([sys.executable, "-S", "-c", DETACH] if sys.platform == "linux" else STAY)
        time.sleep(99)
        class Mine(Bot):
            def bid(self, view): return 1
    """
    run = start_hn("duel", written(tmp_path / "mine.py", text), "half", *flags)

    def family_once_it_is_whole():
        time.sleep(0.2)
        assert run.poll() is None, run.stderr.read()
        tree = psutil.Process(run.pid).children(recursive=True)
        return tree if any(map(stays, tree)) else None

    try:
        tree = wait_until(family_once_it_is_whole, 240)
    finally:
        run.kill()
        run.communicate()
    wait_until(lambda: all_ended(tree), 30)


def stays(process):
    try:
        return process.cmdline()[-1:] == ["stays"]
    except trees.UNREADABLE:
        return False
