"""A copy of a league that is whole, even while its server runs."""

import logging
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from hn_agents.file_names import RESULTS_FILE
from hn_env import InputError
from hn_tournaments.entrants import submissions
from hn_tournaments.league.entering import uploads
from hn_tournaments.league.state import database, round_files
from hn_tournaments.league.state.folder import League, PathText

# These must agree with each other, so they are copied while nobody can change the database.
_TOGETHER = (database.FILE_NAME, RESULTS_FILE, uploads.FOLDER, round_files.FINAL)


def backup(folder: PathText, to: PathText) -> Path:
    """Copy a league to a new folder, as `hn league backup` does. It never waits for matches.

    The copy is a league itself. To restore it, serve it, or put it in the place of the original.
    """
    league, target = League.open(folder), Path(to).expanduser()
    home = league.folder.resolve()
    if target.exists():
        raise InputError(f"{target} exists already. Name a new folder for the backup.")
    if target.resolve().is_relative_to(home):
        raise InputError(f"{target} is inside the league. Keep a backup somewhere else.")
    for text in league.settings().baselines:
        if not (home / Path(text).expanduser()).resolve().is_relative_to(home):
            logging.getLogger(__name__).warning(
                "%s lies outside the league, and is left out.", text
            )
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".backup-", dir=target.parent) as scratch:
        (draft := Path(scratch, "league")).mkdir()
        shutil.copymode(home, draft)
        with database.writing(home):
            for name in _TOGETHER:
                _copy(home / name, draft / name)
        # A version never changes, and the copy's database takes in any that has come since.
        for path in home.iterdir():
            if path.name not in _TOGETHER:
                _copy(path, draft / path.name)
        submissions.flush(*draft.rglob("*"), draft)
        draft.rename(target)
    return target


def _copy(path: Path, copy: Path) -> None:
    """Without the locks, drafts and working copies, whose names all start with a dot."""
    if path.name.startswith(".") or path.name.endswith(".sqlite-journal"):
        return
    try:
        if path.is_dir():
            copy.mkdir()
            for each in path.iterdir():
                _copy(each, copy / each.name)
        elif path.name == database.FILE_NAME or path.match(f"{round_files.FINAL}/{RESULTS_FILE}"):
            _copy_database(path, copy)
        else:
            shutil.copy2(path, copy)
    except FileNotFoundError:
        # As a finished upload's file, or a log that a run is replacing.
        if path.exists():
            raise


def _copy_database(path: Path, copy: Path) -> None:
    """One that is written in place, and so may be half way through a change."""
    try:
        with (
            closing(sqlite3.connect(path, timeout=120)) as db,
            closing(sqlite3.connect(copy)) as new,
        ):
            db.backup(new)
    except sqlite3.Error as error:
        raise InputError(f"Can't copy {path}: {error}.") from None
