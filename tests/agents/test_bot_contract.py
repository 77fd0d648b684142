"""What a bot may count on, and what every built-in bot must do."""

import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from blocks import play_blocks
from hn_agents import ALL_BUILT_INS, AllIn, Half, Pass, Planner, Random
from hn_env import BatchBot, Bot, BotError, Payout, Rules, Sale, Tables, View, Views, record_match
from hn_env.bot import bot_name
from hn_env.play.crew import LocalCrew

ONE_LOT = Rules(players=3, deals=1, auction="first_price")

MANY_RULES = [
    *(Rules(players=players, deals=3) for players in range(3, 11)),
    Rules.preset("cash"),
    Rules.preset("cash", players=9, add_proceeds="ask", auction="first_price", deals=2),
    Rules(players=4, hold_back=1, add_proceeds="ask", scoring="stakes"),
    Rules(players=4, add_proceeds="ask"),
    Rules(players=5, deals=2, auction="second_price"),
    Rules(players=5, deals=2, auction="all_pay"),
    Rules(players=5, deals=2, auction="open_outcry"),
    Rules(players=3, hold_back=16, deals=1, purse=1, add_proceeds="never"),
    Rules(players=3, deals=40, scoring="profit"),
    Rules(players=10, deals=2, purse=10**6, chips_per_token=10**4, add_proceeds="always"),
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ALL_BUILT_INS)
@pytest.mark.slow
def test_a_built_in_plays_any_rules_without_a_fault_and_repeats(name):
    bot = ALL_BUILT_INS[name]
    assert bot_name(bot) == name
    assert bot.__doc__
    quick, blocks = (Planner(effort=0.02), 1) if bot is Planner else (bot, 2)
    for rules in MANY_RULES:
        lineup = ([quick, AllIn, quick, Random, Pass] * 2)[: rules.players]
        first, again = (play_blocks(lineup, rules, blocks, seed=5).margins() for _ in range(2))
        assert np.array_equal(first, again)
    assert float(bot().bid(Tables(Rules(), 0).views()[2])) >= 0


def answering(answer, batched):
    class One(Bot):
        def bid(self, view):
            return answer

    class Many(BatchBot):
        def bid_batch(self, views):
            return [answer] * len(views)

    return Many if batched else One


@pytest.mark.parametrize("batched", [False, True])
def test_any_real_number_from_zero_is_a_bid(batched):
    answers = [7, 7.99, np.float32(7.5), np.int8(7), np.uint64(7), Fraction(15, 2), Decimal("7.1")]
    cases = [*((answer, 7) for answer in answers), (0, 0), (0.99, 0), (np.array(7), 7)]
    for answer, limit in [*cases, (21, 20), (10**400, 20), (2**63, 20), (float("inf"), 20)]:
        replay = record_match([answering(answer, batched), Pass, Pass], ONE_LOT, 0)
        assert replay.deals[0].lots[0].limits[0] == limit, answer


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("answer", [None, -1, -0.5, float("nan"), "7", [7, 7], 7j])
def test_anything_else_is_a_fault_that_names_the_bot(answer, batched):
    bot = answering(answer, batched)
    with pytest.raises(BotError, match=f"{bot.__name__}.* returned"):
        record_match([bot, Pass, Pass], ONE_LOT, 0)


def test_a_handled_fault_passes_and_spoils_only_its_own_row():
    class Patchy(BatchBot):
        def bid_batch(self, views):
            return [3, float("nan"), 5]

    faults = []
    crew = LocalCrew(Patchy, ONE_LOT, 3, 0, lambda error, view, count: faults.append(view.seat))
    assert crew.bid(Tables(ONE_LOT, 0).views()).tolist() == [3, 0, 5]
    assert faults == [1]


def test_a_bot_is_built_afresh_for_each_seat_of_each_match_with_its_own_generator():
    built = []

    class Diarist(Bot):
        def __init__(self):
            self.lucky_number, self.seen = self.rng.random(), []
            built.append(self)

        def bid(self, view):
            self.seen.append((view.seat, view.lots_left))
            return 1

    def lucky_numbers(seed):
        built.clear()
        play_blocks([Diarist, Diarist, Half], Rules(players=3), 2, seed)
        return [bot.lucky_number for bot in built]

    first = lucky_numbers(0)
    assert len(set(first)) == 2 * 3 * 2
    assert all(bot.seen == [(bot.seen[0][0], left) for left in (3, 2, 1)] for bot in built)
    assert lucky_numbers(0) == first
    assert not set(lucky_numbers(1)) & set(first)


