"""The cells that do nothing in a checkout: installing from a kit, and sending to a server.

Colab is a stand-in here: a `google.colab` whose upload gives one file, in a Python that has our
libraries but not High Hopes. pip is real, and asks no index.
"""

import os
import subprocess
import sysconfig
import venv
from pathlib import Path
from zipfile import ZipFile

import httpx
import nbformat
import pytest

from classroom import bot_file, served
from cli import ROOT
from hn_tournaments import league
from leagues import small_league

NOTEBOOK = """
import sys, types
from IPython.core.interactiveshell import InteractiveShell

cell, uploaded = sys.argv[1:]
if uploaded:
    sys.modules["google.colab"] = colab = types.ModuleType("google.colab")
    colab.files = types.SimpleNamespace(upload=lambda: {uploaded: b""})
InteractiveShell.instance().run_cell(cell).raise_error()
import hn_env
print("Imported", hn_env.__file__)
"""


def cell(notebook, id):
    (path,) = (ROOT / "tutorials").glob(f"{notebook}-*.ipynb")
    return next(each.source for each in nbformat.read(path, as_version=4).cells if each.id == id)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    cup = small_league(folder / "league", baselines=["half", "pacer"])
    (invitation,) = league.invite(cup.folder, "North")
    with served("serve", cup.folder, "--trusted", cwd=folder) as address:
        yield address, invitation.token


@pytest.fixture
def install(tmp_path):
    """Runs a notebook's first cell in a new Python, and gives all that it said."""
    venv.create(tmp_path / "python", symlinks=True)
    (site,) = tmp_path.glob("python/lib/*/site-packages")
    for library in Path(sysconfig.get_path("purelib")).iterdir():
        if "high_hopes" not in library.name:
            (site / library.name).symlink_to(library)

    def run(notebook, source="", uploaded=""):
        code = cell(notebook, "install").replace('SOURCE = ""', f"SOURCE = {source!r}")
        done = subprocess.run(
            [tmp_path / "python/bin/python", "-c", NOTEBOOK, code, uploaded],
            cwd=tmp_path,
            # By a quirk of pip's, this 0 turns compiling off.
            env=os.environ | {"PIP_NO_INDEX": "1", "PIP_NO_COMPILE": "0", "IPYTHONDIR": "ipython"},
            capture_output=True,
            text=True,
        )
        return (done.stdout + done.stderr).replace(str(site), "SITE")

    return run


def test_the_first_and_last_notebooks_set_up_alike():
    assert cell(1, "install") == cell(3, "install")


def test_an_uploaded_kit_is_installed_once(install, server, tmp_path):
    kit = httpx.get(f"{server[0]}/starter-kit.zip", timeout=None).content
    (tmp_path / "starter-kit (1).zip").write_bytes(kit)
    assert "Imported SITE/hn_env" in install(1, uploaded="starter-kit (1).zip")
    assert install(1, uploaded="missing.zip").startswith("Imported SITE/hn_env")


def test_a_leagues_kit_is_fetched_and_training_asks_for_more(install, server, tmp_path):
    assert "Imported SITE/hn_env" in install(1, source=f"{server[0]}/")
    for link in tmp_path.glob("python/lib/*/site-packages/stable_baselines3*"):
        link.unlink()
    said = install(2, source=f"{server[0]}/starter-kit.zip")
    assert "No matching distribution found for stable-baselines3" in said


def test_without_a_kit_it_says_what_is_needed(install, tmp_path):
    assert "Set SOURCE to" in install(1)
    ZipFile(tmp_path / "notes.zip", "w").close()
    assert "notes.zip is not a starter kit" in install(1, uploaded="notes.zip")


def test_the_last_cell_sends_a_trial_and_then_an_entry(server, tmp_path, monkeypatch, capsys):
    address, token = server
    bot_file(tmp_path / "tutorial_bot.py", "return 3")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("getpass.getpass", lambda prompt: token)
    code = cell(3, "server").replace('ADDRESS = ""', f"ADDRESS = {address!r}")
    exec(code, {})
    assert "It would rank" in capsys.readouterr().out
    exec(code.replace("TRIAL = True", "TRIAL = False"), {})
    assert "accepted as version 1" in capsys.readouterr().out
