"""The table of auctions, and the open outcry from the engine to a bot and a learner."""

import pickle
import random

import gymnasium
import numpy as np
import pytest

import hn_env
import oracle
from blocks import play_blocks
from hn_agents import ALL_BUILT_INS, Adaptive, AllIn, Half, Pass, Random, amended
from hn_agents.trained.policy import Policy, PolicyBot, load_policy
from hn_env import (
    OUTCRY_NAMES,
    BatchBot,
    Bot,
    BotError,
    CodedBot,
    Coding,
    InputError,
    Outcries,
    Outcry,
    Replay,
    Rules,
    Tables,
    record_match,
)
from hn_env.auctions import AUCTIONS, AuctionFormat
from hn_env.events import unpack_events
from hn_env.play.crew import LocalCrew, revises
from hn_env.sb3 import EverySeatVecEnv, LearnerVecEnv

ID = "hn_env:HighHopes-v0"
OUTCRY = Rules(auction="open_outcry")
ONE_LOT = Rules(players=3, deals=1, auction="open_outcry")


@pytest.mark.parametrize(
    ("auction", "price", "purses", "shown"),
    [
        ("english", 6, (20, 14, 20), (2, None, 5)),
        ("first_price", 9, (20, 11, 20), (None, None, None)),
        ("second_price", 5, (20, 15, 20), (None, None, None)),
        ("all_pay", 9, (18, 11, 15), (2, 9, 5)),
        ("open_outcry", 6, (20, 14, 20), (2, None, 5)),
        ("third_price", 2, (20, 18, 20), (None, None, None)),
    ],
)
def test_a_row_of_the_table_is_all_that_a_sealed_format_needs(
    auction, price, purses, shown, monkeypatch
):
    monkeypatch.setitem(AUCTIONS, "third_price", AuctionFormat(3, "nobody", "the third pays"))
    rules = Rules(players=3, auction=auction)
    tables = Tables(rules, 0)
    tables.sell([[2, 9, 5]])
    (sale,), view = unpack_events(rules, tables.events()), tables.views()[0]
    assert (sale.buyer, sale.price, sale.limits) == (1, price, shown)
    assert (view.purses, view.till, view.last_price) == (purses, 60 - sum(purses), price)
    replay = record_match([Half, Random, AllIn], rules, 0)
    assert Replay.from_dict(replay.to_dict()) == replay


def test_a_replay_says_who_paid_what_and_who_left_when():
    class Steps(Bot):
        def bid(self, view):
            return (0, 3, 3, 7, 9)[view.seat]

    lots = {
        auction: record_match([Steps] * 5, Rules(5, 1, auction=auction), 0).deals[0]
        for auction in ("all_pay", "open_outcry")
    }
    assert lots["all_pay"].lots[0].paid() == (0, 3, 3, 7, 9)
    assert lots["all_pay"].till == 2 * 22
    lot = lots["open_outcry"].lots[0]
    assert (lot.paid(), lot.calls()) == ((0, 0, 0, 0, 8), [(0, (0,)), (3, (1, 2)), (7, (3,))])
    assert lot.shown(OUTCRY) == (0, 3, 3, 7, None)


class Fickle(Bot):
    """Revises in every way: up, down, to the price, below it and beyond the purse."""

    def bid(self, view):
        return (7 * view.seat + 5 * view.lots_left) % 9 * view.purse // 7

    def revise(self, view, outcry):
        assert outcry.left_at[view.seat] is None
        choices = (outcry.limit, outcry.price + 1.5, 0, outcry.price + 3, 10**9, outcry.limit - 1)
        return choices[(view.seat + view.lots_left + outcry.left_at.count(None)) % 6]


@pytest.mark.parametrize("players", range(3, 11))
def test_each_question_and_each_sale_is_as_when_the_price_is_called_chip_by_chip(players):
    rules = Rules(players, 4, purse=12, auction="open_outcry", hold_back=1)
    first, asked = {}, []

    class Watched(Fickle):
        def bid(self, view):
            first[view.lots_left, view.seat] = view
            return super().bid(view)

        def revise(self, view, outcry):
            assert view == first[view.lots_left, view.seat]
            asked.append((view.seat, outcry))
            return super().revise(view, outcry)

    replay, expected = record_match([Watched] * players, rules, players), []
    lots = [lot for deal in replay.deals for lot in deal.lots]
    for number, lot in enumerate(lots):
        views = [first[len(lots) - number, seat] for seat in range(players)]

        def revise(seat, *seen, views=views):
            expected.append((seat, Outcry(*seen)))
            return Fickle().revise(views[seat], Outcry(*seen))

        limits = [min(Fickle().bid(view), view.purse) for view in views]
        last, price, left_at = oracle.call_aloud(limits, views[0].purses, revise)
        assert lot.price == price
        assert lot.buyer in last if price else lot.buyer is None
        assert [at if at < price else None for at in lot.limits] == left_at
    assert asked == expected
    assert len(asked) > len(lots) / 2
    oracle.check_replay(replay)


