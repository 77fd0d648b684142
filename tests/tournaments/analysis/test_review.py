import shutil
import tempfile
import zipfile
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from blocks import play_blocks
from classroom import after, bot_file
from cli import ROOT, hn
from hn_agents import AllIn, Champion, Half, Random, amended, load_bot, load_bots
from hn_env import Bot, CodedBot, InputError, Rules, Tables, record_match
from hn_env.play.seating import seat_bots, unrotate
from hn_tournaments import review
from hn_tournaments.analysis.review.reviewed_bot import ReviewedBot
from hn_tournaments.analysis.review.tips import CHANGES, SITUATIONS, follow
from hn_tournaments.entrants.intake import Entrant, Intake

# One lot in each of two deals, so that a search is quick.
SHORT = Rules(players=3, deals=2)
POLICY = ROOT / "tests" / "golden" / "run"


def write(out, entrant, advice, scratch):
    scratch = Path(tempfile.mkdtemp(dir=scratch))
    (entry,) = Intake(scratch).one(entrant)
    file = ReviewedBot(out, Entrant("Bot", entry), scratch)
    file.write(advice, ["A tip."] * (len(advice) + 1))
    return load_bot(out)


def test_a_sandboxed_leagues_bot_is_not_let_out_without_a_word(tmp_path, caplog):
    stored = bot_file(tmp_path / "cup/submissions/north/v1/files/mine.py", "return 1")
    (tmp_path / "cup/tournament.toml").write_text("sandbox = true")
    with pytest.raises(InputError, match="trusted:"):
        write(tmp_path / "refused.py", stored, [], tmp_path)
    assert write(tmp_path / "vouched.py", f"trusted:{stored}", [], tmp_path)
    assert not caplog.text
    write(tmp_path / "copied", stored, [], tmp_path)
    assert "Nothing confines the copy" in caplog.text


@pytest.fixture(scope="module")
def positions():
    tables = Tables(Rules(5, deals=7, chips_per_token=3), 1, np.arange(12))
    seating = seat_bots(tables, np.zeros((12, 5), np.int64), [Random], 1)
    seen = []
    while not tables.over:
        seen += [tables.views()] * tables.selling
        # Now and then all pass, and a stake is carried over.
        if tables.selling and tables.deal == 2:
            tables.sell(np.zeros((12, 5)))
        else:
            seating.step()
    return type(seen[0]).of(*(view for views in seen for view in views))


@pytest.mark.parametrize(
    "advice",
    [*product(SITUATIONS, ["pass"]), *product(["when you deal"], CHANGES)],
)
def test_the_written_code_does_what_was_measured(advice, positions, tmp_path):
    bot = write(tmp_path / "tipped.py", "fixed", [advice], tmp_path)()
    limits = np.minimum(positions.purse, 102)
    expected = follow([advice], positions, limits)
    assert bot.bid_batch(positions) == expected.tolist()
    assert (expected != limits).any()
    assert advice[0] == "on every lot" or (expected == limits).any()


