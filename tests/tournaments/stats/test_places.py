"""Places: never better than a range allows, and never a baseline's."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

import made_up
from hn_tournaments import Final, Placing
from hn_tournaments.report import wording
from hn_tournaments.report.page import render_page
from hn_tournaments.stats.places import placings, ties, undecided


def ranking(means, errors):
    """One is surely above another if their intervals don't meet."""
    means, errors = np.array(means, float), np.array(errors, float)
    leads = (means - errors)[:, None] > means + errors
    return SimpleNamespace(entrants=np.arange(len(means)), means=means, leads=leads)


def test_overlapping_ranges_are_not_chained():
    placed = placings(ranking([5, 4, 3, 2, 1], [0.6] * 5), "abcde", "abcde")
    assert [(each.place, each.worst) for each in placed] == [(1, 2), (1, 3), (2, 4), (3, 5), (4, 5)]
    assert undecided(placed, 3) == ["c", "d"]
    assert undecided(placed, 5) == []


def test_a_wide_interval_does_not_lift_one_over_a_better_score():
    placed = placings(ranking([9, 5, 4], [0.1, 0.1, 6]), "abc", "abc")
    assert placed[1:] == [Placing("b", 2, 2, 3), Placing("c", 2, 1, 3)]


def test_a_baseline_takes_no_place_and_wins_no_final():
    names = ["tactician", "North", "East", "South"]
    placed = placings(ranking([9, 5, 4, 3], [0.6] * 4), names, names[1:])
    final = Final(3, 1_000, 5, False, ties(placed, 3))
    result = made_up.result(names, final=final, placings=placed)
    assert wording.headline(result) == "North and East are too close to call"
    assert wording.place_marks(result) == {"North": "=1", "East": "=1", "South": "=2"}
    tie = "Places 1 to 3 are tied between North (1 to 2), East and South (2 to 3)."
    assert tie in wording.remarks(result)
    assert 'class="rank unsure">=2' in render_page(result)
    clear = placings(ranking([9, 5, 3, 1], [0.6] * 4), names, names[1:])
    assert wording.headline(replace(result, placings=clear)) == "North wins"
