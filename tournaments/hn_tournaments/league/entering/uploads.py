"""The queue of uploads. One that `receive` returns is on the disk, and ends in one final status.

Each is a row of the ledger, with its file in `uploads/ID/` until it is finished.
"""

import errno
import hashlib
import json
import math
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

from hn_env import InputError
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.submissions import DamagedError, flush, nearest_valid_name
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.deadline import now
from hn_tournaments.league.entering.closing import FROZEN, is_late, late_refusal
from hn_tournaments.league.state import ledger
from hn_tournaments.league.state.folder import League

FOLDER = "uploads"
WITHDRAWN = "You are withdrawn from this league. Ask its organiser to restore you."
_HOUR = 3600

Status = Literal["queued", "checking", "playing", "ranked", "refused", "superseded"]
RefusalKind = Literal["closed", "too_large", "too_often", "disk_full", "empty"]
_UNFINISHED = "status IN ('queued', 'checking', 'playing')"
_MESSAGES = {
    "queued": "It is waiting its turn.",
    "checking": "It is being checked.",
    "superseded": "A newer upload of yours took its place.",
}


class UploadRefused(InputError):
    """Nothing was stored. `retry_after` is in seconds."""

    def __init__(self, kind: RefusalKind, message: str, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.kind, self.retry_after = kind, retry_after


@dataclass(frozen=True)
class Upload:
    id: str
    name: str
    filename: str
    at: datetime
    """When it had wholly arrived, which decides whether it is late."""
    late: bool
    same_as: int | None
    """The stored version that it goes back to, in place of a file."""
    status: Status
    message: str = ""
    version: int | None = None
    rank: int | None = None
    notes: list[str] = field(default_factory=list)
    check: dict[str, Any] | None = None

    @property
    def finished(self) -> bool:
        return self.status in ("ranked", "refused", "superseded")

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "at": self.at.isoformat(), "finished": self.finished}


def _upload(row: sqlite3.Row) -> Upload:
    outcome = {"message": _MESSAGES.get(row["status"], ""), **json.loads(row["outcome"])}
    about = (row["id"], row["name"], row["filename"], datetime.fromisoformat(row["at"]))
    return Upload(*about, bool(row["late"]), row["same_as"], row["status"], **outcome)


def _select(league: League, condition: str, *values: str) -> list[Upload]:
    with ledger.reading(league.folder) as book:
        rows = book.execute(f"SELECT * FROM uploads WHERE {condition} ORDER BY turn", values)
        return [_upload(row) for row in rows]


def find_upload(league: League, id: str) -> Upload | None:
    return next(iter(_select(league, "id = ?", id)), None)


def uploads_of(league: League, name: str) -> list[Upload]:
    """Newest first."""
    return _select(league, "name = ?", name)[::-1]


def queue(league: League) -> list[Upload]:
    """The unfinished uploads, oldest first."""
    return _select(league, _UNFINISHED)


def file_of(league: League, upload: Upload) -> Path:
    return league.folder / FOLDER / upload.id / upload.filename


def advance(book: ledger.Ledger, upload: Upload, status: Status, **outcome: Any) -> None:
    """A final status is never changed."""
    book.execute(
        f"UPDATE uploads SET status = ?, outcome = ? WHERE id = ? AND {_UNFINISHED}",
        (status, json.dumps(outcome), upload.id),
    )


def clear_finished(league: League) -> None:
    """Delete the files of finished uploads, and of any that a kill cut off before their row."""
    if not any((league.folder / FOLDER).glob("*")):
        return
    # Writing, which keeps `receive` out meanwhile.
    with ledger.writing(league.folder) as book:
        needed = {id for (id,) in book.execute(f"SELECT id FROM uploads WHERE {_UNFINISHED}")}
        spent = [each for each in (league.folder / FOLDER).iterdir() if each.name not in needed]
    for folder in spent:
        shutil.rmtree(folder, ignore_errors=True)


def size_of(path: Path) -> int:
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file())


def over_quota(league: League, settings: LeagueSettings, name: str, more: int) -> str | None:
    """Why a participant may not store `more` bytes, if they may not."""
    versions = (league.folder / submissions.FOLDER / name).glob("v*")
    if sum(map(size_of, versions)) + more <= settings.uploads.disk_mb << 20:
        return None
    return (
        f"With it, your files would pass the {settings.uploads.disk_mb} MB that each "
        "participant may store. Send less, or ask the organiser for more room."
    )


@contextmanager
def refusing_when_full() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO):
            raise
        message = "The league's disk is full, so nothing was stored. Tell its organiser."
        raise UploadRefused("disk_full", message) from error


