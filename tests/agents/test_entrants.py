"""Files as people hand them in."""

import sys

import pytest

from blocks import play_blocks
from classroom import bot_file
from cli import hn, json_here
from hn_agents import load_bot, load_bots
from hn_env import Bot, InputError, Rules, record_match
from hn_env.bot import bot_name
from hn_tournaments import duel, run_tournament
from hn_tournaments.entrants.naming import distinct_names

PLAIN = "from hn_env import Bot\nclass MyBot(Bot):\n    def bid(self, view):\n        return 7\n"
DATACLASS = """
from __future__ import annotations
from dataclasses import dataclass, field
from hn_env import Bot

@dataclass(frozen=True)
class MyBot(Bot):
    limits: list[int] = field(default_factory=lambda: [7])
    def bid(self, view):
        return self.limits[0] + 0 * self.rng.random()

if __name__ == "__main__":
    raise SystemExit("This must not run.")
"""
SEVERAL = """
from hn_env import Bot
from hn_agents import Pacer

class Limit(Bot):
    def __init__(self, limit):
        self.limit = limit
    def bid(self, view):
        return self.limit

class Seven(Limit):
    def __init__(self):
        super().__init__(7)

class Named(Seven):
    name = "Family  of\\nseven"

class Timid(Pacer):
    def bid(self, view):
        return min(super().bid(view), 0) + 7
"""


def student(folder, limit):
    """A folder with a helper and data, under names that every student uses."""
    bot_file(folder / "bot.py", "return helpers.LIMIT", top="import helpers")
    (folder / "helpers.py").write_text(
        "from pathlib import Path\nLIMIT = int((Path(__file__).parent / 'limit.txt').read_text())"
    )
    (folder / "limit.txt").write_text(str(limit))
    return folder


@pytest.mark.slow
def test_every_way_of_writing_one_bot_plays_the_same(tmp_path):
    bots = tmp_path / "класс 7 б"
    student(bots / "Анна Б", 7)
    bot_file(bots / "reads" / "bot.py", "return LIMIT", top="LIMIT = int(open('n.txt').read())")
    (bots / "reads" / "n.txt").write_text("7")
    bot_file(bots / "random.py", "return random.choice([7])", top="import random")
    (bots / "agents.py").write_text(PLAIN)
    (bots / "bom.py").write_bytes(b"\xef\xbb\xbf" + PLAIN.replace("\n", "\r\n").encode())
    (bots / "frozen.py").write_text(DATACLASS)
    (bots / "several.py").write_text(SEVERAL)
    (bots / "._agents.py").write_bytes(b"\x00\x05\x16\x07")
    (bots / "late.zip").write_bytes(b"")

    # From inside the folder, where random.py could hide the standard library's.
    quick = ("--no-baselines", "--matches", 1, "--players", 3)
    done = hn("tournament", ".", *quick, "--workers", 2, cwd=bots)

    students = ("Анна Б", "reads", "random", "agents", "bom", "frozen")
    names = [*(f"MyBot ({name})" for name in students), "Seven", "Family of seven", "Timid"]
    rows = [line for line in done.stdout.splitlines() if "± 0.000" in line]
    assert len(rows) == len(names)
    assert all(any(name in row for row in rows) for name in names)
    assert all(row.split()[:2] == ["=1", "1-9"] and "+0.000" in row for row in rows)
    assert "Disqualified: late" in done.stdout


def test_a_class_of_a_file_or_of_a_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "several.py").write_text(SEVERAL)
    assert [bot_name(bot) for bot in load_bots(f"{tmp_path}/several.py:Seven")] == ["Seven"]
    row = json_here("duel", "several:Seven", "several.py:Timid", "--matches", 60)
    assert (row["name"], row["margin"], row["faults"]) == ("Seven", 0, 0)


def test_the_organiser_never_imports_an_entrant(tmp_path):
    file = bot_file(tmp_path / "marks.py", "return 1", top="import sys\nsys.marked = True")
    assert duel(file, "pass", matches=60).margin > 0
    assert not hasattr(sys, "marked")


def test_a_script_that_defines_no_class_is_not_run(tmp_path):
    (tmp_path / "weights.txt").write_text("9")
    (tmp_path / "fit.py").write_text("open('weights.txt', 'w').write('0')")
    assert "defines no bot" in run_tournament(tmp_path, baselines=False)["fit"].reason
    assert (tmp_path / "weights.txt").read_text() == "9"


