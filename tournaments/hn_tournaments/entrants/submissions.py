"""A competition's stored bots: `submissions/NAME/vN/`, each with its files and an `entry.json`."""

import json
import os
import re
import shutil
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from hn_agents.loading.sources import Source
from hn_env import InputError
from hn_tournaments.entrants.snapshots import copy_submission

FOLDER = "submissions"
FORMAT_VERSION = 1
MAX_NAME = 60
_ENTRY = "entry.json"
_FILES = "files"


@dataclass(frozen=True)
class Submission:
    name: str
    version: int
    source: Source


def valid_name(name: str) -> str:
    """A name that can be a folder's on any system."""
    name = unicodedata.normalize("NFC", name.strip())
    if (
        not 0 < len(name) <= MAX_NAME
        or not name.isprintable()
        or re.search(r'^\.|[\\/:*?"<>|]', name)
    ):
        raise InputError(
            f"{name!r} can't name a submission. Give --name up to {MAX_NAME} characters, with no "
            'dot first and none of \\ / : * ? " < > |'
        )
    return name


def _latest(folder: Path) -> Submission | None:
    numbers = [path.name[1:] for path in folder.glob("v*") if (path / _ENTRY).is_file()]
    version = max((int(number) for number in numbers if number.isdecimal()), default=0)
    if not version:
        return None
    path = folder / f"v{version}" / _ENTRY
    try:
        entry = json.loads(path.read_bytes())
        later = entry["version"] > FORMAT_VERSION
        location = str((path.parent / _FILES / entry["file"]).absolute())
        source = Source(entry["kind"], location, entry["member"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error!r}") from None
    if later:
        raise InputError(f"{path} is from a later release. Upgrade to read it.")
    return Submission(folder.name, version, source)


def current(competition: Path) -> list[Submission]:
    """The latest version under each name. Empty for a folder that is no competition."""
    if not os.path.isdir(competition / FOLDER):  # noqa: PTH112 - is_dir raises on a long name
        return []
    return [found for each in sorted((competition / FOLDER).iterdir()) if (found := _latest(each))]


def store(competition: Path, name: str, source: Source, files: Path) -> Submission:
    """Keep `files`, a copy of `source`, as the next version. It appears whole or not at all."""
    folder = competition / FOLDER / name
    before = _latest(folder)
    draft = folder / ".draft"
    shutil.rmtree(draft, ignore_errors=True)
    copy_submission(files, draft / _FILES / files.name)
    entry = {"kind": source.kind, "file": files.name, "member": source.member}
    (draft / _ENTRY).write_text(json.dumps({"version": FORMAT_VERSION, **entry}), encoding="utf-8")
    draft.rename(folder / f"v{before.version + 1 if before else 1}")
    stored = _latest(folder)
    assert stored
    return stored
