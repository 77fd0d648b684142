"""Opening zips and tars as folders, without trusting a size or a name in them."""

import io
import re
import shutil
import stat
import tarfile
import tempfile
import unicodedata
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from hn_tournaments.entrants.hand_ins.contents import (
    CLUTTER,
    MAX_FOLDERS_DEEP,
    MAX_LISTED,
    Allowance,
    File,
    Item,
    RefusalError,
    reading,
    stays_inside,
)

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar(-\d+| ?\(\d+\))?\.(gz|bz2|xz))$", re.IGNORECASE)
# In bytes, for one member of a tar.
_MAX_HEADERS = 2**16 + 8 * tarfile.BLOCKSIZE


class Archives(ExitStack):
    """Opens archives, and holds them until their files have been read."""

    def __init__(self, scratch: Path) -> None:
        super().__init__()
        scratch.mkdir(parents=True, exist_ok=True)
        self._scratch = scratch

    def open(self, archive: Item, allowance: Allowance) -> Item:
        """The archive as a folder. What is wrong with one name in it is that item's `problem`."""
        assert archive.file
        allowance.spend(archives=1)
        root = Item(ARCHIVE.sub("", archive.name), archive.place)
        with reading(archive.name):
            if not archive.on_disk:
                Allowance().spend(archive.file.size)
            path = archive.place if archive.on_disk else self._spill(archive.file.chunks())
            if archive.name.lower().endswith(".zip"):
                self._list_zip(path, root, allowance)
            else:
                self._list_tar(path, root, allowance)
        return root

    def peek(self, archive: Item) -> Item | None:
        """Its names alone, so that a class's archives aren't all open. None if it won't open."""
        with Archives(self._scratch) as briefly, suppress(RefusalError):
            return briefly.open(archive, Allowance())
        return None

    @cached_property
    def _folder(self) -> str:
        folder = tempfile.mkdtemp(dir=self._scratch)
        self.callback(shutil.rmtree, folder, ignore_errors=True)
        return folder

    def _spill(self, chunks: Iterable[bytes]) -> Path:
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as copy:
            copy.writelines(chunks)
        return Path(copy.name)

    def _list_zip(self, path: Path, root: Item, allowance: Allowance) -> None:
        archive = zipfile.ZipFile(self.enter_context(_Guarded(io.FileIO(path))))
        allowance.spend(listed=len(archive.infolist()))
        for info in archive.infolist():
            if info.orig_filename.endswith(("/", "\\")):
                continue
            item, mode = _add(root, _zip_name(info)), info.external_attr >> 16
            if info.flag_bits & 1:
                item.problem = f"{root.place.name} has a password. Zip it again without one."
            elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                # Python puts no bound on what the others expand to.
                item.problem = f"{root.place.name} is compressed in a rare way. Make a plain zip."
            elif stat.S_ISLNK(mode):
                with archive.open(info) as stream:
                    item.link = stream.read(1024).decode(errors="replace")
            else:
                item.file = File(info.file_size, partial(archive.open, info), mode)

    def _list_tar(self, path: Path, root: Item, allowance: Allowance) -> None:
        room = Allowance(allowance.size)
        with _Tar.open(path) as archive:
            for info in archive:
                allowance.spend(listed=1)
                if info.size < 0:
                    raise tarfile.ReadError
                room.spend(info.size + len(info.name) + len(info.linkname))
                if info.isdir():
                    continue
                item = _add(root, info.name)
                if info.issym() or info.islnk():
                    # A hard link's target is a path from the archive's top.
                    up = "../" * (len(PurePosixPath(info.name).parts) - 1) * info.islnk()
                    item.link = str(PurePosixPath(up, info.linkname))
                elif info.isreg() and (stream := archive.extractfile(info)):
                    copy = self._spill(iter(partial(stream.read, 2**20), b""))
                    item.file = File(info.size, partial(io.FileIO, copy), info.mode)
                else:
                    item.problem = f"{item.name} is not a regular file."


class _Guarded(io.BufferedReader):
    """A zip's whole list of names is read in one call, before any can be counted."""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > 160 * MAX_LISTED:
            Allowance().spend(listed=size)
        return super().read(size)


class _Tar(tarfile.TarFile):
    """So is a tar's long name, however long it claims to be.

    How `tarfile` parses a header changes between Pythons, so the limit is on what it may read.
    """

    def next(self) -> tarfile.TarInfo | None:
        stream = self.fileobj
        self.fileobj = cast("IO[bytes]", _Rationed(stream))
        try:
            return super().next()
        finally:
            self.fileobj = stream


class _Rationed:
    """A stream from which only one member's headers can be read."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._left = stream, _MAX_HEADERS
        self.seek, self.tell = stream.seek, stream.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= self._left:
            raise tarfile.ReadError
        self._left -= size
        return bytes(self._stream.read(size))


def _zip_name(info: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without setting the flag that says so."""
    if not info.flag_bits & 0x800:
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename


def _add(root: Item, name: str) -> Item:
    """A name that leads outside is put where it begins, so that it counts against its owner."""
    name = unicodedata.normalize("NFC", name.replace("\\", "/"))
    parts = [part for part in name.split("/") if part not in ("", ".")]
    problem = None
    if not stays_inside(name) or not parts:
        problem = f"It holds a path that leads outside: {name[:200]!r}. Zip only your own folder."
        # A download's owner is named by a folder, or by the file itself.
        named = [part for part in parts if not CLUTTER.fullmatch(part) and ":" not in part]
        before = list(takewhile(named.__contains__, parts))
        parts = (before if 0 < len(before) < len(parts) else named) or ["outside"]
        parts += ["outside"] * (".." in name.split("/")[len(parts) :])
    item = root
    for part in parts[: 2 * MAX_FOLDERS_DEEP]:
        if part not in item.inside:
            item.inside[part] = Item(part, item.place / part)
        item = item.inside[part]
    item.problem = problem or item.problem
    return item
