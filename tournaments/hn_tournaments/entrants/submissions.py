"""A league's stored bots: `submissions/NAME/vN/`, each with its files and an `entry.json`."""

import json
import logging
import os
import re
import shutil
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from hn_agents.file_names import COMPETITION_FILE
from hn_agents.loading.sources import Source
from hn_env import InputError
from hn_env.support.files import read_toml
from hn_env.support.formats import Format, NewerFormatError
from hn_tournaments.entrants.copying import copy_submission

FOLDER = "submissions"
FILES = "files"
FORMAT = Format[dict[str, Any]]("entry")
SETTINGS_FORMAT = Format[dict[str, Any]]("settings")
# A copy of the league's settings as they were last used.
KEPT_SETTINGS = "tournament.last.toml"
MAX_NAME = 60
_ENTRY = "entry.json"
_WITHDRAWN = "withdrawn"
_VERSION = re.compile(r"v[1-9][0-9]*")
_FORBIDDEN = re.compile(r'[\\/:*?"<>|]')
# Windows takes these for devices, whatever follows a dot.
_DEVICE = re.compile(r"^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³])(?= *(\.|$))", re.I)


class DamagedError(InputError):
    """A stored version that can't be read."""


@dataclass(frozen=True)
class Submission:
    name: str
    version: int
    source: Source
    at: datetime | None = None
    """When it was handed in. The first release didn't record that."""
    late: bool = False
    same_as: int | None = None
    """The earlier version that this one brought back."""


def valid_name(name: str) -> str:
    """A name that can be a folder's on any system."""
    name = unicodedata.normalize("NFC", name.strip())
    if _DEVICE.match(name):
        raise InputError(
            f"{name!r} can't name a submission, since Windows keeps it for a device. "
            "Give another --name."
        )
    if (
        not 0 < len(name) <= MAX_NAME
        or not name.isprintable()
        or name != name.strip(".")
        or _FORBIDDEN.search(name)
    ):
        raise InputError(
            f"{name!r} can't name a submission. Give --name up to {MAX_NAME} characters, with no "
            'dot first or last and none of \\ / : * ? " < > |'
        )
    return name


def nearest_valid_name(name: str, tag: str = "") -> str:
    """For a person's name, which nobody can be asked to change. `tag` is added in brackets."""

    def tidy(text: str) -> str:
        text = _FORBIDDEN.sub("_", " ".join(unicodedata.normalize("NFC", text).split()))
        return "".join(filter(str.isprintable, text)).strip(". ")

    tag = f" ({tidy(tag)[: MAX_NAME // 2]})" if tag else ""
    name = _DEVICE.sub(r"\1_", tidy(name))
    return (name[: MAX_NAME - len(tag)].rstrip(". ") or "_") + tag


def is_league(path: Path) -> bool:
    if not os.path.isdir(path / FOLDER):  # noqa: PTH112 - is_dir raises on a long name
        return False
    return (path / COMPETITION_FILE).is_file() or any((path / FOLDER).glob(f"*/v*/{_ENTRY}"))


def version_folder(league: Path, name: str, version: int) -> Path:
    return league / FOLDER / name / f"v{version}"


def numbers(league: Path, name: str) -> list[int]:
    """Of a participant's versions, the damaged ones too, from the first."""
    home = league / FOLDER / name
    folders = home.glob("v*") if os.path.isdir(home) else ()  # noqa: PTH112 - as in is_league
    return sorted(int(folder.name[1:]) for folder in folders if _VERSION.fullmatch(folder.name))


def names(league: Path) -> list[str]:
    """Of everyone who has a version."""
    folders = (league / FOLDER).glob("*")
    return sorted(folder.name for folder in folders if numbers(league, folder.name))


