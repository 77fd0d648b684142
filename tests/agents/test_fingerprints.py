"""A fingerprint changes with whatever a bot plays by, and with nothing else."""

import os
import subprocess
import sys

import pytest

from classroom import bot_file, written
from hn_agents.loading.fingerprints import fingerprint, object_fingerprint
from hn_agents.loading.sources import Source

TRAINS = "\nif __name__ == '__main__':\n    np.save(WEIGHTS, fit())"


@pytest.mark.parametrize(
    ("top", "file", "matters"),
    [
        ("import utils", "utils.py", True),
        ("import middle", "far.py", True),
        ("def late():\n    from lib.deep import x", "lib/deep.py", True),
        ("sys.path.append('src')\nimport sums", "src/sums.py", True),
        ("TABLE = open('table.dat').read()", "table.dat", True),
        ("TABLE = np.load(HERE / 'my data' / 'w.npy')", "my data/w.npy", True),
        ("MODEL = PPO.load('model')", "model.zip", True),
        ("WEIGHTS = 'w.npy'\nTABLE = np.load(WEIGHTS)" + TRAINS, "w.npy", True),
        ("import utils", "rival.py", False),
        ("BIDS = Path('bids.csv')\nBIDS.write_text('')", "bids.csv", False),
        ("TABLE = np.load('w.npy')\nprint(1, file=open('bids.txt', 'a'))", "bids.txt", False),
        ("logging.basicConfig(filename='mine.log')", "mine.log", False),
    ],
)
def test_a_lone_file_is_known_with_what_it_uses_beside_it(tmp_path, top, file, matters):
    source = Source("file", str(bot_file(tmp_path / "mine.py", "return 1", top=top)))
    written(tmp_path / "middle.py", "import far")
    written(tmp_path / file, "LIMIT = 1")
    before = fingerprint(source)
    written(tmp_path / file, "LIMIT = 2")
    assert (fingerprint(source) != before) == matters


PROGRAMS = {
    "a global": "LIMIT = {}\nclass Mine(Bot):\n    def bid(self, view): return LIMIT",
    "a helper's global": "LIMIT = {}\ndef f(): return [LIMIT for _ in 'x']\n"
    "class Mine(Bot):\n    def bid(self, view): return f()[0]",
    "a closure": "def make(limit):\n    class Mine(Bot):\n"
    "        def bid(self, view): return limit\n    return Mine\nMine = make({})",
    "a default": "class Mine(Bot):\n    def bid(self, view, limit={}): return limit",
    "a base's attribute": "class Base(Bot): limit = {}\nclass Mine(Base): pass",
    "a static method": "class Mine(Bot):\n    @staticmethod\n    def limit(): return {}",
    "the middle of an array": "import numpy\nW = numpy.zeros(9999)\nW[5000] = {}\n"
    "class Mine(Bot):\n    def bid(self, view): return W[5000]",
    "a deque": "import collections\nW = collections.deque([{}])\n"
    "class Mine(Bot):\n    def bid(self, view): return W[0]",
    "a fraction": "import fractions\nW = fractions.Fraction({}, 7)\n"
    "class Mine(Bot):\n    def bid(self, view): return W",
    "a path": "import pathlib\nW = pathlib.Path('model-{}')\n"
    "class Mine(Bot):\n    def bid(self, view): return len(W.name)",
    "a member of an enum": "import enum\nMood = enum.Enum('Mood', 'A B')\nW = Mood({})\n"
    "class Mine(Bot):\n    def bid(self, view): return W.value",
    "a built-in function": "W = [None, min, max][{}]\n"
    "class Mine(Bot):\n    def bid(self, view): return W(view.purses)",
    "a cached function": "import functools\n@functools.cache\ndef f(): return {}\n"
    "class Mine(Bot):\n    def bid(self, view): return f()",
    "an instance's lambda": "class Any(Bot): pass\nMine = Any()\nMine.rule = lambda view: {}",
}


@pytest.mark.parametrize("what", PROGRAMS)
def test_a_class_is_known_with_all_that_it_reaches(what):
    def known(value, unused):
        names = {"__name__": "__main__"}
        text = f"from hn_env import Bot\nUNUSED = {unused}\n{PROGRAMS[what].format(value)}"
        exec(compile(text, "cell.py", "exec"), names)
        return object_fingerprint(names["Mine"])

    assert known(1, unused=1) == known(1, unused=2) != known(2, unused=1)


def test_a_class_is_known_again_in_another_process():
    code = """if True:
        import logging, threading
        from hn_agents import Pacer
        from hn_agents.loading.fingerprints import object_fingerprint
        WORDS, LOG, LOCK = set("abcdefgh"), logging.getLogger(), threading.Lock()
        class Mine(Pacer):
            order = dict.fromkeys(WORDS)
            def bid(self, view): return LOG and LOCK and len(WORDS) + (view.lot in {"x", "y", "z"})
        print(object_fingerprint(Mine))
    """
    one, other = (
        subprocess.check_output(
            [sys.executable, "-c", code], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert one == other
