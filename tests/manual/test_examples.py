import re
import runpy
import subprocess
import sys

import pytest

from blocks import play_blocks
from cli import ROOT
from hn_agents import BUILT_INS, Half, load_bot
from hn_env import Bot, Rules, record_match
from hn_env.play.seating import unrotate

EXAMPLES = ROOT / "examples"


def test_the_pettingzoo_loop(capsys):
    runpy.run_path(str(EXAMPLES / "pettingzoo_loop.py"))
    shown = capsys.readouterr().out
    totals = re.findall(r"rewards (\S+), margin (\S+)", shown)
    assert len(totals) == 5
    assert all(float(rewards) == float(margin) for rewards, margin in totals)
    assert "The match is over." in shown


def test_the_remembering_bot_learns_a_rivals_share():
    class Quarter(Bot):
        def bid(self, view):
            return view.purse // 4

    shadow = load_bot(EXAMPLES / "remembering_bot.py")
    replay = record_match([shadow, Quarter, Quarter], Rules(players=3, purse=100), 0)
    first, second, _ = (deal.lots[0] for deal in replay.deals)
    assert first.limits[0] == 1
    assert second.limits[0] == pytest.approx(max(second.limits[1:]) + 1, abs=1)


@pytest.mark.parametrize("file", ["remembering_bot.py", "batch_bot.py"])
def test_the_example_bots_beat_a_simple_one(file):
    tables = play_blocks([load_bot(EXAMPLES / file)] + [Half] * 5, Rules(), 60, 0)
    margins = unrotate(tables.margins())[:, 0]
    assert margins.mean() > 3 * margins.std() / len(margins) ** 0.5


@pytest.mark.slow
def test_a_stock_sb3_policy_enters_a_tournament(tmp_path):
    command = [sys.executable, EXAMPLES / "stock_sb3.py", "12000", "100"]
    shown = subprocess.check_output(command, text=True, cwd=tmp_path, timeout=240)
    margins = {name: float(margin) for name, margin in map(str.split, shown.splitlines())}
    assert set(margins) == {"Learned", *BUILT_INS}
    assert margins["Learned"] > margins["pass"]


@pytest.mark.slow
def test_the_study_runs_from_training_to_its_figures(tmp_path):
    command = [sys.executable, EXAMPLES / "study.py", tmp_path, "0.005"]
    shown = subprocess.check_output(command, text=True, timeout=400)
    assert len(re.findall(r"'s lead in .* by Welch", shown)) == 2
    shares = re.findall(r"holds the population (\d+)%", shown)
    assert sum(map(int, shares)) == pytest.approx(100, abs=2)
    assert (tmp_path / "study.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_tuning_finds_a_gain_that_holds_on_fresh_draws(capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["tune_bot.py", "12"])
    runpy.run_path(str(EXAMPLES / "tune_bot.py"))
    usual, tuned = re.findall(r"\((\S+) to (\S+)\)", capsys.readouterr().out)
    assert float(tuned[0]) > float(usual[1])


@pytest.mark.slow
def test_the_study_of_auctions_runs_from_training_to_its_plot(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["auction_study.py", str(tmp_path), "0.002"])
    study = runpy.run_path(str(EXAMPLES / "auction_study.py"))
    study["SEEDS"].pop()
    del study["AUCTIONS"][0], study["AUCTIONS"][1:3]
    results = {auction: study["study"](auction) for auction in study["AUCTIONS"]}
    # Four lots fill a till, unless the losers pay too.
    aloud, all_pay = results["open_outcry"], results["all_pay"]
    assert aloud["till"] == pytest.approx(4 * aloud["price"], rel=0.05)
    assert all_pay["till"] == pytest.approx(4 * 6 * all_pay["limit"])
    study["draw"](results)
    assert (tmp_path / "auction-study.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_recurrent_network_learns_by_self_play_and_is_ranked_from_its_export(tmp_path):
    command = [sys.executable, EXAMPLES / "recurrent_self_play.py", "12", "100"]
    shown = subprocess.check_output(command, text=True, cwd=tmp_path, timeout=400)
    margins = {name: float(margin) for name, margin, _ in map(str.split, shown.splitlines())}
    assert margins["recurrent"] > margins["pass"]
