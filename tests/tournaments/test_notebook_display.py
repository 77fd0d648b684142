"""What results show in a notebook. tests/tutorials runs them in a real one."""

import sys
from dataclasses import replace
from html.parser import HTMLParser
from types import SimpleNamespace

import pytest

import made_up
from classroom import bot_file
from hn_env import Rules
from hn_env.support import notebook
from hn_tournaments import Comparison, DuelResult, FamilyRow, Review, Submitted, Tip, evolve, submit
from hn_tournaments.league import Verdict, final

HOSTILE = '<img src=x onerror="go()">$x$\x1b'
AS_TEXT = '<img src=x onerror="go()">$x$\\x1b'


class Shown(HTMLParser):
    def __init__(self, value):
        super().__init__()
        self.tags, self._words = [], []
        self.feed(value._repr_html_())
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self._words.append(data * (self.lasttag != "style"))


def standings(name="North", **more):
    return made_up.result([name, "East", "West"], sample=None, **more)


def duel(name="North", **more):
    return DuelResult(name, 600, 1.5, (1.4, 1.6), 1.0, (0, 2), 0.2, (0.19, 0.21), **more)


def comparison(name="North"):
    rows = made_up.row(name, 1, 0.5), made_up.row("East", 2, 0.25)
    return Comparison("better", "margin", 0.25, (0.2, 0.3), 0.3, 1200, 4, *rows)


def review(name="North", tips=2):
    advice = [Tip("when you deal", "pass", 0.25, (0.2, 0.3))] * tips
    gain, before = (0.5, (0.4, 0.6)), (-0.4, (-0.5, -0.3))
    return Review(name, advice, *gain, *before, "margin", [name], Rules(), 6, 1)


def test_a_leaderboard_has_its_rows_bars_remarks_and_faults():
    family = FamilyRow("ppo", ["East"], 0.125, None, 0.17, None, [])
    result = standings(families=[family], flags=[made_up.feeds("West", "East")])
    shown = Shown(result)
    assert shown.tags.count("svg") == 3
    for words in (
        "North and East are too close to call",
        f"{result['West'].margin:+.3f}".replace("-", "−") + " ± 0.020",
        "but East wins most often",
        "Broken is disqualified: can't load",
        "West had 1 fault. The first: FileNotFoundError",
        "line 7, in bid",
        "ppo +0.125",
        "West may be feeding East.",
        "20,000 matches each. Seed 1.",
    ):
        assert words in shown.text


def test_a_long_leaderboard_is_cut_and_says_so():
    rows = [made_up.row(f"Bot {rank}", rank, -rank) for rank in range(1, 131)]
    shown = Shown(replace(standings(), leaderboard=rows))
    assert shown.tags.count("svg") == 100
    assert "The other 30 are in" in shown.text


def test_standings_without_a_match_yet():
    waiting = replace(standings(), leaderboard=[], finished=False, progress=0, seed=None)
    assert Shown(waiting).text == "Still playing: 0% done"


def test_a_duel_shows_all_three_measures_or_why_it_has_none():
    text = Shown(duel(field="half")).text
    for words in ("copies of half", "+1.500 ± 0.100", "+1.000 ± 1.000", "20.0% ± 1.0"):
        assert words in text
    out = DuelResult("North", status="disqualified", reason="it hung", first_fault=made_up.FAULT)
    assert "North is disqualified: it hung" in Shown(out).text


def test_a_comparison_gives_its_verdict():
    shown = Shown(comparison())
    assert "North is better than East. Difference in margin: +0.250" in shown.text
    assert shown.tags.count("svg") == 2


def test_a_review_has_a_bar_for_each_tip_and_for_their_sum():
    shown = Shown(review())
    assert "2. When you deal, pass: +0.25 ± 0.05 tokens a match." in shown.text
    assert shown.tags.count("svg") == 3
    assert "Nothing to gain" in Shown(review(tips=0)).text


@pytest.mark.parametrize(
    "make",
    [
        lambda text: standings(text, flags=[made_up.feeds(text, text)]),
        lambda text: duel(text, field=text, faults=1, first_fault=made_up.Fault(text, text, text)),
        comparison,
        review,
        lambda text: Submitted({}, [], None, {}, [Verdict(text, "accepted", 1, notes=(text,))]),
    ],
)
def test_a_users_text_stays_text(make):
    shown = Shown(make(HOSTILE))
    assert AS_TEXT in shown.text
    assert "\x1b" not in shown.text
    assert not {"img", "script"} & set(shown.tags)


@pytest.fixture
def cell(monkeypatch):
    """All that is sent to a stand-in for a notebook's cell, whose clock a test moves."""
    cell = SimpleNamespace(sent=[], now=0.0, shell=SimpleNamespace(kernel=None))

    def send(bundle, **_):
        cell.sent.append(bundle["text/plain"])
        return SimpleNamespace(update=send)

    ipython = SimpleNamespace(get_ipython=lambda: cell.shell, display=SimpleNamespace(display=send))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    monkeypatch.setattr(notebook, "time", SimpleNamespace(monotonic=lambda: cell.now))
    return cell


def test_a_bar_moves_twice_a_second_and_the_caller_hears_everything(cell):
    heard = []
    with notebook.with_progress_bar("Playing", lambda step: step / 1000, heard.append) as tell:
        for step in range(1000):
            cell.now = step / 1000
            tell(step)
    assert cell.sent == ["Playing: 0%", "Playing: 0%", "Playing: 50%", ""]
    assert heard == list(range(1000))


def test_a_bar_is_removed_after_an_interruption(cell):
    with pytest.raises(KeyboardInterrupt), notebook.with_progress_bar("Playing", float, None):
        raise KeyboardInterrupt
    assert cell.sent[-1] == ""


def test_there_is_no_bar_outside_a_notebook(cell):
    cell.shell = SimpleNamespace()
    with notebook.with_progress_bar("Playing", float, None) as tell:
        tell(1)
    assert not cell.sent


def test_an_evolution_and_a_final_show_a_bar(cell, tmp_path):
    rules = Rules(players=3, deals=1)
    evolve(["half", "pass"], baselines=False, rules=rules, matches=30, in_process=True, workers=1)
    assert (cell.sent[0], cell.sent[-1]) == ("Playing: 0%", "")

    entry = bot_file(tmp_path / "north.py", "return 1")
    submit(entry, tmp_path / "league", baselines=["half"], rules=rules, matches=30, workers=1)
    cell.sent.clear()
    final(tmp_path / "league", matches=30, budget=30, workers=1)
    assert (cell.sent[0], cell.sent[-1]) == ("Playing: 0%", "")
