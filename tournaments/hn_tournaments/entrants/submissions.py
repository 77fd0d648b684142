"""A league's stored bots: `submissions/NAME/vN/`, each with its files and an `entry.json`.

The league's database owns all that is known of them. What lies here is enough to rebuild it.
"""

import json
import logging
import os
import re
import shutil
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from hn_agents.file_names import COMPETITION_FILE
from hn_agents.loading.sources import Source
from hn_env import InputError
from hn_env.support.files import parse_json, write_whole
from hn_env.support.formats import Format, NewerFormatError
from hn_env.support.text import JOINERS
from hn_tournaments.entrants.copying import copy_submission
from hn_tournaments.old_releases import with_lateness_as_a_mark

FOLDER = "submissions"
FILES = "files"
FORMAT = Format[dict[str, Any]]("entry", [with_lateness_as_a_mark])
CHECK_FORMAT = Format[dict[str, Any]]("check")
OWNER_FORMAT = Format[dict[str, Any]]("participant")
MAX_NAME = 60
_ENTRY, _CHECK, _OWNER = "entry.json", "check.json", "participant.json"
_WITHDRAWN = "withdrawn"
_VERSION = re.compile(r"v[1-9][0-9]*")
_FORBIDDEN = re.compile(r'[\\/:*?"<>|]')
# Windows takes these for devices, whatever follows a dot.
_DEVICE = re.compile(r"^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³])(?= *(\.|$))", re.I)


class DamagedError(InputError):
    """A stored version that can't be read."""


@dataclass(frozen=True)
class Submission:
    """A hand-in that a league has accepted."""

    source: Source
    at: datetime | None = None
    """When it arrived. The first release didn't record that."""
    marked_late: bool | None = None
    """What its course says, where `at` is only when the download was handed in."""
    same_as: int | None = None
    """The earlier version that this one brought back."""
    digest: str | None = None
    upload: str | None = None
    """The id of the upload that it came as."""
    slow: bool = False
    """Whether its check found that it would hold up the others' matches."""


def valid_name(name: str, advice: str = "Give --name") -> str:
    """A name that can be a folder's on any system."""
    name = unicodedata.normalize("NFC", name.strip())
    if _DEVICE.match(name):
        raise InputError(
            f"{name!r} can't name a submission, since Windows keeps it for a device. "
            "Give another name."
        )
    if (
        not 0 < len(name) <= MAX_NAME
        or name != _legible(name)
        or name != name.strip(".")
        or _FORBIDDEN.search(name)
    ):
        raise InputError(
            f"{name!r} can't name a submission. {advice} up to {MAX_NAME} characters, with no "
            'dot first or last and none of \\ / : * ? " < > |'
        )
    return name


def nearest_valid_name(name: str, tag: str = "") -> str:
    """For a person's name, which nobody can be asked to change. `tag` is added in brackets."""

    def tidy(text: str) -> str:
        text = _FORBIDDEN.sub("_", " ".join(unicodedata.normalize("NFC", text).split()))
        return _legible(text).strip(". " + JOINERS)

    tag = f" ({tidy(tag)[: MAX_NAME // 2]})" if tag else ""
    name = _DEVICE.sub(r"\1_", tidy(name))
    return (name[: MAX_NAME - len(tag)].rstrip(". " + JOINERS) or "_") + tag


def _legible(name: str) -> str:
    """A joiner is part of the spelling, but only between two letters."""
    return "".join(c for c in name if c.isprintable() or c in JOINERS).strip(JOINERS)


def is_league(path: Path) -> bool:
    if not os.path.isdir(path / FOLDER):  # noqa: PTH112 - is_dir raises on a long name
        return False
    return (path / COMPETITION_FILE).is_file() or any((path / FOLDER).glob(f"*/v*/{_ENTRY}"))


def version_folder(league: Path, folder: str, version: int) -> Path:
    return league / FOLDER / folder / f"v{version}"


def stored(league: Path) -> set[tuple[str, int]]:
    """The participant's folder and the number of every version, the damaged ones too."""
    found = (league / FOLDER).glob("*/v*")
    return {(p.parent.name, int(p.name[1:])) for p in found if _VERSION.fullmatch(p.name)}


def _document(path: Path, format: Format[dict[str, Any]]) -> dict[str, Any]:
    document = parse_json(path.read_bytes())
    return format.upgrade(document, document.pop("version"), path)


