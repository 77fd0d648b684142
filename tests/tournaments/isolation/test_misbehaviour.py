"""Every kind of misbehaving bot in one tournament, beside sound ones."""

import csv
import json
import sys

import psutil
import pytest

from classroom import after, all_ended, bot_file
from cli import hn

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("misbehaviour")]

# Strongest first. Each gap is over 0.3 tokens a match.
SOUND = {
    "strong": "return view.purse // 2",
    "middling": "return view.purse // 5",
    "weak": "return 0",
}

ABORTED = "exited with code" if sys.platform == "win32" else "killed by signal 6"

# File name: the bot, and words of the reason for which it must be disqualified.
DISQUALIFIED = {
    "raises": ({"body": "return 1 / 0"}, "ZeroDivisionError: division by zero (raises.py, line 5)"),
    "none": ({"body": "pass"}, "returned None"),
    "nan": ({"body": "return float('nan')"}, "returned nan"),
    "negative": ({"body": "return -1"}, "returned -1"),
    "text": ({"body": "return '5'"}, "returned '5'"),
    "edits_view": ({"body": "view.purses[0] = 99"}, "does not support item assignment"),
    "syntax": ({"body": "return 1 +"}, "SyntaxError: invalid syntax (syntax.py, line 5)"),
    "imports": ({"body": "return 1", "top": "import no_such_module"}, "no_such_module"),
    "asks": ({"body": "return 1", "top": "input('Name?')"}, "EOFError"),
    "loops": ({"body": "while True: pass"}, "hung: no answer in 0.5 s (loops.py, line 5)"),
    "holds_gil": ({"body": "return 10 ** 10 ** (view.purse // 2)"}, "hung"),
    "exits": ({"body": "raise SystemExit(3)"}, "exited"),
    "vanishes": ({"body": "os._exit(7)", "top": "import os"}, "exited with code 7"),
    "crashes": ({"body": "os.abort()", "top": "import os"}, ABORTED),
    # Fresh memory can be slow to get, so most is taken while loading, which the bank doesn't pay.
    "hog": (
        {"body": "hoard.append(b'x' * 2**24)\nreturn 1", "top": "hoard = [b'x' * 200 * 2**20]"},
        "300 MB of memory",
    ),
    "no_memory": ({"body": "return len(b'x' * 2**60)"}, "ran out of memory"),
    "slow": ({"body": "sum(range(3_000_000))\nreturn 1"}, "too slow"),
    "late_exit": (after(9_000, "os._exit(1)"), "exited with code 1"),
    "late_hang": (after(12_000, "time.sleep(1000)"), "hung"),
}

# These do no harm, and stay in.
TOLERATED = {
    "sometimes": {"body": "return None if view.lots_left == 24 else 3"},
    "reseeds": {"body": "random.seed(0)\nreturn 3", "top": "import random"},
    "chatty": {"body": "print('\\x1b[2J' + 'bid ' * 9)\nreturn 3"},
    "huge": {"body": "return 10**400 if view.lot else float('inf')"},
    "spawns": {
        "body": "return 3",
        "top": """
            import os, subprocess, sys
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"],
                                     start_new_session=True)
            open(__file__ + ".pids", "a").write(f"{child.pid} {os.getpid()} ")
        """,
    },
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("misbehaviour")
    bots = folder / "bots"
    kinds = {name: {"body": body} for name, body in SOUND.items()} | TOLERATED
    for name, bot in (kinds | {name: bot for name, (bot, _) in DISQUALIFIED.items()}).items():
        bot_file(bots / f"{name}.py", **bot, name=name)
    (bots / "forgot.py").write_text("class Mine:\n    def bid(self, view):\n        return 1\n")
    (bots / "misspelt.py").write_text(
        "from hn_env import Bot\nclass misspelt(Bot):\n    def bidd(self, view): return 1\n"
    )
    limits = ("hang_seconds=0.5", "memory_mb=300", "cpu_seconds=1", "cpu_ms_per_bid=0.1")
    done = hn(
        *("tournament", bots, "--no-baselines", "--matches", 1500, "--seed", 1, "--json"),
        *("--out", folder / "out", *(word for limit in limits for word in ("--limit", limit))),
    )
    return folder, {row["name"]: row for row in json.loads(done.stdout)["leaderboard"]}


@pytest.mark.parametrize("name", DISQUALIFIED)
def test_is_disqualified_with_its_reason(run, name):
    row = run[1][name]
    assert (row["status"], row["rank"], row["margin"]) == ("disqualified", None, None)
    assert DISQUALIFIED[name][1] in row["reason"]


def test_near_misses_are_explained(run):
    assert "Mine does not subclass Bot (line 1)" in run[1]["forgot"]["reason"]
    assert "Is bidd misspelt?" in run[1]["misspelt"]["reason"]


def test_the_rest_are_ranked_in_order_and_in_balance(run):
    playing = [row for row in run[1].values() if row["status"] == "ok"]
    assert {row["name"] for row in playing} == {*SOUND, *TOLERATED}
    assert [row["name"] for row in playing if row["name"] in SOUND] == list(SOUND)
    assert len({row["matches"] for row in playing}) == 1
    assert playing[0]["matches"] >= 1500
    assert sum(row["margin"] for row in playing) == pytest.approx(0, abs=1e-9)


def test_an_occasional_fault_is_counted_and_kept_with_its_view(run):
    folder, rows = run
    assert rows["sometimes"]["faults"] >= rows["sometimes"]["matches"]
    assert [name for name in (*SOUND, *TOLERATED) if rows[name]["faults"]] == ["sometimes"]
    assert "lots_left=24" in (folder / "out" / "report.html").read_text(encoding="utf-8")


def test_output_goes_to_a_capped_log_of_plain_text(run):
    log = (run[0] / "out" / "logs" / "chatty.bot.log").read_text()
    assert log.startswith("\\x1b[2Jbid bid")
    assert "The middle of this log is left out" in log
    assert len(log) < 80_000


def test_no_process_outlives_the_run(run):
    pids = [int(pid) for pid in (run[0] / "bots" / "spawns.py.pids").read_text().split()]
    assert pids
    assert all_ended(psutil.Process(pid) for pid in pids if psutil.pid_exists(pid))


def test_the_files_agree_with_the_output(run):
    folder, rows = run
    stored = json.loads((folder / "out" / "leaderboard.json").read_text())["leaderboard"]
    assert stored == list(rows.values())
    with (folder / "out" / "leaderboard.csv").open(encoding="utf-8-sig", newline="") as file:
        table = {line["name"]: line for line in csv.DictReader(file)}
    assert list(table) == list(rows)
    assert float(table["strong"]["margin_low"]) == rows["strong"]["margin_ci"][0]
