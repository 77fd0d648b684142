import itertools

import numpy as np
import pytest
import torch

from hn_agents import AllIn, Half, Random
from hn_env import OBSERVATION_NAMES, BatchBot, InputError, Pool, Rules, Tables, auctions
from hn_env.auctions import AUCTIONS, AuctionFormat
from hn_env.play.crew import LocalCrew
from hn_train import Settings, evaluate, solve_best_response, train
from hn_train.crowd import Crowd
from hn_train.learners import lookahead, networks, perceptron
from hn_train.learners.outcomes import joined, outcomes_of, places_of, values_of
from hn_train.learners.soap import Soap
from hn_train.tables import Arena

pytestmark = pytest.mark.usefixtures("no_picture")
TILL, PURSE, CARDS = map(OBSERVATION_NAMES.index, ("till", "purse_0", "cards_0"))


def arena_for(**changes):
    settings = Settings(algo="lookahead", learners=120, **changes)
    arena = Arena(settings, Pool([Random, Half, AllIn]))
    arena.reset(1)
    return arena


def step_and_look_back(arena, actions, reviser=None):
    tables = [section.episodes.tables for section in arena.sections]
    before = [each.take(np.arange(each.size)) for each in tables]
    rewards, _ = arena.step(actions, reviser)
    return before, joined(list(map(outcomes_of, arena.sections, before, tables))), rewards


def till_purse_and_purchase(seen):
    """From observations just after the first lot of six players: 20 chips show as a half."""
    till, purse = (20 * seen[:, column] / (1 - seen[:, column]) for column in (TILL, PURSE))
    return till, purse, (seen[:, CARDS] > 0).astype(np.float32)


@pytest.mark.parametrize("auction", [*AUCTIONS, "third_price"])
def test_a_few_trials_give_the_payments_and_the_buyer_of_every_bid(auction, monkeypatch):
    monkeypatch.setitem(auctions.AUCTIONS, "third_price", AuctionFormat(3, "nobody", ""))
    arena = arena_for(rules={"auction": auction}, revising=False)
    played = arena.sections[0].episodes.tables
    [before], outcomes, _ = step_and_look_back(arena, np.zeros(120, np.int64))
    every_bid = np.tile(np.arange(21), (120, 1))
    foreseen = [
        values_of(every_bid, outcomes.trials, known[outcomes.leads_to])
        for known in till_purse_and_purchase(outcomes.positions)
    ]
    rivals = played.state["limits"][:, 1:6]
    highest = rivals.max(axis=1)
    for bid in range(21):
        tables = before.take(np.arange(120))
        tables.sell(np.column_stack([every_bid[:, bid], rivals]))
        clear = bid != highest
        for guess, real in zip(
            foreseen, till_purse_and_purchase(tables.observations(1)), strict=True
        ):
            assert guess[clear, bid] == pytest.approx(real[clear], abs=1e-3)
        # With a chip to spare, a tie is valued at its odds. Without, the engine draws it.
        if 0 < bid < 20:
            odds = 1 / (1 + (rivals == bid).sum(axis=1))
            assert foreseen[2][~clear, bid] == pytest.approx(odds[~clear])


@pytest.mark.parametrize(
    ("auction", "add_proceeds", "scoring"),
    [
        *itertools.product(["english"], ("if_ahead", "always", "never"), ("winnings", "stakes")),
        *itertools.product(AUCTIONS, ("if_ahead", "ask"), ["profit"]),
    ],
)
def test_under_any_rules_looking_back_leaves_the_match_as_it_was(auction, add_proceeds, scoring):
    rules = {"auction": auction, "add_proceeds": add_proceeds, "scoring": scoring, "deals": 2}
    looking, plain = (arena_for(rules=rules, players=[3, 5], self_play=True) for _ in range(2))
    rng = np.random.default_rng(0)

    def revise(learners, seen, prices):
        return (learners + prices) % 24

    for _ in range(7):
        actions = rng.integers(0, 24, plain.learners)
        _, outcomes, rewards = step_and_look_back(looking, actions, revise)
        places = places_of(outcomes.named, outcomes.trials)
        assert 0 <= places.min() <= places.max() <= outcomes.trials.shape[1] - 1 + 1e-5
        assert np.array_equal(rewards, plain.step(actions, revise)[0])
        assert np.array_equal(looking.observations(), plain.observations())


