"""`league.sqlite`: the participants, the uploads and the standings over time.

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

FILE_NAME = "league.sqlite"
FORMAT = Format[sqlite3.Connection]("league")

Ledger = sqlite3.Connection

_SCHEMA = """
CREATE TABLE revision (number INTEGER NOT NULL);
INSERT INTO revision VALUES (0);
CREATE TABLE participants (
    name TEXT PRIMARY KEY, person TEXT NOT NULL, token_hash TEXT UNIQUE, refusal TEXT
);
CREATE TABLE attempts (name TEXT NOT NULL, seconds REAL NOT NULL);
CREATE TABLE uploads (
    turn INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, name TEXT NOT NULL, filename TEXT NOT NULL,
    digest TEXT NOT NULL, bytes INTEGER NOT NULL, at TEXT NOT NULL, late INTEGER NOT NULL,
    same_as INTEGER, status TEXT NOT NULL, outcome TEXT NOT NULL DEFAULT '{}'
);
CREATE INDEX uploads_by_name ON uploads (name);
CREATE INDEX uploads_by_status ON uploads (status);
CREATE TABLE rounds (round INTEGER PRIMARY KEY, at TEXT NOT NULL, field TEXT NOT NULL);
CREATE TABLE places (
    round INTEGER NOT NULL, name TEXT NOT NULL, version INTEGER, rank INTEGER NOT NULL,
    margin REAL NOT NULL, win_share REAL NOT NULL, PRIMARY KEY (round, name)
) WITHOUT ROWID;
CREATE TABLE outcomes (
    name TEXT NOT NULL, version INTEGER NOT NULL, row TEXT NOT NULL, log TEXT NOT NULL, fault TEXT,
    PRIMARY KEY (name, version)
)
"""


@contextmanager
def reading(folder: Path) -> Iterator[Ledger]:
    """A league that has no ledger yet reads as if it had an empty one."""
    path = folder / FILE_NAME
    with _transaction(path, "BEGIN", in_memory=not path.exists()) as ledger:
        yield ledger


@contextmanager
def writing(folder: Path) -> Iterator[Ledger]:
    with _transaction(folder / FILE_NAME, "BEGIN IMMEDIATE") as ledger:
        yield ledger
        ledger.execute("UPDATE revision SET number = number + 1")


@contextmanager
def _transaction(path: Path, begin: str, in_memory: bool = False) -> Iterator[Ledger]:
    try:
        target = ":memory:" if in_memory else path
        with closing(sqlite3.connect(target, timeout=120, isolation_level=None)) as ledger, ledger:
            ledger.row_factory = sqlite3.Row
            if _version(ledger) != FORMAT.version:
                _prepare(ledger, path)
            ledger.execute(begin)
            yield ledger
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


def _version(ledger: Ledger) -> int:
    version: int = ledger.execute("PRAGMA user_version").fetchone()[0]
    return version


def _prepare(ledger: Ledger, path: Path) -> None:
    ledger.execute("BEGIN IMMEDIATE")
    # Read again, since another process may have got here first.
    if found := _version(ledger):
        FORMAT.upgrade(ledger, found, path)
    else:
        for statement in _SCHEMA.split(";"):
            ledger.execute(statement)
    ledger.execute(f"PRAGMA user_version = {FORMAT.version}")
    ledger.commit()
