"""Tournaments, duels and comparisons, as the commands and the Python API give them."""

import shutil

import pandas
import pytest

from classroom import bot_file
from cli import ROOT, hn, hn_here, json_here
from hn_agents import BUILT_INS
from hn_env import InputError, Rules
from hn_tournaments import Limits, compare, duel, run_tournament
from hn_tournaments.isolation import fork_server

ROW = {"name", "matches", "faults", "status"} | {
    measure + end for measure in ("margin", "raw_margin", "win_share") for end in ("", "_ci")
}


def test_the_json_of_a_tournament():
    document = json_here(
        "tournament", "--players", 5, "--rule", "deals=2", "--matches", 99, "--seed", 7
    )
    rows = document["leaderboard"]
    assert (document["rules"], document["seed"]) == (Rules(5, 2).to_dict(), 7)
    assert {row["name"] for row in rows} == set(BUILT_INS)
    assert all(set(row) == ROW | {"rank", "rank_range"} for row in rows)
    assert all(row["rank_range"][0] <= row["rank"] <= row["rank_range"][1] for row in rows)
    assert document["bids"] == sum(row["matches"] for row in rows) * 2 * 2
    assert sum(row["win_share"] for row in rows) == pytest.approx(len(rows) / 5)


def test_piped_output_is_plain(tmp_path):
    name = "name = '[red]\\x1b[2J' + 'long' * 40"
    bot = tmp_path / "loud.py"
    bot.write_text(f"from hn_agents import Half\nclass Loud(Half):\n    {name}\n")
    printed = hn_here("tournament", bot, "pass", "--no-baselines", "--matches", 1, "--workers", 1)
    assert "\x1b" not in printed
    assert "[red]\\x1b[2J" in printed


def test_the_seed_decides_and_the_order_does_not():
    names = ["random", "half", "pacer", "hoarder", "fair", "all-in", "pass"]
    one, again, other = (
        run_tournament(order, baselines=False, matches=1, seed=seed).leaderboard
        for order, seed in ((names, 1), (names[::-1], 1), (names, 2))
    )
    assert one == again != other


def test_results_go_into_a_data_frame_and_can_be_ranked_by_wins():
    result = run_tournament(matches=1, seed=1, rank_by="wins")
    frame = pandas.DataFrame(result.leaderboard)
    assert frame["win_share"].is_monotonic_decreasing
    assert len(pandas.DataFrame(result.head_to_head)) == len(frame) * (len(frame) - 1)


def test_the_json_has_the_head_to_head_and_the_built_ins_beaten(tmp_path):
    north = bot_file(tmp_path / "class" / "north" / "bot.py", "return view.purse // 2")
    south = bot_file(tmp_path / "class" / "south" / "mine.py", "return (")
    result = run_tournament(
        [north.parent, south, "pass", "half"], baselines=False, rules=Rules(3), matches=1, seed=1
    )
    document = result.to_dict()
    names, leads = (document["head_to_head"][key] for key in ("names", "margin"))
    mine = names.index("MyBot")
    # All three share every table.
    lead = result["MyBot"].margin - result["pass"].margin
    assert leads[mine][names.index("pass")] == pytest.approx(lead, abs=1e-5)
    assert leads[mine][mine] is None
    assert document["beats"] == {"MyBot": ["pass"], "half": ["pass"], "pass": []}
    assert result.sources == {"MyBot": "north", "mine": "south/mine"}


def test_the_seeds_of_a_training_show_as_a_family(tmp_path):
    policy = ROOT / "tests" / "golden" / "run" / "policy.safetensors"
    for seed in (1, 2, 3):
        (tmp_path / "ppo" / f"seed-{seed}").mkdir(parents=True)
        shutil.copy(policy, tmp_path / "ppo" / f"seed-{seed}")
    (tmp_path / "ppo" / "family.toml").write_text("version = 1")
    result = run_tournament([tmp_path / "ppo", "half"], baselines=False, matches=1, seed=1)
    (family,) = result.to_dict()["families"]
    assert (family["name"], family["members"]) == ("ppo", [f"ppo/seed-{k}" for k in (1, 2, 3)])
    assert family["margin"] == pytest.approx(sum(result[n].margin for n in family["members"]) / 3)


