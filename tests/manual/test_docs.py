"""The README's and the docs' examples, run as they are written but on a smaller budget."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack

import pytest

from classroom import bot_file, served
from cli import ROOT, hn
from handing_in import bot, zipped
from hn_tournaments import league, settings
from hn_tournaments.league.config import LeagueSettings
from hn_train import Settings

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
FEW = ("--matches", 200)
BUDGETS = {
    **dict.fromkeys(("tournament", "duel", "compare", "submit", "review", "evolve"), FEW),
    "league init": FEW,
    "league final": (*FEW, "--budget", 400),
    "train": ("--steps", 1),
    "exploit": ("--steps", 1, *FEW),
}
# These set up a computer, so no test may run them.
SETTING_UP = ("cd", "dask", "echo", "git", "make", "pip", "py", "source", "sudo", ".venvScriptspip")
SOME_SERVER = "https://league.example.org"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    """In the page's order: the lines of its shell and console blocks, and whole cells of tables."""
    found = re.findall(
        r"^```shell\n(.*?)^```|^```console\n(.*?)^```|\| `(hn [^`\n]*)` \|$",
        page.read_text("utf-8"),
        re.M | re.S,
    )
    lines = [
        line
        for shell, console, cell in found
        for line in (
            *shell.replace("\\\n", " ").splitlines(),
            *re.findall(r"^\$ (.*)", console, re.M),
            cell,
        )
    ]
    # The cluster needs its scheduler, and has a test of its own.
    return [line for line in lines if shlex.split(line, True) and "--scheduler" not in line]


def on_a_budget(words):
    budget = BUDGETS.get(words[0], BUDGETS.get(" ".join(words[:2]), ()))
    return [*words, *(() if "--exact" in words else budget)]


def links(page):
    return re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text("utf-8"))


def pages_with(examples):
    chosen = [page for page in PAGES if examples(page)]
    names = [page.relative_to(ROOT).with_suffix("").as_posix() for page in chosen]
    return pytest.mark.parametrize("page", chosen, ids=names)


@pytest.fixture
def desk(tmp_path):
    """The files that the pages take a reader to have."""
    shutil.copy(ROOT / "examples" / "my_bot.py", tmp_path)
    bot_file(tmp_path / "old_bot.py", "return 3", "Old")
    bot_file(tmp_path / "handed_in" / "north.py", "return 8")
    bot_file(tmp_path / "handed_in" / "south" / "bot.py", "return view.purse // 2")
    bot_file(tmp_path / "mailed.py", "return 5")
    students = {"Student North": 11, "Student South": 12, "Student East": 13}
    rows = [f"{name},{name.split()[1].lower()}@example.org" for name in students]
    (tmp_path / "class.csv").write_text("\n".join(["Name,Email", *rows]))
    for name, more in (("download.zip", 0), ("download-2.zip", 1)):
        files = {
            f"{who}_{id}_assignsubmission_file/bot.py": bot(id - 8 + more)
            for who, id in students.items()
        }
        (tmp_path / name).write_bytes(zipped(files))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "benchmarks").mkdir()
    shutil.copy(ROOT / "benchmarks" / "champion.toml", tmp_path / "benchmarks")
    return tmp_path


# `make test-libraries` runs the examples of that page.
@pytest.mark.slow
@pages_with(lambda page: page.stem != "libraries" and blocks(page, "python"))
def test_the_python_runs(page, desk):
    (desk / "page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=desk, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pages_with(commands)
def test_the_commands_run(page, desk, monkeypatch):
    with ExitStack() as servers:
        address = None
        for line in commands(page):
            program, *words = shlex.split(line, comments=True)
            if program == "python":
                # The examples have tests of their own, and the benchmarks take hours.
                assert words[0] == "-m" or (ROOT / words[0]).is_file(), line
            elif program == "export":
                (invited,) = league.invite(desk / "league", ["Reader"])
                monkeypatch.setenv(words[0].partition("=")[0], invited.token)
            elif program != "hn":
                assert program in SETTING_UP, line
            elif words[0] == "serve" or "--web" in words:
                address = servers.enter_context(served(*words, cwd=desk))
            elif SOME_SERVER in words:
                assert address, f"The page starts no server before: {line}"
                assert hn(*(w.replace(SOME_SERVER, address) for w in words), cwd=desk).stdout
            else:
                assert "://" not in line, f"A page's only server is {SOME_SERVER}"
                done = hn(*on_a_budget(words), cwd=desk, input="")
                assert done.stdout or done.stderr


def test_the_training_settings_load():
    (text,) = blocks(DOCS / "reference" / "training-settings.md", "toml")
    assert Settings.from_dict(tomllib.loads(text)).games[0].auction == "first_price"


@pytest.mark.parametrize("page", ["reference/league.md", "guides/grades.md"])
def test_a_leagues_settings_load(page, tmp_path):
    (text,) = blocks(DOCS / page, "toml")
    (file := tmp_path / "tournament.toml").write_text(text, encoding="utf-8")
    assert LeagueSettings.load(file) != LeagueSettings.of(settings.TournamentSettings())


@pages_with(links)
def test_links_lead_somewhere(page):
    for link in links(page):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], link


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    listed = {DOCS / link.partition("#")[0] for link in links(index)}
    assert set(DOCS.rglob("*.md")) - listed == {index}


@pytest.fixture(scope="module")
def source():
    """The text of the packages, the examples and the benchmarks."""
    folders = (*ROOT.glob("hn_*"), *ROOT.glob("*/hn_*"), ROOT / "examples", ROOT / "benchmarks")
    return "\n".join(file.read_text("utf-8") for each in folders for file in each.rglob("*.py"))


def test_the_glossary_names_real_classes(source):
    named = set(re.findall(r"`([A-Z]\w+)`", (DOCS / "glossary.md").read_text("utf-8")))
    assert {"Source", "HandIn", "Submission", "Snapshot", "Entrant"} <= named
    assert named <= set(re.findall(r"^class (\w+)", source, re.M))


def test_the_source_points_to_real_pages(source):
    named = set(re.findall(r"docs/[\w/-]+\.md", source))
    assert named
    assert [page for page in named if not (ROOT / page).is_file()] == []