def test_nobody_revises_more_than_the_players_less_two_times_whatever_the_chip():
    rng = random.Random(0)
    for players in (3, 6, 10):
        tables = Tables(Rules(players, auction="open_outcry", chips_per_token=10**4), 0)
        limits = [rng.sample(range(1, 10**5), players)]
        bidding = tables.open_bidding(limits)
        while bidding.asked.any():
            bidding.revise(limits)
        assert bidding.round == players - 2


def test_bots_that_keep_their_limits_play_the_english_match_and_are_never_asked(monkeypatch):
    class Steady(Half):
        def revise(self, view, outcry):
            return outcry.limit

    def results(lineup, auction):
        return play_blocks(lineup, Rules(auction=auction), 10, 3).state.tobytes()

    english = results([Half, Random, Adaptive, AllIn, Random, Pass], "english")
    assert results([Steady, Random, Adaptive, AllIn, Random, Pass], "open_outcry") == english
    monkeypatch.delattr(LocalCrew, "revise")
    assert results([Half, Random, Adaptive, AllIn, Random, Pass], "open_outcry") == english
    assert results([Steady, Random, Adaptive, AllIn, Random, Pass], "english") == english


def test_a_batch_bot_revises_as_its_plain_twin_and_keeps_its_rows():
    class Plain(Bot):
        nerve = 0

        def bid(self, view):
            return view.purse * (view.seat + 2) // 9

        def revise(self, view, outcry):
            self.nerve += outcry.left_at.count(None)
            return outcry.price + self.nerve % 4

    class Batched(BatchBot):
        nerve = None

        def bid_batch(self, views):
            self.nerve = np.zeros(len(views), int) if self.nerve is None else self.nerve
            return views.purse * (views.seat + 2) // 9

        def revise_batch(self, views, outcries):
            assert np.array_equal(Outcries.of(*outcries).packed, outcries.packed)
            self.nerve[views.rows] += (outcries.left_at < 0).sum(axis=1)
            return outcries.price + self.nerve[views.rows] % 4

    class OneSeatEach(Batched):
        def bid(self, view):
            return super().bid(view)

    class RowByRow(Batched):
        def revise(self, view, outcry):
            return super().revise(view, outcry) + 0.5

    plain, *others = (
        play_blocks([bot, Half] * 3, OUTCRY, 2, 0).margins()
        for bot in (Plain, Batched, OneSeatEach, RowByRow)
    )
    assert all(np.array_equal(plain, other) for other in others)
    assert not np.array_equal(plain, play_blocks([Plain, Half] * 3, Rules(), 2, 0).margins())


def test_a_revision_that_is_no_number_is_a_fault_and_leaves_the_auction():
    class Mute(Half):
        def revise(self, view, outcry):
            return None

    with pytest.raises(BotError, match=r"Mute.* returned None"):
        record_match([Mute, Half, Pass], ONE_LOT, 0)
    faults, views = [], Tables(ONE_LOT, 0).views()
    crew = LocalCrew(Mute, ONE_LOT, 3, 0, lambda error, view, count: faults.append(view.seat))
    packed = Outcries.of(Outcry(1, 10, (None, None, 0))).packed
    assert crew.revise(views.take([1]), np.array([1]), packed).tolist() == [0]
    assert faults == [1]


def test_the_limits_of_those_who_are_in_show_to_nobody_else():
    seen = []
    for secret in (9, 15):
        tables = Tables(OUTCRY, 0, history=True, revising=True)
        bidding = tables.open_bidding([[5, secret, 2, 6, 0, 0]])
        for _ in range(4):
            seen.append((bidding.outcries(np.array([0, 2])).tolist(), tables.observations(1)))
            bidding.revise(bidding.limits)
    for (outcries, row), (others, other_row) in zip(seen[:4], seen[4:], strict=True):
        assert outcries == others
        assert np.array_equal(row, other_row)
    assert seen[1][0][0] == [3, 5, -1, -1, 2, -1, 0, 0]


def test_a_copy_goes_on_from_the_middle_of_an_outcry_and_leaves_the_original():
    tables = Tables(ONE_LOT, 0, range(2))
    tables.open_bidding([[0, 0, 0], [2, 5, 9]])
    for twin in (tables.take([1, 1]), pickle.loads(pickle.dumps(tables.take([1, 1])))):
        twin.bidding.revise([[20, 20, 9], [20, 0, 9]])
        twin.sell(twin.bidding.limits)
        assert [view.purses for view in twin.views()][::3] == [(20, 10, 20), (20, 20, 16)]
    assert tables.bidding.limits.tolist() == [[0, 0, 0], [2, 5, 9]]
    with pytest.raises(InputError, match="sealed"):
        Tables(Rules(3), 0).open_bidding([[1, 2, 3]])


