"""What holds under any rules and any bids."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hn_env import Coding, InputError, Rules, Tables
from hn_env.auctions import AUCTIONS
from hn_env.rules import MAX_CHIPS_PER_TOKEN, MAX_DEALS, MAX_PURSE

repeatable = settings(derandomize=True, deadline=None, database=None, max_examples=120)
seeds = st.integers(0, 2**64 - 1)
amounts = st.one_of(st.integers(0, 25), st.integers(-(2**63), 2**63 - 1))


@st.composite
def any_rules(draw):
    players = draw(st.integers(3, 10))
    return Rules(
        players=players,
        deals=draw(st.integers(1, 5)),
        purse=draw(st.integers(1, 30) | st.integers(1, MAX_PURSE)),
        auction=draw(st.sampled_from(list(AUCTIONS))),
        add_proceeds=draw(st.sampled_from(["if_ahead", "always", "never", "ask"])),
        scoring=draw(st.sampled_from(["winnings", "stakes", "profit"])),
        chips_per_token=draw(st.just(1) | st.integers(1, MAX_CHIPS_PER_TOKEN)),
        hold_back=draw(st.integers(0, 1) | st.integers(0, 52 // players - 1)),
    )


def advance(tables, limits):
    if tables.selling:
        tables.sell(limits)
    else:
        tables.settle(limits[:, 0] if tables.rules.add_proceeds == "ask" else None)


def check_the_books(tables):
    rules, views = tables.rules, tables.views()
    antes = rules.ante * min(tables.deal + 1, rules.deals)
    brought = rules.players * (rules.purse + antes) * rules.chips_per_token
    assert (views.purses.sum(axis=1) + views.till + views.stakes == brought).all()
    assert min(views.purses.min(), views.till.min(), tables.state["stakes"].min()) >= 0
    assert views.cards.min() >= rules.hand_size
    assert views.cards.sum(axis=1).max() <= 52
    assert (abs(tables.observations()) <= 1).all()


@repeatable
@given(any_rules(), seeds, st.lists(amounts, min_size=1, max_size=8))
def test_no_chip_is_made_or_lost_and_no_purse_goes_negative(rules, seed, choices):
    rng, tables = np.random.default_rng(seed), Tables(rules, seed, range(8))
    while not tables.over:
        check_the_books(tables)
        advance(tables, rng.choice(np.array(choices), (8, rules.players)))
    check_the_books(tables)
    for margins in (tables.margins(), tables.raw_margins()):
        assert abs(margins.sum(axis=1)).max() <= 1e-9 * max(1, abs(margins).max())
    assert tables.wins().sum(axis=1) == pytest.approx(1)


@settings(repeatable, max_examples=40)
@given(any_rules(), seeds)
def test_a_table_plays_the_same_alone_as_in_a_batch(rules, seed):
    rng = np.random.default_rng(seed)
    batch, alone = Tables(rules, seed, range(70)), Tables(rules, seed, 66)
    while not batch.over:
        limits = rng.integers(0, 4, (70, rules.players))
        advance(batch, limits)
        advance(alone, limits[66:67])
        alone = pickle.loads(pickle.dumps(alone))
        places = 66 * rules.players + np.arange(rules.players)
        assert list(batch.views().take(places)) == list(alone.views())
        assert np.array_equal(batch.observations()[places], alone.observations())
    assert np.array_equal(batch.margins()[66], alone.margins()[0])


@pytest.mark.parametrize("scoring", ["winnings", "profit"])
@pytest.mark.parametrize(("players", "hold_back"), [(3, 0), (10, 0), (3, 16)])
def test_nothing_overflows_at_the_upper_limits(players, hold_back, scoring):
    """All the money goes on the stakes in every deal, and Python's own integers keep the score."""
    deals = 20 if hold_back else MAX_DEALS
    rules = Rules(
        players, deals, MAX_PURSE, "first_price", "always", scoring, MAX_CHIPS_PER_TOKEN, hold_back
    )
    tables = Tables(rules, 0, track_wins=True)
    luck = np.zeros(players, object)
    while not tables.over:
        while tables.selling:
            views = tables.views()
            assert Coding().chips(views, [23] * players).tolist() == views.purse.tolist()
            tables.sell(np.full((1, players), np.inf))
        view = tables.views()[0]
        tables.settle()
        _, _, _, *payout = tables.events()[0].tolist()
        luck -= np.array(view.cards, object) * (view.stakes + view.till)
        for stake, taker in zip(payout[:5], payout[5:], strict=True):
            if taker >= 0:
                luck[taker] += 52 * stake
    check_the_books(tables)
    steady = 52 * np.array(tables.scores()[0].tolist(), object) - luck
    exact = (steady * players - steady.sum()) / (52 * players * MAX_CHIPS_PER_TOKEN)
    assert tables.margins()[0] == pytest.approx(exact.astype(float), rel=1e-12)
    assert np.isfinite(tables.expected_wins()).all()


def test_fractions_are_rounded_down():
    tables = Tables(Rules(auction="first_price"), 0)
    tables.sell([[0.9, 7.9, 0, 0, -3, 0]])
    assert tables.views()[0].purses == (20, 13, 20, 20, 20, 20)


def test_misuse_is_refused():
    tables = Tables(Rules(players=3, deals=1), 0)
    with pytest.raises(InputError, match="a lot is on offer"):
        tables.settle()
    with pytest.raises(InputError, match=r"shape \(1, 3\)"):
        tables.sell([1, 2, 3])
    with pytest.raises(InputError, match="NaN"):
        tables.sell([[1, np.nan, 3]])
    with pytest.raises(IndexError, match="no such place"):
        tables.views(np.array([3]))
    tables.sell([[1, 2, 3]])
    with pytest.raises(InputError, match="No lot"):
        tables.sell([[1, 2, 3]])
    with pytest.raises(InputError, match="only then"):
        tables.settle([1])
    with pytest.raises(InputError, match="track_wins"):
        tables.expected_wins()
    for seed, blocks in ((-1, 0), ([1, 2], [1, 2, 3]), ("x", 0)):
        with pytest.raises(InputError, match="seeds"):
            Tables(Rules(), seed, blocks)


def test_tables_are_taken_by_a_mask_as_by_its_indices():
    tables = Tables(Rules(), 0, range(5), history=True)
    tables.sell(np.arange(30).reshape(5, 6))
    for mask, rows in [([0, 1, 0, 1, 1], [1, 3, 4]), ([0] * 5, [])]:
        masked, indexed = tables.take(np.array(mask, bool)), tables.take(rows)
        assert masked.size == indexed.size == len(rows)
        assert np.array_equal(masked.margins(), tables.margins()[rows])
        assert np.array_equal(masked.observations(), indexed.observations())
    for wrong in ([True, False], [0.5], [[0, 1]], 2):
        with pytest.raises(InputError, match="whole numbers, or by a mask of 5"):
            tables.take(wrong)


def test_copies_get_one_future_from_one_seed_and_their_own_from_a_seed_each():
    def futures(seeds):
        copies = Tables(Rules(), 0).take([0] * 500)
        copies.redraw(seeds)
        while not copies.over:
            copies.sell(np.ones((500, 6))) if copies.selling else copies.settle()
        return len(np.unique(copies.scores(), axis=0))

    assert (futures(7), futures(range(500))) == (1, 500)
    with pytest.raises(InputError, match="one seed or 1, and got 500"):
        Tables(Rules(), 0).redraw(range(500))
