"""A fault's kind, and what a bot is told when it is out for its share of faults."""

import json
import pickle
from dataclasses import asdict

import pytest

from classroom import bot_file
from hn_env import Rules
from hn_tournaments import Fault, load_result, run_tournament
from hn_tournaments.faults import MAX_CAUSES, DisqualifiedError, FaultCount
from hn_tournaments.isolation import wire
from hn_tournaments.isolation.process import BotProcess

RARE_THEN_COMMON = """
if view.lots_left == 3:
    raise ValueError("only at the start")
return {}[view.purse, view.lots_left]
"""


def test_it_is_told_its_commonest_fault_beside_its_first(tmp_path):
    bot = bot_file(tmp_path / "mine.py", RARE_THEN_COMMON)
    terms = {"rules": Rules(3), "matches": 1, "workers": 1, "baselines": False}
    result = run_tournament([bot, "half"], **terms, out=tmp_path / "out")
    (fault,) = result.first_faults.values()
    assert fault.kind == "faulty"
    assert fault.summary.startswith("faulted on 100% of its bids. The commonest, 67% of them: Key")
    assert "The first: ValueError: only at the start (mine.py" in fault.summary
    assert "KeyError" in fault.traceback
    assert str(tmp_path) not in fault.traceback
    assert load_result(tmp_path / "out").first_faults == result.first_faults


def test_causes_are_summed_over_units_and_are_bounded():
    total = FaultCount()
    for unit in range(2 * MAX_CAUSES):
        count = FaultCount(decisions=4)
        count.record(type(f"Rare{unit}", (Exception,), {})(), None, 1)
        count.record(KeyError(unit), None, 3)
        total.add(count)
    assert len(total.causes) == MAX_CAUSES
    assert total.as_reason().summary.endswith("75% of them: KeyError: 0. The first: Rare0")


@pytest.mark.parametrize(
    ("summary", "kind"),
    [
        ("too slow: used up its bank of CPU time", "slow"),
        ("hung while loading, for over 30 s", "load"),
        ("hung: no answer in 10 s", "hung"),
        ("used more than its 2048 MB of memory", "memory"),
        ("KeyError: 'too slow'", "error"),
    ],
)
def test_a_fault_that_was_kept_without_a_kind_gets_one(summary, kind):
    assert Fault.from_dict({"summary": summary, "traceback": "", "view": ""}).kind == kind
    old = Fault(summary)
    del vars(old)["kind"]
    assert pickle.loads(pickle.dumps(old)) == Fault(summary, kind=kind)


@pytest.mark.parametrize(
    ("kind", "error"), [("exit", DisqualifiedError), ("withdrawn", ValueError)]
)
def test_a_bots_process_may_say_why_it_ends_but_not_that_it_was_withdrawn(kind, error):
    with pytest.raises(error):
        BotProcess._hear(None, wire.FATAL, json.dumps(asdict(Fault("gone", kind=kind))).encode())