@pytest.mark.parametrize("history", [False, True])
def test_the_columns_that_the_networks_skip_are_always_zero(history):
    changes = {"players": [3, 7], "history": history, "rules": {"auction": "open_outcry"}}
    arena, width = arena_for(**changes), lookahead._width_in_use(Settings(**changes))
    for _ in range(4):
        positions = step_and_look_back(arena, np.full(arena.learners, 9), lambda n, *_: n % 24)[1]
    assert positions.positions[:, width - 1].any()
    assert not positions.positions[:, width:].any()


@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("onednn", [True, False])
def test_the_networks_own_gradients_are_autograds(activation, onednn, monkeypatch):
    if not onednn:
        monkeypatch.setattr(perceptron, "_ONEDNN_LINEAR", None)
    generator = torch.Generator().manual_seed(0)
    network = perceptron.Perceptron(Settings(hidden=[40, 24], activation=activation), 20, generator)
    inputs, slopes = (torch.randn(50, width, generator=generator) for width in (39, 20))
    outputs = network.outputs(inputs)
    network.backward(network.activations(inputs), slopes)
    network.requires_grad_()
    expected = network(torch.nn.functional.pad(inputs, (0, 12)))
    assert torch.allclose(outputs, expected, atol=1e-6)
    gradients = torch.autograd.grad(expected, list(network.parameters()), slopes)
    for weights, gradient in zip(network.parameters(), gradients, strict=True):
        assert torch.allclose(weights.grad, gradient, atol=1e-4)


def test_sampling_the_decisions_leaves_their_weighted_sum_as_it_was():
    rng = np.random.default_rng(0)
    values = (rng.exponential(size=(40_000, 1)) ** 2 * [0, 1]).astype(np.float32)
    learner = lookahead.LookaheadLearner(Settings(algo="lookahead"), arena_for(), 0)
    seen, weighted = learner._sampled(values[:, 1:], values, rng)
    assert len(seen) < 0.6 * len(values)
    assert np.array_equal(seen[:, 0], weighted[:, 2])
    assert weighted[:, 0].sum() == pytest.approx(len(values), rel=0.03)
    assert weighted[:, 0] @ weighted[:, 2] == pytest.approx(values.sum(), rel=0.01)


class Herd(BatchBot):
    """By a coin that they share, the two copies at a table name 5 and 100, or 40 and 240."""

    def bid_batch(self, views):
        coins = self.rng.random(len(views) // 2) < 0.5
        return np.where(coins[:, None], [5, 100], [40, 240]).ravel()


@pytest.mark.slow
def test_it_learns_what_a_rival_who_leaves_gives_away(tmp_path):
    """A card is dear here, so the best play is to leave just before the last rival does.

    Only the first to leave tells when that will be.
    """
    game = {"auction": "open_outcry", "deals": 1, "scoring": "profit", "add_proceeds": "always"}
    game |= {"chips_per_token": 100}
    sizes = {"learners": 256, "rollout": 4, "batch": 256, "steps": 60_000, "hidden": [32]}
    aim = {"objective": "margin", "opponents": [Herd], "crowd": 0, "eval_matches": 300}
    # The gains are large here, and would make it settle on one bid before it has looked around.
    sizes |= {"entropy": 1, "learning_rate": 0.005}
    margins = []
    for revising in (False, True):
        where = {"out": tmp_path / str(revising), "players": 3, "rules": game, "seed": 1}
        run = train(Settings(algo="lookahead", revising=revising, **where, **sizes, **aim))
        margins.append(evaluate(run.bot(), Herd, Rules(3, **game), 3_000, 2).margin)
    assert margins[1].low > margins[0].high


@pytest.mark.parametrize(
    "changes",
    [
        *({}, {"auction": "first_price"}, {"add_proceeds": "ask"}),
        *(
            pytest.param({"auction": name}, marks=pytest.mark.slow)
            for name in ("second_price", "all_pay", "open_outcry")
        ),
    ],
    ids=str,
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


def test_a_device_that_lacks_qr_is_refused_at_the_start(tmp_path, monkeypatch):
    qr = torch.linalg.qr

    def lacking(matrix):
        if not matrix.is_cpu:
            raise NotImplementedError("The operator 'aten::linalg_qr.out' is not implemented.")
        return qr(matrix)

    monkeypatch.setattr(torch.linalg, "qr", lacking)
    monkeypatch.setattr(networks, "usable_device", lambda name: torch.device("meta"))
    with pytest.raises(InputError, match=r"needs torch.linalg.qr.*--device cpu"):
        train(Settings(out=tmp_path / "run", algo="lookahead", learners=8))
    assert not (tmp_path / "run").exists()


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
