import json
import runpy
import shutil
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet

from classroom import bot_file
from cli import ROOT
from hn_agents import Half
from hn_env import OBSERVATION_NAMES, CodedBot, InputError, Rules, record_match
from hn_tournaments import collect, load_blocks, load_result, play_lineup, run_tournament
from hn_tournaments.analysis.data import lineups

GOLDEN = ROOT / "tests" / "golden"
LINEUP = ["pacer", "half", "tactician", "half", "fixed"]


def test_a_lineup_plays_the_match_that_a_replay_shows():
    rows = pd.DataFrame(play_lineup(LINEUP, matches=3, seed=7))
    replay = record_match(LINEUP, Rules(5), 7)
    assert rows.name.tolist() == LINEUP * 3
    assert rows.seat.tolist() == [0, 1, 2, 3, 4] * 3
    first = rows[rows.match == 0]
    assert first.score.tolist() == list(replay.deals[-1].scores)
    assert set(first.first_dealer) == {replay.deals[0].dealer}
    assert np.allclose(first.raw_margin, first.score - first.score.mean())
    assert np.allclose(rows.groupby("match").raw_win_share.sum(), 1)


def test_a_lineup_gives_the_known_margin_and_tells_its_seed(tmp_path):
    one = bot_file(tmp_path / "one.py", "return 1")
    rows = play_lineup(["pass"] * 5 + [one], rules=Rules(deals=1, add_proceeds="never"), matches=9)
    assert rows["margin"][rows["seat"] == 5] == pytest.approx((12 - 52 / 6) * 24 / 52)
    again = play_lineup(["pass"] * 5 + [one], rules=rows.rules, matches=9, seed=rows.seed)
    assert (again["score"] == rows["score"]).all()


def test_the_decisions_are_those_of_the_replay():
    rows = pd.DataFrame(collect(LINEUP, matches=2, seed=7))
    assert len(rows) == 2 * 5 * 2 * 5
    replay = record_match(LINEUP, Rules(5), 7)
    for (deal, lot), asked in rows[rows.match == 0].groupby(["deal", "lot"]):
        sale = replay.deals[deal].lots[lot]
        assert asked.limit.tolist() == list(sale.limits)
        assert set(zip(asked.price, asked.buyer, strict=True)) == {(sale.price, sale.buyer)}
    halves = rows[rows.name == "half"]
    assert (halves.limit == halves.purse // 2).all()
    assert (rows.purses_3[rows.seat == 3] == rows.purse[rows.seat == 3]).all()
    results = pd.DataFrame(play_lineup(LINEUP, matches=2, seed=7))
    assert rows.groupby(["match", "seat"]).margin.first().tolist() == results.margin.tolist()


def test_the_observations_and_actions_are_what_a_policy_sees_and_does():
    seen = []

    class Spy(CodedBot):
        history = True

        def act(self, observations):
            seen.append(observations.copy())
            return np.full(len(observations), 13)

    rules = Rules(3, purse=1000, add_proceeds="ask")
    options = {"rules": rules, "matches": 1, "seats": [1], "history": True, "in_process": True}
    record_match([Half, Spy, Half], rules, 0)
    rows = pd.DataFrame(collect([Half, Spy, Half], seed=0, **options))
    # Three lots, and the till in the deal that it deals.
    assert sorted(rows.lot) == [0, 0, 0, 1]
    assert rows[rows.lot == 1].buyer.tolist() == [-1]
    assert (rows.filter(regex="^obs_").to_numpy() == np.concatenate(seen[:4])).all()
    assert set(rows.action) == {13}


@pytest.mark.slow
def test_a_file_holds_the_same_rows_and_takes_no_more_memory_as_it_grows(tmp_path, monkeypatch):
    monkeypatch.setattr(lineups, "BATCH_DECISIONS", 2_000)
    lineup, peaks = [*LINEUP[:4], "random"], []
    for matches in (120, 120, 1200):
        tracemalloc.start()
        path = collect(lineup, matches=matches, seed=1, workers=1, out=tmp_path / "a" / "b.parquet")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]
    in_memory = pd.DataFrame(collect(lineup, matches=1200, seed=1, workers=1))
    pd.testing.assert_frame_equal(pd.read_parquet(path), in_memory)


def test_a_failed_collection_leaves_the_old_file(tmp_path):
    (path := tmp_path / "decisions.parquet").write_text("old")
    with pytest.raises(InputError, match=r"MyBot, from .*, is disqualified: faulted on 100%"):
        collect([bot_file(tmp_path / "bad.py", "return None"), "half", "half"], out=path)
    assert path.read_text() == "old"


def test_the_files_format_stays(tmp_path):
    stored = parquet.read_table(GOLDEN / "decisions-1.parquet")
    about = json.loads(stored.schema.metadata[b"high-hopes"])
    lineup, rules = ["pacer", "half", "fixed"], Rules(**about["rules"])
    path = collect(lineup, rules=rules, matches=2, seed=about["seed"], out=tmp_path / "now.parquet")
    assert about["version"] == 1
    assert parquet.read_table(path, columns=stored.column_names).equals(stored)
    assert {f"obs_{name}" for name in OBSERVATION_NAMES} < set(stored.column_names)


@pytest.mark.parametrize(
    ("lineup", "options", "message"),
    [
        (["half"] * 2, {}, "length of a line-up must be a whole number from 3 to 10, not 2"),
        (["half"] * 3, {"rules": Rules()}, "3 bots for 6 seats"),
        (["half"] * 4, {}, "hold_back=1"),
        (["half"] * 3, {"seats": [3]}, "A seat must be a whole number from 0 to 2"),
        (["half"] * 3, {"seats": []}, "seats is empty"),
        (["half"] * 6, {"matches": 10**6}, "144,000,000 rows.*Parquet"),
    ],
)
def test_a_wrong_request_is_refused(lineup, options, message):
    with pytest.raises(InputError, match=message):
        collect(lineup, **options)


def assert_pandas_agrees(folder):
    rows = pd.DataFrame(load_blocks(folder))
    means = rows[rows.scored].groupby("name")[["margin", "raw_margin", "win_share"]].mean()
    ranked = [row for row in load_result(folder).leaderboard if row.rank]
    assert set(means.index) == {row.name for row in ranked} != set()
    for row in ranked:
        expected = [row.margin, row.raw_margin, row.win_share]
        assert means.loc[row.name].tolist() == pytest.approx(expected, abs=1e-9)
    assert np.allclose(rows.groupby("block").margin.sum(), 0)


@pytest.mark.parametrize("format", ["tables", "duels"])
def test_pandas_recomputes_a_leaderboard_from_the_blocks(format, tmp_path):
    options = {"rules": Rules(3), "matches": 300, "baselines": False, "format": format}
    run_tournament([*LINEUP, "random"], out=tmp_path, workers=1, **options)
    assert_pandas_agrees(tmp_path)


@pytest.mark.parametrize(
    "run", ["tournament-1", "release-1/league", "release-1/tournaments/groups"]
)
def test_the_first_releases_blocks_load(run, tmp_path):
    assert_pandas_agrees(shutil.copytree(GOLDEN / run, tmp_path / "run"))


def test_the_example_clones_a_bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["clone_bot.py", "300"])
    result = runpy.run_path(str(ROOT / "examples" / "clone_bot.py"), run_name="__main__")["result"]
    assert abs(result["Clone"].margin - result["tactician"].margin) < 0.6
    assert result["Clone"].margin > result["half"].margin
