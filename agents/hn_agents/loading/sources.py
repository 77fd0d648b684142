"""From what a user calls an entrant to where its code is. Nothing is imported or run here."""

import logging
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path
from typing import Literal

from hn_agents.built_in import ALL_BUILT_INS
from hn_agents.file_names import (
    COMPETITION_FILE,
    FOLDER_ENTRY,
    POLICY_FILE,
    PROGRAM_FILE,
    RESULTS_FILE,
)
from hn_agents.old_releases import FIRST_NAMES
from hn_env import InputError
from hn_env.errors import suggestion

MAX_SOURCES = 2_000
MAX_DEPTH = 4
# Before a built-in's name, this keeps a folder of the same name from being taken for it.
BUILT_IN_PREFIX = "built-in:"
# Before a path in a league that has the sandbox on, this lets its code run outside the sandbox.
TRUSTED_PREFIX = "trusted:"
# By the ending of its file, the function that reads each kind of policy.
POLICY_READERS = {
    ".safetensors": "hn_agents.trained.policy:load_policy",
    ".onnx": "hn_agents.trained.onnx_bot:load_onnx",
}

_DOTTED = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*")
_LOOKS_HANDED_IN = (".zip", ".7z", ".rar", ".tar.gz", ".ipynb", ".py.txt")


# Given the paths in a collection's folder, it returns those that it doesn't read by itself.
Claim = Callable[[list[Path]], list[Path]]


@dataclass(frozen=True)
class Source:
    """One place that bots come from.

    `location` is the name of a built-in, a module or a Python object, or the absolute path of a
    file, of a folder with a `bot.py` or a `bot.toml`, or of a policy's file.
    `member` picks one class of a file or a module.
    `within` is the download, archive or folder that a hand-in was read from. Its `location` then
    only says where in there it was, and need not exist.
    `trusted` is whether the user has vouched for it, so that it needs no sandbox.
    """

    kind: Literal["built-in", "policy", "onnx", "file", "folder", "module", "object"]
    location: str
    member: str | None = None
    within: str | None = None
    trusted: bool = False

    @property
    def is_code(self) -> bool:
        """Whether its author chose what it computes. An ONNX graph may loop, or fill the memory."""
        return self.kind not in ("built-in", "policy")

    @property
    def is_network(self) -> bool:
        return self.kind in ("policy", "onnx")

    @property
    def is_on_disk(self) -> bool:
        return self.kind not in ("built-in", "module", "object")

    @property
    def argument(self) -> str:
        """What names it on a command line, from any folder."""
        member = f":{self.member}" if self.member else ""
        return TRUSTED_PREFIX * self.trusted + self.location + member

    @property
    def trail(self) -> tuple[str, ...]:
        """The words that tell it from others, the most telling last."""
        if not self.is_on_disk:
            return (self.location,)
        path = Path(self.location)
        if path.name == POLICY_FILE:
            return path.parent.parts
        return path.parts if self.kind == "folder" else path.with_suffix("").parts


def find_sources(entrant: str | os.PathLike[str], claim: Claim | None = None) -> list[Source]:
    """The sources that an entrant stands for."""
    if name := named_built_in(entrant):
        return [Source("built-in", name)]
    text = os.fspath(entrant)
    if not text.strip():
        raise InputError("An entrant's name is empty.")
    if os.path.exists(path := absolute(text)):  # noqa: PTH110 - Path.exists raises on a long name
        return _in_path(path, text, claim)
    if text.startswith(TRUSTED_PREFIX):
        vouched_for = find_sources(text.removeprefix(TRUSTED_PREFIX))
        return [replace(source, trusted=True) for source in vouched_for]
    place, _, member = text.rpartition(":")
    if place and member.isidentifier():
        if (path := absolute(place)).is_dir() and (path / FOLDER_ENTRY).is_file():
            return [Source("folder", str(path), member)]
        if path.is_file() and path.suffix.lower() == ".py":
            return [Source("file", str(path), member)]
        if _DOTTED.fullmatch(place) and not place.lower().endswith(".py"):
            return [Source("module", place, member)]
        text = place
    if os.path.exists(f"{path}.py"):  # noqa: PTH110
        raise InputError(f"There is no entrant {text!r}. Did you mean {text + '.py'!r}?")
    if text.lower().endswith(".py") or "/" in text or os.sep in text:
        raise InputError(f"There is no file or folder {text!r}.")
    hint = suggestion(text, ALL_BUILT_INS)
    raise InputError(f"{text!r} is neither a built-in bot nor a file or folder. {hint}")


