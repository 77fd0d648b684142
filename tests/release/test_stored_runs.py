"""Tournaments, a league and a training run that release 1 stored all go on."""

from dataclasses import asdict

import pytest

from cli import hn_json
from hn_agents import Half
from hn_tournaments import load_result
from hn_train import Settings, saved_settings, train
from release.pinned import assert_kept, copied, golden, plain
from release.runs import FURTHER_VERSION, TOURNAMENTS, TRAINING

# On another CPU the champion's rounding may flip a rare draw. Other tables would move the figures
# by far more than this.
WITH_CHAMPION = 3e-3


@pytest.mark.parametrize("name", TOURNAMENTS)
def test_an_interrupted_tournament_ends_as_it_would_have(name, tmp_path):
    copied("bots", tmp_path)
    out = copied(f"tournaments/{name}", tmp_path)
    assert 0 < load_result(out).progress < 1
    words = (*TOURNAMENTS[name].split(), "--workers", 1, "--out", out, "--resume")
    finished = hn_json("tournament", *words, cwd=tmp_path)
    champion = any(row["name"] == "champion" for row in finished["leaderboard"])
    assert_kept(golden(f"tournaments/{name}.json"), finished, WITH_CHAMPION if champion else 1e-9)


def test_a_league_reports_the_same_and_takes_a_further_version(tmp_path):
    copied("bots", tmp_path)
    league = copied("league", tmp_path)
    assert_kept(golden("json/report.json"), hn_json("report", league))
    assert_kept(golden("json/submit.json"), hn_json(*FURTHER_VERSION.split(), cwd=tmp_path))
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
