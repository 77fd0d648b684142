"""Folders and archives, seen alike, and the limits on what one person hands in."""

import errno
import io
import os
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO

from hn_agents.file_names import COMPETITION_FILE, PROGRAM_FILE, RESULTS_FILE
from hn_agents.loading.reading import Outline
from hn_agents.loading.sources import POLICY_READERS
from hn_tournaments.entrants.copying import MAX_BYTES, MAX_FILES

# Of archives inside one another, in what one person hands in.
MAX_DEPTH = 3
MAX_FOLDERS_DEEP = 20
# Each is held open, and a process may have as few as 256 open files.
MAX_ARCHIVES = 100
# Of the names in an archive, clutter included, since a zipped project often holds its venv.
MAX_LISTED = 200_000
MAX_CODE_BYTES = 32 * 2**20

CODE = (".py", ".ipynb", *POLICY_READERS)
# A bot in one of these needs a `bot.toml`.
OTHER_CODE = (".js", ".mjs", ".ts", ".c", ".cc", ".cpp", ".java", ".rs", ".go", ".cs", ".jl", ".r")
CLUTTER = re.compile(
    r"\..*|__MACOSX|__pycache__|node_modules|site-packages|Thumbs\.db|desktop\.ini"
    r"|high_hopes-.*\.whl",
    re.DOTALL,
)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, LZMAError, EOFError, RecursionError)


class RefusalError(Exception):
    """Why one person's hand-in can't be taken, in words for that person."""


@dataclass(frozen=True, eq=False)
class File:
    size: int
    open: Callable[[], IO[bytes]]
    mode: int = 0

    @classmethod
    def holding(cls, text: str) -> "File":
        data = text.encode(errors="backslashreplace")
        return cls(len(data), partial(io.BytesIO, data))

    def chunks(self) -> Iterator[bytes]:
        with reading("A file"), self.open() as stream:
            while chunk := stream.read(2**20):
                yield chunk

    def read(self) -> bytes:
        return b"".join(self.chunks())

    @property
    def is_program(self) -> bool:
        """Windows and the courses keep no run bit, so a program is known by its start too."""
        with reading("A file"), self.open() as stream:
            return bool(self.mode & stat.S_IXUSR) or stream.read(4).startswith((b"#!", b"\x7fELF"))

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
            facts = path.stat()
            item.file = File(facts.st_size, lambda: path.open("rb"), facts.st_mode)
        elif not path.is_dir():
            item.problem = f"{path.name} is not a regular file."
        return item

    @property
    def is_folder(self) -> bool:
        return not (self.file or self.problem or (self.link and not self.on_disk))

    @cached_property
    def children(self) -> list["Item"]:
        """Without what tools and operating systems leave about."""
        found = map(self._child, self.names)
        return sorted((item for item in found if not item.is_clutter), key=lambda item: item.name)

    @cached_property
    def names(self) -> list[str]:
        on_disk = self.on_disk and self.is_folder
        return [path.name for path in self.place.iterdir()] if on_disk else list(self.inside)

    def _child(self, name: str) -> "Item":
        return Item.at(self.place / name) if self.on_disk else self.inside[name]

    @property
    def is_clutter(self) -> bool:
        """As is a virtual environment, or the folder of a tournament that its owner ran."""
        made_by_a_tool = not {"pyvenv.cfg", RESULTS_FILE, COMPETITION_FILE}.isdisjoint(self.names)
        if made_by_a_tool and "_assignsubmission_" not in self.name:
            return not any(name.endswith((*CODE, PROGRAM_FILE)) for name in self.names)
        return CLUTTER.fullmatch(self.name) is not None


@dataclass
class Allowance:
    """What is left of the limits."""

    size: int = MAX_BYTES
    files: int = MAX_FILES
    listed: int = MAX_LISTED
    archives: int = MAX_ARCHIVES

    def spend(self, size: int = 0, files: int = 0, listed: int = 0, archives: int = 0) -> None:
        self.size -= size
        self.files -= files
        self.listed -= listed
        self.archives -= archives
        if self.archives < 0:
            raise RefusalError(f"It has too many archives: it may have {MAX_ARCHIVES}.")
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
            if not stays_inside(str(target)):
                raise RefusalError(f"{path} is a link that leads outside. Hand in the file itself.")
            links[path] = target
        elif item.problem:
            raise RefusalError(item.problem)
        elif len(path.parts) > MAX_FOLDERS_DEEP:
            raise RefusalError(f"Its folders may be {MAX_FOLDERS_DEEP} deep at most.")
        elif item.file:
            allowance.spend(item.file.size, files=1)
            files[path] = item.file
        # In an archive, one name can be both a file's and a folder's.
        if item.link is None:
            waiting += [(path / child.name, child) for child in item.children]
    for path, target in links.items():
        if target in files:
            allowance.spend(files[target].size, files=1)
            files[path] = files[target]
    return dict(sorted(files.items()))


def stays_inside(name: str) -> bool:
    return not re.match(r"/|[A-Za-z]:", name) and ".." not in name.split("/")


@contextmanager
def reading(what: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError, ValueError, NotImplementedError, OverflowError) as error:
        # A decompressor's complaint has no number, and a bad offset is an invalid argument.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise RefusalError(f"{what} is damaged, and can't be unpacked. Zip it again.") from None
