import itertools

import numpy as np
import pytest
import torch

from hn_agents import AllIn, Half, Random
from hn_env import OBSERVATION_NAMES, Pool, Rules, Tables
from hn_env.play.crew import LocalCrew
from hn_train import Settings, evaluate, solve_best_response, train
from hn_train.crowd import Crowd
from hn_train.learners.outcomes import foresee, value_rungs
from hn_train.learners.soap import Soap
from hn_train.tables import Arena

pytestmark = pytest.mark.usefixtures("no_picture")
TILL, CARDS = map(OBSERVATION_NAMES.index, ("till", "cards_0"))


def arena_for(**changes):
    settings = Settings(algo="lookahead", learners=120, **changes)
    arena = Arena(settings, Pool([Random, Half, AllIn]))
    arena.reset(1)
    return arena


def price_and_purchase(seen):
    """From observations just after the first lot of six players: a till of 20 shows as a half."""
    return 20 * seen[:, TILL] / (1 - seen[:, TILL]), (seen[:, CARDS] > 0).astype(np.float32)


@pytest.mark.parametrize("auction", ["english", "first_price"])
def test_a_few_trials_give_the_price_and_the_buyer_of_every_bid(auction):
    arena = arena_for(rules={"auction": auction})
    episodes = arena.sections[0].episodes
    outcomes = foresee(arena, np.zeros(120, np.int64))
    prices, chances = (np.empty_like(outcomes.places) for _ in range(2))
    for known, out in zip(price_and_purchase(outcomes.positions), (prices, chances), strict=True):
        value_rungs(known[outcomes.trials], outcomes.places, out)

    rivals = np.minimum(episodes.answers()[:, 1:], 20)
    highest = rivals.max(axis=1)
    for rung in range(24):
        bids = episodes.tables.climb(np.full((120, 1), float(rung)))[:, 0]
        tables = episodes.tables.take(np.arange(120))
        tables.sell(np.column_stack([bids, rivals]))
        price, bought = price_and_purchase(tables.observations(1))
        clear = bids != highest
        assert prices[clear, rung] == pytest.approx(price[clear], abs=1e-3)
        assert chances[clear, rung] == pytest.approx(bought[clear])
        # With a chip to spare, a tie is valued at its odds. Without, the engine draws it.
        tie = ~clear & (bids > 0) & (bids < 20)
        odds = 1 / (1 + (rivals == highest[:, None]).sum(axis=1))
        assert chances[tie, rung] == pytest.approx(odds[tie])


@pytest.mark.parametrize(
    ("auction", "add_proceeds", "scoring"),
    list(
        itertools.product(
            ("english", "first_price"),
            ("if_ahead", "always", "never", "ask"),
            ("winnings", "stakes", "profit"),
        )
    ),
)
def test_under_any_rules_looking_ahead_leaves_the_match_as_it_was(auction, add_proceeds, scoring):
    rules = {"auction": auction, "add_proceeds": add_proceeds, "scoring": scoring, "deals": 2}
    looking, plain = (arena_for(rules=rules, players=[3, 5], self_play=True) for _ in range(2))
    rng = np.random.default_rng(0)
    for _ in range(7):
        actions = rng.integers(0, 24, plain.learners)
        outcomes = foresee(looking, actions)
        assert 0 <= outcomes.places.min() <= outcomes.places.max() <= outcomes.trials.shape[1] - 1
        assert np.array_equal(looking.observations(), plain.observations())
        assert np.array_equal(looking.step(actions)[0], plain.step(actions)[0])


@pytest.mark.parametrize(
    "changes", [{}, {"auction": "first_price"}, {"add_proceeds": "ask"}], ids=str
)
def test_it_comes_near_the_exact_best_response(changes, tmp_path):
    changes = {"deals": 1, "purse": 8, **changes}
    rules = Rules(5, **changes)
    sizes = {"learners": 256, "rollout": 6, "batch": 256, "steps": 60_000, "hidden": [32]}
    aim = {"objective": "margin", "opponents": ["half"], "crowd": 0, "eval_matches": 300}
    run = train(
        Settings(out=tmp_path, algo="lookahead", players=5, rules=changes, seed=1, **sizes, **aim)
    )
    found = evaluate(run.bot(), Half, rules, 3_000, seed=2).margin.mean
    assert found > 0.9 * solve_best_response(Half, rules).margin > 0


def test_soap_solves_least_squares_on_correlated_inputs():
    generator = torch.Generator().manual_seed(0)
    inputs = torch.randn(200, 1, generator=generator) + torch.randn(200, 6, generator=generator) / 9
    targets = torch.randn(200, 2, generator=generator)
    weights = torch.zeros(6, 2, requires_grad=True)
    optimiser = Soap([weights])
    for step in range(300):
        (inputs @ weights - targets).square().mean().backward()
        optimiser.descend(0.05 * (1 - step / 300))
    assert torch.allclose(weights, torch.linalg.lstsq(inputs, targets).solution, atol=0.01)


def first_limits(crowd, seed):
    """Those of the five rivals of seat 0, at 400 tables."""
    places = np.arange(400 * 6).reshape(400, 6)[:, 1:].ravel()
    views = Tables(Rules(purse=1000), 0, range(400)).views(places)
    return LocalCrew(crowd, views.rules, len(views), seed).bid(views).reshape(400, 5)


def test_the_crowd_is_drawn_afresh_and_runs_from_timid_to_wild():
    limits = first_limits(Crowd, 1)
    assert np.array_equal(limits, first_limits(Crowd, 1))
    assert (limits != first_limits(Crowd, 2)).mean() > 0.8
    assert np.histogram(limits, 10, (0, 1000))[0].min() > 20


def test_the_crowd_fills_some_tables_with_copies_of_one_bidder():
    def alike(crowd):
        limits = first_limits(crowd, 1)
        return (limits == limits[:, :1]).all(axis=1).mean()

    assert alike(Crowd(alike=0.0)) < 0.02
    assert alike(Crowd(alike=1.0)) > 0.4
