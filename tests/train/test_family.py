"""Several seeds, trained, resumed and reported as one."""

import base64
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from scipy import stats

from cli import hn_here
from hn_cli.app import app
from hn_env import Bot, InputError
from hn_train import Settings, train, train_seeds
from hn_train.family import training
from hn_train.family.folder import FamilyFolder

GOLDEN = Path(__file__).parents[1] / "golden" / "family-1"


class Modest(Bot):
    def bid(self, view):
        return 3


def tiny(out, **changes):
    small = {"steps": 512, "learners": 16, "rollout": 8, "interval": 256, "eval_matches": 60}
    return Settings(out=out, seed=5, players=5, **{"opponents": [Modest], **small, **changes})


def policy(folder):
    return (folder / "policy.safetensors").read_bytes()


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    return train_seeds(tiny(tmp_path_factory.mktemp("family")), 2)


@pytest.fixture
def copy(family, tmp_path):
    return shutil.copytree(family.folder, tmp_path / "copy")


pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("family")]


def test_each_member_is_the_run_of_its_seed(family, tmp_path):
    alone = train(replace(tiny(tmp_path), seed=6))
    assert [run.settings.seed for run in family.runs] == [5, 6]
    assert family.runs[1].evaluations == alone.evaluations
    assert policy(family.folder / "seed-2") == policy(tmp_path) != policy(family.folder / "seed-1")
    assert (family.folder / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_the_interval_is_students_over_the_seeds(family):
    for name in ("margin", "win_share"):
        means = [getattr(run.best, name).mean for run in family.runs]
        ours, theirs = getattr(family, name), stats.ttest_1samp(means, 0).confidence_interval()
        assert (ours.low, ours.high) == pytest.approx(theirs)


def test_the_command_resumes_from_the_folder_alone_and_trains_what_is_missing(family, copy, capsys):
    shutil.rmtree(copy / "seed-1")
    app(["train", "--out", str(copy), "--resume", "--json"], standalone_mode=False)
    document = json.loads(capsys.readouterr().out)
    assert [run["seed"] for run in document["runs"]] == [5, 6]
    assert document["margin_ci"] == pytest.approx([family.margin.low, family.margin.high])
    assert policy(copy / "seed-1") == policy(family.folder / "seed-1")


def test_a_family_that_was_killed_before_any_checkpoint_goes_on(family, copy, monkeypatch):
    for member in FamilyFolder(copy).members():
        shutil.rmtree(member)
    asked = []

    def killed(settings, resume):
        asked.append((settings.to_dict(), resume))
        raise KeyboardInterrupt

    monkeypatch.setattr(training, "Member", killed)
    hn_here("train", "--out", copy, "--resume", code=130)
    assert asked == [(family.runs[0].settings.to_dict(), False)]


def test_an_earlier_release_s_family_with_no_checkpoint_says_how_to_begin_again():
    with pytest.raises(InputError, match="--overwrite"):
        FamilyFolder(GOLDEN).settings()


def test_no_new_seed_starts_under_other_settings(copy):
    shutil.rmtree(copy / "seed-1")
    with pytest.raises(InputError, match="entropy"):
        train_seeds(tiny(copy, entropy=0.5), resume=True)
    assert not (copy / "seed-1").exists()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda out: train_seeds(tiny(out), 2), "already holds a run"),
        (lambda out: train_seeds(tiny(out), 1, overwrite=True), "seeds must be .* from 2"),
        (lambda out: train_seeds(tiny(out, opponents=["hlaf"]), 2, overwrite=True), "'half'"),
        (lambda out: train_seeds(tiny(out), 1, resume=True), "drop none"),
        (lambda out: train_seeds(replace(tiny(out), seed=1), resume=True), "begin at seed = 5"),
        (lambda out: train(tiny(out), overwrite=True), "several seeds"),
    ],
)
def test_a_refusal_loses_nothing(family, copy, call, message):
    with pytest.raises(InputError, match=message):
        call(copy)
    assert policy(copy / "seed-2") == policy(family.folder / "seed-2")


def test_the_first_format_opens():
    assert FamilyFolder(GOLDEN).read() == (3, 7)


def test_a_family_and_a_run_show_their_figures_and_curves_in_a_notebook(family):
    run = family.runs[0]
    named = replace(run, settings=replace(run.settings, out="<i>runs"))._repr_html_()
    assert "&lt;i&gt;runs" in named
    for shown, margin in ((family._repr_html_(), family.margin), (named, run.best.margin)):
        assert f"margin {margin.mean:+.2f} ± {margin.error:.2f}" in shown
        assert base64.b64encode(b"\x89PNG\r\n").decode() in shown
