"""A run's results in SQLite, written as they finish. docs/architecture.md gives the format."""

import io
import json
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hn_agents.file_names import RESULTS_FILE
from hn_env import InputError
from hn_env.support.files import replacing
from hn_env.support.formats import Format, NewerFormatError
from hn_env.support.text import printable
from hn_tournaments import old_releases
from hn_tournaments.faults import Fault, FaultCount, StoppedError
from hn_tournaments.logs import cut_log
from hn_tournaments.schedule.blocks import Blocks, Played

Facts = dict[str, Any]


FILE_NAME = RESULTS_FILE
# The facts are migrated as they are read, so that reading never changes a file.
FORMAT = Format[Facts]("results", [old_releases.name_the_design, old_releases.name_the_kind])
_APPLICATION_ID = int.from_bytes(b"HiHo")
# Seconds to wait for a reader, which takes minutes over the largest runs.
_PATIENCE = 900

_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT.version};
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE disqualified (
    turn INTEGER PRIMARY KEY, entrant INTEGER NOT NULL, faults INTEGER NOT NULL, json TEXT NOT NULL
);
CREATE TABLE units (
    key TEXT PRIMARY KEY, epoch INTEGER NOT NULL, position INTEGER NOT NULL,
    faults TEXT NOT NULL, arrays BLOB NOT NULL
);
CREATE INDEX units_in_order ON units (epoch, position);
CREATE TABLE logs (entrant INTEGER PRIMARY KEY, output BLOB NOT NULL);
CREATE TABLE probes (entrant INTEGER PRIMARY KEY, limits BLOB NOT NULL);
"""
# What SQLite says of a file that may be sound, but that can't be reached now.
_OUT_OF_REACH = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
)


class DamagedStoreError(InputError):
    """The file is not whole, so its tournament has to be played again."""


@contextmanager
def _replacing_store(path: Path) -> Iterator[Path]:
    """The new store appears whole or not at all."""
    with replacing(path) as draft:
        yield draft
        # A journal left by a killed run would be rolled back into the new file.
        Path(f"{path}-journal").unlink(missing_ok=True)


class Store:
    """Every read and write belongs inside `transaction()`."""

    def __init__(self, path: Path, durable: bool = True, draft: Path | None = None) -> None:
        self.path = path
        with self._explaining():
            self._db = sqlite3.connect(draft or path, timeout=_PATIENCE, isolation_level=None)
        self._durable = durable

    @classmethod
    def create(cls, path: Path, facts: Mapping[str, Any], durable: bool) -> "Store":
        with (
            _replacing_store(path) as draft,
            closing(cls(path, durable=False, draft=draft)) as store,
        ):
            with store._explaining():
                store._db.executescript(f"PRAGMA journal_mode = MEMORY; {_SCHEMA}")
            with store.transaction():
                store.set_facts(facts)
        return cls(path, durable)

    def copy_to(self, path: Path) -> None:
        with _replacing_store(path) as draft:
            shutil.copyfile(self.path, draft)

    @classmethod
    def open(cls, folder: Path) -> "Store":
        path = folder / FILE_NAME
        if not path.is_file():
            raise InputError(f"{folder} holds no tournament: it has no {FILE_NAME}.")
        store = cls(path)
        try:
            with store.reading():
                store._check()
        except BaseException:
            store.close()
            raise
        return store

    def _pragma(self, name: str) -> Any:
        return self._db.execute(f"PRAGMA {name}").fetchone()[0]

    def _check(self) -> None:
        if self._pragma("application_id") != _APPLICATION_ID:
            raise DamagedStoreError(f"{self.path} does not hold a tournament.")
        # SQLite reads the missing end of a page as zeros.
        if self.path.stat().st_size < self._pragma("page_count") * self._pragma("page_size"):
            raise ValueError("it is cut short")
        if self._pragma("integrity_check(1)") != "ok":
            raise ValueError("its pages don't fit together")

    def close(self) -> None:
        self._db.close()

    def _damaged(self, error: Exception) -> DamagedStoreError:
        cause = f"{error} is missing" if isinstance(error, LookupError) else str(error)
        return DamagedStoreError(
            f"{self.path} is damaged: {printable(cause[:200]).rstrip('.')}. "
            "Restore a copy of it, or play the tournament again."
        )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise StoppedError(
                    f"Can't write {self.path}: the disk is full or failing ({error}). What was "
                    "stored is safe."
                ) from None
            if code in _OUT_OF_REACH:
                raise StoppedError(f"Can't use {self.path}: {error}.") from None
            raise self._damaged(error) from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One inside another is part of it."""
        if self._db.in_transaction:
            yield
            return
        with self._explaining(), self._db:
            self._db.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'OFF'}")
            self._db.execute("BEGIN")
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A transaction in which whatever can't be made sense of counts as damage."""
        try:
            with self.transaction():
                yield
        except (DamagedStoreError, NewerFormatError, StoppedError, MemoryError):
            raise
        except Exception as error:
            raise self._damaged(error) from error

    def facts(self) -> Facts:
        facts = {name: json.loads(text) for name, text in self._db.execute("SELECT * FROM facts")}
        return FORMAT.upgrade(facts, self._pragma("user_version"), self.path)

    def set_facts(self, facts: Mapping[str, Any]) -> None:
        rows = [(name, json.dumps(value, default=asdict)) for name, value in facts.items()]
        self._db.executemany("REPLACE INTO facts VALUES (?, ?)", rows)

    def disqualified(self) -> dict[int, tuple[Fault, int]]:
        """In the order in which they went out."""
        rows = self._db.execute("SELECT entrant, json, faults FROM disqualified ORDER BY turn")
        return {
            number: (Fault.from_dict(json.loads(text)), faults) for number, text, faults in rows
        }

    def disqualify(self, entrant: int, fault: Fault, faults: int) -> None:
        row = (entrant, faults, json.dumps(asdict(fault)))
        self._db.execute("INSERT INTO disqualified VALUES (NULL, ?, ?, ?)", row)

    def put_unit(self, key: str, epoch: int, position: int, played: Played) -> None:
        arrays = _packed(members=played.members, habits=played.habits, **vars(played.blocks))
        faults = json.dumps([asdict(count) for count in played.counts])
        row = (key, epoch, position, faults, arrays)
        self._db.execute("REPLACE INTO units VALUES (?, ?, ?, ?, ?)", row)

    def unit(self, key: str) -> Played | None:
        row = self._db.execute("SELECT faults, arrays FROM units WHERE key = ?", (key,)).fetchone()
        return row and _played(*row)

    def units(self, epoch: int) -> Iterator[Played]:
        query = "SELECT faults, arrays FROM units WHERE epoch = ? ORDER BY position"
        return (_played(*row) for row in self._db.execute(query, (epoch,)))

    def forget_units(self) -> None:
        self._db.execute("DELETE FROM units")

    def add_logs(self, logs: Mapping[int, bytes]) -> None:
        for entrant, output in logs.items():
            row = self._db.execute(
                "SELECT output FROM logs WHERE entrant = ?", (entrant,)
            ).fetchone()
            before = row[0] if row else b""
            if output:
                kept = cut_log(before + output)
                self._db.execute("REPLACE INTO logs VALUES (?, ?)", (entrant, kept))

    def logs(self) -> dict[int, bytes]:
        return {entrant: bytes(log) for entrant, log in self._db.execute("SELECT * FROM logs")}

    def put_probe(self, entrant: int, limits: NDArray[Any]) -> None:
        row = (entrant, _packed(limits=limits))
        self._db.execute("REPLACE INTO probes VALUES (?, ?)", row)

    def probes(self) -> dict[int, NDArray[Any]]:
        """Only incremental standings keep these, for the entrants that they don't screen again."""
        rows = self._db.execute("SELECT * FROM probes")
        return {entrant: _unpacked(blob)["limits"] for entrant, blob in rows}


def _packed(**arrays: Any) -> bytes:
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    return archive.getvalue()


def _unpacked(blob: bytes) -> dict[str, Any]:
    with np.load(io.BytesIO(blob), allow_pickle=False) as archive:
        return dict(archive)


def _played(faults: str, blob: bytes) -> Played:
    arrays = _unpacked(blob)
    counts = [FaultCount.from_dict(each) for each in json.loads(faults)]
    members, habits = arrays.pop("members"), arrays.pop("habits")
    return Played(members, Blocks(**arrays), habits, counts)