def _closed(league: League, settings: LeagueSettings, name: str, at: datetime) -> str | None:
    if league.frozen:
        return FROZEN
    if submissions.is_withdrawn(league.folder, name):
        return WITHDRAWN
    return late_refusal(settings, is_late(settings, at))


def _latest_unfinished(book: ledger.Ledger, name: str) -> sqlite3.Row | None:
    latest = "SELECT max(turn) FROM uploads WHERE name = ?"
    query = f"SELECT * FROM uploads WHERE turn = ({latest}) AND {_UNFINISHED}"
    row: sqlite3.Row | None = book.execute(query, (name,)).fetchone()
    return row


@dataclass(frozen=True)
class Permit:
    """Leave to send one upload."""

    league: League
    settings: LeagueSettings
    name: str

    @property
    def max_bytes(self) -> int:
        return self.settings.uploads.max_bytes

    def too_large(self) -> UploadRefused:
        most = self.settings.uploads.max_mb
        return UploadRefused("too_large", f"An upload may be at most {most} MB.")

    def receive(self, filename: str, path: Path) -> Upload:
        """Move the file at `path`, which lies in the league's `arrivals`, into the queue."""
        at, size = now(), path.stat().st_size
        if size > self.max_bytes:
            raise self.too_large()
        if not size:
            raise UploadRefused("empty", "The file is empty.")
        with refusing_when_full(), path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
            flush(path)
        # As Windows reads it, so that both kinds of slash part a folder from the file.
        sent = PureWindowsPath(filename)
        filename = nearest_valid_name(sent.stem) + nearest_valid_name(f"_{sent.suffix[:14]}")[1:]
        return self._enqueue(filename, digest, size, at, path)

    def _enqueue(
        self, filename: str, digest: str, size: int, at: datetime, what: Path | int
    ) -> Upload:
        league, name, id = self.league, self.name, secrets.token_hex(8)
        folder = league.folder / FOLDER / id
        try:
            with refusing_when_full(), ledger.writing(league.folder) as book:
                before = _latest_unfinished(book, name)
                if before and (before["filename"], before["digest"]) == (filename, digest):
                    return _upload(before)
                if problem := _closed(league, self.settings, name, at):
                    raise UploadRefused("closed", problem)
                query = f"SELECT total(bytes) FROM uploads WHERE name = ? AND {_UNFINISHED}"
                (waiting,) = book.execute(query, (name,)).fetchone()
                if problem := over_quota(league, self.settings, name, waiting + size):
                    raise UploadRefused("too_large", problem)
                if isinstance(what, Path):
                    folder.mkdir(parents=True)
                    what.replace(folder / filename)
                    flush(folder, *folder.parents[:2])
                late, same_as = (
                    is_late(self.settings, at),
                    what if isinstance(what, int) else None,
                )
                book.execute(
                    "INSERT INTO uploads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 'queued', '{}')",
                    (id, name, filename, digest, size, at.isoformat(), late, same_as),
                )
        except InputError:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return Upload(id, name, filename, at, late, same_as, "queued", _MESSAGES["queued"])


def permit_upload(league: League, name: str) -> Permit:
    """Asked before the file is read. Each try counts, so failed ones can't flood the server."""
    settings, at = league.settings(), now()
    most, seconds = settings.uploads.per_hour, at.timestamp()
    with refusing_when_full(), ledger.writing(league.folder) as book:
        # One who lost the connection just before the deadline may ask after the same upload.
        if (problem := _closed(league, settings, name, at)) and not _latest_unfinished(book, name):
            raise UploadRefused("closed", problem)
        book.execute("DELETE FROM attempts WHERE seconds <= ?", (seconds - _HOUR,))
        query = "SELECT count(*), min(seconds) FROM attempts WHERE name = ?"
        tries, first = book.execute(query, (name,)).fetchone()
        if tries >= most:
            wait = math.ceil(first + _HOUR - seconds)
            message = f"You may upload {most} times an hour. Try again in {-(-wait // 60)} min."
            raise UploadRefused("too_often", message, wait)
        book.execute("INSERT INTO attempts VALUES (?, ?)", (name, seconds))
    return Permit(league, settings, name)


def go_back(league: League, name: str, version: int) -> Upload:
    """Queue an earlier version. It is handed in anew, under the same deadline and limits."""
    try:
        size = size_of(Path(submissions.read(league.folder, name, version).source.location))
    except DamagedError:
        raise UploadRefused("empty", f"You have no version {version} to go back to.") from None
    return permit_upload(league, name)._enqueue(f"version {version}", "", size, now(), version)
