"""The intervals, ranges and tests, against SciPy and by seeded simulation."""

from itertools import combinations

import numpy as np
import pytest
from calibration import MIXED, coverage, differences, false_rankings, savings
from scipy import stats

from hn_env import Rules
from hn_tournaments.faults import FaultCount
from hn_tournaments.results import Tie
from hn_tournaments.schedule.blocks import MARGIN, Blocks, Played
from hn_tournaments.settings import TournamentSettings
from hn_tournaments.stats.families import family_rows
from hn_tournaments.stats.habits import no_habits
from hn_tournaments.stats.intervals import ALPHA, rank_ranges, ranks, sure_leads
from hn_tournaments.stats.places import placings
from hn_tournaments.stats.places import ties as tied_stretches
from hn_tournaments.stats.ranking import Ranking
from hn_tournaments.stats.rows import leaderboard
from hn_tournaments.stats.stopping import verdict_on
from hn_tournaments.stats.tally import Tally

SHORT = Rules(deals=2)


def tally_of(values, strata):
    """Three entrants at tables of three, with these margins by block."""
    blocks = Blocks(
        np.tile([0, 1, 2], (len(values), 1)),
        np.arange(strata).repeat(len(values) // strata),
        np.arange(len(values)),
        values[..., None].repeat(4, axis=-1),
    )
    tally = Tally(3, Rules(3), duels=False)
    tally.add(Played(np.arange(3), blocks, no_habits(3, Rules(3)), [FaultCount()] * 3))
    return tally


def test_one_table_gives_students_interval_and_the_paired_error():
    values = np.random.default_rng(0).normal([3, 2, 1], 1, (20, 3))
    tally = tally_of(values, strata=1)
    row = leaderboard(tally, "abc", {}, "margin")[0]
    assert row.margin_ci == pytest.approx(stats.ttest_1samp(values[:, 0], 0).confidence_interval())
    assert tally.difference_errors(0)[0, 1] == pytest.approx(stats.sem(values[:, 0] - values[:, 1]))


def test_differences_between_tables_are_not_counted_as_noise():
    noise = np.random.default_rng(0).normal(size=(40, 3))
    by_table = np.arange(4).repeat(10)[:, None] * 100.0
    expected = np.sqrt(np.mean(noise.reshape(4, 10, 3).var(axis=1, ddof=1), axis=0) / 40)
    assert tally_of(noise + by_table, strata=4).errors()[:, 0] == pytest.approx(expected)


def test_ranks_and_ranges():
    means = np.array([9.0, 5.0, 5.0, 4.0, -9.0])
    assert ranks(means).tolist() == [1, 2, 2, 4, 5]
    ranges = rank_ranges(means, np.full((5, 5), 0.5), np.full(5, 1000))
    assert ranges.tolist() == [[1, 1], [2, 4], [2, 4], [2, 4], [5, 5]]


def test_sure_leads_are_those_of_holms_steps_taken_one_by_one():
    rng = np.random.default_rng(0)
    means, freedom = rng.normal(0, 4, 30).round(1), rng.uniform(5, 50, 30)
    errors = rng.uniform(0.3, 0.6, 30) + np.zeros((30, 1))
    errors = np.hypot(errors, errors.T)
    pairs = [(a, b) if means[a] > means[b] else (b, a) for a, b in combinations(range(30), 2)]
    chance = {
        (a, b): 2 * stats.t.sf((means[a] - means[b]) / errors[a, b], freedom[[a, b]].min())
        for a, b in pairs
    }
    expected = np.zeros((30, 30), bool)
    for step, pair in enumerate(sorted(pairs, key=chance.get)):
        if chance[pair] > 0.05 / (len(pairs) - step):
            break
        expected[pair] = True
    assert 100 < expected.sum() < 400
    assert (sure_leads(means, errors, freedom) == expected).all()


def noisy(means, blocks):
    """Results with exactly these means."""
    noise = np.random.default_rng(0).normal(size=(blocks, 3))
    return tally_of((noise - noise.mean(axis=0)) / noise.std(axis=0, ddof=1) + means, strata=1)


def test_the_matches_said_to_settle_first_place_are_about_enough():
    means = [0.1, 0, -5]
    more = Ranking(noisy(means, 200), MARGIN, ALPHA).matches_to_settle()
    blocks = 200 + more / 3
    assert Ranking(noisy(means, int(1.2 * blocks)), MARGIN, ALPHA).matches_to_settle() == 0
    assert Ranking(noisy(means, int(0.8 * blocks)), MARGIN, ALPHA).matches_to_settle() > 0
    assert Ranking(noisy([1, 1, 0], 200), MARGIN, ALPHA).matches_to_settle() is None


@pytest.mark.parametrize(
    ("means", "contenders", "places", "ties"),
    [
        ([9, 5, 1], "abc", 3, []),
        ([9, 5, 5.01], "abc", 1, []),
        ([9, 5, 5.01], "abc", 2, [Tie((2, 2), ["c", "b"])]),
        ([9, 5, 5.01], "bc", 5, [Tie((1, 2), ["c", "b"])]),
        ([9, 5, 5.01], "ab", 2, []),
        ([5.4, 5.2, 5], "abc", 3, [Tie((1, 3), ["a", "b", "c"])]),
    ],
)
def test_ties_are_the_places_that_several_contenders_could_hold(means, contenders, places, ties):
    ranking = Ranking(noisy(means, 100), MARGIN, ALPHA)
    assert tied_stretches(placings(ranking, "abc", contenders), places) == ties


def test_a_familys_interval_is_students_over_its_seeds():
    means = [3.0, 2.0, 2.6]
    (family,) = family_rows(noisy(means, 1000), "abc", ["ppo"] * 3, MARGIN, ALPHA)
    assert family.members == ["a", "b", "c"]
    assert family.margin_ci == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())


