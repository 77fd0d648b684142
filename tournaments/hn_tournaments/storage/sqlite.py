"""A run's results in SQLite, written as they finish. docs/architecture.md gives the format."""

import io
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from hn_agents.file_names import RESULTS_FILE
from hn_env import InputError
from hn_tournaments.faults import Fault, FaultCount
from hn_tournaments.schedule.blocks import Blocks, Played
from hn_tournaments.settings import MAX_LOG

FILE_NAME = RESULTS_FILE
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"HiHo")

_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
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
"""


class Store:
    """Every read and write belongs inside `transaction()`."""

    def __init__(self, path: Path, durable: bool = True) -> None:
        self.path = path
        with self._explaining():
            self._db = sqlite3.connect(path, timeout=120, isolation_level=None)
            self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")

    @classmethod
    def create(cls, path: Path, facts: Mapping[str, Any], durable: bool) -> "Store":
        """The file appears whole or not at all, and only then replaces what was there."""
        draft = path.with_name(f".{path.name}.new")
        draft.unlink(missing_ok=True)
        store = cls(draft, durable=False)
        try:
            with store._explaining():
                store._db.executescript(_SCHEMA)
            with store.transaction():
                store.set_facts(facts)
            store.close()
            # A journal left by a killed run would be rolled back into the new file.
            Path(f"{path}-journal").unlink(missing_ok=True)
            draft.replace(path)
        finally:
            store.close()
            draft.unlink(missing_ok=True)
        return cls(path, durable)

    @classmethod
    def open(cls, folder: Path) -> "Store":
        path = folder / FILE_NAME
        if not path.is_file():
            raise InputError(f"{folder} holds no tournament: it has no {FILE_NAME}.")
        store = cls(path)
        with store.transaction():
            ours = store._db.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID
            version = store._db.execute("PRAGMA user_version").fetchone()[0]
        if not ours or version > FORMAT_VERSION:
            store.close()
            why = f"has format {version}, from a later release. Upgrade to read it"
            raise InputError(f"{path} {why if ours else 'does not hold a tournament'}.")
        return store

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, BadZipFile) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise InputError(
                    f"Can't write {self.path}: the disk is full or failing ({error}). What was "
                    "stored is safe. Make room, and a run with --out can go on with --resume."
                ) from None
            raise InputError(f"Can't use {self.path}: {error}.") from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._explaining(), self._db:
            self._db.execute("BEGIN")
            yield

    def facts(self) -> dict[str, Any]:
        return {name: json.loads(text) for name, text in self._db.execute("SELECT * FROM facts")}

    def set_facts(self, facts: Mapping[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in facts.items()]
        self._db.executemany("REPLACE INTO facts VALUES (?, ?)", rows)

    def disqualified(self) -> dict[int, tuple[Fault, int]]:
        """In the order in which they went out."""
        rows = self._db.execute("SELECT entrant, json, faults FROM disqualified ORDER BY turn")
        return {entrant: (Fault(**json.loads(text)), faults) for entrant, text, faults in rows}

    def disqualify(self, entrant: int, fault: Fault, faults: int) -> None:
        row = (entrant, faults, json.dumps(asdict(fault)))
        self._db.execute("INSERT INTO disqualified VALUES (NULL, ?, ?, ?)", row)

    def put_unit(self, key: str, epoch: int, position: int, played: Played) -> None:
        arrays = io.BytesIO()
        np.savez(arrays, members=played.members, habits=played.habits, **vars(played.blocks))
        faults = json.dumps([asdict(count) for count in played.counts])
        row = (key, epoch, position, faults, arrays.getvalue())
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
            if output and len(before) <= MAX_LOG:
                kept = (before + output)[: MAX_LOG + 1]
                self._db.execute("REPLACE INTO logs VALUES (?, ?)", (entrant, kept))

    def logs(self) -> dict[int, bytes]:
        return dict(self._db.execute("SELECT * FROM logs"))


def _played(faults: str, blob: bytes) -> Played:
    with np.load(io.BytesIO(blob), allow_pickle=False) as archive:
        arrays = dict(archive)
    counts = [
        FaultCount(each["decisions"], each["faults"], each["first"] and Fault(**each["first"]))
        for each in json.loads(faults)
    ]
    members, habits = arrays.pop("members"), arrays.pop("habits")
    return Played(members, Blocks(**arrays), habits, counts)
