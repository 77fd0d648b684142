"""The intervals, ranges and tests, against SciPy and by seeded simulation."""

import numpy as np
import pytest
from calibration import MIXED, coverage, false_rankings, savings, verdicts
from scipy import stats

from hn_env import Rules
from hn_tournaments.faults import FaultCount
from hn_tournaments.schedule.blocks import Blocks, Played
from hn_tournaments.settings import Settings
from hn_tournaments.stats.habits import no_habits
from hn_tournaments.stats.intervals import rank_ranges, ranks
from hn_tournaments.stats.rows import leaderboard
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


@pytest.mark.parametrize(
    ("names", "settings", "runs"),
    [
        (MIXED[:7], Settings(SHORT, matches=200), 150),
        (MIXED + MIXED[:5], Settings(SHORT, matches=1), 80),
        (MIXED[:4], Settings(SHORT, "duels", matches=300), 250),
    ],
    ids=["every combination", "sample", "duels"],
)
def test_intervals_cover_the_truth(names, settings, runs):
    for measure, share in coverage(names, settings, runs).items():
        assert 0.93 <= share <= 0.97, measure


def test_identical_bots_are_seldom_told_apart():
    # Three standard errors above 5%, at this number of runs. With no correction it is over 70%.
    assert false_rankings(Settings(Rules(deals=6), matches=1), 80) <= 0.12


def test_compare_keeps_its_error_rate_and_finds_a_real_difference():
    settings = Settings(Rules(deals=1), matches=2000)
    equal = [test.verdict for test in verdicts("random", "random", settings, 0, 80)]
    assert equal.count("no difference") >= 0.9 * len(equal)
    assert {test.verdict for test in verdicts("half", "pass", settings, 0.05, 5)} == {"better"}


def test_the_luck_that_is_taken_out():
    margin, wins = savings("pacer", "adaptive", 12_000)
    assert margin >= 100
    assert wins >= 4
