"""Wherever a bot plays, its answer is read in one way, and its randomness follows from the seed."""

import pickle
import random
from decimal import Decimal
from fractions import Fraction

import gymnasium
import numpy as np
import pytest
import torch

from classroom import bot_file
from hn_agents import Half
from hn_agents.amending import amended
from hn_env import BatchBot, Bot, BotError, Rules, Tables, View, record_match
from hn_env.engine.pack_views import LazyViews
from hn_env.play.crew import LocalCrew
from hn_env.play.seating import seat_bots
from hn_tournaments import run_tournament

# ruff: noqa: NPY002

ID = "hn_env:HighHopes-v0"
RULES = Rules(players=3, add_proceeds="ask")
VIEWS = Tables(RULES, 0).views()


def tracked(value, **options):
    return torch.tensor(value, requires_grad=True, **options)


def crews(answer, answers=None):
    """A plain bot that gives `answer`, and a batch bot that gives `answers`, or a list of it."""

    class Plain(Bot):
        def bid(self, view):
            return answer

        add_to_stakes = bid

    class Batch(BatchBot):
        def bid_batch(self, views):
            return [answer] * len(views) if answers is None else answers

        def add_to_stakes(self, view):
            return answer

    return [LocalCrew(bot, RULES, 3, 0) for bot in (Plain, Batch)]


@pytest.mark.parametrize(
    "seven",
    [
        *(7, 7.9, Decimal("7.5"), Fraction(15, 2), np.uint8(7), np.float16(7.5), [7], (7.2,)),
        *(np.array(7), np.array([7.5]), np.array([[7]]), torch.tensor(7), torch.tensor([7])),
        *(tracked(7.5), tracked([7.5]), tracked([[7.5]], dtype=torch.bfloat16)),
    ],
    ids=repr,
)
def test_whatever_holds_one_number_is_a_bid(seven):
    for crew in crews(seven):
        assert crew.bid(VIEWS).tolist() == [7] * 3
        assert crew.add_to_stakes(VIEWS, np.arange(3)).tolist() == [7] * 3


@pytest.mark.parametrize(
    "answers",
    [
        *(np.array([[0], [1], [2]]), np.array([0.5, 1.5, 2.5], np.float32), range(3)),
        *(tracked([[0.5], [1.5], [2.5]]), tracked([0.0, 1, 2], dtype=torch.bfloat16)),
        [False, np.array([1]), tracked(2.0)],
    ],
    ids=repr,
)
def test_a_batch_may_be_a_column_or_a_tensor(answers):
    assert crews(None, answers)[1].bid(VIEWS).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "wrong",
    [None, "7", -1, [-0.5], np.nan, 7j, [], [7, 7], np.zeros(2), tracked([np.nan])],
    ids=repr,
)
def test_anything_else_is_no_bid(wrong):
    for crew in crews(wrong):
        with pytest.raises(BotError, match="an answer is a number of chips"):
            crew.bid(VIEWS)


def test_rows_lead_the_tills_question_to_a_batch_bots_memory():
    class Remembering(BatchBot):
        def bid_batch(self, views):
            assert views.rows.tolist() == list(range(len(views)))
            self.bid_on = views
            return views.rows + 1

        def add_to_stakes_batch(self, views):
            asked.append(views.rows.tolist())
            assert np.array_equal(self.bid_on.seat[views.rows], views.seat)
            assert views.take(views.rows == views.rows[-1]).rows.tolist() == asked[-1][-1:]
            return np.zeros(len(views))

    asked, tables = [], Tables(RULES, 0, range(8))
    seating = seat_bots(tables, np.tile([1, 0, 1], (8, 1)), [Remembering, Half], 0)
    dealing = []
    while not tables.over:
        if not tables.selling:
            dealing.append(np.flatnonzero(tables.dealers == 1).tolist())
        seating.step()
    assert asked == dealing


def test_a_large_batchs_views_are_those_of_the_moment_whenever_they_are_read():
    class Hoarding(BatchBot):
        def bid_batch(self, views):
            kept.append(views)
            return self.rng.integers(9, size=len(views))

    kept, expected, tables = [], [], Tables(Rules(deals=2), 0, range(400))
    chart = np.random.default_rng(0).integers(2, size=(400, 6))
    seating = seat_bots(tables, chart, [Half, Hoarding], 0)
    while not tables.over:
        expected += [tables.views(np.flatnonzero(chart))] * tables.selling
        seating.step()
    for views, then in zip(kept, expected, strict=True):
        assert isinstance(views, LazyViews)
        for name in (*View._fields[1:], "rows", "packed", "purse"):
            assert np.array_equal(getattr(views, name), getattr(then, name))
            assert name == "rows" or not getattr(views, name).flags.writeable
        assert pickle.loads(pickle.dumps(views))[5] == then[5]
    assert not {"key", "limits"} & set(kept[0]._source[1].dtype.names)
    with pytest.raises(AttributeError, match="read-only"):
        kept[0].packed = None


DICE = "random.randint(0, 9) + np.random.randint(9) + np.random.normal() ** 2"


class Dice(Bot):
    def __init__(self):
        self.extra = random.randint(0, 2)

    def bid(self, view):
        return self.extra + random.randint(0, 5) + np.random.normal() ** 2 + 5 * torch.rand(1)


def states():
    return random.getstate(), repr(np.random.get_state()), torch.get_rng_state().tolist()


def limits(bot, seed):
    deals = record_match([bot, bot, Half], Rules(3, deals=9, purse=500), seed).deals
    return [[deal.lots[0].limits[seat] for deal in deals] for seat in range(2)]


def episode(bot, seed):
    env = gymnasium.make(ID, opponents=bot, players=3)
    env.reset(seed=seed)
    return [env.step(0)[0].tolist() for _ in range(3)]


@pytest.mark.parametrize("play", [limits, episode])
def test_the_global_generators_follow_the_seed_and_are_put_back(play, tmp_path):
    file = bot_file(tmp_path / "dice.py", f"return {DICE}", top="import random, numpy as np")
    for bot in (Dice, file, amended(Dice, lambda view, limit: limit)):
        before = states()
        first = play(bot, 7)
        assert states() == before
        random.random(), np.random.normal(), torch.rand(1)
        assert play(bot, 7) == first != play(bot, 8)


def test_each_seat_and_each_bid_draws_afresh():
    mine, neighbours = limits(Dice, 7)
    assert mine != neighbours
    assert len(set(mine)) > 3


def test_a_bot_draws_and_is_read_alike_in_its_own_process_and_in_ours(tmp_path):
    body, top = f"return np.array([{DICE}])", "import random, numpy as np"
    entrants = [bot_file(tmp_path / f"{name}.py", body, name, top) for name in ("One", "Two")]
    options = {"rules": RULES, "matches": 30, "seed": 1, "baselines": False, "workers": 1}
    isolated, here = (
        run_tournament(entrants, in_process=in_process, **options).to_dict()["leaderboard"]
        for in_process in (False, True)
    )
    assert [(row["margin"], row["faults"]) for row in isolated] == [(r["margin"], 0) for r in here]