def _if_sound(path: Path, format: Format[dict[str, Any]]) -> dict[str, Any]:
    try:
        return _document(path, format)
    except NewerFormatError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def read(league: Path, folder: str, version: int) -> Submission:
    path = version_folder(league, folder, version) / _ENTRY
    try:
        entry = _document(path, FORMAT)
        location = (path.parent / FILES / entry["file"]).absolute()
        location.stat()
        source = Source(entry["kind"], str(location), entry["member"])
        at = datetime.fromisoformat(entry["at"]) if entry.get("at") else None
    except NewerFormatError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        lost = Path(error.filename).name if isinstance(error, FileNotFoundError) else None
        why = f"{lost} is missing" if lost else f"{_ENTRY} can't be read"
        raise DamagedError(
            f"Version {version} of {folder} is damaged, and doesn't play: its {why}. To mend that, "
            f"run hn submit on {path.parent}, or on another version."
        ) from None
    keys = ("marked_late", "same_as", "digest", "upload", "slow")
    return Submission(source, at, **{key: entry[key] for key in keys if key in entry})


def read_check(league: Path, folder: str, version: int) -> dict[str, Any]:
    """Its `check` and a `sample` match. Empty for the first release, which kept neither."""
    return _if_sound(version_folder(league, folder, version) / _CHECK, CHECK_FORMAT)


def read_owner(league: Path, folder: str) -> dict[str, Any]:
    """What `write_owner` was told. Empty if that is lost, or an earlier release made the folder."""
    return _if_sound(league / FOLDER / folder / _OWNER, OWNER_FORMAT)


def write_owner(league: Path, folder: str, about: Mapping[str, Any], withdrawn: bool) -> None:
    home = league / FOLDER / folder
    if not home.is_dir():
        return
    text = json.dumps({"version": OWNER_FORMAT.version, **about}, indent=2).encode()
    if not (home / _OWNER).exists() or (home / _OWNER).read_bytes() != text:
        write_whole(home / _OWNER, text)
    if withdrawn:
        (home / _WITHDRAWN).touch()
    else:
        (home / _WITHDRAWN).unlink(missing_ok=True)


def is_withdrawn(league: Path, folder: str) -> bool:
    return (league / FOLDER / folder / _WITHDRAWN).exists()


def current(league: Path) -> dict[str, Source]:
    """By name, the versions that play, for a tournament. Empty for a folder that is no league."""
    found = {}
    for folder, version in dict(sorted(stored(league)) if is_league(league) else ()).items():
        about = read_owner(league, folder)
        if not (is_withdrawn(league, folder) or about.get("removed") or about.get("team")):
            try:
                name = about.get("alias") or about.get("name", folder)
                found[name] = read(league, folder, version).source
            except DamagedError as error:
                logging.getLogger(__name__).warning(error)
    return found


def stored_at(path: Path) -> tuple[Path, str, int] | None:
    """The league, participant and version, if `path` is a stored version or lies inside one."""
    for folder in (path, *path.parents):
        league = folder.parent.parent.parent
        in_place = _VERSION.fullmatch(folder.name) and folder.parent.parent.name == FOLDER
        if in_place and is_league(league):
            return league, folder.parent.name, int(folder.name[1:])
    return None


@contextmanager
def drafting(draft: Path, new: Submission, files: Path, check: Mapping[str, Any]) -> Iterator[Path]:
    """Put a copy of `files` on the disk, ready for `keep`. What isn't kept is deleted."""
    source, at = new.source, new.at and new.at.isoformat()
    about = {key: value for key, value in vars(new).items() if key != "source"}
    entry = {"kind": source.kind, "file": files.name, "member": source.member, **about, "at": at}
    shutil.rmtree(draft, ignore_errors=True)
    try:
        copy_submission(files, draft / FILES / files.name)
        for name, format, document in ((_CHECK, CHECK_FORMAT, check), (_ENTRY, FORMAT, entry)):
            text = json.dumps({"version": format.version, **document})
            (draft / name).write_text(text, encoding="utf-8")
        flush(*draft.rglob("*"), draft)
        yield draft
    except OSError as error:
        # A copy's error names the file that it read, or none.
        raise OSError(error.errno, error.strerror, str(draft.parent)) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def keep(draft: Path, number: int) -> None:
    """Make a draft this version, whole or not at all."""
    draft.rename(draft.with_name(f"v{number}"))
    flush(*draft.parents[:2])


def flush(*paths: Path) -> None:
    """Wait until these files, and these folders' lists of names, are on the disk itself."""
    for path in paths:
        # Windows can't open a folder, and flushes only a file that is open for writing.
        if os.name != "nt" or path.is_file():
            handle = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)
