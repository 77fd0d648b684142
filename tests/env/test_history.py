"""The notes on rivals: their values, that they are the same everywhere, and what they hide."""

import io
import re

import gymnasium
import numpy as np
import pytest

from classroom import written
from cli import ROOT
from hn_agents import AllIn, Half, Pacer, Random, load_bot
from hn_cli.table.match import play_match
from hn_cli.table.pace import Pace
from hn_env import (
    HISTORY_NAMES,
    OBSERVATION_NAMES,
    BatchBot,
    CodedBot,
    InputError,
    Rules,
    Tables,
    record_match,
)
from hn_env.play.seating import seat_bots
from hn_tournaments import run_tournament

NAMES = (*OBSERVATION_NAMES, *HISTORY_NAMES)
RULES = [
    Rules(),
    Rules(players=3, auction="first_price", add_proceeds="ask", hold_back=1),
    Rules(players=10, deals=3, add_proceeds="ask", scoring="stakes", purse=3),
    Rules.preset("cash", players=7, deals=2),
]


def read(tables, seat=0):
    return dict(zip(NAMES, tables.observations()[seat].tolist(), strict=True))


def test_the_notes_after_two_lots_are_as_worked_out_by_hand():
    tables = Tables(Rules(), 0, history=True)
    assert not tables.observations()[:, len(OBSERVATION_NAMES) :].any()
    tables.sell([[0, 10, 4, 0, 20, 5]])
    tables.sell([[0, 20, 4, 0, 9, 10]])
    # Seat 4 bought for 11, and seat 1 for 11.
    seen = read(tables)
    expected = {
        "mean_share_2": 0.2,
        "forecast_2": 4 / 14,
        "pass_3": 1,
        "mean_share_4": (11 / 20 + 1) / 2,
        "all_in_4": 0.5,
        "last_share_1": 11 / 20,
        "recent_share_5": 0.6 * 0.25 + 0.4 * 0.5,
        "recent_limit_5": 7 / 17,
        "rivals_pass": 1 / 5,
        "going_price": 11 / 21,
        "lots_seen": 2 / 6,
    }
    assert {name: seen[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    forecasts = sorted(seen[f"forecast_{offset}"] for offset in range(1, 6))
    assert [seen["second_forecast"], seen["top_forecast"]] == forecasts[-2:]
    assert read(tables, seat=3)["mean_share_5"] == seen["mean_share_2"]
    assert seen["mean_share_6"] == seen["forecast_9"] == 0


def test_a_rival_that_keeps_to_its_chips_its_share_or_its_pace_is_forecast():
    tables = Tables(Rules(chips_per_token=1000), 0, history=True)
    while not tables.over:
        if not tables.selling:
            tables.settle()
            continue
        view, seen = tables.views()[0], read(tables)
        limits = [700, view.purses[2] // 50, view.purses[3] // (100 * view.lots_left)]
        if view.deal > 1:
            squashed = np.array([seen[f"forecast_{offset}"] for offset in (1, 2, 3)])
            assert 10_000 * squashed / (1 - squashed) == pytest.approx(limits, rel=0.05)
        tables.sell([[view.purse, *limits, 0, 0]])
    assert len({*tables.views()[0].purses[1:4], 20_000}) == 4


@pytest.mark.parametrize("auction", ["english", "first_price"])
def test_a_secret_limit_shows_in_no_observation_and_no_event(auction):
    rules, rng = Rules(auction=auction, purse=1000), np.random.default_rng(0)
    one, other = (Tables(rules, 0, range(20), history=True) for _ in range(2))
    while not one.over:
        if one.selling:
            limits = rng.integers(30, size=(20, 6))
            buyers = np.arange(6) == rng.integers(6, size=(20, 1))
            one.sell(np.where(buyers, 30, limits))
            if auction == "english":
                other.sell(np.where(buyers, rng.integers(31, 2000, (20, 1)), limits))
            else:
                other.sell(np.where(buyers, 30, rng.permuted(limits, axis=1)))
            assert not np.array_equal(one.state["limits"], other.state["limits"])
        else:
            one.settle(), other.settle()
        assert np.array_equal(one.observations(), other.observations())
        assert np.array_equal(one.events(), other.events())
    assert one.observations()[:, NAMES.index("mean_share_1")].all()


def test_the_docs_list_every_note():
    page = (ROOT / "docs/reference/observations.md").read_text("utf-8")
    listed = re.findall(r"^\| (\d+)( \+ 7\S+)? \| `(\w+)`", page, re.M)
    rows = [(int(at) + 7 * bool(by_k), name.replace("_k", "_1")) for at, by_k, name in listed]
    assert rows[21:] == list(enumerate(NAMES))[51:72]


class Spy(CodedBot):
    history = True

    def __init__(self):
        self.history, self._notes = [], None

    def act(self, observations):
        self.history.append(observations)
        return np.full(len(observations), 12)


class Deaf(Spy):
    def observe_batch(self, events):
        pass


class Polite(Spy):
    def observe(self, event):
        super().observe(event)


class OneByOne(Spy):
    def bid(self, view):
        return super().bid(view)


class Wrapper(BatchBot):
    def __init__(self):
        self.inner = Spy()
        self.history = self.inner.history

    def bid_batch(self, views):
        return self.inner.bid_batch(views)

    def add_to_stakes_batch(self, views):
        return self.inner.add_to_stakes_batch(views)

    def observe_batch(self, events):
        self.inner.observe_batch(events)


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("spy", [Spy, Deaf, Polite, OneByOne, Wrapper])
def test_a_bots_own_notes_are_those_of_the_tables(rules, spy):
    tables = Tables(rules, 1, range(6), history=True)
    chart = np.random.default_rng(0).integers(5, size=(6, rules.players))
    seating = seat_bots(tables, chart, [spy, Random, Half, AllIn, Pacer], 0)
    crew, places = seating.crews[0]
    while not tables.over:
        expected = tables.observations()
        assert np.abs(expected).max() <= 1
        asked = places
        if not tables.selling:
            dealing = tables.dealers[places // rules.players] == places % rules.players
            asked = places[dealing & (rules.add_proceeds == "ask") & crew.batched]
        seating.step()
        if len(asked):
            seen = np.concatenate([bot.history.pop() for bot in crew.bots])
            assert np.array_equal(seen, expected[asked])


READER = """
import zlib
from hn_env import CodedBot
class Reader(CodedBot):
    history = True
    def act(self, observations):
        return [zlib.crc32(row.tobytes()) % 24 for row in observations]
"""


@pytest.mark.parametrize("rules", [RULES[0], RULES[1]])
def test_a_policy_sees_the_same_everywhere(rules, tmp_path, monkeypatch, capsys):
    """This one's every action turns on every bit of its observation."""
    file = written(tmp_path / "reader.py", READER)
    reader, rivals = load_bot(file), [Half, Pacer, AllIn, Pacer, Half][: rules.players - 1]
    replay = record_match([reader, *rivals], rules, seed=3)

    env = gymnasium.make("hn_env:HighHopes-v0", rules=rules, opponents=rivals, history=True)
    (observation, info), over = env.reset(seed=3), False
    while not over:
        observation, _, over, _, info = env.step(reader().act([observation])[0])
    assert (info["margin"], info["raw_margin"]) == (replay.margins[0], replay.raw_margins[0])

    class Follower(io.StringIO):
        """A person who asks for a hint, and takes it."""

        def readline(self):
            hint = re.search(r"would (?:bid|add|pass) ?(\d*)", capsys.readouterr().out)
            return f"{hint[1] or 0}\n" if hint else "h\n"

    monkeypatch.setattr("sys.stdin", Follower())
    assert play_match(rules, 3, rivals, reader, Pace(fast=True)).deals == replay.deals

    options = {"rules": rules, "matches": 12, "seed": 1, "baselines": False, "workers": 1}
    isolated, here = (
        run_tournament([file, "half"], in_process=in_process, **options)
        for in_process in (False, True)
    )
    assert isolated.to_dict()["leaderboard"] == here.to_dict()["leaderboard"]
    sample = isolated.sample
    lineup = [Half if name == "half" else reader for name in sample.names]
    tables = Tables(rules, sample.seed, sample.block)
    seating = seat_bots(tables, np.arange(rules.players)[None], lineup, 0)
    while not tables.over:
        seating.step()
    assert tuple(tables.margins()[0]) == sample.margins


def test_history_counts_only_on_the_class():
    class Diarist(CodedBot):
        def __init__(self):
            self.history = True

        def act(self, observations):
            assert observations.shape == (1, len(OBSERVATION_NAMES))
            return [5]

    record_match([Diarist, Half, Half], Rules(3))
    with pytest.raises(InputError, match="history must be True or False"):
        gymnasium.make("hn_env:HighHopes-v0", history="no")


def test_a_holder_that_passes_on_no_events_is_warned_once(caplog):
    class Forgetful(Wrapper):
        def observe_batch(self, events):
            pass

    record_match([Forgetful, Half, Half], Rules(3))
    (message,) = caplog.messages
    assert "Spy keeps notes on its rivals, but was not told" in message


def test_a_copy_of_some_tables_goes_its_own_way():
    tables = Tables(Rules(), 2, range(3), history=True)
    tables.sell(np.arange(18).reshape(3, 6))
    before, rows = tables.observations(), np.array([2, 0, 2])
    copy = tables.take(rows)
    limits = np.arange(18).reshape(3, 6) % 7
    copy.sell(limits[rows])
    assert np.array_equal(tables.observations(), before)
    tables.sell(limits)
    seats = np.array([1, 5, 0])
    expected = tables.observations()[rows * 6 + seats]
    assert np.array_equal(copy.observations_at(np.arange(3) * 6 + seats), expected)
