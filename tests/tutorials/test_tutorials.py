"""Each notebook runs in a real kernel, and its outputs bear out what its text says of them."""

import re
from html import unescape
from typing import NamedTuple

import nbformat
import pytest
from nbclient import NotebookClient

from cli import ROOT

NOTEBOOKS = sorted((ROOT / "tutorials").glob("*.ipynb"))


class Standing(NamedTuple):
    rank: int
    margin: float
    error: float
    win_share: float

    def beats(self, other):
        return self.margin - self.error > other.margin + other.error


class Executed:
    """A notebook's outputs, by the ids of its cells. A copy with them is left in `folder`."""

    def __init__(self, name, folder):
        notebook = nbformat.read(ROOT / "tutorials" / name, as_version=4)
        place = {"metadata": {"path": folder}}
        client = NotebookClient(notebook, timeout=None, startup_timeout=600, resources=place)
        client.execute()
        nbformat.write(notebook, folder / name)
        self.outputs = {cell.id: cell.outputs for cell in notebook.cells if "outputs" in cell}

    def html(self, cell):
        return "".join(each.get("data", {}).get("text/html", "") for each in self.outputs[cell])

    def text(self, cell):
        printed = "".join(each.get("text", "") for each in self.outputs[cell])
        shown = unescape(re.sub(r"<style.*?</style>|<[^>]*>", " ", self.html(cell), flags=re.S))
        return " ".join(f"{printed} {shown}".replace("−", "-").split())

    def numbers(self, cell, pattern):
        found = re.search(pattern.replace("#", r"([+-]?\d+\.\d+)"), self.text(cell))
        assert found, self.text(cell)
        return [float(number) for number in found.groups()]

    def margin(self, cell):
        return self.numbers(cell, "scores 0 #")[0]

    def board(self, cell):
        rows = re.findall(r"(\d+) (\S+) [\d–]+ (\S+) ± (\S+) (\S+)%", self.text(cell))
        return {name: Standing(int(rank), *map(float, rest)) for rank, name, *rest in rows}

    def plots(self, cell):
        return sum("image/png" in each.get("data", {}) for each in self.outputs[cell])

    def assert_tidy(self):
        """There is no warning, no progress bar is left behind, and no cell is flooded."""
        for cell, outputs in self.outputs.items():
            # A fresh machine's matplotlib may say that it is looking for fonts.
            warnings = [each.text for each in outputs if each.get("name") == "stderr"]
            assert all("font cache" in warning for warning in warnings), cell
            assert "<progress" not in self.html(cell), cell
            assert sum(each.output_type != "stream" for each in outputs) <= 2, cell


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_without_outputs_and_uses_public_names(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    source = "\n".join(cell.source for cell in notebook.cells)
    for module, names in re.findall(r"^from (hn_\S+) import (.*)", source, re.M):
        assert set(names.split(", ")) <= set(__import__(module, fromlist=["__all__"]).__all__)


def test_the_game(tmp_path):
    ran = Executed("1-the-game.ipynb", tmp_path)
    ran.assert_tidy()
    assert "match-player" in ran.html("match")
    worth, paid = ran.numbers("prices", "takes # .* paid #")
    assert worth == 0.46
    assert paid > 10
    assert ran.plots("prices") == ran.plots("habits") == 1

    margin, error, raw, raw_error = ran.numbers("miser", "scores 0 # ± # .* fell # ± #")
    assert round(margin) == -3
    assert 8 < raw_error / error < 10
    assert abs(raw - margin) < raw_error
    assert ran.margin("profit") > 10

    board = ran.board("leaderboard")
    assert len(board) == 15
    assert board["Thrifty"].rank > 8
    assert set(list(board)[-3:]) == {"pass", "fair", "Miser"}
    assert "fair and Miser bid alike" in ran.text("leaderboard")
    assert "1. When another deals, go all in" in ran.text("review")
    assert "Bolder is better than Thrifty" in ran.text("comparison")


def test_learning(tmp_path):
    ran = Executed("2-learning.ipynb", tmp_path)
    ran.assert_tidy()
    assert "(500, 51)" in ran.text("environment")
    assert abs(ran.numbers("play", "of #")[0]) < 0.25
    assert re.search(r"deal 1 \S+ 0 2 \S+ 0 .* 6 all all$", ran.text("table"))
    assert ran.board("rank-table")["ValueTable"].rank == 2
    board = ran.board("rank-gradient")
    assert board["PolicyGradient"].beats(board["ValueTable"])

    raw_spread, spread = ran.numbers("noise", "typically # .* typically #")
    assert raw_spread > max(20, 10 * spread)
    without_luck, *with_luck = ran.numbers("luck", ".*".join([": # in"] * 4))
    assert without_luck > max(0.8, board["PolicyGradient"].margin)
    assert max(map(abs, with_luck)) < 0.3
    assert ran.plots("gradient") == ran.plots("noise") == ran.plots("luck") == 1

    board = ran.board("rank-ppo")
    assert board["Network"].rank == 1
    for learner in ("ValueTable", "PolicyGradient", "Network"):
        assert board[learner].win_share < 19

    margin, error, wins, wins_error = ran.numbers("train", "margin # ± #, win share #% ± #")
    assert margin - error > 0.5
    assert wins - wins_error > 16.7
    assert "data:image/png" in ran.html("train")


def test_thinking_ahead(tmp_path):
    ran = Executed("3-thinking-ahead.ipynb", tmp_path)
    ran.assert_tidy()
    assert "best limits is 11" in ran.text("forecast")
    assert 1.25 < ran.margin("thinker") < 1.75
    assert ran.margin("wrong-guess") < -0.3
    assert abs(ran.margin("better-guess")) < 0.25

    assert "accepted as version 1" in ran.text("first-entry")
    assert re.search("not accepted.*'prse'.*version 1 still stands", ran.text("broken-entry"))
    assert "accepted as version 2" in ran.text("last-entry")
    before, after = ran.board("first-entry"), ran.board("last-entry")
    assert 0.7 < after["Me"].margin - before["Me"].margin < 1.3
    assert after["tactician"].beats(after["Me"])
    assert after["master"].beats(after["Me"])
    assert "nothing was sent" in ran.text("server")
