"""Folders and archives, seen alike, and the limits on what one person hands in.

Nothing is written under a name that an archive chose until that name has been checked.
"""

import io
import os
import re
import shutil
import stat
import tarfile
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO

from hn_agents.loading.reading import Outline
from hn_agents.loading.sources import is_clutter
from hn_tournaments.entrants.snapshots import MAX_BYTES, MAX_FILES

__all__ = ["MAX_BYTES", "MAX_FILES"]

# Of archives inside one another, in what one person hands in.
MAX_DEPTH = 3
MAX_FOLDERS_DEEP = 20
# Of the names in an archive, clutter included, since a zipped project often holds its venv.
MAX_LISTED = 200_000
# A zip is read a file at a time, but a tar must be unpacked whole, and may hold a whole class.
MAX_TAR_BYTES = 8 * MAX_BYTES
MAX_CODE_BYTES = 32 * 2**20

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar(-\d+| ?\(\d+\))?\.(gz|bz2|xz))$", re.IGNORECASE)
_CLUTTER = re.compile(r"\..*|__MACOSX|__pycache__|node_modules|Thumbs\.db|desktop\.ini", re.DOTALL)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, LZMAError, EOFError)


class RefusalError(Exception):
    """Why one person's hand-in can't be taken, in words for that person."""


@dataclass(frozen=True, eq=False)
class File:
    size: int
    open: Callable[[], IO[bytes]]

    @classmethod
    def holding(cls, text: str) -> "File":
        data = text.encode(errors="backslashreplace")
        return cls(len(data), partial(io.BytesIO, data))

    def chunks(self) -> Iterator[bytes]:
        with _reading("A file"), self.open() as stream:
            while chunk := stream.read(2**20):
                yield chunk

    def read(self) -> bytes:
        return b"".join(self.chunks())

    @cached_property
    def outline(self) -> Outline:
        if self.size > MAX_CODE_BYTES:
            raise RefusalError(f"A file of code may have {MAX_CODE_BYTES >> 20} MB at most.")
        return Outline.of(self.read())


Files = dict[PurePosixPath, File]


@dataclass(eq=False)
class Item:
    """A file or a folder. `place` says where it is, and is a real path only if `on_disk`."""

    name: str
    place: Path
    on_disk: bool = False
    file: File | None = None
    link: str | None = None
    problem: str | None = None
    inside: dict[str, "Item"] = field(default_factory=dict)

    @classmethod
    def at(cls, path: Path) -> "Item":
        item = cls(unicodedata.normalize("NFC", path.name), path, on_disk=True)
        if path.is_symlink():
            item.link = os.path.relpath(os.path.realpath(path), os.path.realpath(path.parent))
        if not os.access(path, os.R_OK):
            item.problem = f"{path.name} can't be read."
        elif path.is_file():
            item.file = File(path.stat().st_size, partial(_open, path))
        elif not path.is_dir():
            item.problem = f"{path.name} is not a regular file."
        return item

    @property
    def is_folder(self) -> bool:
        return not (self.file or self.problem or (self.link and not self.on_disk))

    @cached_property
    def children(self) -> list["Item"]:
        """Without what tools and operating systems leave about."""
        if self.on_disk and self.is_folder:
            paths = (
                path for path in self.place.iterdir() if path.is_file() or not is_clutter(path)
            )
            found = [Item.at(path) for path in paths]
        else:
            found = [item for item in self.inside.values() if "pyvenv.cfg" not in item.inside]
        wanted = (item for item in found if item.problem or not _CLUTTER.fullmatch(item.name))
        return sorted(wanted, key=lambda item: item.name)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


@dataclass
class Allowance:
    """What is left of the limits."""

    size: int = MAX_BYTES
    files: int = MAX_FILES
    listed: int = MAX_LISTED

    def spend(self, size: int = 0, files: int = 0, listed: int = 0) -> None:
        self.size, self.files, self.listed = (
            self.size - size,
            self.files - files,
            self.listed - listed,
        )
        if self.size < 0:
            raise RefusalError(f"It is too large: unpacked, it may have {MAX_BYTES >> 20} MB.")
        if self.files < 0 or self.listed < 0:
            raise RefusalError(f"It has too many files: it may have {MAX_FILES:,}.")


