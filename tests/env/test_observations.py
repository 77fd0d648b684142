"""The compiled observations against the plain NumPy ones, value by value."""

import numpy as np
import pytest

import plain_observations as plain
from hn_env import (
    HISTORY_NAMES,
    OBSERVATION_NAMES,
    OUTCRY_NAMES,
    Coding,
    Outcries,
    Rules,
    Tables,
)
from hn_env.events import unpack_events

NAMES = (*OBSERVATION_NAMES, *HISTORY_NAMES, *OUTCRY_NAMES)
# One whole group of lanes, and a part of another.
TABLES = 5


def positions(rules):
    """The tables at each decision of random matches, with the plain notes of each."""
    rng, players = np.random.default_rng(0), rules.players
    tables = Tables(rules, 0, range(TABLES), history=True, revising=True)
    notes = [plain.PlainNotes(players) for _ in range(TABLES)]

    def limits():
        purses = tables.views().purse.reshape(TABLES, players)
        # Passes and all-ins too, and now and then a lot that nobody wants.
        return purses * rng.uniform(-0.1, 1.1, purses.shape).clip(0) * (rng.random() < 0.9)

    while not tables.over:
        yield tables, notes
        if not tables.selling:
            tables.settle()
            continue
        bid_on, final = list(tables.views())[::players], limits()
        if rules.auction == "open_outcry":
            bidding = tables.open_bidding(final)
            while bidding.asked.any():
                yield tables, notes
                bidding.revise(limits())
            final = bidding.limits
        tables.sell(final)
        for each, *news in zip(notes, bid_on, unpack_events(rules, tables.events()), strict=True):
            each.take(*news)
    yield tables, notes


@pytest.mark.parametrize(
    "rules",
    [
        Rules(deals=3, purse=1000),
        Rules(players=3, deals=4, scoring="stakes", auction="first_price", purse=1000),
        Rules.preset("cash", players=7, deals=2, auction="second_price"),
        Rules(players=10, deals=2, purse=10**6, chips_per_token=10**4, auction="all_pay"),
        Rules(players=5, deals=2, purse=1000, auction="open_outcry"),
    ],
    ids=lambda rules: rules.auction,
)
def test_each_value_is_that_of_the_plain_version(rules):
    assert len(set(NAMES)) == len(NAMES)
    places = np.arange(TABLES * rules.players)
    for tables, notes in positions(rules):
        rows, views, bidding = tables.observations(), tables.views(), tables.bidding
        outcries = bidding and Outcries(bidding.outcries(places))
        expected = []
        for place, view in enumerate(views):
            values = plain.of_view(view) | notes[place // rules.players].of_view(view)
            if bidding:
                values |= plain.of_outcry(view, outcries[place], bidding.asked.flat[place])
            assert values.keys() <= set(NAMES)
            expected.append([values.get(name, 0) for name in NAMES])
        wrong = np.abs(rows - np.array(expected, float)).max(axis=0) > 1e-5
        assert not wrong.any(), np.array(NAMES)[wrong]

        assert np.array_equal(tables.observations(1), rows[:: rules.players])
        assert np.array_equal(tables.observations_at(places[::-1]), rows[::-1])
        assert np.array_equal(Coding().observe(views), rows[:, : len(OBSERVATION_NAMES)])
