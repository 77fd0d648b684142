"""The notes on rivals: their values, that they are the same everywhere, and what they hide."""

import numpy as np
import pytest

from hn_agents import AllIn, Half, Pacer, Random
from hn_env import (
    HISTORY_NAMES,
    OBSERVATION_NAMES,
    BatchBot,
    CodedBot,
    Rules,
    Tables,
)
from hn_env.play.seating import seat_bots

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
