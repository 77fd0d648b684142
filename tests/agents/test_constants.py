"""A heuristic's constants as keywords."""

import pytest

from hn_agents import HEURISTICS, Fair, Half, Pacer
from hn_env import InputError, Rules, record_match
from hn_env.bot import bot_name, state_digest

CONSTANTS = [(bot, key) for bot in HEURISTICS.values() for key in bot.constants()]


def limits(bot):
    matches = (record_match([bot] + [Fair] * 5, Rules(purse=200), seed) for seed in range(3))
    return [lot.limits[0] for match in matches for deal in match.deals for lot in deal.lots]


@pytest.mark.parametrize(("bot", "key"), CONSTANTS)
def test_a_keyword_plays_as_a_subclass_with_that_constant(bot, key):
    value = bot.constants()[key] / 3
    assert limits(bot(**{key: value})) == limits(type("Changed", (bot,), {key: value}))
    assert limits(bot(**{key: value})) != limits(bot)


def test_a_subclass_keeps_its_own_defaults():
    class Calm(Pacer):
        eagerness = 1

    assert Calm.constants() == {"eagerness": 1}
    assert (Calm().eagerness, Calm(eagerness=2).eagerness) == (1, 2)


def test_instances_are_told_apart():
    assert vars(Pacer()) == {}
    assert state_digest(Pacer(eagerness=2)) != state_digest(Pacer(eagerness=3))
    assert (bot_name(Pacer(eagerness=2)), bot_name(Pacer(name="calm"))) == ("pacer", "calm")


@pytest.mark.parametrize(
    ("bot", "keywords", "message"),
    [
        (Pacer, {"eagernes": 1}, "Did you mean 'eagerness'"),
        (Half, {"share": 1}, "It has none"),
        (Pacer, {"eagerness": "2"}, "finite number"),
        (Pacer, {"eagerness": float("nan")}, "finite number"),
    ],
)
def test_a_wrong_keyword_is_refused(bot, keywords, message):
    with pytest.raises(InputError, match=message):
        bot(**keywords)
