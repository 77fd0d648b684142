"""Taking an upload in, unless the league is closed to its author or a limit is reached."""

import hashlib
import math
import secrets
import shutil
import sqlite3
import tempfile
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PureWindowsPath

from hn_env import InputError
from hn_tournaments.entrants.submissions import DamagedError, flush, nearest_valid_name
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.deadline import now
from hn_tournaments.league.entering import uploads
from hn_tournaments.league.entering.entries import FROZEN, Entry, Version, entry_of, read_entries
from hn_tournaments.league.entering.uploads import Upload, UploadRefused, refusing_when_full
from hn_tournaments.league.state import database
from hn_tournaments.league.state.database import Database
from hn_tournaments.league.state.folder import League

HOUR = 3600
NO_TRIALS = "This league takes no trials."
# An upload above either takes so long to unpack and to store that it has the slow lane.
_BULKY_BYTES, _BULKY_FILES = 20 * 2**20, 1_000


def closed(league: League, entry: Entry, version: Version | None) -> str | None:
    """Why the league won't take this version from its author, or with None a trial, if it won't."""
    if league.frozen:
        return FROZEN
    if entry.author.withdrawn or entry.author.removed:
        return uploads.WITHDRAWN
    return entry.late_refusal(version) if version else None


def closed_to(league: League, entry: Entry, trial: bool = False) -> str | None:
    """Why the league would refuse anything new from this author now, if it would."""
    if trial and not league.settings().uploads.trials_per_hour:
        return NO_TRIALS
    return closed(league, entry, None if trial else Version(0, now()))


def _latest_unfinished(db: Database, author: int, trial: bool) -> sqlite3.Row | None:
    latest = "SELECT max(turn) FROM uploads WHERE participant = ? AND trial = ?"
    query = f"SELECT * FROM uploads WHERE turn = ({latest}) AND {uploads.OPEN}"
    row: sqlite3.Row | None = db.execute(query, (author, trial)).fetchone()
    return row


def require_quota(used: Sequence[float], most: int, seconds: float, allowed: str) -> None:
    """Raise if `most` were `used` in the hour before `seconds`. All are times since 1970."""
    recent = sorted(each for each in used if each > seconds - HOUR)
    if len(recent) >= most:
        wait = math.ceil(recent[-most] + HOUR - seconds)
        message = f"You may {allowed} {most} times an hour. Try again in {-(-wait // 60)} min."
        raise UploadRefused("too_often", message, wait)


def _is_bulky(path: Path) -> bool:
    if path.stat().st_size > _BULKY_BYTES:
        return True
    # Whatever is wrong with an archive is for its check to say.
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        return len(archive.infolist()) > _BULKY_FILES
    return False


@dataclass(frozen=True)
class Permit:
    """Leave to send one upload."""

    league: League
    settings: LeagueSettings
    author: int
    trial: bool = False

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
        return self._enqueue(filename, digest, size, at, path, _is_bulky(path))

    def _enqueue(
        self, filename: str, digest: str, size: int, at: datetime, what: Path | int, slow: bool
    ) -> Upload:
        league, author, id = self.league, self.author, secrets.token_hex(8)
        folder, same_as = league.folder / uploads.FOLDER / id, what if type(what) is int else None
        try:
            with refusing_when_full(), database.writing(league.folder) as db:
                entry, before = self._entry(db), _latest_unfinished(db, author, self.trial)
                if before and (before["filename"], before["digest"]) == (filename, digest):
                    return uploads.from_row(db, entry, before)
                version = uploads.as_version(db, entry, at, digest, same_as)
                if problem := closed(league, entry, None if self.trial else version):
                    raise UploadRefused("closed", problem)
                query = f"SELECT total(bytes) FROM uploads WHERE {uploads.UNFINISHED}"
                (waiting,) = db.execute(f"{query} AND participant = ?", (author,)).fetchone()
                if problem := uploads.over_quota(league, self.settings, entry, waiting + size):
                    raise UploadRefused("too_large", problem)
                if isinstance(what, Path):
                    folder.mkdir(parents=True)
                    what.replace(folder / filename)
                    flush(folder, *folder.parents[:2])
                if self.trial:
                    db.execute(
                        "UPDATE uploads SET status = 'superseded' WHERE participant = ? AND trial "
                        "AND status = 'queued'",
                        (author,),
                    )
                db.execute(
                    "INSERT INTO uploads (id, participant, filename, digest, bytes, at, same_as, "
                    "slow, trial) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (id, author, filename, digest, size, at.isoformat(), same_as, slow, self.trial),
                )
                row = db.execute("SELECT * FROM uploads WHERE id = ?", (id,)).fetchone()
                return uploads.from_row(db, entry, row)
        except InputError:
            shutil.rmtree(folder, ignore_errors=True)
            raise

    def _entry(self, db: Database) -> Entry:
        return read_entries(db, self.settings, self.author)[self.author]


def permit_upload(
    league: League, author: int, returning_to: int | None = None, trial: bool = False
) -> Permit:
    """Asked before the file is read. Each try counts, so failed ones can't flood the server."""
    permit, at = Permit(league, league.settings(), author, trial), now()
    limits, seconds = permit.settings.uploads, at.timestamp()
    if not (most := limits.trials_per_hour if trial else limits.per_hour):
        raise UploadRefused("closed", NO_TRIALS)
    with refusing_when_full(), database.writing(league.folder) as db:
        entry = permit._entry(db)
        version = None if trial else uploads.as_version(db, entry, at, None, returning_to)
        problem = closed(league, entry, version)
        # One who lost the connection just before the deadline may ask after the same upload.
        if problem and not _latest_unfinished(db, author, trial):
            raise UploadRefused("closed", problem)
        db.execute("DELETE FROM attempts WHERE seconds <= ?", (seconds - HOUR,))
        query = "SELECT seconds FROM attempts WHERE participant = ? AND trial = ?"
        used = [each for (each,) in db.execute(query, (author, trial))]
        require_quota(used, most, seconds, "try a bot" if trial else "upload")
        db.execute("INSERT INTO attempts VALUES (?, ?, ?)", (author, seconds, trial))
    return permit


def can_enter(league: League, trial: Upload) -> bool:
    return trial.status == "tried" and uploads.file_of(league, trial).is_file()


def enter_trial(league: League, author: int, id: str) -> Upload:
    """Send a trial's file as an entry. It arrives now, like any other upload."""
    trial = uploads.find_upload(league, id)
    if not (trial and trial.author == author and can_enter(league, trial)):
        message = f"Only your last {uploads.KEPT_TRIALS} trials that were ranked can be entered."
        raise UploadRefused("empty", f"{message} Send the file itself.")
    permit = permit_upload(league, author)
    with refusing_when_full(), tempfile.TemporaryDirectory(dir=league.arrivals()) as folder:
        copy = shutil.copyfile(uploads.file_of(league, trial), Path(folder, "upload"))
        return permit.receive(trial.filename, copy)


def go_back(league: League, author: int, version: int) -> Upload:
    """Queue an earlier version. It is late like anything new, unless it is a free return."""
    entry = entry_of(league, author)
    try:
        size = uploads.size_of(Path(entry.source(league, version).location))
    except DamagedError:
        raise UploadRefused("empty", f"You have no version {version} to go back to.") from None
    permit = permit_upload(league, author, version)
    return permit._enqueue(f"version {version}", "", size, now(), version, size > _BULKY_BYTES)
