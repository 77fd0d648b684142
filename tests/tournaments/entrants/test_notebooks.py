"""What plays of a notebook, and what its author is told of the rest."""

from pathlib import Path

import pytest

from handing_in import bot, hand_in, limit_of, notebook, write
from hn_agents.loading.fingerprints import fingerprint
from hn_agents.loading.sources import Source
from hn_env import InputError
from hn_tournaments.entrants.hand_ins import program_in
from hn_tournaments.entrants.intake import Intake

HELPED = bot("helpers.LIMIT", "import helpers")
MARK = "# hn: bot\n"
NOTEBOOKS = {
    "the later class": [bot("missing", "missing = 1 / 0"), bot(7)],
    "magics": [
        "%pip install x \\\n  y\n!ls\npip install z\nfiles = !ls\nBot?\nif True:\n    !ls",
        "%%bash\nexit 1",
        "%%time\nA = 10\n%time B = (A\n% 7)\nC = (A\n!= 3)",
        bot("B + 3 + C"),
    ],
    "trials": [
        "import absent, math\nfrom hn_tournaments import duel\nfrom google.colab import drive",
        "drive.mount('/content')\nK = math.isqrt(49)",
        bot("K"),
        "def try_it():\n    return duel(MyBot, 'half')\nrow = try_it()\nprint(row.margin, K)",
        "import matplotlib.pyplot as plt\nplt.plot([K])\nassert MyBot().bid(None) == 0\n1 / 0",
    ],
    "a table filled through another name": [
        "TABLE = {0: [0]}\ndef learn():\n    TABLE[0][0] += 1",
        bot("TABLE[0][0]"),
        "row = TABLE[0]\nrow[0] = 4\nfor _ in range(3):\n    learn()",
    ],
    "set afterwards": [bot("self.K + N"), "MyBot.K = 3\ndef f():\n    global N\n    N = 4\nf()"],
    "built on its draft": [bot(3), bot("super().bid(view) + 4").replace("(Bot)", "(MyBot)")],
    "as IPython forgives it": ["  A = 3", "#@title Set up\n%%capture\nB = 4", bot("A + B")],
    "a broken cell elsewhere": ["this is not Python", bot(7), "print('a'"],
    "settings of a library that it doesn't use": [
        "import absent, random\nabsent.set_option('rows', 20)\nrandom.seed(31)",
        bot("K", "K = random.randrange(100) + 6"),
    ],
    "a file in a folder": ["%%writefile lib/k.py\nK = 7", bot("K", "from lib.k import K")],
    "a file reached by cd": ["%%writefile lib/helpers.py\nLIMIT = 7", "%cd lib", HELPED],
    "only the marked cells": [
        MARK + "!ls\nK = [3]",
        "K[0] = 100\nnot Python at all",
        "#HN:bot\n" + bot("K[0]") + "K[0] += MyBot().bid(None) + 1",
        bot(1, name="Sparring"),
    ],
    "writefile": ["%%writefile helpers.py\nLIMIT = 7", "%%writefile mine.py\n" + HELPED, "1 / 0"],
}


@pytest.mark.parametrize("cells", NOTEBOOKS.values(), ids=NOTEBOOKS)
def test_a_notebook_runs_only_what_its_bot_needs(tmp_path, cells):
    assert limit_of(hand_in(tmp_path, {"hw.ipynb": notebook(*cells)})) == 7


def test_a_value_that_a_trial_would_have_set_is_noted(tmp_path):
    tuning = "for k in range(9):\n    if MyBot().bid(None) < k:\n        BEST = k"
    handed = hand_in(tmp_path, {"hw.ipynb": notebook("BEST = 7", bot("BEST"), tuning)})
    assert limit_of(handed) == 7
    assert "code cell 3 of hw.ipynb sets BEST" in handed.notes[0]


FIT = "def fit():\n    W[0] = 7\n    plt.plot(W)"


@pytest.mark.parametrize("training", ["fit()", "for _ in range(3):\n    W.append(7); display(W)"])
def test_training_that_is_left_out_is_named_and_marks_bring_it_back(tmp_path, training):
    cells = ["import matplotlib.pyplot as plt\nW = [0]", FIT, training, bot("W[-1]"), "plt.plot(W)"]
    handed = hand_in(tmp_path / "a", {"hw.ipynb": notebook(*cells)})
    assert limit_of(handed) == 0
    warning, listing = handed.notes
    assert "code cell 3 of hw.ipynb may change W" in warning
    assert "line 1 of code cell 1 (`import matplotlib.pyplot as plt`); code cell 2 (" in listing
    assert "code cell 5 (`plt.plot(W)`)" in listing
    assert "code cell 4" not in listing
    cells[0] = "import types\nW, display = [0], id\nplt = types.SimpleNamespace(plot=id)"
    marked = hand_in(tmp_path / "b", {"hw.ipynb": notebook(*(MARK + cell for cell in cells))})
    assert (limit_of(marked), marked.notes) == (7, ())


