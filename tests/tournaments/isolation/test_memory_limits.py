"""A bot's memory is seen wherever it is, and only its own is held against it."""

import errno

import psutil
import pytest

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
        MINE, children = b"x" * 2**26, []
        class Pair(Bot):
            def bid(self, view):
                children or children.append(subprocess.Popen({HOLD}))
                return 1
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
