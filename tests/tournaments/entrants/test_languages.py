"""Programs in other languages, beside their Python twins and in every way of going wrong."""

import shutil
import zipfile

import pytest

from classroom import needs_bubblewrap, needs_signals, program, written
from hn_env import InputError, Rules
from hn_env.auctions import AUCTIONS
from hn_tournaments import duel, new, run_tournament, submit
from hn_tournaments import league as leagues

QUICK = {"baselines": False, "matches": 1, "seed": 1, "workers": 1}
LANGUAGES = [
    pytest.param(
        "javascript", marks=pytest.mark.skipif(not shutil.which("node"), reason="no node")
    ),
    pytest.param("cpp", marks=pytest.mark.skipif(not shutil.which("g++"), reason="no g++")),
]

# One strategy that depends on every message, in each language.
ATTENTIVE = {
    "python": """
        class MyBot(Bot):
            heard = 0
            def bid(self, view):
                mine = view.purse // 3 + view.cards[view.dealer] % 2 + (view.scores[view.seat] < 0)
                return mine + self.heard % 3 + view.last_price % 2 + view.rules.players % 2
            def revise(self, view, outcry):
                return outcry.limit + (outcry.left_at[view.dealer] is None) + outcry.price % 2
            def add_to_stakes(self, view): return view.till // 2
            def observe(self, event):
                sale = hasattr(event, "price")
                self.heard += event.price + event.limits.count(None) if sale else event.stakes[4]
    """,
    "javascript": """
        const { Bot, play } = require("./high_hopes.js");
        play(class extends Bot {
          heard = 0;
          bid(view) {
            let mine = view.purse / 3 + view.cards[view.dealer] % 2 + (view.scores[view.seat] < 0);
            return mine + this.heard % 3 + view.last_price % 2 + this.rules.players % 2;
          }
          revise(view, outcry) {
            return outcry.limit + (outcry.left_at[view.dealer] === null) + outcry.price % 2;
          }
          add_to_stakes(view) { return view.till / 2; }
          observe(event) {
            const secret = () => event.limits.filter((limit) => limit === null).length;
            this.heard += event.type === "sale" ? event.price + secret() : event.stakes[4];
          }
        });
    """,
    "cpp": """
        #include <algorithm>
        #include "high_hopes.hpp"
        struct MyBot : Bot {
          Chips heard = 0;
          Chips bid(const View& view) override {
            auto mine = view.purse / 3 + view.cards[view.dealer] % 2 + (view.scores[view.seat] < 0);
            return mine + heard % 3 + view.last_price % 2 + rules->players % 2;
          }
          Chips revise(const View& view, const Outcry& outcry) override {
            return outcry.limit + (outcry.left_at[view.dealer] == NONE) + outcry.price % 2;
          }
          Chips add_to_stakes(const View& view) override { return view.till / 2; }
          void observe(const Event& event) override {
            auto secret = std::count(event.limits.begin(), event.limits.end(), NONE);
            heard += event.type == "sale" ? event.price + secret : event.stakes[4];
          }
        };
        int main() { play<MyBot>(); }
    """,
}


def figures(bot, **options):
    row = duel(bot, "random", matches=120, seed=1, workers=1, **options)
    assert (row.reason, row.faults) == (None, 0)
    return row.margin, row.raw_margin, row.win_share


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_skeleton_plays_as_the_python_one_does(tmp_path, language):
    new(tmp_path / "python")
    new(tmp_path / "other", language=language)
    twin = figures(tmp_path / "python" / "bot.py", in_process=True)
    assert figures(tmp_path / "other", sandbox=bool(shutil.which("bwrap"))) == twin


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_skeleton_carries_every_message_under_every_auction(tmp_path, language):
    twin = written(tmp_path / "twin.py", ATTENTIVE["python"])
    new(tmp_path / "mine", language=language)[1].write_text(ATTENTIVE[language])
    manifest = tmp_path / "mine" / "bot.toml"
    manifest.write_text(manifest.read_text().replace("false", "true").replace("-O2", "-O0"))
    # As a league's version, which is built only once.
    bot = shutil.move(tmp_path / "mine", tmp_path / "submissions/north/v1/files/mine")
    for players, auction in enumerate(AUCTIONS, 5):
        rules = Rules(players, 3, auction=auction, add_proceeds="ask", scoring="profit")
        assert figures(bot, rules=rules) == figures(twin, rules=rules, in_process=True), auction


