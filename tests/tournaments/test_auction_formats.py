"""Every format of auction, in each instrument of a tournament."""

from dataclasses import replace

import numpy as np
import pytest

from hn_agents import Half, load_bot
from hn_env import OUTCRY_NAMES, Bot, Rules
from hn_env.auctions import AUCTIONS
from hn_tournaments import check, collect, duel, evolve, play_lineup, review, run_tournament
from hn_tournaments.analysis.review import search

OUTCRY = Rules(3, deals=2, auction="open_outcry", hold_back=1)
HERE = {"seed": 1, "in_process": True}


class Five(Bot):
    def bid(self, view):
        return 5


class Three(Bot):
    def bid(self, view):
        return 3


class Stayer(Half):
    name = "stayer"

    def revise(self, view, outcry):
        return view.purse


class Leaver(Half):
    name = "leaver"

    def revise(self, view, outcry):
        return 0


class Stumbler(Half):
    name = "stumbler"

    def revise(self, view, outcry):
        return 1 / 0


# What each of the four lots brings into the till, and costs the one who bids 5 against five 3s.
@pytest.mark.parametrize(
    ("auction", "proceeds", "price"),
    [
        ("english", 4, 4),
        ("first_price", 5, 5),
        ("second_price", 3, 3),
        ("all_pay", 20, 5),
        ("open_outcry", 4, 4),
    ],
)
def test_a_duel_and_its_habits_are_as_worked_by_hand(auction, proceeds, price):
    rules = Rules(deals=1, add_proceeds="always", auction=auction)
    margin = (12 - 52 / 6) * (24 + 4 * proceeds) / 52
    assert duel(Five, Three, rules=rules, matches=1, **HERE).margin == pytest.approx(margin)
    result = run_tournament(
        [Five, Three], baselines=False, rules=rules, format="duels", matches=1, **HERE
    )
    assert {(h.cards, h.price) for h in result.habits if h.name == "Five"} == {(4, price)}
    assert result.sample.rules == rules


def test_losing_bids_count_in_the_price_of_a_card_where_they_are_paid():
    # Among copies all tie, so a card costs six limits.
    rules = Rules(deals=1, auction="all_pay")
    habits = run_tournament([Three], baselines=False, rules=rules, matches=1, **HERE).habits
    weights = [habit.cards * (1 if habit.dealing else 5) for habit in habits]
    assert np.average([habit.price for habit in habits], weights=weights) == pytest.approx(18)


@pytest.mark.parametrize("auction", AUCTIONS)
def test_copies_are_flagged_and_an_evolution_is_played(auction):
    rules = replace(OUTCRY, auction=auction)
    twin = type("Twin", (Half,), {"name": "twin"})
    terms = {"baselines": False, "rules": rules, "matches": 1, **HERE}
    (flag,) = run_tournament(["half", twin, "pacer", "all-in"], **terms).flags
    assert flag.entrants == ("half", "twin")
    assert flag.figures["positions"] > 500
    evolution = evolve(["half", "pass"], **terms)
    assert evolution.shares[evolution.names.index("half")] > 0.9


def test_bots_that_differ_only_in_their_revisions_do_not_bid_alike():
    twin = type("Twin", (Stayer,), {"name": "twin"})
    terms = {"baselines": False, "matches": 1, **HERE}
    result = run_tournament([Stayer, Leaver, twin], rules=Rules(auction="open_outcry"), **terms)
    assert [flag.entrants for flag in result.flags] == [("stayer", "twin")]


def test_a_check_finds_a_fault_in_a_revision():
    (report,) = check(Stumbler, rules=OUTCRY, **HERE)
    assert "ZeroDivisionError" in report.findings[-1].detail
    assert not report.passed


@pytest.mark.slow
@pytest.mark.parametrize("auction", ["all_pay", "open_outcry"])
def test_a_reviewed_bot_gains_what_the_review_says(auction, tmp_path, monkeypatch):
    monkeypatch.setattr(search, "MAX_TIPS", 1)
    rules, original = replace(OUTCRY, auction=auction), tmp_path / "timid.py"
    original.write_text(
        "from hn_env import Bot\n"
        "class Timid(Bot):\n"
        "    def bid(self, view): return 1\n"
        "    def revise(self, view, outcry): return outcry.limit + 2\n"
    )
    out = tmp_path / "better.py"
    found = review(original, field=["pacer"], rules=rules, matches=300, out=out, **HERE)
    played = duel(load_bot(out), "pacer", rules=rules, matches=1500, **HERE)
    assert found.gain_ci[0] > 0
    noise = np.ptp(found.gain_ci) + np.ptp(found.before_ci) + np.ptp(played.margin_ci)
    assert abs(played.margin - found.before - found.gain) < noise < found.gain


@pytest.mark.parametrize("auction", AUCTIONS)
def test_collected_payments_add_up_to_the_till(auction):
    rules = replace(OUTCRY, auction=auction, add_proceeds="ask")
    terms = {"rules": rules, "matches": 5, **HERE}
    lineup = [Stayer, "random", "pacer"]
    rows = collect(lineup, **terms)
    first = rows.get("revision", 0 * rows["lot"]) == 0
    deals = rows["match"] * rules.deals + rows["deal"]
    tills = rows["till"][rows["lot"] == rules.lots]
    assert np.bincount(deals[first], rows["paid"][first]).tolist() == tills.tolist()
    opening = first & (rows["deal"] == 0) & (rows["lot"] == 0)
    assert rows["margin"][opening].tolist() == play_lineup(lineup, **terms)["margin"].tolist()


def test_each_revision_is_collected_with_what_the_seat_saw():
    rules = Rules(4, deals=1, auction="open_outcry", hold_back=1)
    rows = collect([Three, Five, Leaver, Stayer], rules=rules, matches=1, history=True, **HERE)
    names = ("revision", "seat", "outcry_price", "outcry_limit", "left_at_0", "limit", "paid")
    seen = np.column_stack([rows[name] for name in names])[rows["lot"] == 0].tolist()
    assert seen == [
        *([0, seat, 0, 0, -1, limit, 0] for seat, limit in enumerate((3, 5, 10))),
        [0, 3, 0, 0, -1, 10, 6],
        [1, 1, 4, 5, 3, 5, 0],
        [1, 2, 4, 10, 3, 4, 0],
        [1, 3, 4, 10, 3, 20, 6],
        [2, 1, 5, 5, 3, 5, 0],
        [2, 3, 5, 20, 3, 20, 6],
    ]
    assert rows["action"][5] == 0
    heard = np.column_stack([rows[f"obs_{name}"] for name in OUTCRY_NAMES]).any(axis=1)
    assert heard.tolist() == (rows["revision"] > 0).tolist()