def made_up_policy(rules, history):
    coding = Coding(history=history, revising=True)
    weights = np.random.default_rng(1).normal(size=(24, coding.observation_size))
    layer = (weights.astype(np.float32), np.zeros(24, np.float32))
    return Policy((layer,), "tanh", coding, (rules,), greedy=True)


@pytest.mark.parametrize("history", [False, True])
def test_a_policy_revises_in_a_match_as_it_did_in_the_environment(history, tmp_path):
    rules = Rules(5, 3, auction="open_outcry", add_proceeds="ask")
    policy = made_up_policy(rules, history)
    (tmp_path / "policy.safetensors").write_bytes(policy.to_bytes())

    class Learned(CodedBot):
        revising = True

        def act(self, observations):
            return policy.choose(observations, None, None)

    class Unrevised(PolicyBot):
        def revise(self, view, outcry):
            return outcry.limit

    Learned.history = history
    env = gymnasium.make(ID, rules=rules, opponents=Fickle, history=history)
    (observation, _), over, steps = env.reset(seed=8), False, 0
    while not over:
        observation, _, over, _, info = env.step(Learned().act(observation[None])[0])
        steps += 1
    assert steps == 3 * (2 * 4 + 1)
    margins = [
        record_match([bot] + [Fickle] * 4, rules, 8).margins[0]
        for bot in (Learned, load_policy(tmp_path), Unrevised(policy))
    ]
    assert info["margin"] == margins[0] == margins[1] != margins[2]
    unchanged = amended(load_policy(tmp_path), lambda view, limit: limit)
    assert record_match([unchanged] + [Fickle] * 4, rules, 8).margins[0] == margins[0]


def test_only_a_bot_that_has_a_way_to_revise_is_asked():
    assert not any(map(revises, (CodedBot, hn_env.Bot, hn_env.BatchBot)))
    assert [name for name, bot in ALL_BUILT_INS.items() if revises(bot)] == ["closer"]


def test_every_environment_plays_the_match_that_revising_bots_play():
    rules = Rules(5, 2, auction="open_outcry", scoring="profit")
    expected = record_match([Fickle] * 5, rules, 4).margins
    assert expected != record_match([Fickle] * 5, Rules(5, 2, scoring="profit"), 4).margins
    options, asked_at = {"rules": rules, "actions": "exact"}, -len(OUTCRY_NAMES) + 1

    def action(episodes, row):
        view, outcries = episodes.views()[row], episodes.outcries()
        if outcries is None:
            return Fickle().bid(view)
        assert episodes.observations()[row, asked_at] == episodes.asked()[row]
        # An action of a seat that is not asked must count for nothing.
        answer = Fickle().revise(view, outcries[row]) if episodes.asked()[row] else 99
        return int(min(answer, 99))

    def play(env, step):
        episodes = env.unwrapped.episodes
        rows = range(episodes.size * episodes.learners)
        total = sum(
            np.array(step([action(episodes, row) for row in rows]), float)
            for _ in range(episodes.steps)
        )
        assert tuple(total.ravel()[: episodes.learners]) == pytest.approx(
            expected[: episodes.learners], abs=1e-5
        )

    single, parallel = (
        gymnasium.make(ID, opponents=Fickle, **options),
        hn_env.parallel_env(**options),
    )
    vector = gymnasium.make_vec(ID, 2, opponents=Fickle, **options)
    self_play = gymnasium.make_vec("hn_env:HighHopesSelfPlay-v0", 10, **options)
    for env in (single, parallel, vector, self_play):
        env.reset(seed=4)
    play(single, lambda actions: single.step(actions[0])[1])
    agents = parallel.agents
    play(parallel, lambda all: [*parallel.step(dict(zip(agents, all, strict=True)))[1].values()])
    batches = (LearnerVecEnv(2, opponents=Fickle, **options), EverySeatVecEnv(2, **options))
    for env in batches:
        env.seed(4)
        env.reset()
    for env in (vector, self_play, *batches):
        play(env, lambda actions, env=env: env.step(np.array(actions))[1])

    aec, totals = hn_env.aec_env(**options), dict.fromkeys(agents, 0)
    aec.reset(seed=4)
    for agent in aec.agent_iter():
        _, reward, over, *_ = aec.last()
        totals[agent] += reward
        seat = agents.index(agent)
        assert over or aec.outcry(seat) is None or aec.outcry(seat).left_at[seat] is None
        aec.step(None if over else action(aec.episodes, seat))
    assert tuple(totals.values()) == pytest.approx(expected)


def test_a_learner_that_does_not_revise_has_a_step_a_lot_while_its_rivals_revise():
    env = gymnasium.make(ID, rules=OUTCRY, opponents=Fickle, revising=False, actions="exact")
    assert env.reset(seed=2)[0].shape == (51,)
    for _ in range(24):
        *_, over, _, info = env.step(env.unwrapped.view().purse // 2)
    assert over
    assert info["margin"] == record_match([Half] + [Fickle] * 5, OUTCRY, 2).margins[0]