def files_in(items: Iterable[Item], allowance: Allowance) -> Files:
    """Every file among and under these, by its path from them."""
    files: Files = {}
    links = {}
    waiting = [(PurePosixPath(item.name), item) for item in items]
    while waiting:
        path, item = waiting.pop()
        if item.link is not None:
            target = PurePosixPath(os.path.normpath(path.parent / item.link).replace("\\", "/"))
            if not _stays_inside(str(target)):
                raise RefusalError(f"{path} is a link that leads outside. Hand in the file itself.")
            links[path] = target
        elif item.problem:
            raise RefusalError(item.problem)
        elif len(path.parts) > MAX_FOLDERS_DEEP:
            raise RefusalError(f"Its folders may be {MAX_FOLDERS_DEEP} deep at most.")
        elif item.file:
            allowance.spend(item.file.size, files=1)
            files[path] = item.file
        else:
            waiting += [(path / child.name, child) for child in item.children]
    for path, target in links.items():
        if target in files:
            allowance.spend(files[target].size, files=1)
            files[path] = files[target]
    return dict(sorted(files.items()))


def _stays_inside(name: str) -> bool:
    return not re.match(r"/|[A-Za-z]:", name) and ".." not in name.split("/")


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError, ValueError, NotImplementedError, OverflowError) as error:
        # A decompressor's complaint has no number, and a bad offset is an invalid argument.
        if isinstance(error, OSError) and error.errno not in (None, 22):
            raise
        raise RefusalError(f"{what} is damaged, and can't be unpacked. Zip it again.") from None


class Archives(ExitStack):
    """Opens archives, and holds them until their files have been read."""

    def __init__(self, scratch: Path) -> None:
        super().__init__()
        scratch.mkdir(parents=True, exist_ok=True)
        self._scratch = scratch

    def open(self, archive: Item, allowance: Allowance) -> Item:
        """The archive as a folder. What is wrong with one name in it is that item's `problem`."""
        assert archive.file
        root = Item(ARCHIVE.sub("", archive.name), archive.place)
        with _reading(archive.name):
            path = archive.place if archive.on_disk else self._spill(archive.file.chunks())
            if archive.name.lower().endswith(".zip"):
                self._list_zip(path, root, allowance)
            else:
                self._list_tar(path, root, allowance)
        return root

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
            item = _add(root, _zip_name(info))
            if info.flag_bits & 1:
                item.problem = f"{root.place.name} has a password. Zip it again without one."
            elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                # Python puts no bound on what the others expand to.
                item.problem = f"{root.place.name} is compressed in a rare way. Make a plain zip."
            elif stat.S_ISLNK(info.external_attr >> 16):
                with archive.open(info) as stream:
                    item.link = stream.read(1024).decode(errors="replace")
            else:
                item.file = File(info.file_size, partial(archive.open, info))

    def _list_tar(self, path: Path, root: Item, allowance: Allowance) -> None:
        room = Allowance(allowance.size)
        with tarfile.open(path, tarinfo=_Header) as archive:
            for info in archive:
                allowance.spend(listed=1)
                room.spend(info.size)
                if info.isdir():
                    continue
                item = _add(root, info.name)
                if info.issym() or info.islnk():
                    # A hard link's target is a path from the archive's top.
                    up = "../" * (len(PurePosixPath(info.name).parts) - 1) * info.islnk()
                    item.link = str(PurePosixPath(up, info.linkname))
                elif info.isreg() and (stream := archive.extractfile(info)):
                    copy = self._spill(iter(partial(stream.read, 2**20), b""))
                    item.file = File(info.size, partial(_open, copy))
                else:
                    item.problem = f"{item.name} is not a regular file."


class _Guarded(io.BufferedReader):
    """A zip's whole list of names is read in one call, before any can be counted."""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > 160 * MAX_LISTED:
            Allowance().spend(listed=size)
        return super().read(size)


class _Header(tarfile.TarInfo):
    """So is a tar's long name, however long it claims to be."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> "_Header":
        header = super().frombuf(buf, encoding, errors)
        if header.size < 0 or (header.size > 2**16 and not header.isreg()):
            raise tarfile.ReadError
        return header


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
    if not _stays_inside(name) or not parts:
        problem = f"It holds a path that leads outside: {name[:200]!r}. Zip only your own folder."
        owner = [part for part in parts if part != ".." and ":" not in part]
        parts = parts[: parts.index("..")] if ".." in parts[1:] and parts[0] != ".." else owner[:-1]
        parts = [*parts, ".."] if parts else owner[-1:] or [".."]
    item = root
    for part in parts[: 2 * MAX_FOLDERS_DEEP]:
        if part not in item.inside:
            item.inside[part] = Item(part, item.place / part.replace("..", "_"))
        item = item.inside[part]
    item.problem = problem or item.problem
    return item
