"""The engine against the card-by-card game."""

import itertools
import random

import numpy as np
import pytest
from scipy import stats

import oracle
from hn_env import Payout, Recorder, Rules, Sale, Tables, View
from hn_env.auctions import AUCTIONS
from hn_env.events import unpack_events

OPTIONS = list(
    itertools.product(
        AUCTIONS,
        ["if_ahead", "always", "never", "ask"],
        ["winnings", "stakes", "profit"],
    )
)


def wild_amounts(rng, rules, size):
    """Passes, ties, ordinary limits and limits above any purse."""
    purse = rules.purse * rules.chips_per_token
    choices = [0, 1, 2, purse // 2, rng.integers(purse + 1), rng.integers(purse + 1), 10**15]
    return rng.choice(choices, size) * (rng.random() > 0.15)


def expected_views(match, deal, lot):
    rules, players = match.rules, match.players
    lots = 52 - rules.players * match.cards_each
    return [
        View(
            rules=rules,
            seat=seat,
            dealer=match.dealer,
            deal=deal,
            lot=lot,
            lots_left=len(match.lots) + lots * (rules.deals - deal - 1),
            purse=player.purse,
            purses=tuple(each.purse for each in players),
            cards=tuple(len(each.hand) for each in players),
            scores=tuple(match.scores()),
            stakes=sum(match.stakes),
            till=match.till,
            last_price=match.last_price,
        )
        for seat, player in enumerate(players)
    ]


def play_both(rules, seed):
    rng = np.random.default_rng(seed)
    tables, recorder = Tables(rules, seed), Recorder(["bot"] * rules.players)
    steps = []
    while not tables.over:
        views, amounts = list(tables.views()), wild_amounts(rng, rules, rules.players)
        if tables.selling:
            tables.sell([amounts])
        else:
            tables.settle(amounts[:1] if rules.add_proceeds == "ask" else None)
        recorder(tables)
        steps.append((views, amounts.tolist(), *unpack_events(rules, tables.events())))

    replay, steps = recorder.replay, iter(steps)
    match = oracle.Match(rules, replay.deals[0].dealer)
    for number, deal in enumerate(replay.deals):
        first, second = oracle.decks_of(deal)
        match.deal(first)
        for lot in range(len(match.lots)):
            views, limits, sale = next(steps)
            assert views == expected_views(match, number, lot)
            capped = [min(limit, p.purse) for limit, p in zip(limits, match.players, strict=True)]
            buyer, price = match.sell(limits, oracle.siding_with(sale.buyer))
            secret = {"english": [buyer], "open_outcry": [buyer], "all_pay": []}.get(
                rules.auction, range(rules.players)
            )
            open_to_all = [None if seat in secret else limit for seat, limit in enumerate(capped)]
            assert sale == Sale(number, lot, buyer, price, tuple(open_to_all))
        views, amounts, payout = next(steps)
        assert views == expected_views(match, number, len(deal.lots))
        added, fates = match.play_out(second, amounts[0])
        assert payout == Payout(number, added, *zip(*fates, strict=True))
    assert next(steps, None) is None
    assert tables.scores()[0].tolist() == match.scores()
    assert tables.margins()[0] == pytest.approx(match.margins())
    assert tables.raw_margins()[0] == pytest.approx(match.raw_margins())
    assert tables.wins()[0].tolist() == match.wins()
    oracle.check_replay(replay)


@pytest.mark.parametrize("players", range(3, 11))
def test_every_view_event_and_result_agrees_under_every_option(players):
    rng = random.Random(players)
    for seed, (auction, add_proceeds, scoring) in enumerate(OPTIONS):
        if (seed + players) % 3:
            # Each combination still meets two or three sizes of table.
            continue
        rules = Rules(
            players=players,
            deals=rng.choice([1, 2, players, players + 1]),
            # The real table calls an open outcry's price a chip at a time.
            purse=rng.choice([1, 5, 20, 7 if auction == "open_outcry" else 1000]),
            auction=auction,
            add_proceeds=add_proceeds,
            scoring=scoring,
            chips_per_token=rng.choice([1, 1, 3, 100]),
            hold_back=rng.choice([0, 0, 0, 1, 1, 2, 52 // players - 1]),
        )
        play_both(rules, 100 * players + seed)


def test_results_are_distributed_as_with_real_shuffles():
    rules = Rules(players=5, deals=3, purse=6)
    strategies = [lambda purse: purse, lambda purse: purse // 2, lambda purse: 3, lambda purse: 3]
    strategies.append(lambda purse: 0)
    rng = random.Random(0)
    real = np.array([oracle.play(rules, strategies, rng).scores() for _ in range(3000)])
    tables = Tables(rules, 0, np.arange(30_000))
    while not tables.over:
        purses = tables.views().purse.reshape(-1, 5).T
        limits = [
            np.broadcast_to(f(p), tables.size) for f, p in zip(strategies, purses, strict=True)
        ]
        tables.sell(np.transpose(limits)) if tables.selling else tables.settle()
    for seat in range(5):
        assert stats.ks_2samp(real[:, seat], tables.scores()[:, seat]).pvalue > 0.001
        assert stats.ttest_ind(real[:, seat], tables.scores()[:, seat]).pvalue > 0.001


def is_uniform(values, choices):
    return stats.chisquare(np.bincount(values, minlength=choices)).pvalue > 0.001


@pytest.mark.parametrize("by", ["seeds", "blocks"])
def test_dealers_ties_and_cards_are_drawn_evenly_and_independently(by):
    numbers = np.arange(40_000)
    tables = Tables(Rules(), *((numbers, 0) if by == "seeds" else (0, numbers)))
    dealers, buyers, draws = tables.dealers, [], []
    for _ in range(2):
        while tables.selling:
            tables.sell(np.tile([1, 0, 1, 0, 0, 1], (tables.size, 1)))
            buyers.append(np.searchsorted([0, 2, 5], tables.state["buyer"]))
        tables.settle()
        draws.append(tables.state["positions"].astype(int))
    assert is_uniform(dealers * 3 + buyers[0], 18)
    assert is_uniform(buyers[0] * 9 + buyers[1] * 3 + buyers[4], 27)
    assert is_uniform(buyers[3] * 52 + draws[0][:, 0], 3 * 52)
    assert is_uniform(draws[0][:, 4] * 52 + draws[1][:, 4], 52 * 52)
    assert all(is_uniform(draws[0][:, place], 52) for place in range(5))
    assert is_uniform((draws[0][:, 4] - draws[0][:, 3] - 1) % 52, 51)
    assert (np.diff(np.sort(draws[0])) > 0).all()
