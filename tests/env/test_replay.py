import json
import os
import sys
from functools import reduce
from operator import getitem

import numpy as np
import pytest
from scipy import stats

import oracle
from cli import ROOT, hn, hn_json
from hn_agents import AllIn, Half, Pass, Random
from hn_env import InputError, Recorder, Replay, Rules, Tables, record_match
from hn_env.envs.episodes import Episodes
from hn_env.replay.format import MAX_BYTES

GOLDEN = ROOT / "tests/golden"
CLASSIC = GOLDEN / "replay_classic.json"


@pytest.mark.parametrize("name", ["classic", "cash", "house"])
def test_golden_replays_still_follow_from_their_seeds_and_limits(name, tmp_path):
    """If this fails, matches have changed: raise RULES_VERSION, and save these files anew."""
    golden = GOLDEN / f"replay_{name}.json"
    replay = Replay.load(golden)
    oracle.check_replay(replay)
    replay.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == golden.read_text()
    assert replay.to_dict() == json.loads(golden.read_text())


@pytest.mark.parametrize("rules", [Rules(players=4), Rules.preset("cash", players=4, hold_back=1)])
def test_a_replay_survives_json(rules):
    replay = record_match([Half, Random, AllIn, Pass], rules, names=["Яна", '"', "a\nb", "\ud800"])
    oracle.check_replay(replay)
    assert Replay.from_dict(json.loads(json.dumps(replay.to_dict()))) == replay


def test_any_table_of_a_batch_is_recorded_match_after_match():
    episodes = Episodes(5, False, players=3, opponents=["random"])
    recorder = Recorder(["me", "left", "right"], table=3)
    episodes.watchers.append(recorder)
    for block, seed in enumerate([10, None]):
        episodes.reset(seed)
        while not episodes.tables.over:
            episodes.step(np.arange(5) + 10)
        replay = recorder.replay
        assert (replay.seed, replay.block) == (13, block)
        assert replay.deals[-1].scores == tuple(episodes.tables.scores()[3])
        assert Replay.from_dict(replay.to_dict()) == replay


def test_a_recorder_that_is_misused_says_so():
    tables, recorder = Tables(Rules(), 0), Recorder("abcdef")
    tables.sell([[1] * 6])
    recorder(tables)
    with pytest.raises(InputError, match="not over"):
        _ = recorder.replay
    with pytest.raises(InputError, match="once after every sale"):
        recorder(tables)
    with pytest.raises(InputError, match="2 names for 6 seats"):
        Recorder("ab")(tables)
    with pytest.raises(InputError, match="table must be"):
        Recorder("abcdef", table=1)(tables)


def test_both_decks_are_shuffled_evenly():
    deals = record_match([Pass] * 3, Rules(players=3, deals=1000), 0).deals
    for cards in (
        [deal.lots[0].card for deal in deals],
        [deal.stakes[4].card for deal in deals],
        [deal.calls[0] for deal in deals],
    ):
        assert stats.chisquare([cards.count(card) for card in oracle.DECK]).pvalue > 0.001


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_replay_may_be_saved_again_by_another_program(encoding, tmp_path):
    document = json.loads(
        CLASSIC.read_text(), parse_float=lambda text: float(f"{float(text):.15g}")
    )
    document |= {"seed": 1, "note": "a fine match"}
    text = json.dumps(document, indent=4, sort_keys=True).replace("\n", "\r\n")
    (tmp_path / "match.json").write_bytes(text.encode(encoding))
    assert Replay.load(tmp_path / "match.json") == Replay.load(CLASSIC)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["format"], "other", "not a replay"),
        (["version"], 2, "version is 2"),
        (["rules_version"], 0, "rules_version is 0"),
        (["rules"], [], "rules must be an object"),
        (["rules", "deals"], 10**9, "deals must be"),
        (["rules", "deals"], 2, "deals must be a list of 2"),
        (["seed"], "2", r"deals\[0\]\.\w+.* by the rules"),
        (["seed"], "9" * 5000, "seed must be"),
        (["names", 2], 7, "names must be a string"),
        (["deals", 1], None, r"deals\[1\]\.lots is missing"),
        (["deals", 1, "lots", 2, "limits", 0], -1, r"deals\[1\]\.lots\[2\]\.limits must be"),
        (["deals", 1, "lots", 2, "price"], 999, r"deals\[1\]\.lots\[2\]\.price is 999"),
        (["deals", 2, "calls", 46], "1X", r"deals\[2\]\.calls\[46\] is '1X'"),
        (["deals", 0, "stakes", 4, "taker"], None, r"deals\[0\]\.stakes\[4\]\.taker is None"),
        (["margins", 0], 50.0, r"margins\[0\] is 50"),
    ],
)
def test_a_wrong_value_is_named(place, value, message):
    document = json.loads(CLASSIC.read_text())
    reduce(getitem, place[:-1], document)[place[-1]] = value
    with pytest.raises(InputError, match=message):
        Replay.from_dict(document)