def named_built_in(entrant: str | os.PathLike[str]) -> str | None:
    """The built-in that an entrant's name means, if it means one."""
    if not isinstance(entrant, str) or entrant.removeprefix(BUILT_IN_PREFIX) not in ALL_BUILT_INS:
        return None
    path = Path(entrant)
    shadowed = entrant not in FIRST_NAMES and entrant in ALL_BUILT_INS and path.is_dir()
    if shadowed and (_submission(path) or _collect(path, MAX_DEPTH)):
        return None
    return entrant.removeprefix(BUILT_IN_PREFIX)


def absolute(text: str) -> Path:
    # Not resolved, because a link's own name is the one that its maker chose.
    return Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111


def module_places(name: str) -> list[Path]:
    """The files and folders on Python's path that a module's name could mean."""
    paths = [absolute(str(folder)).joinpath(*name.split(".")) for folder in (*sys.path, ".")]
    return list(filter(os.path.exists, (*paths, *(path.with_suffix(".py") for path in paths))))


def _in_path(path: Path, text: str, claim: Claim | None) -> list[Source]:
    if source := _submission(path):
        if source.kind == "folder" and any(
            map(_entry_file, filterfalse(is_clutter, path.iterdir()))
        ):
            logging.getLogger("hn_agents").warning(
                f"{path} has a {_entry_file(path)}, so it is one entrant, and the folders in it "
                "are not entered. If it is a collection, rename that file."
            )
        return [source]
    if (path / COMPETITION_FILE).is_file() and (path / "submissions").is_dir():
        raise InputError(
            f"{text!r} is a competition, which only a tournament can take whole. "
            f"Name one bot in {Path(text, 'submissions', 'NAME', 'v1', 'files')}."
        )
    if path.suffix == ".zip":
        raise InputError(
            f"{text!r} is an archive. Unpack it, or if it is a Stable-Baselines3 model, "
            "wrap it in a CodedBot as docs/guides/own-trainer.md shows."
        )
    if path.suffix == ".ipynb":
        raise InputError(
            f"{text!r} is a notebook, which hn check, duel, tournament and submit take. "
            "Here, give the bot in a .py file."
        )
    if path.name == PROGRAM_FILE:
        return [Source("folder", str(path.parent))]
    if not path.is_dir():
        raise InputError(f"{text!r} is not a .py file, a policy or a folder.")
    if (sources := _collect(path, MAX_DEPTH, claim)) is not None:
        return sources
    raise InputError(
        f"The folder {text!r} holds no .py file, no {PROGRAM_FILE} and no {POLICY_FILE}."
    )


def _entry_file(path: Path) -> str | None:
    """The file that makes a folder one entrant."""
    return next((name for name in (FOLDER_ENTRY, PROGRAM_FILE) if (path / name).is_file()), None)


def _submission(path: Path) -> Source | None:
    if path.is_dir():
        if _entry_file(path):
            return Source("folder", str(path))
        if (path / POLICY_FILE).is_file():
            return Source("policy", str(path / POLICY_FILE))
    elif path.suffix.lower() == ".py":
        return Source("file", str(path))
    elif path.suffix in POLICY_READERS:
        return network_at(path)
    return None


def network_at(file: Path) -> Source:
    return Source("onnx" if file.suffix == ".onnx" else "policy", str(file))


def is_clutter(path: Path) -> bool:
    """Whether a tool, a tournament or an operating system left this, and not a bot's author."""
    marks = ("pyvenv.cfg", RESULTS_FILE, COMPETITION_FILE)
    return path.name.startswith((".", "__")) or (
        any((path / mark).exists() for mark in marks) and not _submission(path)
    )


def _collect(folder: Path, depth: int, claim: Claim | None = None) -> list[Source] | None:
    """None if the folder holds no bot, not even among what was claimed."""
    paths = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    left = claim(paths) if claim else paths
    sources, found = [], len(left) < len(paths)
    for path in filterfalse(is_clutter, left):
        if source := _submission(path):
            sources.append(source)
        elif (
            path.is_dir() and depth > 1 and (inside := _collect(path, depth - 1, claim)) is not None
        ):
            sources += inside
            found = True
        elif path.is_dir() or path.name.lower().endswith(_LOOKS_HANDED_IN):
            logging.getLogger("hn_agents").warning("Skipped %s: no .py file or policy.", path)
        if len(sources) > MAX_SOURCES:
            raise InputError(f"{folder} holds more than {MAX_SOURCES:,} entrants.")
    return sources if sources or found else None


def own_files(root: Path) -> Iterator[Path]:
    """The file itself, or those of a folder without its clutter."""
    if not root.is_dir():
        if not root.is_file():
            raise InputError(f"{root} is not a regular file.")
        yield root
        return
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not is_clutter(Path(folder, name)))
        for name in sorted(names):
            file = Path(folder, name)
            # A link could bring a rival's file, or the organiser's, into a sandbox.
            inside = file.resolve().is_relative_to(root.resolve())
            if inside and file.is_file() and not name.startswith("."):
                yield file
