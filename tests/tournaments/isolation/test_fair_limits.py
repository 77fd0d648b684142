"""A verdict depends on the bot, and not on the unit's size, the workers or the machine's load."""

import errno
import os
import sys

import psutil
import pytest
from honest_class import busy_loops

from classroom import needs_linux, written
from hn_env import Rules
from hn_tournaments import Limits, duel, run_tournament

# Four decisions a match.
SHORT = Rules(deals=1)


def verdict(path, text, matches=1, **limits):
    """Why the bot is thrown out of a duel, in which it has `matches` seats at once, or None."""
    bot, limits = written(path / "mine.py", text), Limits(**limits)
    row = duel(bot, "half", rules=SHORT, matches=matches, limits=limits, seed=1, workers=1)
    assert not row.faults
    return row.reason


def test_loading_is_held_to_its_own_limit_and_not_to_that_of_a_call(tmp_path):
    text = """
        time.sleep(1)
        class Late(Bot):
            def bid(self, view): return 1
    """
    assert verdict(tmp_path, text, hang_seconds=0.3) is None


@needs_linux
def test_waiting_for_a_core_is_not_the_bots_time(tmp_path):
    core = min(os.sched_getaffinity(0))
    text = f"""
        os.sched_setaffinity(0, [{core}])
        def work():
            began = time.monotonic()
            while time.monotonic() - began < 1:
                os.sched_yield()
        work()
        done = []
        class Crowded(Bot):
            def bid(self, view):
                done or done.append(work())
                return 1
    """
    # On the clock, it takes a second for each. It has a third of a core at the most.
    with busy_loops(2) as loops:
        for loop in loops:
            os.sched_setaffinity(loop.pid, [core])
        assert verdict(tmp_path, text, load_seconds=0.6, hang_seconds=0.6) is None


def test_a_batch_stays_whole_and_its_time_grows_with_its_rows(tmp_path):
    text = """
        class Searcher(BatchBot):
            def bid_batch(self, views):
                assert len(views) in (150, 3000)
                time.sleep(0.0003 * len(views) * (views.lot[0] == 3))
                return views.purse // 3
    """
    assert verdict(tmp_path, text, 3000, hang_seconds=0.3) is None


def test_a_batch_bot_that_hangs_late_is_still_caught(tmp_path):
    text = """
        class Stuck(BatchBot):
            def bid_batch(self, views):
                time.sleep(999 * (len(views) == 180))
                return views.purse
    """
    reason = verdict(tmp_path, text, hang_seconds=0.3, cpu_ms_per_bid=0.5)
    assert reason == "hung: no answer in 0.3 s, plus its time for 180 rows (mine.py, line 10)"


PLANNER = """
    class Planner(Bot):
        def __init__(self): think({seconds})
        def bid(self, view): return 1
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Its CPU clock ticks every 16 ms.")
@pytest.mark.parametrize(("seconds", "reason"), [(0.0006, None), (0.0015, "too slow")])
def test_a_bot_may_spend_a_matchs_time_at_its_start(tmp_path, seconds, reason):
    """A match allows 1 ms, and its first bid 0.25. The bank covers a screening, but no unit."""
    text = PLANNER.format(seconds=seconds)
    found = verdict(tmp_path, text, 1200, cpu_seconds=0.15, cpu_ms_per_bid=0.25)
    assert (found and found[:8]) == reason


@needs_linux
def test_pages_that_children_share_count_once(tmp_path):
    text = """
        import multiprocessing
        TABLE = b"x" * 60 * 2**20
        POOL = multiprocessing.get_context("fork").Pool(3)
        class Pooled(Bot):
            def bid(self, view): return 1
    """
    assert verdict(tmp_path, text, memory_mb=160) is None


HOLD = "[sys.executable, '-S', '-c', 'x = bytes(range(256)) * 2**19; import time; time.sleep(99)']"


@pytest.mark.parametrize(
    "action",
    [
        f"subprocess.Popen({HOLD})",
        pytest.param(f"subprocess.run(['setsid', '-f', *{HOLD}])", marks=needs_linux),
        pytest.param("len(bytes(range(256)) * 2**19)", marks=needs_linux),
    ],
    ids=["in a child", "in a detached child", "for a moment"],
)
def test_a_quick_bots_memory_is_seen_wherever_it_is(tmp_path, action):
    text = f"""
        import subprocess
        done = []
        class Quick(Bot):
            def bid(self, view):
                done or done.append({action})
                return 1
    """
    assert verdict(tmp_path, text, memory_mb=120).startswith("used more than its 120 MB of memory")


def test_memory_is_still_held_to_where_shared_pages_cannot_be_told(tmp_path, monkeypatch):
    def as_on_windows(process):
        raise OSError(errno.EINVAL, "Invalid parameter")

    monkeypatch.setattr(psutil.Process, "memory_full_info", as_on_windows)
    text = f"""
        import subprocess
        CHILD = subprocess.Popen({HOLD})
        MINE = b"x" * 2**26
        class Pair(Bot):
            def bid(self, view): return 1
    """
    assert "its 190 MB" in verdict(tmp_path, text, memory_mb=190)


def test_what_earlier_units_left_in_memory_is_not_held_against_a_bot(tmp_path):
    """More workers would each have played fewer of them."""
    text = """
        kept = []
        class Hoarder(BatchBot):
            def __init__(self):
                kept.append(b"x" * 2**25)
                print(os.getpid())
            def bid_batch(self, views): return views.purse // 3
    """
    bot = written(tmp_path / "mine.py", text)
    options = {"rules": SHORT, "matches": 30_000, "workers": 1, "baselines": False}
    result = run_tournament([bot, "half"], limits=Limits(memory_mb=120), **options)
    assert result["Hoarder"].status == "ok"
    processes = set(result.logs["Hoarder"].split())
    assert len(processes) > 1, "It must have outgrown one."
    assert not any(psutil.pid_exists(int(pid)) for pid in processes)