def test_no_damage_to_a_document_gets_another_kind_of_error():
    def places(value, path=()):
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(1):
                yield (*path, key)
                yield from places(value[key], (*path, key))

    text = json.dumps(record_match([Half] * 3, Rules(players=3, deals=1), 0).to_dict())
    for place in places(json.loads(text)):
        for wrong in ({"a": 1}, [[]], -(10**400), float("nan")):
            document = json.loads(text)
            reduce(getitem, place[:-1], document)[place[-1]] = wrong
            with pytest.raises(InputError):
                Replay.from_dict(document)


def test_a_file_that_is_no_replay_is_refused(tmp_path):
    path = tmp_path / "match.json"
    for data in (b"", b"\xff\x00\x81", CLASSIC.read_bytes()[:999], b"[" * 10**6):
        path.write_bytes(data)
        with pytest.raises(InputError, match=r"match\.json: This is not valid JSON"):
            Replay.load(path)
    os.truncate(path, MAX_BYTES + 1)
    with pytest.raises(InputError, match="at most 32 MiB"):
        Replay.load(path)


@pytest.mark.skipif(sys.platform == "win32", reason="It limits the size of a file.")
def test_a_save_that_fills_the_disk_names_the_file_and_leaves_the_old_one(tmp_path):
    import resource

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    path = tmp_path / "match.json"
    path.write_text("the old one")
    path.chmod(0o600)
    done = hn("replay", CLASSIC, "--save", path, code=1, preexec_fn=fill_the_disk)
    assert f"File too large: {path}" in done.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["the old one"]
    Replay.load(CLASSIC).save(path)
    assert (path.read_text(), path.stat().st_mode & 0o777) == (CLASSIC.read_text(), 0o600)


@pytest.mark.slow
def test_hn_replay_shows_the_same_match_fresh_and_saved(tmp_path):
    path = tmp_path / "match.json"
    fresh = hn("replay", "half", "all-in", "--seed", 4, "--rule", "deals=2", "--save", path).stdout
    assert hn("replay", path).stdout == fresh
    replay = Replay.load(path)
    assert replay.names == ("half#1", "all-in#1", "half#2", "all-in#2", "half#3", "all-in#3")
    shown = " ".join(fresh.translate(str.maketrans("♠♥♣♦", "SHCD")).split())
    for deal in replay.deals:
        assert all(" ".join(cards) in shown for cards in (*deal.hands, deal.calls))
        for lot in deal.lots:
            assert f"{replay.names[lot.buyer]} buys it for {lot.price}" in shown
        for stake in deal.stakes:
            assert f"{stake.card} {replay.names[stake.taker]} takes {stake.chips}" in shown


def test_hn_replay_keeps_a_bots_prints_out_of_the_json(tmp_path):
    (tmp_path / "loud.py").write_text(
        "from hn_env import Bot\n"
        "class Loud(Bot):\n    def bid(self, view):\n        print('hello')\n        return 2\n"
    )
    document = hn_json("replay", tmp_path / "loud.py", "--players", 3)
    assert Replay.from_dict(document).deals[0].lots[0].limits == (2, 2, 2)


def test_names_stay_text_even_on_an_ascii_terminal(tmp_path):
    document = json.loads(CLASSIC.read_text())
    document["names"][:3] = ["[red]x[/]", "\x1b[2Jy", "Яна" * 500]
    (tmp_path / "match.json").write_text(json.dumps(document))
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii"}
    shown = hn("replay", tmp_path / "match.json", "--deal", 2, env=ascii_only).stdout
    assert "[red]x[/]" in shown
    assert "\x1b" not in shown
    assert "Deal 2 of 3" in shown
    assert "Deal 1" not in shown
    assert " ".join(document["deals"][1]["hands"][5]) in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.json"], "missing.json"),
        ([CLASSIC, "--seed", 0], "name it alone"),
        (["half"] * 7, "7 bots for 6 free seats"),
        (["--save", "no/such/folder.json"], "folder that exists"),
        (["--save", __file__], "would overwrite"),
    ],
)
def test_hn_replay_names_a_mistake(arguments, message, tmp_path):
    assert message in hn("replay", *arguments, code=1, cwd=tmp_path).stderr
