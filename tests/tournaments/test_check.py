"""`hn check` gives the verdict that a tournament would."""

import pytest

from bot_clock import timed
from classroom import bot_file, written
from cli import ROOT, hn_here
from hn_env import Replay, Rules
from hn_tournaments import Limits, check
from hn_tournaments.checking import examine
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.settings import Execution


def examined(path, text, limits=None, write=written, **options):
    """The trials alone, without the short tournament."""
    with Workspace(Execution(workers=1)) as workspace:
        entries = workspace.intake.one(write(path / "mine.py", text))
        ((report,),) = examine(workspace, entries, Rules(), limits or Limits(), 1, **options)
    return report


def failure(report):
    (failed,) = [finding for finding in report.findings if not finding.passed]
    assert not report.passed
    return failed


def test_a_sound_bot_passes_and_sees_where_it_stands():
    output = hn_here("check", ROOT / "examples" / "my_bot.py", "--rule", "deals=1")
    assert output.count("  ok ") == 4
    assert "tactician" in output


def test_a_failure_exits_non_zero_and_points_at_the_line(tmp_path):
    output = hn_here("check", bot_file(tmp_path / "six.py", "return view.purses[5]"), code=1)
    assert "at 3 players: IndexError" in output
    assert "(six.py, line 5)" in output


@pytest.mark.parametrize(
    ("body", "top", "failed"),
    [
        ("return os.urandom(1)[0] % 9", "import os", "reproducible"),
        ("seen.append(1)\nreturn len(seen) % 7 + len(seen) // 999", "seen = []", "reproducible"),
        ("return sum(range(20_000)) % 9", "", "fast"),
        ("return None if view.lots_left == 1 else 1", "", "legal"),
        ("return 1", "import helper_that_is_missing", "loads"),
    ],
)
def test_each_check_can_fail(tmp_path, body, top, failed):
    limits = Limits(cpu_ms_per_bid=0.05)
    (report,) = check(bot_file(tmp_path / "bot.py", body, top=top), limits=limits, seed=1)
    assert failure(report).check == failed


NARROW = """
    class Narrow(BatchBot):
        def bid_batch(self, views):
            assert len(views) < 5000
            return views.purse
"""


def test_a_batch_is_as_large_as_in_the_tournament_that_it_is_for(tmp_path):
    assert "with 12,960 seats at once" in failure(examined(tmp_path, NARROW)).detail
    assert examined(tmp_path, NARROW, field=12).passed


def test_memory_for_each_seat_adds_up_as_in_a_tournament(tmp_path):
    text = """
        class Bulky(Bot):
            def __init__(self): self.table = bytearray(b"x") * 10_000
            def bid(self, view): return 1
    """
    report = examined(tmp_path, text, Limits(memory_mb=120))
    assert "seats at once, as in a tournament: used more than its 120 MB" in failure(report).detail
    assert "at the top of the file" in report.notes[0]


@pytest.mark.parametrize(
    ("base", "method", "fast"),
    [
        ("Bot", "bid(self, v): once or once.append(work(0.1)); return 1", True),
        ("BatchBot", "bid_batch(self, v): work(0.002); return v.purse", True),
        ("BatchBot", "bid_batch(self, v): work(6e-9 * len(v) ** 2); return v.purse", False),
        ("Bot", "bid(self, v): nap(0.001); return 1", False),
    ],
    ids=["slow once", "slow for each call", "slow in large batches", "asleep"],
)
def test_speed_is_what_a_tournament_would_find(tmp_path, clock, base, method, fast):
    text = f"once = []\nclass Mine({base}):\n    def {method}\n"
    report = examined(tmp_path, text, Limits(cpu_ms_per_bid=0.05), timed)
    assert report.passed if fast else failure(report).check == "fast"


def test_a_fault_in_the_short_tournament_fails_it(tmp_path):
    text = """
        class Rare(BatchBot):
            def bid_batch(self, views):
                only_there = views.rules.players == 6 and 200 < len(views) < 9999
                return [None if only_there else 1, *views.purse[1:]]
    """
    (report,) = check(written(tmp_path / "mine.py", text), rules=Rules(deals=1), seed=1)
    assert failure(report).detail.startswith("in the short tournament: NoBidError")


def test_a_bot_that_cannot_be_built_is_shown_the_line(tmp_path):
    text = """
        class Mine(Bot):
            def __init__(self): self.mean = 1 / 0
            def bid(self, view): return 1
    """
    failed = failure(examined(tmp_path, text))
    assert "__init__ raised ZeroDivisionError: division by zero (mine.py, line 5)" in failed.detail
    assert 'File "mine.py", line 5, in __init__' in failed.traceback


def test_what_is_allowed_but_odd_is_a_note(tmp_path):
    text = """
        class Six(Bot):
            def bid(self, view): return view.purses[5]
            def observ(self, event): pass
    """
    report = examined(tmp_path, text, every_size=False)
    assert report.passed
    assert "observ" in report.notes[0]
    assert report.notes[1].startswith("It would fail at 3 players: IndexError")
    assert "Six" in Replay.from_dict(report.sample).names
    assert "sample" not in report.to_dict()
