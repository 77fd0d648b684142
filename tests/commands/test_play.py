import io
import os
import re
import select
import signal
import subprocess
import sys

import pytest

import oracle
from cli import HN, hn, hn_here
from hn_cli.table.person import read_amount
from hn_env import InputError, Replay


@pytest.mark.parametrize(
    ("text", "unit", "chips"),
    [
        *[("7", 1, 7), ("007", 1, 7), ("7.0", 1, 7), ("P", 1, 0), ("all", 1, 20)],
        *[("0.5", 100, 50), (".29", 100, 29), ("0,5", 100, 50), ("20", 100, 2000), ("0.3", 3, 1)],
    ],
)
def test_an_amount_is_read_in_tokens(text, unit, chips):
    assert read_amount(text, 20 * unit, unit) == chips


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *[
            (text, "Type an amount")
            for text in ("", "-1", "nan", "1e1", "5 5", "1,000", "9" * 5000)
        ],
        ("21", "more than the 20.00"),
        ("0.505", "steps of 0.01"),
    ],
)
def test_a_mistyped_amount_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        read_amount(text, 2000, 100)


def test_a_whole_match_with_mistakes_hints_and_the_till(tmp_path):
    (tmp_path / "counter.py").write_text(
        "from hn_env import Bot\n"
        "class Counter(Bot):\n"
        "    heard = 0\n"
        "    def observe(self, event):\n        self.heard += 1\n"
        "    def bid(self, view):\n        return self.heard\n"
    )
    (tmp_path / "broken.py").write_text(
        "from hn_env import Bot\n"
        "class Broken(Bot):\n    def bid(self, view):\n        return 1 / 0\n"
    )
    typed = ["oops", "", "99", "?", "t", "h", "h hlaf", "h broken.py", "2"]
    typed += ["1", "h counter.py", "2", "2"]
    rules = ["--players", 3, "--rule", "add_proceeds=ask", "--seed", 0]
    shown = hn(
        *("play", "fair", "--hint", "half", "--save", "match.json", *rules),
        input="\n".join(typed) + "\n",
        cwd=tmp_path,
    ).stdout
    replay = Replay.load(tmp_path / "match.json")
    oracle.check_replay(replay)
    assert replay.names == ("you", "fair#1", "fair#2")
    assert [deal.dealer for deal in replay.deals] == [0, 1, 2]
    assert [deal.lots[0].limits[0] for deal in replay.deals] == [2, 2, 2]
    assert replay.deals[0].added == 1

    shown = " ".join(shown.translate(str.maketrans("♠♥♣♦", "SHCD")).split())
    assert shown.count("Type an amount") == 2
    for words in (
        "more than the 20",
        "half would bid 10.",
        "Did you mean 'half'",
        "ZeroDivisionError",
    ):
        assert words in shown
    # The adviser has heard all that the seat did: a sale and a payout.
    assert "Counter would bid 2." in shown
    for deal in replay.deals:
        assert f"Your hand {' '.join(deal.hands[0])}" in shown
        assert " ".join(deal.hands[1]) not in shown
    skill, luck = map(float, re.search(r"Skill gave you (\S+) and luck (\S+)\. ", shown).groups())
    assert skill == pytest.approx(replay.margins[0], abs=0.005)
    assert skill + luck == pytest.approx(replay.raw_margins[0], abs=0.01)


def test_in_an_open_outcry_a_person_sees_rivals_leave_and_says_when_to_stop(tmp_path, monkeypatch):
    # At the first lot, pass stays out, fair leaves at 1, half at 10 and all-in at 20.
    typed = ["5", "", "h", "99", "12", "s", "3", "stop"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(typed) + "\n"))
    rules = ["--players", 5, "--rule", "auction=open_outcry", "--rule", "deals=1", "--seed", 0]
    file, rivals = tmp_path / "match.json", ("pass", "fair", "half", "all-in")
    played = hn_here("play", *rivals, *rules, "--hint", "half", "--save", file)
    replay = Replay.load(file)
    oracle.check_replay(replay)
    assert [lot.limits for lot in replay.deals[0].lots] == [(11, 0, 1, 10, 20), (1, 0, 1, 10, 8)]
    story = r"At 0 pass stays out.*At 1 fair leaves.*At 10 half leaves.*At 11 you leaves?\. Sold"
    for shown in (played, hn_here("replay", file)):
        shown = " ".join(shown.split())
        assert re.search(f"{story} all-in buys it for 12", shown)
        assert shown.count("At 10 half leaves") == 1
    assert "half would stay in up to 10." in played
    assert "more than the 20" in played


def test_hints_come_from_master_which_has_heard_the_match(tmp_path):
    (tmp_path / "master").mkdir()
    done = hn("play", "--seed", 1, input="h\n3\nh\nh built-in:master\nq\n", cwd=tmp_path)
    _, by_default, by_name = re.findall(r"master would (.*)", done.stdout)
    assert by_default == by_name
    assert "was not told" not in done.stderr


@pytest.mark.parametrize("typed", ["3\n", "q\n3\n"])
def test_the_end_of_input_or_q_leaves_cleanly(typed, tmp_path):
    done = hn("play", "--save", tmp_path / "match.json", input=typed)
    assert "You left the table" in done.stdout
    assert ("Lot 2" in done.stdout) == (typed[0] != "q")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.slow
def test_in_a_terminal_a_key_skips_the_call_and_ctrl_c_restores_the_terminal():
    import termios

    keyboard, terminal = os.openpty()
    modes = termios.tcgetattr(terminal)

    def read_until(words):
        seen = b""
        while words.encode() not in seen:
            assert select.select([keyboard], [], [], 120)[0], seen
            seen += os.read(keyboard, 65536)
        return seen.decode(errors="replace")

    with subprocess.Popen(
        [*HN, "play", "pass", "--players", "3", "--seed", "0"],
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
        env={**os.environ, "TERM": "xterm"},
    ) as game:
        try:
            read_until("Your limit")
            os.write(keyboard, b"1\n")
            read_until("Any key skips")
            os.write(keyboard, b"7")
            assert "46 of 47" not in read_until("Your limit")
            # Had the 7 been kept, this would be 70, and be asked for again.
            os.write(keyboard, b"0\n")
            assert "Everyone passed" in read_until("Any key skips")
            game.send_signal(signal.SIGINT)
            assert "Traceback" not in read_until("You left the table")
            assert game.wait(60) == 0
        finally:
            game.kill()
    assert termios.tcgetattr(terminal) == modes
    os.close(keyboard)
    os.close(terminal)
