"""A final: when it stops, what it says is tied, and that it can be repeated."""

from dataclasses import asdict

import numpy as np
import pytest
from calibration import final_errors

from hn_agents import Half, Pacer
from hn_env import InputError, Rules
from hn_tournaments import load_result, run_tournament
from hn_tournaments.execution.final import play_final
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.report.wording import remarks
from hn_tournaments.schedule.blocks import Blocks
from hn_tournaments.schedule.designs import Doubling
from hn_tournaments.settings import Execution, TournamentSettings

SETTINGS = TournamentSettings(Rules(deals=2), matches=200)
APART = ["tactician", "pass", "half", "all-in", "random", "fair"]


class Twin(Half):
    name = "twin"


def final(entrants, folder, seed=1, **options):
    with Workspace(Execution(in_process=True)) as workspace:
        entries = workspace.intake.many(entrants, False)
        return play_final(workspace, entries, SETTINGS, seed, folder, **options)


def test_it_stops_at_the_first_look_that_settles_its_places(tmp_path):
    terms = {"places": 1, "command": ["hn", "league", "final", "my league"]}
    result = final(APART, tmp_path, **terms)
    assert (result.final.settled, result.final.tied, result.final.looks) == (True, [], 5)
    assert result.leaderboard[0].rank_range == (1, 1)
    assert result.leaderboard[0].matches < result.final.budget / 2
    assert result.command == 'hn league final "my league" --seed 1'
    assert result.to_dict()["final"] == asdict(result.final)
    assert load_result(tmp_path) == result == final(APART, tmp_path / "again", **terms)


def test_equals_spend_the_budget_and_are_called_tied(tmp_path):
    contenders = ["half", "twin", "pass"]
    result = final([*APART, Twin], tmp_path, places=3, budget=1500, contenders=contenders)
    assert not result.final.settled
    (tie,) = result.final.tied
    assert (tie.places, sorted(tie.names)) == ((1, 2), ["half", "twin"])
    assert 1300 <= result["half"].matches <= 1700
    assert "pass" in result.beats["twin"]
    assert "half" not in result.beats["twin"]


def test_it_goes_on_until_the_thresholds_are_decided_or_says_for_whom_they_are_not(tmp_path):
    field = [*APART, Twin]
    terms = {"places": 1, "budget": 1600, "contenders": ["tactician", "twin", "half", "pass"]}
    early = final(field, tmp_path, **terms, ranks=[1, 3], beats=["all-in"])
    assert (early.final.settled, early.final.undecided) == (True, [])
    assert early["half"].matches < 800
    late = final(field, tmp_path, **terms, ranks=[2, 3], beats=["half", "all-in", "absent"])
    assert late.final.settled
    assert late["half"].matches > 1400
    found = [(each.kind, each.threshold, sorted(each.names)) for each in late.final.undecided]
    assert found == [("rank", 2, ["half", "twin"]), ("beats", "half", ["twin"])]
    assert "The points for beating half are undecided for twin." in remarks(late)
    assert load_result(tmp_path) == late


def test_a_final_keeps_the_thresholds_that_it_began_with(tmp_path):
    def stop(standings):
        raise KeyboardInterrupt

    field, terms = [*APART, Twin], {"places": 1, "budget": 400}
    with pytest.raises(KeyboardInterrupt):
        final(field, tmp_path, seed=5, progress=stop, beats=["half"], **terms)
    result = final(field, tmp_path, seed=None, **terms)
    assert (result.seed, result.final.undecided[0].threshold) == (5, "half")


def test_its_intervals_pay_for_its_looks_and_its_draws_are_its_own(tmp_path):
    once, often = (
        final(APART, tmp_path, places=1, budget=b, contenders=["half"]) for b in (200, 3200)
    )
    assert once["half"].margin == often["half"].margin
    widths = [np.ptp(result["half"].margin_ci) for result in (once, often)]
    # Student's 99.5% point over the 97.5% one, at 33 degrees of freedom.
    assert widths[1] / widths[0] == pytest.approx(2.733 / 2.035, abs=0.002)
    plain = run_tournament(APART, baselines=False, rules=SETTINGS.rules, matches=200, seed=1)
    assert plain["half"].margin != once["half"].margin


def test_an_interrupted_final_goes_on_unless_it_has_changed(tmp_path):
    def stop(standings):
        if standings().bids:
            raise KeyboardInterrupt

    field, options = [*APART, Twin], {"places": 7, "budget": 800}
    for folder, later in (("same", field), ("changed", [*APART, Pacer])):
        with pytest.raises(KeyboardInterrupt):
            final(field, tmp_path / folder, seed=5, progress=stop, **options)
        assert load_result(tmp_path / folder).seed is None
        result = final(later, tmp_path / folder, seed=None, **options)
        assert (result.seed == 5) == (folder == "same")
    assert load_result(tmp_path / "same") == final(field, tmp_path / "whole", seed=5, **options)


@pytest.mark.parametrize("count", [2, 8, 20, 90])
def test_each_stage_about_doubles_the_matches_within_the_budget(count):
    everyone, rng = np.arange(count), np.random.default_rng(0)
    schedule = Doubling(everyone, TournamentSettings(matches=1000), 8000, seed=1)
    nothing = Blocks.none(6)
    units = list(schedule.units(everyone))
    assert len({unit.key for unit in units}) == len(units)
    tables = [unit.plan(nothing, rng)[1].lineups for unit in units]
    played = []
    for look in schedule.looks(everyone):
        seats = np.bincount(np.concatenate(tables[:look]).ravel())
        assert seats.min() == seats.max()
        played.append(seats[0] * min(count, 6))
    assert 3 <= len(played) <= 4
    assert played[1] == pytest.approx(2 * played[0], rel=0.2)
    assert played[-1] == pytest.approx(8000, rel=0.15)


def test_wrong_terms_are_refused(tmp_path):
    for options in ({"places": 0}, {"budget": -5}):
        with pytest.raises(InputError, match="must be a whole number"):
            final(APART, tmp_path, **options)


def test_among_equals_it_seldom_claims_anything():
    errors = final_errors(["random"] * 2, TournamentSettings(Rules(deals=1), matches=1), runs=40)
    assert errors["a false order"] <= 0.1
    assert errors["margin missed"] <= 0.1
