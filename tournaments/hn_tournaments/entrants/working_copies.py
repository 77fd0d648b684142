"""Copies that outlast a run, so that a league's version is copied, hashed and built only once.

A working copy lies beside the version's `files`, and is made again if it is lost.
"""

import hashlib
import json
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hn_agents.loading.fingerprints import digest_of
from hn_agents.programs.manifest import is_program
from hn_env import InputError
from hn_tournaments.entrants.copying import copy_submission

# With fewer files and bytes than these, a fresh copy costs less than starting a bot's process.
BULKY_FILES, BULKY_BYTES = 100, 4 * 2**20
# A copy in another layout would have another number here, and so would not be found.
_PREFIX = ".working-1-"
_UNUSED_SECONDS = 24 * 3600

# A file's path from the entrant's own, its size, and when it was last written.
Stat = tuple[str, int, int]


def built_copy(copy: Path) -> Path:
    """Where a program's copy lies once its build has run."""
    return copy.parent.with_name(f"{copy.parent.name}-built") / copy.name


def working_copy(original: Path) -> tuple[Path, str] | None:
    """The copy and digest of a stored version that is bulky or a program. None for all else."""
    if not original.match("submissions/*/v*/files/*"):
        return None
    try:
        stats = _stats(original)
        bulky = len(stats) > BULKY_FILES or sum(size for _, size, _ in stats) > BULKY_BYTES
        if not (bulky or is_program(original)):
            return None
        folder = original.parents[1] / f"{_PREFIX}{_stamp(stats)}"
        if not folder.exists():
            _make(original, folder)
        os.utime(folder)
        copy, noted = folder / "own" / original.name, json.loads((folder / "note").read_bytes())
        # Outside the sandbox a bot can write to its folder. Such a one gets a new copy each run.
        return (copy, noted["digest"]) if noted["stamp"] == _stamp(_stats(copy)) else None
    except (OSError, ValueError, InputError):
        # As on a disk that is read-only. A run's own copy will do, or will say what is wrong.
        return None


def keep_build(copy: Path, stored: Path) -> None:
    """Give a version that has just been `stored` the build that its check made of `copy`."""
    if built_copy(copy).exists() and (kept := working_copy(stored)):
        share_build(copy, kept[0])


def share_build(copy: Path, twin: Path) -> None:
    """Spare a copy with the same files its own build, if this one has been built."""
    with suppress(OSError), TemporaryDirectory(prefix=".", dir=twin.parents[1]) as draft:
        whole = shutil.copytree(built_copy(copy), Path(draft, "built", twin.name))
        whole.parent.rename(built_copy(twin).parent)


def _make(original: Path, folder: Path) -> None:
    for old in original.parents[2].glob("v*/.working-*"):
        if old.stat().st_mtime < time.time() - _UNUSED_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
    with TemporaryDirectory(prefix=_PREFIX, dir=folder.parent) as draft:
        whole = Path(draft, "whole")
        files = copy_submission(original, copy := whole / "own" / original.name)
        noted = {"digest": digest_of(copy, files), "stamp": _stamp(_stats(copy))}
        (whole / "note").write_text(json.dumps(noted), encoding="utf-8")
        whole.rename(folder)


def _stats(root: Path) -> list[Stat]:
    """Without reading any file, which is some thirty times as quick as to copy and hash them."""
    if root.is_file():
        return [("", root.stat().st_size, root.stat().st_mtime_ns)]
    stats, folders, start = [], [str(root)], len(str(root))
    for folder in folders:
        with os.scandir(folder) as listing:
            for each in listing:
                if not each.is_dir(follow_symlinks=False):
                    stat = each.stat()
                    stats.append((each.path[start:], stat.st_size, stat.st_mtime_ns))
                elif each.name != "__pycache__":
                    folders.append(each.path)
    return sorted(stats)


def _stamp(stats: list[Stat]) -> str:
    return hashlib.sha256(ascii(stats).encode()).hexdigest()[:16]
