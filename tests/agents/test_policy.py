import copy
import json
import logging
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from blocks import play_blocks
from hn_agents import AllIn, load_bot
from hn_agents.trained import policy as policy_module
from hn_agents.trained.policy import Policy, PolicyBot, load_policy, seal
from hn_env import OBSERVATION_NAMES, Coding, InputError, Rules, Tables
from hn_env.play.crew import LocalCrew
from hn_env.support.formats import Format
from hn_tournaments import run_tournament
from hn_train.runs.checkpoint import Checkpoint

GOLDEN = Path(__file__).parents[1] / "golden" / "run"
RULES = Rules()


def constant(odds, rules=RULES, actions="ladder", greedy=False):
    """A policy that plays each action with these odds, whatever it sees."""
    coding = Coding(actions)
    bias = np.full(coding.choices(rules), -50, np.float32)
    bias[list(odds)] = np.log(list(odds.values()))
    weight = np.zeros((len(bias), len(OBSERVATION_NAMES)), np.float32)
    return Policy(((weight, bias),), "relu", coding, (rules,), greedy)


def opening_bids(bot, rules=RULES, seed=0):
    views = Tables(rules, 0, range(1_000)).views()
    return LocalCrew(bot, rules, len(views), seed).bid(views)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "mine" / "policy.safetensors"
    path.parent.mkdir()
    path.write_bytes(constant({0: 1, 23: 3}).to_bytes())
    return path


def test_it_plays_its_mixed_strategy_from_its_own_seed(file):
    bot = load_policy(file)
    bids = opening_bids(bot)
    assert set(bids) == {0, 20}
    assert (bids == 20).mean() == pytest.approx(0.75, abs=0.02)
    assert (opening_bids(bot) == bids).all()
    assert (opening_bids(bot, seed=1) != bids).any()


def test_a_greedy_policy_plays_its_best_action():
    assert set(opening_bids(PolicyBot(constant({0: 1, 23: 3}, greedy=True)))) == {20}


def test_an_exact_policy_shares_out_the_odds_of_bids_beyond_its_purse():
    bids = opening_bids(PolicyBot(constant({3: 1, 7: 1, 21: 100}, actions="exact")))
    assert set(bids) == {3, 7}
    assert (bids == 3).mean() == pytest.approx(0.5, abs=0.02)


def test_it_is_named_after_its_folder_or_its_file(file):
    assert load_bot(file.parent).name == load_policy(file.parent).name == "mine"
    assert load_bot(file.rename(file.with_name("other.safetensors"))).name == "other"


def test_copies_share_the_weights_and_survive_pickling(file):
    bot = load_policy(file)
    assert copy.deepcopy(bot).policy is bot.policy
    assert (opening_bids(pickle.loads(pickle.dumps(bot))) == opening_bids(bot)).all()