def test_a_name_is_the_bots_own_attribute_or_else_its_class_name():
    class Named(Bot):
        name = "Наташа"

    class Heir(Named):
        pass

    assert (bot_name(Named), bot_name(Heir), bot_name(Named())) == ("Наташа", "Heir", "Наташа")


def test_views_are_read_only_copies_with_only_the_open_fields():
    fields = "rules seat dealer deal lot lots_left purse purses cards scores stakes till last_price"
    assert View._fields == tuple(fields.split())
    tables = Tables(Rules(), 0, range(2))
    views = tables.views()
    before = list(views)
    for field in View._fields[1:]:
        assert np.array_equal(getattr(views, field), [getattr(view, field) for view in before])
        assert not np.shares_memory(getattr(views, field), tables.state)
        with pytest.raises(ValueError, match="read-only"):
            getattr(views, field)[0] = 99
        for target in (views, before[0]):
            with pytest.raises(AttributeError):
                setattr(target, field, 99)
    assert type(before[0].purse) is type(before[0].purses[0]) is int
    tables.sell(np.full((2, 6), 5))
    assert list(views) == before == list(Views.of(*before))


@pytest.mark.parametrize("base", [Bot, BatchBot])
def test_the_default_answer_about_the_till_is_if_ahead(base):
    class Dabbler(base):
        def bid(self, view):
            return view.purse // 2

    lineup = [Dabbler, Half, Dabbler, AllIn, Half, Pass]
    asked = play_blocks(lineup, Rules(add_proceeds="ask"), 10, 0)
    assert np.array_equal(asked.scores(), play_blocks(lineup, Rules(), 10, 0).scores())


@pytest.mark.parametrize("base", [Bot, Pass])
def test_only_the_dealer_is_asked_about_the_till_even_an_empty_one(base):
    asked = []

    class Host(base):
        def bid(self, view):
            return 5 * (view.deal > 0)

        def add_to_stakes(self, view):
            asked.append((view.seat == view.dealer, view.lot, view.till))
            return [9, 2.9, 10**9][view.deal]

    replay = record_match([Host] * 3, Rules(players=3, add_proceeds="ask"), 0)
    assert asked == [(True, 1, 0), (True, 1, 5), (True, 1, 5)]
    assert [deal.added for deal in replay.deals] == [0, 2, 5]


def test_a_bot_hears_of_every_lot_sold_or_not_and_every_payout():
    heard = []

    class Listener(Bot):
        def bid(self, view):
            return 100 * view.lot

        def observe(self, event):
            heard.append(event)

    class Sometimes(Bot):
        def bid(self, view):
            return 3 * view.lot

    replay = record_match([Listener, Sometimes, Pass, Pass, Pass], Rules(players=5, deals=1), 0)
    stakes = replay.deals[0].stakes
    assert heard == [
        Sale(0, 0, None, 0, (0, 0, 0, 0, 0)),
        Sale(0, 1, 0, 4, (None, 3, 0, 0, 0)),
        Payout(0, replay.deals[0].added, *zip(*((s.chips, s.taker) for s in stakes), strict=True)),
    ]


def test_a_batch_bot_plays_as_its_plain_twin_and_keeps_its_rows():
    class Plain(Bot):
        spent = 0

        def bid(self, view):
            self.spent += view.last_price
            return (self.spent + view.seat) % 11

    class Batched(BatchBot):
        spent = 0

        def bid_batch(self, views):
            self.spent = self.spent + views.last_price
            return (self.spent + views.seat) % 11

    plain, batched = (play_blocks([bot, Half] * 3, Rules(), 5, 0) for bot in (Plain, Batched))
    assert np.array_equal(plain.margins(), batched.margins())


def test_importing_bot_loads_no_heavy_library():
    code = "import sys; from hn_env import Bot, View; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "hn_env.bot" in loaded
    assert not {"numba", "gymnasium", "pettingzoo", "torch", "scipy"} & set(loaded)
