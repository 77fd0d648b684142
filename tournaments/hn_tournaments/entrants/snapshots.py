"""A private copy and a hash of each entrant's files, so that an edit mid-run changes nothing."""

import hashlib
import inspect
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path

from hn_agents.built_in import VERSIONS
from hn_agents.loading.importing import is_users_file
from hn_agents.loading.sources import Source, is_clutter
from hn_env import InputError
from hn_env.bot import BotSource, bot_class, state_digest

MAX_BYTES = 512 * 2**20
MAX_FILES = 10_000
OBJECT_FILE = "bot.pickle"


@dataclass(frozen=True)
class Snapshot:
    """A source as it was when the run began."""

    source: Source
    digest: str = ""
    copy: str | None = None
    """Its path inside the run's scratch folder. None for what is installed."""
    problem: str | None = None
    """Why it could not be copied."""
    detached: bool = False
    """Whether a lone file must do without the files beside the original."""


def take_snapshot(source: Source, scratch: Path, slot: str) -> Snapshot:
    if source.kind == "built-in":
        return Snapshot(source, f"version {VERSIONS[source.location]}")
    original = _local_module(source.location) if source.kind == "module" else Path(source.location)
    if original is None:
        return Snapshot(source)
    copy = scratch / slot / original.name
    try:
        files = copy_submission(original, copy)
    except InputError as error:
        return Snapshot(source, problem=str(error))
    return Snapshot(source, _digest(copy, files), f"{slot}/{original.name}")


def snapshot_object(source: Source, bot: BotSource, scratch: Path, slot: str) -> Snapshot:
    """A class or an instance from the caller's own program, pickled for a bot's process."""
    import cloudpickle

    module = inspect.getmodule(bot_class(bot))
    by_value = module is not None and is_users_file(getattr(module, "__file__", None) or "")
    if by_value:
        cloudpickle.register_pickle_by_value(module)
    try:
        pickled = cloudpickle.dumps(bot)
    except Exception as error:
        return Snapshot(source, problem=f"It can't be sent to a process of its own: {error}")
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(module)
    (scratch / slot).mkdir()
    (scratch / slot / OBJECT_FILE).write_bytes(pickled)
    # A pickle differs from run to run, so the hash is of the text, where there is one.
    text = source.location
    with suppress(OSError, TypeError):
        text = inspect.getsource(bot_class(bot))
    digest = hashlib.sha256((text + state_digest(bot)).encode()).hexdigest()
    return Snapshot(source, digest, f"{slot}/{OBJECT_FILE}")


def _local_module(name: str) -> Path | None:
    """The file or folder of a module's top package, unless it is part of the installation."""
    spec = PathFinder.find_spec(name.partition(".")[0], [*sys.path, str(Path.cwd())])
    if spec is None:
        return None
    path = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""])))
    return path if is_users_file(str(path / "__init__.py" if path.is_dir() else path)) else None


def copy_submission(original: Path, copy: Path) -> list[Path]:
    """Copy a file, or a folder without its clutter, and list the files made."""
    files, size = [], 0
    for file in _files(original):
        if not os.access(file, os.R_OK):
            raise InputError(f"{file} can't be read.")
        files.append(file)
        size += file.stat().st_size
        if size > MAX_BYTES or len(files) > MAX_FILES:
            raise InputError(
                f"{original.name} is too large: an entrant may have {MAX_FILES:,} files and "
                f"{MAX_BYTES >> 20} MB."
            )
    copies = [copy / file.relative_to(original) for file in files]
    for file, target in zip(files, copies, strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    return copies


def _files(root: Path) -> Iterator[Path]:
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


def _digest(root: Path, files: list[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            content = hashlib.file_digest(stream, "sha256").digest()
        digest.update(os.fsencode(file.relative_to(root).as_posix()) + content)
    return digest.hexdigest()
