"""What an entrant's source shows without being run."""

import ast
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from importlib.util import decode_source
from itertools import filterfalse
from pathlib import Path

from hn_agents.built_in import ALL_BUILT_INS
from hn_env import InputError

_CLASS = re.compile(r"^class[ \t]+(\w+)[ \t]*\(([^()]{0,500})\)", re.MULTILINE)
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]{0,80}(?:from[ \t]+([.\w]+)[ \t]+)?import\b(\s?\([^()]{0,5000}\)|[^\n#;]*)",
    re.MULTILINE,
)
_IMPORT_CALL = re.compile(r"""(?:import_module|__import__)\(\s*["']([.\w]+)""")
_PATH = re.compile(r"""(?<=["'/\\])[^"'/\\\n]{1,120}(?=["'/\\])""")
_WRITES = re.compile(rb"""(write|dump|save|touch)\w*\(|open\(.{0,200}["'][wax]b?["']""")
_READS = re.compile(rb"read|load|open\(")
_FOLDER = re.compile(r"\w[\w .-]*")
_WORD = re.compile(r"\w+")
_BUILT_IN_CLASSES = {cls.__name__ for cls in ALL_BUILT_INS.values()}


@dataclass(frozen=True)
class Outline:
    """A file's shape, found by patterns, so that one that is huge or won't parse has one too."""

    classes: dict[str, list[str]]
    """Each top-level class, with the words among its bases."""
    imports: frozenset[str]
    """Each part of a name that it imports."""
    quoted: frozenset[str]
    """Each part of a path that it may name."""
    mentions_bid: bool

    @classmethod
    def of(cls, code: bytes) -> "Outline":
        text = code.decode("utf-8-sig", errors="replace").replace("\r", "\n")
        imports: list[str] = []
        for module, names in _IMPORT.findall(text):
            imports += _WORD.findall(module if module.strip(".") else names)
        imports += _WORD.findall(" ".join(_IMPORT_CALL.findall(text)))
        return cls(
            {name: _WORD.findall(bases) for name, bases in _CLASS.findall(text)},
            frozenset(imports),
            frozenset(_PATH.findall(text)),
            "def bid" in text,
        )

    def bots(self, known: Collection[str] = ()) -> list[str]:
        """The classes that look like bots. `known` are the bots of the files around it."""
        found: dict[str, None] = {}
        for name, bases in self.classes.items():
            if any(
                base.endswith("Bot")
                or base in known
                or base in found
                or (base in _BUILT_IN_CLASSES and "hn_agents" in self.imports)
                for base in bases
            ):
                found[name] = None
        return list(found)


def python_text(code: bytes) -> str:
    try:
        text = decode_source(code)
    except (SyntaxError, UnicodeDecodeError):
        text = "\0"
    if "\0" in text:
        raise InputError("The file is not UTF-8 text. Save it as UTF-8.")
    return text


def may_define_a_class(text: str, path: Path) -> bool:
    return any(
        isinstance(node, ast.ClassDef) or (isinstance(node, ast.Name) and node.id == "type")
        for node in ast.walk(ast.parse(text, str(path)))
    )


def with_neighbours(file: Path, code: bytes) -> dict[Path, bytes]:
    """A file's code, and that of the modules beside it which it imports, directly or not."""
    found, waiting, seen = {file: code}, [code], set[Path]()
    folders = {file.parent}
    names: set[str] = set()
    while waiting:
        text = waiting.pop()
        outline = Outline.of(text)
        names |= outline.imports
        if b"sys.path" in text:
            added = (file.parent / part for part in outline.quoted if part.isidentifier())
            folders.update(filter(Path.is_dir, added))
        places = {folder / name for folder in folders for name in names} - seen
        seen |= places
        for module in (module for place in places for module in _modules_at(place)):
            if module not in found:
                found[module] = module.read_bytes()
                waiting.append(found[module])
    return found


def data_named(code: bytes, folder: Path) -> list[Path]:
    """The files in `folder`, or a level below, that this code names and may read.

    One that it only writes, such as a log, says nothing of how it plays.
    """
    rest = b"\n".join(filterfalse(_WRITES.search, code.splitlines()))
    if _WRITES.search(code) and not _READS.search(rest):
        return []
    quoted = Outline.of(rest).quoted
    places = filter(os.path.isdir, [folder, *(folder / p for p in quoted if _FOLDER.fullmatch(p))])
    # Stable-Baselines3 adds the ending itself.
    names = [name + end for name in quoted for end in ("", ".zip") if not name.endswith(".log")]
    return list(filter(os.path.isfile, (place / name for place in places for name in names)))


def _modules_at(place: Path) -> Iterable[Path]:
    try:
        return [path for path in (place.with_suffix(".py"), *place.rglob("*.py")) if path.is_file()]
    except OSError:
        return []
