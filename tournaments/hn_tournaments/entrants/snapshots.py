"""A private copy and a hash of each entrant's files, so that an edit mid-run changes nothing."""

import hashlib
import inspect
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
from hn_agents.loading.sources import Source
from hn_agents.programs.manifest import is_program
from hn_env import InputError
from hn_env.bot import BotSource, bot_class, bot_name, state_digest
from hn_tournaments.entrants.copying import copy_submission
from hn_tournaments.entrants.working_copies import working_copy

OBJECT_FILE = "bot.pickle"


@dataclass(frozen=True)
class Snapshot:
    """A source as it was when the run began."""

    source: Source
    digest: str = ""
    copy: str | None = None
    """Its path from the run's scratch folder. None for what is installed."""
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
    program: bool = False
    """Whether it is a folder whose `bot.toml` names a program."""

    @property
    def is_baseline(self) -> bool:
        return self.baseline or self.source.kind == "built-in"


def take_snapshot(source: Source, scratch: Path, slot: str, reuse: bool) -> Snapshot:
    """With `reuse`, a league's version may have a copy already, outside the scratch folder."""
    if source.kind == "built-in":
        return Snapshot(source, fingerprint(source))
    original = local_module(source.location) if source.kind == "module" else Path(source.location)
    if original is None:
        return Snapshot(source)
    program = source.kind == "folder" and is_program(original)
    if (
        reuse
        and (source.kind == "folder" or source.is_network)
        and (kept := working_copy(original))
    ):
        return Snapshot(source, kept[1], str(kept[0]), program=program)
    copy = scratch / slot / original.name
    try:
        files = copy_submission(original, copy)
    except InputError as error:
        return Snapshot(source, problem=str(error))
    around = surroundings(original) if not source.is_network and original.is_file() else None
    digest, place = digest_of(copy, files), f"{slot}/{original.name}"
    return Snapshot(source, digest, place, surroundings=around, program=program)


def snapshot_object(bot: BotSource, scratch: Path, slot: str) -> Snapshot:
    """A class or an instance from the caller's own program, pickled for a bot's process."""
    import cloudpickle

    source = Source("object", bot_name(bot))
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
