"""The tournaments, studies and training runs that a release stored all go on."""

from dataclasses import asdict

import pytest

from cli import json_here
from hn_agents import Half
from hn_env import Rules
from hn_tournaments import load_result, run_tournament
from hn_train import Settings, saved_settings, train, train_seeds
from release.pinned import assert_kept, copied, golden, plain
from release.runs import FAMILY, FURTHER_VERSION, TOURNAMENTS, TRAINING

# On another CPU the champion's rounding may flip a rare draw. Other tables would move the figures
# by far more than this.
WITH_CHAMPION = 3e-3


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    copied("bots", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", TOURNAMENTS)
def test_an_interrupted_tournament_ends_as_it_would_have(name, tmp_path):
    out = copied(f"tournaments/{name}", tmp_path)
    assert 0 < load_result(out).progress < 1
    words = (*TOURNAMENTS[name].split(), "--workers", 1, "--out", out, "--resume")
    finished = json_here("tournament", *words)
    champion = any(row["name"] == "champion" for row in finished["leaderboard"])
    assert_kept(golden(f"tournaments/{name}.json"), finished, WITH_CHAMPION if champion else 1e-9)


def test_a_league_reports_the_same_and_takes_a_further_version(tmp_path):
    league = copied("league", tmp_path)
    assert_kept(golden("json/report.json"), json_here("report", league))
    assert_kept(golden("json/submit.json"), json_here(*FURTHER_VERSION.split()))
    versions = sorted(path.name for path in (league / "submissions" / "ada").glob("v*"))
    assert versions == ["v1", "v2", "v3"]


@pytest.mark.parametrize("given", ["as at first", "as saved"])
def test_training_against_a_built_ins_class_resumes(given, tmp_path):
    out = copied("training", tmp_path)
    first = Settings(out=out, opponents=[Half], **TRAINING)
    run = train(first if given == "as at first" else saved_settings(out), resume=True)
    earlier = golden("training.json")
    assert_kept(earlier, plain([asdict(each) for each in run.evaluations[: len(earlier)]]))
    assert earlier[-1]["steps"] < run.steps == TRAINING["steps"]


@pytest.mark.slow
def test_a_family_ranks_the_same_and_takes_a_further_seed(tmp_path):
    out = copied("family", tmp_path, 2)
    options = {"rules": Rules(3), "matches": 120, "seed": 36, "workers": 1}
    result = run_tournament([out, "half", "bots/third.py"], baselines=False, **options)
    assert_kept(golden("family-tournament.json", 2), plain(result.to_dict()))

    *kept, added = train_seeds(Settings(out=out, **FAMILY), 3, resume=True, workers=1).runs
    now = {str(run.settings.seed): [asdict(each) for each in run.evaluations] for run in kept}
    assert_kept(golden("family.json", 2), plain(now))
    assert (added.settings.seed, added.steps) == (5, kept[0].steps)


def test_an_evolution_is_read_back_and_tried_under_another_selection(tmp_path):
    again = ("evolve", "--out", copied("evolution", tmp_path, 2), "--resume")
    assert_kept(golden("evolution.json", 2), json_here(*again))
    assert_kept(golden("evolution-weak.json", 2), json_here(*again, "--selection", 0.1))
