"""A league's bulky version is copied and hashed once, however many runs it plays in."""

import pytest

from classroom import bot_file
from hn_tournaments.entrants import working_copies
from hn_tournaments.entrants.intake import Intake


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setattr(working_copies, "BULKY_FILES", 1)
    folder = bot_file(tmp_path / "submissions/north/v1/files/mine/bot.py", "return 1").parent
    (folder / "table.txt").write_text("1 2 3")
    return folder


def taken(stored, run, **options):
    """The copy and the digest that a run gets, and whether that copy is the run's own."""
    (scratch := stored.parents[4] / run).mkdir()
    (snapshot,) = Intake(scratch, **options).one(stored)
    return scratch / snapshot.copy, snapshot.digest, any(scratch.iterdir())


def test_a_later_run_reads_none_of_its_files(stored, monkeypatch):
    copy, digest, _ = taken(stored, "first")
    assert taken(stored, "for a cluster", shipped=True)[1:] == (digest, True)
    monkeypatch.delattr("shutil.copyfile")
    monkeypatch.delattr("hashlib.file_digest")
    assert taken(stored, "second") == (copy, digest, False)
    assert len(Intake(stored.parents[4]).one(stored.parents[1])) == 1


def test_an_edit_of_the_stored_files_is_noticed(stored):
    before, digest, _ = taken(stored, "first")
    (stored / "table.txt").write_text("1 2 3 4")
    after, new_digest, _ = taken(stored, "second")
    assert new_digest != digest
    assert [(copy / "table.txt").read_text() for copy in (before, after)] == ["1 2 3", "1 2 3 4"]


def test_what_a_bot_writes_in_its_folder_does_not_reach_the_next_run(stored):
    copy, digest, _ = taken(stored, "first")
    (copy / "memory.txt").write_text("What I learned.")
    copy, same, own = taken(stored, "second")
    assert (same, own, (copy / "memory.txt").exists()) == (digest, True, False)
