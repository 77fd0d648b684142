"""A bot.toml, and the lines that its program is sent."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from classroom import program
from cli import json_here
from hn_agents import load_bot
from hn_agents.programs import messages
from hn_agents.programs.manifest import Manifest
from hn_env import Bot, InputError, Outcries, Rules, Views, record_match
from hn_env.view import packed_rows

GOLDEN = Path(__file__).parents[1] / "golden" / "programs" / "version-1"


class Third(Bot):
    def bid(self, view):
        return view.purse // 3

    add_to_stakes = bid


def as_json(values):
    return json.loads(json.dumps(values))


@pytest.mark.parametrize("size", [1, 40])
@pytest.mark.parametrize("most", [2, 12, 20_000, 2**60])
def test_a_question_holds_what_plain_json_would(size, most):
    rng, rules = np.random.default_rng(most), Rules(players=7)
    rows = rng.permutation(10 * size)[:size]
    views = Views(rules, rng.integers(-most, most, (packed_rows(7), size)), rows)
    outcries = Outcries(rng.integers(-1, most, (size, 9)))
    assert json.loads(b"".join(messages.question("revise", 3, views, outcries))) == {
        "type": "revise",
        "batch": 3,
        "rows": rows.tolist(),
        "views": [
            as_json({key: value for key, value in view._asdict().items() if key != "rules"})
            for view in views
        ],
        "outcries": [as_json(outcry._asdict()) for outcry in outcries],
    }


def test_a_program_of_version_1_plays():
    rules = Rules(players=3, auction="open_outcry", add_proceeds="ask")
    played, twin = (
        record_match([bot, "random", bot], rules, 1) for bot in (load_bot(GOLDEN), Third)
    )
    assert played == twin
    assert not (GOLDEN / "third.py").exists(), "The build runs in a copy."


def test_hn_replay_takes_a_bot_toml_for_its_program_and_not_for_a_saved_match():
    named = f"trusted:{GOLDEN}", GOLDEN / "bot.toml"
    by_folder, by_file = (json_here("replay", bot, "--players", 3, "--seed", 1) for bot in named)
    assert by_file == by_folder


@pytest.mark.parametrize("asks", [False, True])
def test_it_is_sent_only_what_it_asks_for(tmp_path, asks):
    keys = "".join(f"{key} = true\n" for key in ("observe", "revise", "add_to_stakes") if asks)
    note = f"print(line, end='', file=open({str(tmp_path / 'heard')!r}, 'a'))"
    bot = load_bot(program(tmp_path / "mine", before=note, keys=keys))
    rules = Rules(players=3, auction="open_outcry", add_proceeds="ask")
    first = record_match([bot, "pass", "all-in"], rules, 1)
    record_match([bot, "pass", "all-in"], rules, 2)
    heard = [json.loads(line) for line in (tmp_path / "heard").read_text().splitlines()]
    extras = {"observe", "revise", "add_to_stakes"} if asks else set()
    assert {message["type"] for message in heard} == {"start", "bid", "end", *extras}
    start = {"type": "start", "protocol": 1, "batch": 1, "rows": 1, "rules": asdict(rules)}
    assert heard[0] == start | {"seed": heard[0]["seed"]}
    assert heard[0]["seed"].isdigit()
    if asks:
        sale, payout = [each["events"][0] for each in heard if each["type"] == "observe"][:2]
        lot = first.deals[0].lots[0]
        assert (sale["type"], sale["buyer"], sale["price"]) == ("sale", lot.buyer, lot.price)
        assert sale["limits"][lot.buyer] is None
        assert payout["stakes"] == [stake.chips for stake in first.deals[0].stakes]


@pytest.mark.parametrize(
    "text",
    [
        'command = ["node", "my bot.js"]',
        "\ufeffcommand = \"node 'my bot.js'\"\r\n",
        "command = [\"node 'my bot.js'\"]\nbuild = []",
    ],
)
def test_a_command_is_read_as_people_write_it(tmp_path, text):
    (tmp_path / "bot.toml").write_bytes(text.encode())
    assert Manifest.read(tmp_path) == Manifest(("node", "my bot.js"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "must name a command"),
        ('comand = ["node"]', "Did you mean 'command'"),
        ('command = ["node", 3]', "a list of words"),
        ('command = "node"\nrevise = "yes"', "revise must be true or false"),
        ('command = "./bot"\nbuild = "make && strip bot"', "no shell runs it"),
        ('command = ["no-such-interpreter", "bot.x"]', "'no-such-interpreter', which is not inst"),
        ('command = ["./bot"]', "no such file in the bot's folder"),
        ('command = ["node", "a\\u0000"]', "can't start"),
        ('version = 2\ncommand = ["node"]', "newer release"),
    ],
)
def test_a_mistake_in_bot_toml_is_named(tmp_path, text, words):
    (tmp_path / "bot.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        load_bot(tmp_path)


def test_a_python_bots_own_bot_toml_is_only_its_data(tmp_path):
    (tmp_path / "bot.toml").write_text("share = 3")
    (tmp_path / "bot.py").write_text("from hn_agents import Half\nclass Mine(Half): pass")
    assert load_bot(tmp_path).__name__ == "Mine"