MODEL = """from pathlib import Path
class Model:
    k = 0
    def learn(self):
        self.k = 1
        return self
    def save(self, name):
        Path(name).write_text(str(self.k))
    def load(self, name):
        self.k = int(Path(name).read_text())
        return self
"""


@pytest.mark.parametrize(
    "cells",
    [
        ["m = Model()\nm.learn()\nm.save('w.txt')", "m = Model().load('w.txt')"],
        ["P = './w.txt'\nm = Model()\nfor _ in 'ab':\n    m.learn()\nm.save(P)", "m.load(P)"],
        ["m = Model().learn()\nm.save('w.txt')\nscore = m.k", "m = Model().load('w.txt')"],
    ],
)
def test_a_model_that_is_handed_in_is_not_trained_again(tmp_path, cells):
    files = {"hw.ipynb": notebook("from model import Model", *cells, bot("m.k")), "model.py": MODEL}
    handed = hand_in(tmp_path / "a", {**files, "w.txt": "7"})
    assert limit_of(handed) == 7
    assert "learn" not in program_in(Path(handed.source.location))
    assert "cell 2 of hw.ipynb trains each time" in hand_in(tmp_path / "b", files).notes[0]


WRITES = "%%writefile mine.py\n" + bot(7)
EXPORTS = {
    "VS Code": f"# %%\n%pip install x\n\n# %% [markdown]\n# Text\n\n# %%\n{bot(7)}\n# %%\n1 / 0",
    "marked": f"# %%\n{MARK}{bot(7)}\n# %%\nMyBot.bid = None",
    "Colab": '"""Automatically generated by Colab."""\n\n!ls\n\n'
    "# Commented out IPython magic to ensure Python compatibility.\n"
    + "".join(f"# {line}\n" for line in WRITES.splitlines())
    + "\n!hn check mine.py\n",
    "Jupyter": f"# In[1]:\n\nget_ipython().run_cell_magic('writefile', 'mine.py', {bot(7)!r})\n",
}


@pytest.mark.parametrize("text", EXPORTS.values(), ids=EXPORTS)
def test_an_export_plays_in_a_league_and_in_a_tournament(tmp_path, text):
    assert limit_of(hand_in(tmp_path, {"mine.py": text.replace("\n", "\r\n")})) == 7
    (snapshot,) = Intake(tmp_path).one(tmp_path / "given" / "mine.py")
    assert snapshot.source.within
    assert not snapshot.problem


def test_a_plain_script_with_cells_plays_whole(tmp_path):
    path = write(tmp_path, {"given/mine.py": f"# %%\n{bot(7)}# %%\nMyBot()"}) / "given/mine.py"
    assert hand_in(tmp_path, {}).source.location == str(path)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1", "%%time\n\ndef f(x)\n    return x", bot("f(7)")], "cell 2 of hw.ipynb is not valid"),
        (["import math as m\nif", bot("m.e")], "cell 1 of hw.ipynb is not valid Python (line 2"),
        ([MARK + "1 1", MARK + bot(7)], "cell 1 of hw.ipynb is not valid Python (line 2"),
        ([MARK + "K = 7", bot("K")], "No cell of hw.ipynb that has `# hn: bot` defines a bot"),
    ],
)
def test_a_refusal_names_the_cell(tmp_path, cells, cause):
    assert cause in hand_in(tmp_path, {"hw.ipynb": notebook(*cells)}).refusal


def test_a_cell_that_lacks_its_mark_is_pointed_out(tmp_path):
    handed = hand_in(tmp_path, {"hw.ipynb": notebook("K = 7", MARK + bot("K"))})
    assert handed.notes[0].startswith("Code cell 1 of hw.ipynb sets K, which the bot uses")


@pytest.mark.parametrize(
    ("cell", "place"),
    [
        ("%%time\n!ls \\\n  -l\n\nA = 1; K = (\n  # Why.\n  A / 0)", "code cell 2, line 7"),
        ("K = 1\n\nclass MyBot(Bot):\n\n    def bid(view):\n        pass", "code cell 2, line 5"),
    ],
)
def test_an_error_in_what_plays_names_the_cell_and_its_line(tmp_path, cell, place):
    handed = hand_in(tmp_path, {"hw.ipynb": notebook(bot("K"), cell)})
    with pytest.raises(InputError, match=place):
        limit_of(handed)


def test_a_notebook_is_the_same_bot_until_its_statements_change(tmp_path):
    def of(name, *cells):
        return fingerprint(hand_in(tmp_path / name, {"hw.ipynb": notebook(*cells)}).source)

    cells = ["import math, os\nK = math.isqrt( 49 )  # Tuned.\nos.sep", bot('K + len("")')]
    # As the second release wrote it, whose leagues and unfinished runs hold this file's hash.
    stored = "import math\nK = math.isqrt(49)\nfrom hn_env import Bot\nclass MyBot(Bot):\n\n"
    stored += "    def bid(self, view):\n        return K + len('')\n"
    released = Source("file", str(write(tmp_path / "old", {"hw.py": stored}) / "hw.py"))
    assert of("same", *cells) == of("moved", "!ls", *cells) == fingerprint(released)
    assert of("other", cells[0], bot("K + 1")) != fingerprint(released)