def test_playing_loads_no_torch(file):
    program = (
        "import sys; from hn_agents import load_bot; from hn_env import Rules, Tables;"
        "load_bot(sys.argv[1]).bid(Tables(Rules(), 0).views()[0]); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program, file], text=True) == "False\n"


def test_it_names_the_till_only_if_it_was_trained_to():
    ask = Rules(add_proceeds="ask")

    def margins(bot, rules):
        return play_blocks([bot, *[AllIn] * 5], rules, 20, seed=1).margins()

    untaught = PolicyBot(constant({23: 1}))
    assert (margins(untaught, ask) == margins(untaught, RULES)).all()
    taught = PolicyBot(constant({23: 1}, ask))
    assert (margins(taught, ask) != margins(untaught, ask)).any()


def test_other_rules_get_one_warning(caplog):
    bot = PolicyBot(constant({5: 1}), "stranger")
    with caplog.at_level(logging.WARNING, "hn_agents"):
        bot.check_rules(RULES)
        for _ in range(2):
            play_blocks([bot] * 6, Rules(purse=9), 1, seed=0)
    (message,) = caplog.messages
    assert "stranger wasn't trained for these rules (purse=9, where it knows purse=20)" in message


def test_exact_bids_refuse_another_amount_of_money():
    bot = PolicyBot(constant({5: 1}, actions="exact"))
    with pytest.raises(InputError, match=r"can't play these rules.*purse=9"):
        bot.check_rules(Rules(purse=9))


def flip_a_weight(data):
    return data[:-5] + bytes([data[-5] ^ 1]) + data[-4:]


def resealed(version=1, tensors=None, **changes):
    description, weights = constant({0: 1}).pack()
    return seal(
        Format("policy", [None] * (version - 1)),
        description | changes,
        {**weights, **(tensors or {})},
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "is damaged"),
        (lambda data: data[: len(data) // 2], "is damaged"),
        (lambda data: pickle.dumps({"weights": [1.0]}), "is damaged"),
        (flip_a_weight, "checksum"),
        (lambda data: data.replace(b'purse\\": 20', b'purse\\": 21'), "checksum"),
        (lambda data: safetensors.numpy.save({"x": np.zeros(1)}), "is not a policy"),
        (lambda data: (GOLDEN / "checkpoint.safetensors").read_bytes(), "is not a policy"),
        (lambda data: resealed(version=2), "newer release: its format version is 2"),
        (lambda data: resealed(layers=2), "lacks '1.weight'"),
        (lambda data: resealed(rules=[]), "does not fit the actions"),
        (lambda data: resealed(rules=[{"players": 2}]), "players must be"),
        (lambda data: resealed(activation="eval"), "activation must be"),
        (lambda data: resealed(tensors={"0.bias": np.zeros(3)}), "do not fit together"),
        (lambda data: resealed(tensors={"0.bias": np.full(24, np.nan)}), "not finite"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(file, spoil, message):
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(InputError, match=message) as refusal:
        load_policy(file)
    assert str(file) in str(refusal.value)


@pytest.mark.parametrize("kind", ["policy", "checkpoint"])
def test_no_cut_or_flipped_bit_goes_unnoticed(kind, tmp_path):
    small = constant({0: 1})
    data, read = small.to_bytes(), load_policy
    if kind == "checkpoint":
        learner = {f"optimiser/{index}/exp_avg": np.ones(2) for index in range(2)}
        data, read = Checkpoint({}, learner, small, [], []).to_bytes(), Checkpoint.read
    header = len(data[: 8 + int.from_bytes(data[:8], "little")].rstrip())
    damaged = [data[:size] for size in range(0, len(data), 211)]
    for at in [*range(header), *range(header, len(data), 211)]:
        damaged.append(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
    file = tmp_path / "file.safetensors"
    for contents in damaged:
        file.write_bytes(contents)
        with pytest.raises(InputError, match=r"file\.safetensors"):
            read(file)


def test_a_missing_or_oversized_file_is_refused(file, monkeypatch):
    with pytest.raises(InputError, match="There is no policy"):
        load_policy(file.parent.parent)
    monkeypatch.setattr(policy_module, "MAX_POLICY_BYTES", 100)
    with pytest.raises(InputError, match="too large"):
        load_policy(file)


def test_the_file_records_its_versions_rules_and_coding(file):
    with safetensors.safe_open(file, "np") as opened:
        header = json.loads(opened.metadata()["high-hopes"])
    assert header["versions"] == {"format": 1, "coding": 1, "rules": 1}
    assert header["rules"] == [RULES.to_dict()]
    assert header["coding"] == {"actions": "ladder", "refine": 1}


def test_a_policy_of_format_1_still_plays_as_it_did():
    recorded = json.loads((GOLDEN / "bids.json").read_text())
    tables = play_blocks([load_policy(GOLDEN)] * 6, RULES, 1, seed=5)
    assert tables.scores().tolist() == recorded["scores"]
    assert opening_bids(load_policy(GOLDEN))[:24].tolist() == recorded["opening_bids"]


def test_a_tournament_warns_of_other_rules_under_the_policys_own_name(caplog):
    run_tournament(GOLDEN, baselines=False, matches=1, rules=Rules(purse=7), workers=1)
    assert [message.split()[0] for message in caplog.messages] == ["run"]
