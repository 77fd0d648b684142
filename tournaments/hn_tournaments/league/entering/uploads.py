"""The queue of uploads. Each is on the disk, and ends in one final status.

Each is a row of the database, with its file in `uploads/ID/` until it is finished.
"""

import errno
import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from hn_env import InputError
from hn_tournaments.entrants import submissions
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.entering.entries import Entry, Version, read_entries
from hn_tournaments.league.entering.verdicts import lasting_part
from hn_tournaments.league.state import database
from hn_tournaments.league.state.database import Database
from hn_tournaments.league.state.folder import League

FOLDER = "uploads"
WITHDRAWN = "You are withdrawn from this league. Ask its organiser to restore you."

# Of an author's trials, the latest so many keep their files, and so can be entered.
KEPT_TRIALS = 3

UploadStatus = Literal["queued", "checking", "playing", "ranked", "tried", "refused", "superseded"]
RefusalKind = Literal["closed", "too_large", "too_often", "disk_full", "empty"]
OPEN = "status IN ('queued', 'checking', 'playing')"
UNFINISHED = f"{OPEN} AND NOT trial"
_MESSAGES = {
    "queued": "It is waiting its turn.",
    "checking": "It is being checked.",
    "playing": "It is playing its matches.",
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
    status: UploadStatus
    message: str = ""
    version: int | None = None
    rank: int | None = None
    notes: list[str] = field(default_factory=list)
    check: dict[str, Any] | None = None
    author: int = 0
    entrant: str = ""
    """Its author's name on the leaderboard, which alone may be shown to others."""
    slow: bool = False
    """Whether it is checked apart, so that it holds up nobody else."""
    is_trial: bool = False
    trial: dict[str, Any] | None = None
    """The row of the leaderboard that a trial would get."""
    entrants: int | None = None
    """How many were ranked in that trial."""
    standing: dict[str, Any] | None = None
    """The row that its author had at the time, with its `version`."""
    log: str = ""
    fault: dict[str, str] | None = None
    """What a trial printed in its matches, and its first fault there."""

    @property
    def finished(self) -> bool:
        return self.status in ("ranked", "tried", "refused", "superseded")

    @property
    def summary(self) -> str:
        return lasting_part(self.message, self.notes)

    def to_dict(self) -> dict[str, Any]:
        values = {**asdict(self), "at": self.at.isoformat(), "finished": self.finished}
        del values["author"]
        return values


def as_version(
    db: Database, entry: Entry, at: datetime, digest: str | None, same_as: int | None
) -> Version:
    """The version that an upload would be, as far as its lateness goes.

    Sending again what came in time is no more late than going back to it.
    """
    if same_as:
        return entry.return_to(same_as, at)
    query = "SELECT * FROM uploads WHERE participant = ? AND NOT trial ORDER BY turn DESC"
    for row in db.execute(query, (entry.author.id,)) if entry.came_late(at) else ():
        then = datetime.fromisoformat(row["at"])
        if row["digest"] == digest and not entry.came_late(then):
            if row["status"] in ("queued", "checking"):
                return Version(0, then)
            if number := json.loads(row["outcome"]).get("version"):
                return entry.return_to(number, at)
    return Version(0, at)


def version_repeated(league: League, entry: Entry, upload: Upload) -> int | None:
    """The one that it goes back to, or that the same bytes became when they came in time.

    A later release may make another program of the same notebook, so the files can't tell.
    """
    with database.reading(league.folder) as db:
        (digest,) = db.execute("SELECT digest FROM uploads WHERE id = ?", (upload.id,)).fetchone()
        return as_version(db, entry, upload.at, digest, upload.same_as).same_as


def from_row(db: Database, entry: Entry, row: sqlite3.Row) -> Upload:
    at, outcome = datetime.fromisoformat(row["at"]), json.loads(row["outcome"])
    version = entry.version(outcome.get("version"))
    version = version or as_version(db, entry, at, row["digest"], row["same_as"])
    return Upload(
        **{key: row[key] for key in ("id", "filename", "same_as", "status")},
        **{"message": _MESSAGES.get(row["status"], ""), **outcome},
        name=entry.author.name,
        at=at,
        late=not row["trial"] and entry.is_late(version),
        author=entry.author.id,
        entrant=entry.author.entrant,
        slow=bool(row["slow"]),
        is_trial=bool(row["trial"]),
    )


def _select(league: League, condition: str, *values: object) -> list[Upload]:
    settings = league.sound_settings()
    with database.reading(league.folder) as db:
        query = f"SELECT * FROM uploads WHERE {condition} ORDER BY turn"
        rows = db.execute(query, values).fetchall()
        authors = {row["participant"] for row in rows}
        entries = {id: read_entries(db, settings, id)[id] for id in authors}
        return [from_row(db, entries[row["participant"]], row) for row in rows]


def find_upload(league: League, id: str) -> Upload | None:
    return next(iter(_select(league, "id = ?", id)), None)


def uploads_of(league: League, author: int, with_trials: bool = False) -> list[Upload]:
    """Newest first."""
    return _select(league, "participant = ? AND (NOT trial OR ?)", author, with_trials)[::-1]


def waiting_trials(league: League) -> list[Upload]:
    """Oldest first."""
    return _select(league, f"{OPEN} AND trial")


def queue(league: League) -> list[Upload]:
    """The unfinished uploads, oldest first."""
    return _select(league, UNFINISHED)


def file_of(league: League, upload: Upload) -> Path:
    return league.folder / FOLDER / upload.id / upload.filename


def is_waiting(db: Database, id: str) -> bool:
    """Whether an upload still needs its check."""
    query = "SELECT 1 FROM uploads WHERE id = ? AND status IN ('queued', 'checking')"
    return bool(db.execute(query, (id,)).fetchone())


def advance(db: Database, upload: Upload, status: UploadStatus, **outcome: Any) -> None:
    """A final status is never changed."""
    db.execute(
        f"UPDATE uploads SET status = ?, outcome = ? WHERE id = ? AND {OPEN}",
        (status, json.dumps(outcome), upload.id),
    )


def _spent_folders(db: Database, league: League) -> list[Path]:
    later = "status = 'tried' AND participant = u.participant AND turn > u.turn"
    kept = f"status = 'tried' AND (SELECT count(*) FROM uploads WHERE {later}) < {KEPT_TRIALS}"
    query = f"SELECT id FROM uploads u WHERE {OPEN} OR ({kept})"
    needed = {id for (id,) in db.execute(query)}
    return [each for each in (league.folder / FOLDER).glob("*") if each.name not in needed]


def clear_finished(league: League) -> None:
    """Delete the files of finished uploads, and of any that a kill cut off before their row."""
    with database.reading(league.folder) as db:
        if not _spent_folders(db, league):
            return
    # Again while writing, which keeps new uploads out.
    with database.writing(league.folder) as db:
        spent = _spent_folders(db, league)
    for folder in spent:
        shutil.rmtree(folder, ignore_errors=True)


def size_of(path: Path) -> int:
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file())


def over_quota(league: League, settings: LeagueSettings, entry: Entry, more: int) -> str | None:
    """Why a participant may not store `more` bytes, if they may not."""
    versions = (league.folder / submissions.FOLDER / entry.author.folder).glob("v*")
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
