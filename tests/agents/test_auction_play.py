"""How the heuristics play where losers pay, and where the price rises aloud."""

import numpy as np
import pytest

from blocks import play_blocks
from hn_agents import BUILT_INS, Adaptive, AllIn, Closer, Fair, Half, Pacer, Random, Tactician
from hn_env import BatchBot, Outcries, Outcry, Rules, Tables
from hn_env.play.seating import unrotate


def margins(hero, rival, rules, blocks):
    return unrotate(play_blocks([hero] + [rival] * 5, rules, blocks, 0).margins())[:, 0]


@pytest.mark.parametrize("bot", [Fair, Pacer, Adaptive, Tactician])
def test_where_losers_pay_a_reasoning_heuristic_keeps_its_money(bot):
    # Six of them pay no more for a lot together than the card is worth.
    tables = Tables(Rules.preset("cash", auction="all_pay"), 0)
    assert 25 <= np.floor(bot().bid_batch(tables.views())).sum() <= 50
    assert margins(bot, AllIn, Rules(auction="all_pay"), 30).mean() > 1


def test_closer_backs_off_when_the_rival_that_it_was_running_up_leaves():
    tables, closer = Tables(Rules(auction="open_outcry", purse=100), 0), Closer()
    dealer = tables.dealers[0]
    me, keen, meek = ((dealer + offset) % 6 for offset in (1, 2, 3))
    limits = np.zeros((1, 6), int)
    limits[0, [dealer, keen, meek]] = 100, 99, 1
    for _ in range(3):
        closer.bid_batch(views := tables.views().take([me]))
        twin = tables.take([0])
        twin.sell(limits)
        closer._overhear(views, twin.events())

    def limit_against(rival):
        left_at = tuple(None if seat in (me, rival) else 0 for seat in range(6))
        return closer.revise_batch(tables.views(np.array([me])), Outcries.of(Outcry(1, 9, left_at)))

    value = Tactician().bid_batch(views)
    assert limit_against(meek) == value < 75 < limit_against(keen) < 99


def test_closer_gains_by_revising_and_is_no_default_baseline():
    class Sealed(Closer):
        revise_batch = BatchBot.revise_batch

    rules = Rules(auction="open_outcry")
    gains = margins(Closer, Random, rules, 600) - margins(Sealed, Random, rules, 600)
    assert gains.mean() > 3 * gains.std() / len(gains) ** 0.5
    assert np.array_equal(margins(Closer, Half, Rules(), 5), margins(Sealed, Half, Rules(), 5))
    assert Closer not in BUILT_INS.values()
