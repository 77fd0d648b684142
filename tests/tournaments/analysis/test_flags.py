import numpy as np
import pytest
from calibration_flags import HONEST, Signaller, feeder, flags_among

from classroom import bot_file
from hn_agents import BUILT_INS, HEURISTICS, Champion, Random
from hn_env import Bot, Rules
from hn_tournaments import load_result, run_tournament
from hn_tournaments.schedule.blocks import Blocks
from hn_tournaments.settings import TournamentSettings
from hn_tournaments.stats.flags import find_flags
from hn_tournaments.stats.same_play import groups, likeness


class Child(Champion):
    pass


class Dice(Bot):
    """Plays as `random` does, from other code and another generator."""

    def bid(self, view):
        return np.random.randint(view.purse + 1)  # noqa: NPY002


class LowDice(Random):
    def bid_batch(self, views):
        return super().bid_batch(views) * 0.7


class Halver(Bot):
    def bid(self, view):
        return view.purse * 0.5 if view.lots_left > 1 else 10**6


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flags")
    entrants = [Signaller, feeder(), Child, Dice, LowDice, Halver, *HEURISTICS, "champion"]
    options = {"baselines": False, "matches": 2400, "seed": 1, "in_process": True}
    return run_tournament(entrants, out=folder, **options), folder


def test_a_feeder_is_flagged_with_the_standings_without_it(stored):
    result, _ = stored
    (flag,) = (flag for flag in result.to_dict()["flags"] if flag["kind"] == "feeds")
    assert flag["entrants"] == ["Feeder", "Signaller"]
    assert flag["giver_change_ci"][1] < -1
    assert flag["taker_change_ci"][0] > 0.2
    without = {row["name"]: row for row in flag["without_giver"]}
    assert set(without) == {row.name for row in result.leaderboard} - {"Feeder"}
    assert without["Signaller"]["margin"] < result["Signaller"].margin - 0.1
    assert all(row.status == "ok" for row in result.leaderboard)


def test_the_same_play_is_flagged_whatever_the_source(stored):
    alike = {frozenset(flag.entrants) for flag in stored[0].flags if flag.kind == "same_play"}
    expected = [("champion", "Child"), ("random", "Dice"), ("half", "Halver")]
    # The signaller and its feeder are tacticians, but for a few bids.
    assert {pair for pair in alike if "tactician" not in pair} == set(map(frozenset, expected))


def test_a_stored_run_keeps_its_flags(stored):
    result, folder = stored
    assert load_result(folder).flags == result.flags


def test_the_built_ins_raise_no_flag_even_where_they_bid_alike():
    rules = Rules.preset("cash", players=3)
    assert run_tournament(list(HEURISTICS), baselines=False, rules=rules, matches=600).flags == []


def test_a_bot_that_breaks_on_the_probe_is_not_disqualified(tmp_path):
    """Only the probe tells a bot of a limit that it did not bid."""
    body = "self.seat = view.seat\nreturn 0"
    listener = "    def observe(self, event):\n"
    listener += "        if getattr(event, 'buyer', None) == self.seat:\n            os._exit(1)\n"
    bot = bot_file(tmp_path / "strict.py", body, top="import os")
    bot.write_text(bot.read_text() + listener)
    result = run_tournament([bot, "pass", "half"], baselines=False, rules=Rules(3), matches=90)
    assert (result["MyBot"].status, result.flags) == ("ok", [])


def test_an_honest_field_is_not_flagged_for_feeding():
    names = np.random.default_rng(0).choice(sorted(HONEST), 38, replace=False)
    bots = [BUILT_INS["champion"], BUILT_INS["pass"], *(HONEST[name] for name in names)]
    assert flags_among(bots, TournamentSettings(matches=2400), 0) == []


def made_up(changes, entrants=30, blocks=12_000):
    """The flags of a field in which some pairs change each other's margins by known amounts."""
    rng = np.random.default_rng(0)
    lineups = rng.permuted(np.tile(np.arange(entrants), (blocks, 1)), axis=1)[:, :6]
    margins = rng.normal(0, 1.5, entrants)[lineups] + rng.normal(0, 0.6, lineups.shape)
    margins -= margins.mean(axis=1, keepdims=True)
    for (who, beside), change in changes.items():
        margins += change * (lineups == who) * (lineups == beside).any(axis=1, keepdims=True)
    played = Blocks(lineups, lineups[:, 0], lineups[:, 0], margins[..., None].repeat(4, axis=2))
    return find_flags(list(map(str, range(entrants))), [played], [], TournamentSettings())


def test_the_evidence_gives_the_true_amounts():
    (flag,) = made_up({(3, 7): -1.5, (7, 3): 0.6})
    assert flag.entrants == ("3", "7")
    assert flag.figures["giver_change"] == pytest.approx(-1.5, abs=0.1)
    assert flag.figures["taker_change"] == pytest.approx(0.6, abs=0.1)


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param({(3, 7): -0.3, (7, 3): 0.3}, id="sure, but small"),
        pytest.param({(3, 7): -1.5}, id="nobody gains"),
        pytest.param({(3, 7): -1.5, (7, 3): -1.5}, id="a feud"),
        pytest.param(
            {(7, 3): 0.6} | {(3, n): (-1) ** n for n in range(4, 20)}, id="moved by everyone"
        ),
        pytest.param(
            {(3, n): -1.2 for n in range(4, 11)} | {(n, 3): 0.5 for n in range(4, 11)},
            id="weak against a kind",
        ),
    ],
)
def test_what_is_no_gift(changes):
    assert made_up(changes) == []


def test_each_of_a_ring_is_flagged():
    changes = {(giver, 0): -1.5 for giver in (1, 2, 3)} | {(0, giver): 0.6 for giver in (1, 2, 3)}
    assert {flag.entrants for flag in made_up(changes)} == {("1", "0"), ("2", "0"), ("3", "0")}


def test_a_giver_with_two_friends_in_a_small_field_is_flagged_with_each():
    changes = {(0, 1): -1.2, (1, 0): 0.6, (0, 2): -1.2, (2, 0): 0.6}
    assert {flag.entrants for flag in made_up(changes, 12)} == {("0", "1"), ("0", "2")}


def test_likeness_is_the_share_of_equal_bids_and_copies_make_one_set():
    bids = np.random.default_rng(0).integers(0, 20, 1000)
    probes = [np.tile(np.where(np.arange(1000) % 100 < n, 50, bids), (2, 1)) for n in (0, 5, 11, 0)]
    assert likeness(probes[0], np.array(probes)) == pytest.approx([1, 0.95, 0.89, 1])
    (group,) = groups([*probes, None], [False] * 5)
    assert (group["entrants"], group["likeness"]) == ([0, 1, 3], pytest.approx(0.95))
