from dataclasses import FrozenInstanceError

import numpy as np
import pytest

import oracle
from hn_env import InputError, Rules


def test_the_defaults_and_presets():
    assert (
        Rules()
        == Rules.preset("classic")
        == Rules(6, 6, 20, "english", "if_ahead", "winnings", 1, 0)
    )
    assert Rules(players=9).deals == 9
    cash = Rules(scoring="profit", chips_per_token=100, add_proceeds="always", players=5)
    assert Rules.preset("cash", players=5) == cash
    assert Rules(**cash.to_dict()) == cash


@pytest.mark.parametrize(("players", "lots"), list(enumerate([1, 0, 2, 4, 3, 4, 7, 2], start=3)))
def test_the_table(players, lots):
    rules = Rules(players=players)
    assert (rules.hand_size, rules.ante, list(rules.stake_row)) == oracle.TABLE[players]
    assert rules.lots == lots
    assert Rules(players=players, hold_back=2).lots == lots + 2 * players


@pytest.mark.parametrize(
    ("field", "wrong", "allowed"),
    [
        ("players", [2, 11, 6.0, "6", None], "from 3 to 10"),
        ("deals", [0, -1, 1001, 1.5, True], "from 1 to 1,000"),
        ("purse", [0, 10**6 + 1, 10**30, float("nan")], "from 1 to 1,000,000"),
        ("chips_per_token", [0, 10_001], "from 1 to 10,000"),
        ("hold_back", [-1, 8], "from 0 to 7"),
        ("auction", ["dutch", "English", None, ["english"]], "'english', 'first_price'"),
        ("add_proceeds", ["sometimes", True], "'if_ahead', 'always', 'never', 'ask'"),
        ("scoring", [""], "'winnings', 'stakes', 'profit'"),
    ],
)
def test_an_error_names_the_field_and_what_it_allows(field, wrong, allowed):
    for value in wrong:
        with pytest.raises(InputError, match=f"^{field} must .*{allowed}"):
            Rules(**{field: value})


def test_unknown_names_get_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'players'"):
        Rules.preset(player=5)
    with pytest.raises(InputError, match="'classic', 'cash'"):
        Rules.preset("poker")


def test_rules_are_frozen_values():
    rules = Rules(players=np.int64(5))
    assert type(rules.players) is int
    assert {rules: 1}[Rules(players=5, deals=5)] == 1
    with pytest.raises(FrozenInstanceError):
        rules.purse = 100


def test_four_players_are_pointed_to_the_house_rule():
    with pytest.raises(InputError, match="hold_back=1"):
        Rules(players=4).require_lots()
    assert Rules(players=4, hold_back=1).lots == 4
