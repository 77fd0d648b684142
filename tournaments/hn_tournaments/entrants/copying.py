"""Copying an entrant's files: to another folder, or into bytes and back."""

import io
import os
import shutil
import zipfile
from collections.abc import Iterable
from pathlib import Path

from hn_agents.loading.sources import own_files
from hn_env import InputError

MAX_BYTES = 512 * 2**20
MAX_FILES = 10_000
# How a script, a program for Linux and one for macOS begin.
_PROGRAMS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_RUN_BITS = 0o111


def files_to_copy(original: Path) -> list[Path]:
    """A file, or those of a folder without its clutter, provided that they are not too many."""
    files, size = [], 0
    for file in own_files(original):
        if not os.access(file, os.R_OK):
            raise InputError(f"{file} can't be read.")
        files.append(file)
        size += file.stat().st_size
        if size > MAX_BYTES or len(files) > MAX_FILES:
            raise InputError(
                f"{original.name} is too large: an entrant may have {MAX_FILES:,} files and "
                f"{MAX_BYTES >> 20} MB."
            )
    return files


def copy_submission(original: Path, copy: Path) -> list[Path]:
    """Copy a file, or a folder without its clutter, and list the files made."""
    files = files_to_copy(original)
    copies = [copy / file.relative_to(original) for file in files]
    for file, target in zip(files, copies, strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
        _let_programs_run(target, file.stat().st_mode)
    return copies


def _let_programs_run(file: Path, old_mode: int) -> None:
    """Uploads and many archives lose a file's mode, so a program is also known by its start."""
    with file.open("rb") as stream:
        if old_mode & _RUN_BITS or stream.read(4).startswith(_PROGRAMS):
            file.chmod(file.stat().st_mode | _RUN_BITS)


def pack(folder: Path, files: Iterable[Path]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        for file in files:
            archive.write(file, file.relative_to(folder))
    return packed.getvalue()


def unpack(packed: bytes, folder: Path, most_files: float = float("inf")) -> None:
    """It writes only inside `folder`, makes no link, and writes no more than it was given."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        members = archive.infolist()
        if len(members) > most_files or sum(each.file_size for each in members) > len(packed):
            raise zipfile.BadZipFile("It holds too much.")
        for member in members:
            if (path := Path(archive.extract(member, folder))).is_file():
                _let_programs_run(path, member.external_attr >> 16)