def test_a_language_that_has_no_kit_is_refused(tmp_path):
    with pytest.raises(InputError, match="javascript"):
        new(tmp_path, language="cobol")


def test_each_way_of_going_wrong_has_its_verdict(tmp_path):
    wrong = {
        "chatty": ({"before": "print('Thinking...')"}, "no answer: 'Thinking...'"),
        "short": ({"answer": "print([1, 2] * 900)"}, "has 1,800 numbers"),
        "twice": ({"answer": "sys.stdout.write(f'{[1] * len(views)}\\n' * 2)"}, "after its answer"),
        "nan": ({"answer": "print(json.dumps([None] * len(views)))"}, "it answered None, but"),
        "crash": ({"answer": "sys.exit('Out of luck')"}, "exited with code 1"),
        "broken": (
            {"keys": r"""build = ['python', '-c', 'exit("one\nmain.c:3: error: no")']"""},
            "Its build failed, with exit code 1: main.c:3: error: no",
        ),
        "missing": ({}, "names 'cobol-1959', which is not installed"),
    }
    for name, (parts, _) in wrong.items():
        program(tmp_path / name, **parts)
    (tmp_path / "missing" / "bot.toml").write_text("command = ['cobol-1959', 'main.cob']")
    program(tmp_path / "sound", before="print('hello', file=sys.stderr)")
    result = run_tournament([tmp_path, "half"], **QUICK)
    for name, (_, words) in wrong.items():
        assert words in result[name].reason
    assert (result["sound"].status, result.logs["sound"][:5]) == ("ok", "hello")
    assert "Out of luck" in result.logs["crash"]
    assert result.first_faults["broken"].traceback.startswith("one")
    assert result.first_faults["chatty"].kind == "protocol"


def building(folder, code):
    (program(folder, keys="build = ['python', '-S', 'make.py']") / "make.py").write_text(code)
    return folder


@needs_bubblewrap
def test_a_build_is_confined_and_what_it_makes_plays(tmp_path):
    bot = building(
        tmp_path / "mine",
        f"import os\nos.rename('main.txt', 'main.py')\nos.symlink('/etc/ld.so.cache', 'link')\n"
        f"assert not os.path.exists({str(tmp_path)!r})",
    )
    (bot / "main.py").rename(bot / "main.txt")
    assert run_tournament([bot, "half"], **QUICK, sandbox=True)["mine"].reason is None
    assert not (bot / "main.py").exists()


@pytest.mark.slow
def test_a_league_builds_each_version_once(tmp_path):
    builds = tmp_path / "builds"
    bot = building(tmp_path / "north", f"open({str(builds)!r}, 'a').write('x')")
    cup = tmp_path / "cup"
    leagues.init(cup, baselines=["half"], matches=60)
    assert submit(bot, to=cup).verdicts[0].status == "accepted"
    submit(program(tmp_path / "south"), to=cup)
    assert run_tournament(cup, **QUICK)["north"].status == "ok"
    assert builds.read_text() == "x"
    (bot / "notes.txt").write_text("A new version.")
    submit(bot, to=cup)
    assert builds.read_text() == "xx"


@needs_signals
@pytest.mark.parametrize("packed", [False, True], ids=["as a folder", "as a zip"])
def test_a_python_bot_can_start_a_program_beside_it(tmp_path, packed):
    text = """
        import subprocess
        LIMIT = int(subprocess.check_output("./limit"))
        class Mine(Bot):
            def bid(self, view): return LIMIT
    """
    bot = written(tmp_path / "mine" / "bot.py", text).parent
    (bot / "limit").write_text("#!/bin/sh\necho 4\n")
    if packed:
        with zipfile.ZipFile(tmp_path / "mine.zip", "w") as archive:
            for file in bot.iterdir():
                archive.writestr(file.name, file.read_bytes())
    assert run_tournament(tmp_path / "mine.zip" if packed else bot, **QUICK)["Mine"].reason is None


@pytest.mark.parametrize("auction", ["english", "open_outcry"])
def test_a_kits_guide_tells_of_revising_only_where_a_bot_is_asked_to(auction, tmp_path):
    new(tmp_path / "kit", rules=Rules(auction=auction), language="javascript")
    guide = (tmp_path / "kit/README.md").read_text(encoding="utf-8")
    told = "`revise(view, outcry)` and turn it on in `bot.toml`." in guide
    assert told == (auction == "open_outcry")
