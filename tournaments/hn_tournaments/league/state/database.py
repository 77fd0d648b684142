"""`league.sqlite`, which owns a league's people, versions, queue and rounds.

Every use is one short transaction on a connection of its own, so any number of threads and
processes can share a league, and none of them waits for a match.
"""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hn_env import InputError
from hn_env.support.formats import Format
from hn_tournaments.league.state import old_releases, recovery
from hn_tournaments.league.state.schema import create_tables

FILE_NAME = "league.sqlite"

Database = sqlite3.Connection


def _format(folder: Path) -> Format[Database]:
    return Format("league", [lambda db: old_releases.under_ids(db, folder)])


VERSION = _format(Path()).version


@contextmanager
def reading(folder: Path) -> Iterator[Database]:
    """A league that has no database is read from its folders, and is left as it is."""
    with _transaction(folder, "BEGIN", in_memory=not (folder / FILE_NAME).exists()) as db:
        yield db


@contextmanager
def writing(folder: Path) -> Iterator[Database]:
    with _transaction(folder, "BEGIN IMMEDIATE") as db:
        yield db
        db.execute("UPDATE revision SET number = number + 1")


def catch_up(folder: Path, create: bool = False) -> None:
    """Take in what a kill, an older copy of the database or the organiser left in the folders.

    With `create`, a league that has no database gets one, which is quicker to read than they are.
    """
    behind = create
    if (folder / FILE_NAME).exists():
        with reading(folder) as db:
            behind = recovery.is_behind(db, folder)
    if behind:
        with writing(folder) as db:
            recovery.take_in(db, folder)


@contextmanager
def _transaction(folder: Path, begin: str, in_memory: bool = False) -> Iterator[Database]:
    path = folder / FILE_NAME
    try:
        target = ":memory:" if in_memory else path
        with closing(sqlite3.connect(target, timeout=120, isolation_level=None)) as db:
            if _version(db) not in (0, VERSION) and not os.access(path, os.W_OK):
                # An archived league of an earlier release is upgraded in memory.
                with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
                    db.backup(copy)
                    yield from _begun(copy, folder, begin)
            else:
                yield from _begun(db, folder, begin)
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            cause = errno.ENOSPC if code == sqlite3.SQLITE_FULL else errno.EIO
            raise OSError(cause, os.strerror(cause), str(path)) from None
        damaged = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        advice = (
            " Put back a copy of it. If you have none, delete it and invite everyone again: the "
            "versions are safe, and only the tokens, the queue and the history are lost."
        )
        raise InputError(f"Can't use {path}: {error}.{advice * damaged}") from None


def _begun(db: Database, folder: Path, begin: str) -> Iterator[Database]:
    db.row_factory = sqlite3.Row
    with db:
        if _version(db) != VERSION:
            _prepare(db, folder)
        db.execute("PRAGMA foreign_keys = ON")
        db.execute(begin)
        yield db


def _version(db: Database) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    return version


def _prepare(db: Database, folder: Path) -> None:
    """In one transaction, which writes no other file, so a kill leaves the league as it was."""
    db.execute("BEGIN IMMEDIATE")
    # Read again, since another process may have got here first.
    if found := _version(db):
        _format(folder).upgrade(db, found, folder / FILE_NAME)
    else:
        create_tables(db)
        recovery.rebuild(db, folder)
    db.execute(f"PRAGMA user_version = {VERSION}")
    db.commit()