def read(league: Path, name: str, version: int) -> Submission:
    path = version_folder(league, name, version) / _ENTRY
    try:
        entry = json.loads(path.read_bytes())
        entry = FORMAT.upgrade(entry, entry["version"], path)
        location = (path.parent / FILES / entry["file"]).absolute()
        location.stat()
        source = Source(entry["kind"], str(location), entry["member"])
        at = datetime.fromisoformat(entry["at"]) if "at" in entry else None
    except NewerFormatError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        lost = Path(error.filename).name if isinstance(error, FileNotFoundError) else None
        why = f"{lost} is missing" if lost else f"{_ENTRY} can't be read"
        raise DamagedError(
            f"Version {version} of {name} is damaged, and doesn't play: its {why}. To mend that, "
            f"run hn submit on {path.parent}, or on another version."
        ) from None
    return Submission(name, version, source, at, entry.get("late", False), entry.get("same_as"))


def latest(league: Path, name: str) -> Submission | None:
    """None if there is no version, or the last one is damaged. An older one never stands in."""
    try:
        return read(league, name, found[-1]) if (found := numbers(league, name)) else None
    except DamagedError:
        return None


def survey(league: Path) -> tuple[list[Submission], dict[str, str]]:
    """Of those who aren't withdrawn: the latest versions, and by name what is wrong with any."""
    sound, damaged = [], {}
    for name in names(league) if is_league(league) else ():
        if not is_withdrawn(league, name):
            try:
                sound.append(read(league, name, numbers(league, name)[-1]))
            except DamagedError as error:
                damaged[name] = str(error)
    return sound, damaged


def current(league: Path) -> list[Submission]:
    """The versions that play, with a warning of each damaged one. Empty for any other folder."""
    sound, damaged = survey(league)
    for problem in damaged.values():
        logging.getLogger(__name__).warning(problem)
    return sound


def stored_at(path: Path) -> tuple[Path, str, int] | None:
    """The league, participant and version, if `path` is a stored version or lies inside one."""
    for folder in (path, *path.parents):
        league = folder.parent.parent.parent
        in_place = _VERSION.fullmatch(folder.name) and folder.parent.parent.name == FOLDER
        if in_place and is_league(league):
            return league, folder.parent.name, int(folder.name[1:])
    return None


def wants_sandbox(paths: Iterable[str]) -> bool:
    """Whether any is stored in a league that has the sandbox on, which then holds everywhere."""
    for league in {found[0] for path in paths if (found := stored_at(Path(path)))}:
        files = [league / name for name in (COMPETITION_FILE, KEPT_SETTINGS)]
        written = [read_toml(file, SETTINGS_FORMAT) for file in files if file.is_file()]
        if next((each["sandbox"] for each in written if "sandbox" in each), False):
            return True
    return False


def is_withdrawn(league: Path, name: str) -> bool:
    return (league / FOLDER / name / _WITHDRAWN).exists()


def set_withdrawn(league: Path, name: str, withdrawn: bool) -> None:
    mark = league / FOLDER / name / _WITHDRAWN
    if withdrawn:
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    else:
        mark.unlink(missing_ok=True)


def store(league: Path, new: Submission, files: Path, beside: Mapping[str, str]) -> None:
    """Keep `files`, a copy of the source, and the texts `beside` them, whole or not at all."""
    folder = version_folder(league, new.name, new.version)
    draft = folder.with_name(".draft")
    entry = {"kind": new.source.kind, "file": files.name, "member": new.source.member}
    about = {"at": new.at and new.at.isoformat(), "late": new.late, "same_as": new.same_as}
    document = {"version": FORMAT.version, **entry, **{k: v for k, v in about.items() if v}}
    shutil.rmtree(draft, ignore_errors=True)
    try:
        copy_submission(files, draft / FILES / files.name)
        for file, text in {**beside, _ENTRY: json.dumps(document)}.items():
            (draft / file).write_text(text, encoding="utf-8")
        flush(*draft.rglob("*"), draft)
        draft.rename(folder)
        flush(*folder.parents[:2])
    except OSError as error:
        # A copy's error names the file that it read, or none.
        raise OSError(error.errno, error.strerror, str(folder)) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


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
