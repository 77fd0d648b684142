"""A private copy and a hash of each entrant's files, so that an edit mid-run changes nothing."""

import hashlib
import inspect
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hn_agents.loading.blame import is_users_file
from hn_agents.loading.fingerprints import (
    digest_of,
    fingerprint,
    local_module,
    object_fingerprint,
    surroundings,
)
from hn_agents.loading.sources import Source, own_files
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
    surroundings: str | None = None
    """A hash of what else it depends on: a lone file's neighbours, or an object's globals."""
    family: str | None = None
    """The name that it shares with the other seeds of one training."""
    name: str | None = None
    """The name to give its bot, if one is fixed. It must then hold only one."""
    key: str | None = None
    """What incremental standings know it by, if its name may change."""
    baseline: bool = False
    """Whether it plays only to be measured against, as every built-in does."""

    @property
    def is_baseline(self) -> bool:
        return self.baseline or self.source.kind == "built-in"


def take_snapshot(source: Source, scratch: Path, slot: str) -> Snapshot:
    if source.kind == "built-in":
        return Snapshot(source, fingerprint(source))
    original = local_module(source.location) if source.kind == "module" else Path(source.location)
    if original is None:
        return Snapshot(source)
    copy = scratch / slot / original.name
    try:
        files = copy_submission(original, copy)
    except InputError as error:
        return Snapshot(source, problem=str(error))
    around = surroundings(original) if source.kind != "policy" and original.is_file() else None
    return Snapshot(source, digest_of(copy, files), f"{slot}/{original.name}", surroundings=around)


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
    return Snapshot(source, digest, f"{slot}/{OBJECT_FILE}", surroundings=object_fingerprint(bot))


def copy_submission(original: Path, copy: Path) -> list[Path]:
    """Copy a file, or a folder without its clutter, and list the files made."""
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
    copies = [copy / file.relative_to(original) for file in files]
    for file, target in zip(files, copies, strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    return copies
