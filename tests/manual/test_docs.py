"""The README's and the docs' examples, run as they are written but on a smaller budget."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest

from classroom import bot_file
from cli import ROOT, hn
from hn_tournaments import settings
from hn_tournaments.league.config import LeagueSettings
from hn_train import Settings

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FEW = ("--matches", 200)
BUDGETS = {
    **dict.fromkeys(("tournament", "duel", "compare", "submit", "review", "evolve"), FEW),
    "train": ("--steps", 1),
    "exploit": ("--steps", 1, *FEW),
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    """Those on lines of their own, and those that fill a table's cell."""
    shown = re.findall(r"^\$ hn (.*)", "".join(blocks(page, "console")), re.M)
    shown += re.findall(r"\| `hn ([^`]*)` \|$", page.read_text("utf-8"), re.M)
    # The cluster needs its scheduler, and has a test of its own.
    words = [shlex.split(line, comments=True) for line in shown if "--scheduler" not in line]
    return [[*each, *(() if "--exact" in each else BUDGETS.get(each[0], ()))] for each in words]


def pages_with(examples):
    chosen = [page for page in PAGES if examples(page)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.stem)


@pytest.fixture
def desk(tmp_path):
    """The files that the pages take a reader to have."""
    shutil.copy(ROOT / "examples" / "my_bot.py", tmp_path)
    bot_file(tmp_path / "old_bot.py", "return 3", "Old")
    bot_file(tmp_path / "handed_in" / "north.py", "return 8")
    bot_file(tmp_path / "handed_in" / "south" / "bot.py", "return view.purse // 2")
    (tmp_path / "benchmarks").mkdir()
    shutil.copy(ROOT / "benchmarks" / "champion.toml", tmp_path / "benchmarks")
    return tmp_path


# `make test-libraries` runs the examples of that page.
@pages_with(lambda page: page.stem != "libraries" and blocks(page, "python"))
def test_the_python_runs(page, desk):
    (desk / "page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=desk, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pages_with(commands)
def test_the_commands_run(page, desk):
    for words in commands(page):
        assert hn(*words, cwd=desk, input="").stdout


def test_the_training_settings_load():
    (text,) = blocks(ROOT / "docs" / "training.md", "toml")
    assert Settings.from_dict(tomllib.loads(text)).games[0].auction == "first_price"


@pytest.mark.parametrize("page", ["league.md", "competition.md"])
def test_a_leagues_settings_load(page, tmp_path):
    (text,) = blocks(ROOT / "docs" / page, "toml")
    (file := tmp_path / "tournament.toml").write_text(text, encoding="utf-8")
    assert LeagueSettings.load(file) != LeagueSettings.of(settings.TournamentSettings())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text("utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], link