def test_habits_and_duels_against_figures_worked_by_hand():
    result = run_tournament(
        ["fair", "pass"], baselines=False, format="duels", rules=Rules(deals=1), matches=1, seed=1
    )
    # Alone among passers it buys all four lots for a chip each. The till is added when it deals.
    assert result["fair"].margin == pytest.approx((12 - 52 / 6) * (24 + 4 / 6) / 52)
    assert result["fair"].worst_case.rival == "pass"
    habits = {(h.name, h.dealing): (h.cards, h.price, h.purse) for h in result.habits}
    assert habits["fair", True] == habits["fair", False] == (4, 1, 20)
    assert habits["pass", False] == (0, None, 20)


def test_a_duel_matches_the_published_figure():
    row = json_here("duel", "half", "all-in", "--seed", 1, "--workers", 1)
    assert set(row) == ROW
    assert row["margin"] == pytest.approx(-0.705, abs=0.04)
    assert row["win_share"] == pytest.approx(0.1622, abs=0.004)


def test_margins_are_in_tokens_whatever_the_chips():
    rules = Rules(deals=1, add_proceeds="never", chips_per_token=100)
    assert duel("half", "pass", rules=rules, matches=1).margin == pytest.approx(1.538, abs=1e-3)


@pytest.mark.parametrize("can_fork", [True, False])
def test_the_dealer_of_an_isolated_bot_is_asked_about_the_till(tmp_path, monkeypatch, can_fork):
    monkeypatch.setattr(fork_server, "CAN_FORK", fork_server.CAN_FORK and can_fork)
    bot = bot_file(tmp_path / "referee.py", "return 1")
    bot.write_text(bot.read_text() + "    def add_to_stakes(self, view):\n        return 0\n")
    row = duel(bot, "pass", rules=Rules(deals=1, add_proceeds="ask"), matches=1)
    assert row.margin == pytest.approx((12 - 52 / 6) * 24 / 52)


def test_compare_ends_on_each_verdict():
    assert (
        compare("tactician", "half", field=["pacer", "fair"], seed=1, workers=1).verdict == "better"
    )
    assert json_here("compare", "pass", "half", "--seed", 1, "--workers", 1)["verdict"] == "worse"
    same = compare("half", "half", field=["pacer", "all-in"], seed=1, workers=1)
    assert (same.verdict, same.difference) == ("no difference", 0)
    assert same.within <= 0.05
    assert same.matches < 1000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("tournament", "--players", 4), "hold_back=1"),
        (("tournament", "--rule", "purs=3"), "Did you mean 'purse'"),
        (("tournament", "--limit", "hang=3"), "hang_seconds"),
        (("tournament", "--no-baselines"), "nobody to play"),
        (("duel", "half", "pass", "--seed", -1), "seed must be"),
    ],
)
def test_a_mistake_is_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        hn_here(*arguments)


def test_a_mistake_ends_the_program_with_its_message_alone():
    assert hn("tournament", "--rule", "purs", code=1).stderr.startswith("Error: --rule takes")


def test_wrong_settings_are_refused(tmp_path):
    several = tmp_path / "two.py"
    several.write_text("from hn_agents import Half\nclass A(Half): pass\nclass B(Half): pass\n")
    for call, message in (
        (lambda: run_tournament(matches=0), "matches must be"),
        (lambda: run_tournament(workers=0), "workers must be"),
        (lambda: run_tournament(resume=True), "--out"),
        (lambda: run_tournament(out=several), "is a file"),
        (lambda: run_tournament([42]), "An entrant is"),
        (lambda: run_tournament(sandbox=True, in_process=True), "can't be in a sandbox"),
        (lambda: Limits(fault_share=2), "fault_share must be"),
        (lambda: duel(several, "half"), "must be one bot, and this holds 2"),
        (lambda: duel("half", bot_file(tmp_path / "bad.py", "1 / 0")), "bad.py, is disqualified"),
    ):
        with pytest.raises(InputError, match=message):
            call()
