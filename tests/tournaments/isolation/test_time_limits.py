"""The limits on time, by a clock that the tests control, and what the real clock counts."""

import subprocess
import sys
import threading

import psutil
import pytest

from bot_clock import timed
from classroom import needs_linux, program, wait_until
from hn_env import Rules
from hn_tournaments import Limits, run_tournament
from hn_tournaments.isolation.usage import BotClock, ProcessTree

# Four decisions a match.
SHORT = Rules(deals=1)


@pytest.fixture
def verdict(tmp_path, clock):
    """Why a bot is thrown out of a duel in which it has `matches` seats at once, or None."""

    def play(text, matches=1, **limits):
        bot = timed(tmp_path / "mine.py", text) if isinstance(text, str) else text
        options = {"rules": SHORT, "format": "duels", "baselines": False, "workers": 1, "seed": 1}
        result = run_tournament([bot, "half"], matches=matches, limits=Limits(**limits), **options)
        (row,) = (row for row in result.leaderboard if row.name != "half")
        assert not row.faults
        return row.reason

    return play


def bot(body, top=""):
    """Its `bid` is on line 5, or after the lines of `top`, which start at line 3."""
    return f"{top}\nclass Mine(Bot):\n    def bid(self, view): {body}; return 1"


def once(action):
    return bot(f"done or done.append({action})", top="done = []")


def test_loading_is_held_to_its_own_limit_and_not_to_that_of_a_call(verdict):
    assert verdict(bot("pass", top="linger(29)")) is None


def test_a_hang_while_loading_points_at_the_line_that_it_ends_on(verdict):
    reason = verdict(bot("pass", top="linger(2)\nlinger(100)"), load_seconds=8)
    assert reason == "hung while loading, for over 8 s (mine.py, line 4)"


@pytest.mark.parametrize(
    ("seconds", "reason"), [(9.5, None), (11, "hung: no answer in 10 s (mine.py, line 5)")]
)
def test_a_call_may_take_hang_seconds(verdict, seconds, reason):
    assert verdict(once(f"linger({seconds})")) == reason


BATCHED = """
    class Searcher(BatchBot):
        def bid_batch(self, views):
            if len(views) == 9000 and views.lot[0] == 3:
                linger({seconds})
            return views.purse // 3
"""


def test_a_batch_stays_whole_and_its_time_grows_with_its_rows(verdict):
    assert verdict(BATCHED.format(seconds=20), 3000, hang_seconds=1) is None
    reason = verdict(BATCHED.format(seconds=999), 3000, hang_seconds=1, cpu_ms_per_bid=0.5)
    assert reason == "hung: no answer in 1 s, plus its time for 9,000 rows (mine.py, line 7)"


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ("work(0.0019)", None),
        ("work(0.0021)", "too slow: used up its bank"),
        ("nap(0.0059)", None),
        ("nap(0.0061)", "too slow: kept the table waiting 3 times"),
    ],
)
def test_a_bid_earns_its_cpu_time_or_three_times_that_asleep(verdict, action, words):
    reason = verdict(bot(action), cpu_seconds=0.001)
    assert reason is None if words is None else reason.startswith(words)


@pytest.mark.parametrize(("seconds", "reason"), [(0.00095, None), (0.00125, "too slow")])
def test_a_bot_may_spend_a_matchs_time_at_its_start(verdict, seconds, reason):
    """A match allows 1 ms, and its first bid 0.25. The bank covers a screening, but no unit."""
    text = bot("pass") + f"\n    def __init__(self): work({seconds})"
    found = verdict(text, 1200, cpu_seconds=0.15, cpu_ms_per_bid=0.25)
    assert (found and found[:8]) == reason


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("pass", "must answer each line as it comes, and then flush its standard output"),
        ("print([7], end='')", "It has written '[7]', but must end that line and flush it"),
    ],
    ids=["nothing gets out", "no end of line"],
)
def test_a_program_that_forgets_to_flush_is_told_so(verdict, clock, tmp_path, answer, words):
    clock.stalls_on = words
    reason = verdict(program(tmp_path / "mine", answer))
    assert reason.startswith("hung: no answer in 10 s")
    assert reason.endswith(words)


def test_a_build_has_limits_of_its_own(verdict, tmp_path):
    code = "x = bytes(range(256)) * 2**19; import time; time.sleep(999)"
    endless = program(tmp_path / "mine", keys=f"build = ['python', '-S', '-c', '{code}']")
    reason = verdict(endless, build_memory_mb=100)
    assert reason == "can't load: Its build used more than its 100 MB of memory"
    assert verdict(endless, build_seconds=1e-6) == "can't load: Its build ran for over 1e-06 s"


@needs_linux
@pytest.mark.parametrize(("code", "slept"), [("while True: pass", 0), ("input()", 1000)])
def test_the_real_clock_counts_sleep_but_no_wait_for_a_core(code, slept):
    """However long a moment is, a process that could run is charged only its CPU time."""
    command = [sys.executable, "-S", "-c", code]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as child:
        try:
            tree = ProcessTree(psutil.Process(child.pid))
            wait_until(lambda: tree.root.status() == ("sleeping" if slept else "running"))
            real, idle = BotClock(tree), threading.Event()
            referee = threading.Thread(target=idle.wait)
            referee.start()
            wait_until(
                lambda: tree.look() or real.tick(1000, referee.native_id) or real.slept >= slept
            )
            idle.set()
        finally:
            child.kill()
    assert (real.slept, real.computed < 100) == (slept, True)