def test_a_file_that_starts_a_duel_of_its_own_is_told_to_guard_it(tmp_path):
    top = "from hn_tournaments import duel\nduel('half', 'pass', matches=1)"
    result = run_tournament(bot_file(tmp_path / "eager.py", "return 1", top=top), baselines=False)
    assert "__main__" in result["eager"].reason


def test_a_stray_bot_py_that_hides_a_collection_is_warned_of(tmp_path, caplog):
    bot_file(tmp_path / "bot.py", "return 1")
    load_bots(tmp_path)
    assert not caplog.text
    bot_file(tmp_path / "north" / "bot.py", "return 1")
    assert len(load_bots(tmp_path)) == 1
    assert "it is one entrant" in caplog.text


@pytest.mark.parametrize(
    "naming",
    [
        "    name = 'Ace'",
        "    def __init__(self): self.name = 'Ace'",
        "    name = property(lambda self: 'Ace')",
    ],
)
def test_a_name_counts_however_it_is_set(tmp_path, naming):
    (tmp_path / "named.py").write_text(PLAIN + naming)
    assert record_match([tmp_path / "named.py", "half", "pass"], Rules(3), 1).names[0] == "Ace"


def test_python_objects_are_entrants():
    class Limit(Bot):
        def __init__(self, limit=9):
            self.limit = limit

        def bid(self, view):
            return self.limit

    result = run_tournament([Limit, Limit(0), "pass"], baselines=False, matches=60, seed=1)
    assert result.leaderboard[0].name == "Limit"
    assert result["Limit #2"].margin == pytest.approx(result["pass"].margin, abs=0.5)
    assert result.command is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "defines no bot"),
        ("class MyBot: pass", r"MyBot does not subclass Bot \(line 1\)"),
        (PLAIN.replace("bid(", "Bid("), "Is Bid misspelt"),
        (PLAIN.replace("bid(", "bid_batch("), "must subclass BatchBot"),
        (PLAIN + "    def __init__(self, x): pass", "needs arguments"),
        (PLAIN.replace("self, ", ""), r"`def bid\(self, view\):` \(line 3\)"),
        (PLAIN.replace("def ", "async def "), r"`def bid\(self, view\):` \(line 3\)"),
        (PLAIN + "    def observe(self): pass", r"`def observe\(self, event\):` \(line 5\)"),
        (PLAIN.partition("\n")[2], "Write `from hn_env import Bot`"),
        (PLAIN + r"raise OSError('one\ntwo')", r"OSError: one two \(bad\.py"),
        (PLAIN + "1 / 0", r"ZeroDivisionError.*bad\.py, line 5"),
    ],
)
def test_what_is_nearly_a_bot_is_explained(tmp_path, text, message):
    (tmp_path / "bad.py").write_text(text)
    with pytest.raises(InputError, match=message):
        play_blocks([load_bot(tmp_path / "bad.py")] * 6, Rules(), 1)


@pytest.mark.parametrize(
    ("entrant", "message"),
    [
        ("paser", "Did you mean 'pacer'"),
        ("mine", "Did you mean 'mine.py'"),
        ("other.py", "no file or folder 'other.py'"),
        ("mine.py:Mybot", "no class Mybot"),
        ("notes.txt", "not a .py file"),
        ("empty", "holds no .py file"),
        ("wide.py", "Save it as UTF-8"),
        ("old.py", "Save it as UTF-8"),
        ("x" * 5000, "neither a built-in"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_entrant_is_explained(tmp_path, monkeypatch, entrant, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(PLAIN)
    (tmp_path / "wide.py").write_text(PLAIN, encoding="utf-16")
    (tmp_path / "old.py").write_text(PLAIN + "# Ставка", encoding="cp1251")
    (tmp_path / "notes.txt").touch()
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match=message):
        load_bots(entrant)


def test_namesakes_are_told_apart_by_as_little_as_it_takes():
    wanted = ["random", "random", "B", "B", "B", "C", "C", "D"]
    trails = [("x", "random"), (), ("a", "bot"), ("b", "bot"), ("c", "bot"), ("f",), ("f",), ("g",)]
    assert distinct_names(wanted, trails) == [
        *("random (random)", "random", "B (a)", "B (b)", "B (c)", "C (f)", "C (f) #2", "D")
    ]
