"""Each test makes a change that a later release might, and then opens what was stored before it."""

import json
import pickle
import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest

from blocks import play_blocks
from cli import ROOT
from hn_agents import Half, Random
from hn_agents.trained import policy as policy_module
from hn_agents.trained.policy import load_policy
from hn_env import Coding, InputError, Replay, Rules, record_match
from hn_env.bot import state_digest
from hn_env.coding.coding import CODINGS
from hn_env.replay import format as replay_format
from hn_env.support.files import read_toml
from hn_env.support.formats import Format, NewerFormatError
from hn_tournaments import load_result, run_tournament
from hn_tournaments.league.config import LeagueSettings
from hn_train import saved_settings, train

GOLDEN = ROOT / "tests" / "golden"
RELEASE = GOLDEN / "release-1"
POLICIES = {1: GOLDEN / "run", 2: GOLDEN / "policy-coding-2"}


@pytest.fixture
def add_a_rule(monkeypatch):
    @dataclass(frozen=True)
    class Later(Rules):
        jokers: int = 0

    def add():
        for name in ("jokers", "__dataclass_fields__", "__init__", "__eq__", "__hash__"):
            monkeypatch.setattr(Rules, name, vars(Later)[name], raising=False)
        assert Rules() != Rules(jokers=1)

    return add


def assert_plays_as_recorded(folder):
    bot, recorded = load_policy(folder), json.loads((folder / "bids.json").read_text())
    assert play_blocks([bot] * 6, Rules(), 1, seed=5).scores().tolist() == recorded["scores"]
    if "limits" in recorded:
        replay = record_match([bot, Random, Half] * 2, Rules(), seed=5)
        assert [lot.limits[0] for deal in replay.deals for lot in deal.lots] == recorded["limits"]


def test_a_new_rule_has_its_default_in_replays_and_pickles(add_a_rule):
    before = Replay.load(GOLDEN / "replay_house.json")
    add_a_rule()
    after = Replay.load(GOLDEN / "replay_house.json")
    assert after == before
    assert after.to_dict()["rules"]["jokers"] == 0
    values = pickle.loads((RELEASE / "pickles" / "values.pickle").read_bytes())
    assert values["rules"] == Rules.preset("cash", players=3, deals=2, jokers=0)


def test_a_new_rule_leaves_a_policy_what_it_was(add_a_rule, caplog):
    add_a_rule()
    assert_plays_as_recorded(POLICIES[1])
    assert not caplog.messages
    # What the first release stored of this bot, in a run that had it as an object.
    bot = load_policy(POLICIES[1])
    assert state_digest(bot) == "182b6aecd3a4c28e"
    bot.policy = replace(bot.policy, trained_for=(Rules(jokers=1),))
    assert state_digest(bot) != "182b6aecd3a4c28e"


def test_a_new_rule_has_its_default_in_tournaments_and_leagues(add_a_rule, tmp_path):
    options = {"baselines": False, "out": tmp_path, "in_process": True, "workers": 1}
    first = run_tournament(["half", "pacer"], rules=Rules(3), matches=30, seed=1, **options)
    add_a_rule()
    again = run_tournament(["half", "pacer"], rules=Rules(3), resume=True, **options)
    assert again.to_dict()["leaderboard"] == first.to_dict()["leaderboard"]
    with pytest.raises(InputError, match="jokers was 0, and is now 1"):
        run_tournament(rules=Rules(3, jokers=1), resume=True, **options)
    league = shutil.copytree(RELEASE / "league", tmp_path / "league")
    assert load_result(league).rules == Rules(3)
    assert LeagueSettings.load(league / "tournament.toml").tournament.rules == Rules(3)


def test_a_training_run_resumes_after_a_new_rule(add_a_rule, tmp_path):
    add_a_rule()
    settings = saved_settings(shutil.copytree(RELEASE / "training", tmp_path / "run"))
    assert train(settings, resume=True).steps == settings.steps
    assert load_policy(settings.out).policy.trained_for == (Rules(3),)


@pytest.mark.parametrize("version", POLICIES)
def test_a_policy_keeps_its_coding_when_another_arrives(version, monkeypatch):
    class Reversed(Coding):
        version = max(CODINGS) + 1

        def observe(self, views, notes=None):
            return super().observe(views, notes)[:, ::-1]

    monkeypatch.setitem(CODINGS, Reversed.version, Reversed)
    assert load_policy(POLICIES[version]).policy.coding == Coding(history=version == 2)
    assert_plays_as_recorded(POLICIES[version])


def test_a_policy_of_a_later_coding_gets_it_or_is_refused(monkeypatch, tmp_path):
    class Later(Coding):
        version = max(CODINGS) + 1

    file = tmp_path / "later.safetensors"
    file.write_bytes(replace(load_policy(POLICIES[1]).policy, coding=Later()).to_bytes())
    with pytest.raises(NewerFormatError, match=f"its coding version is {Later.version}"):
        load_policy(file)
    monkeypatch.setitem(CODINGS, Later.version, Later)
    assert type(load_policy(file).policy.coding) is Later


def test_migrations_run_in_order_from_a_files_own_version(tmp_path):
    steps = [lambda values, n=n: {"path": [*values["path"], n]} for n in (2, 3)]
    format, file = Format("settings", steps), tmp_path / "settings.toml"
    for first_line, path in [("", [2, 3]), ("version = 2", [3]), ("version = 3", [])]:
        file.write_text(f"{first_line}\npath = []")
        assert read_toml(file, format) == {"path": path}
    for version, message in [(4, "newer release.* is 4.* up to 3"), (0, "from 1"), ('"1"', "from")]:
        file.write_text(f"version = {version}")
        with pytest.raises(InputError, match=rf"settings\.toml .*{message}"):
            read_toml(file, format)


def test_version_2_of_a_replay_reads_version_1_and_not_the_other_way(monkeypatch, tmp_path):
    def shout(document):
        return {**document, "names": [name.upper() for name in document["names"]]}

    old = Replay.load(GOLDEN / "replay_classic.json")
    with monkeypatch.context() as later:
        later.setattr(replay_format, "REPLAY", replace(replay_format.REPLAY, migrations=[shout]))
        new = Replay.load(GOLDEN / "replay_classic.json")
        assert new == replace(old, names=tuple(name.upper() for name in old.names)) != old
        old.save(tmp_path / "match.json")
        assert Replay.load(tmp_path / "match.json") == old
    with pytest.raises(NewerFormatError, match=r"match\.json: .* newer release"):
        Replay.load(tmp_path / "match.json")


def test_version_2_of_a_policy_reads_version_1_and_not_the_other_way(monkeypatch, tmp_path):
    def double(sealed):
        return sealed[0], {name: 2 * array for name, array in sealed[1].items()}

    old, file = load_policy(POLICIES[1]).policy, tmp_path / "policy.safetensors"
    with monkeypatch.context() as later:
        later.setattr(policy_module, "POLICY", Format("policy", [double]))
        assert np.array_equal(load_policy(POLICIES[1]).policy.layers[0][0], 2 * old.layers[0][0])
        file.write_bytes(old.to_bytes())
        assert np.array_equal(load_policy(file).policy.layers[0][0], old.layers[0][0])
    with pytest.raises(NewerFormatError, match="its format version is 2"):
        load_policy(file)