def test_a_tip_that_names_the_limit_means_what_it_says(positions, tmp_path):
    advice = [("in the last deal", "go all in"), ("on every lot", "bid half as much")]
    expected = np.where(positions.deal == 6, positions.purse, positions.purse // 2 // 2).tolist()
    assert follow(advice, positions, positions.purse // 2).tolist() == expected
    assert write(tmp_path / "two.py", "half", advice, tmp_path)().bid_batch(positions) == expected


def test_a_review_finds_a_known_gain_and_its_file_keeps_it(tmp_path):
    """Among bots that pass, a lone lot is free for the asking."""
    shy = bot_file(tmp_path / "shy.py", "return view.purse if view.deal == 0 else 0", "Shy")
    rules = Rules(players=3, deals=2, add_proceeds="never")
    out = tmp_path / "elsewhere" / "bold.py"
    result = review(shy, field="pass", rules=rules, matches=300, seed=1, out=out, workers=1)
    # The second lot would go unsold. Buying it adds a card of 24/52, less the table's third.
    assert result.gain == pytest.approx(24 / 52 * 2 / 3)
    assert result.before == pytest.approx(24 / 52 * 2 / 3)
    assert len(result.tips) == 1
    assert result.sentences()[0].endswith(": +0.308 ± 0.000 tokens a match.")
    tables = play_blocks([load_bot(out), *[load_bot("pass")] * 2], rules, 5, 0)
    assert unrotate(tables.margins())[:, 0].mean() == pytest.approx(result.before + result.gain)


@pytest.mark.parametrize("rank_by", ["margin", "wins"])
def test_the_gains_add_up_and_hold_on_other_draws(rank_by, tmp_path):
    rules, out = Rules(players=5, deals=2), tmp_path / "better.py"
    options = {"rules": rules, "rank_by": rank_by, "matches": 1500, "seed": 2, "workers": 1}
    result = review("fair", field=["half"], out=out, **options)
    assert result.tips
    assert sum(tip.gain for tip in result.tips) == pytest.approx(result.gain)
    results = []
    for bot in (load_bot("fair"), load_bot(out)):
        tables = play_blocks([bot, *[Half] * 4], rules, 1500, 9)
        results.append(unrotate(tables.wins() if rank_by == "wins" else tables.margins())[:, 0])
    gains = results[1] - results[0]
    noise = np.hypot(gains.std() / len(gains) ** 0.5, (result.gain_ci[1] - result.gain) / 2)
    assert result.gain_ci[0] > 0
    assert gains.mean() == pytest.approx(result.gain, abs=3.5 * noise)


def test_a_bot_with_nothing_to_gain_is_told_so(tmp_path):
    """With one lot in the match, a purse has no other use."""
    rules = Rules(players=3, deals=1, add_proceeds="never")
    result = review(AllIn, field=["random", "half"], rules=rules, matches=600, seed=3, workers=1)
    document = result.to_dict()
    assert (document["tips"], document["gain"], document["gain_ci"]) == ([], 0, (0, 0))
    assert result.sentences()[0].startswith("Nothing to gain")


@pytest.mark.slow
def test_the_command_prints_sentences_and_leaves_a_broken_rival_out(tmp_path):
    bot_file(tmp_path / "broken.py", "return 1", top="import no_such_module")
    words = ["--field", "half", "--field", "broken.py", "--players", 3, "--rule", "deals=1"]
    done = hn("review", "pass", *words, "--matches", 90, "--workers", 1, cwd=tmp_path)
    assert "1. On every lot, go all in: +0." in done.stdout
    assert "broken is left out of the field" in done.stderr


@pytest.mark.parametrize(
    ("action", "reason"), [("os._exit(3)", "exited with code 3"), ("return None", "faulted on")]
)
def test_the_usual_limits_hold_during_the_search(action, reason, tmp_path):
    bot = bot_file(tmp_path / "late.py", **after(3000, action))
    with pytest.raises(InputError, match=f"MyBot.* is disqualified: {reason}"):
        review(bot, field="half", rules=SHORT, matches=300, workers=1)


def test_no_file_of_the_authors_is_written_over(tmp_path):
    bot = bot_file(tmp_path / "mine.py", "return 1")
    other = bot_file(tmp_path / "other.py", "return 2")
    folder = bot_file(tmp_path / "folder" / "bot.py", "return 3").parent
    for entrant, out, message in (
        (bot, bot, "would change the bot under review"),
        (folder, folder / "better.py", "would change the bot under review"),
        (bot, other, "no review wrote it"),
        (bot, tmp_path, "is not empty"),
        (type("Live", (Half,), {}), tmp_path / "new.py", "Python object"),
    ):
        with pytest.raises(InputError, match=message):
            write(out, entrant, [], tmp_path)
    assert "return 2" in other.read_text()


def test_a_folder_holds_all_that_the_original_needs(tmp_path):
    home = tmp_path / "home"
    bot = bot_file(home / "mine.py", "return helper.LIMIT", top="import helper")
    (home / "helper.py").write_text("LIMIT = 3")
    write(tmp_path / "first", bot, [("on every lot", "bid twice as much")], tmp_path)
    shutil.rmtree(home)
    (tmp_path / "first").rename(tmp_path / "moved")
    advice = [("on every lot", "bid a third more")]
    twice = write(tmp_path / "again.py", tmp_path / "moved", advice, tmp_path)
    assert record_match([twice, Half, Half], SHORT, 0).deals[0].lots[0].limits[0] == 8


def test_a_bot_from_an_archive_is_copied_beside_its_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "mine.zip", "w") as archive:
        archive.write(bot_file(tmp_path / "home" / "mine.py", "return 3"), "mine.py")
    advice = [("on every lot", "bid twice as much")]
    twice = write(tmp_path / "out" / "better.py", tmp_path / "mine.zip", advice, tmp_path)
    assert record_match([twice, Half, Half], SHORT, 0).deals[0].lots[0].limits[0] == 6
    assert load_bots(tmp_path / "out") == [twice]


def test_tips_leave_the_answer_about_the_till_alone():
    class Generous(CodedBot):
        def act(self, observations):
            return np.full(len(observations), self.action_masks().shape[1] - 1)

    rules = Rules(players=3, deals=3, add_proceeds="ask")
    replay = record_match([amended(Generous, lambda view, limit: 2 - view.lot)] * 3, rules, 0)
    assert [(deal.lots[0].price, deal.added) for deal in replay.deals] == [(2, 2)] * 3


@pytest.mark.parametrize(
    "original", [Champion, POLICY, ROOT / "examples" / "remembering_bot.py"], ids=str
)
def test_an_amended_bot_keeps_its_memory_its_weights_and_its_dice(original):
    same = amended(original, lambda view, limit: limit)
    source = original if isinstance(original, type) else load_bot(original)
    one, other = (play_blocks([bot, *[Half] * 5], Rules(), 3, 0) for bot in (source, same))
    assert (one.margins() == other.margins()).all()


def test_an_amended_bots_mistake_stays_a_mistake(positions):
    class Silent(Bot):
        def bid(self, view):
            return None

    assert amended(Silent, lambda view, limit: 1)().bid(positions[0]) is None