def test_seeds_that_agree_by_luck_keep_the_chance_in_their_matches():
    rows = family_rows(noisy([1, 1, 9], 100), "abc", ["two", "two", "one"], MARGIN, ALPHA)
    assert [(row.name, row.beats) for row in rows] == [("one", []), ("two", [])]
    assert rows[0].margin_ci is None
    assert rows[1].margin_ci == pytest.approx(stats.t.interval(0.95, 1, 1, 0.1 / np.sqrt(2)))


@pytest.mark.parametrize(
    ("names", "settings", "runs"),
    [
        (MIXED[:7], TournamentSettings(SHORT, matches=200), 150),
        (MIXED + MIXED[:5], TournamentSettings(SHORT, matches=1), 80),
        (MIXED[:4], TournamentSettings(SHORT, "duels", matches=300), 250),
    ],
    ids=["every combination", "sample", "duels"],
)
@pytest.mark.slow
def test_intervals_cover_the_truth(names, settings, runs):
    for measure, share in coverage(names, settings, runs).items():
        assert 0.93 <= share <= 0.97, measure


@pytest.mark.slow
def test_identical_bots_are_seldom_told_apart():
    # Three standard errors above 5%, at this number of runs. With no correction it is over 70%.
    assert false_rankings(TournamentSettings(Rules(deals=6), matches=1), 80) <= 0.12


@pytest.mark.slow
def test_compare_keeps_its_error_rate_and_finds_a_real_difference():
    settings = TournamentSettings(Rules(deals=1), matches=2000)
    equal = list(map(verdict_on, differences("random", "random", settings, 0, 80)))
    assert equal.count("no difference") >= 0.9 * len(equal)
    assert set(map(verdict_on, differences("half", "pass", settings, 0.05, 5))) == {"better"}


def test_the_luck_that_is_taken_out():
    margin, wins = savings("pacer", "adaptive", 12_000)
    assert margin >= 100
    assert wins >= 4
