"""A program's build, which runs in a process like a bot's and sends back the folder that it made.

So a build in the sandbox can write nothing but its private /tmp, whose size is capped.
"""

import zipfile
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from hn_agents.programs.launching import BuildError, build
from hn_agents.programs.manifest import Manifest
from hn_env import InputError
from hn_tournaments.entrants.copying import MAX_FILES, copy_submission, files_to_copy, pack, unpack
from hn_tournaments.entrants.working_copies import built_copy
from hn_tournaments.faults import DisqualifiedError, Fault


def names_a_build(copy: Path) -> bool:
    try:
        return bool(Manifest.read(copy).build)
    except InputError:
        # Loading it will say what is wrong.
        return False


def build_once(copy: Path, run_build: Callable[[str], bytes]) -> None:
    """See that `built_copy(copy)` exists. `run_build` is given a folder that it may work in."""
    slot = built_copy(copy).parent
    if slot.exists():
        return
    # Several workers may want it at once.
    with FileLock(f"{slot}.lock"), TemporaryDirectory(dir=slot.parent) as draft:
        if not slot.exists():
            whole = Path(draft, "whole")
            try:
                unpack(run_build(draft), whole / copy.name, MAX_FILES)
            except zipfile.BadZipFile:
                raise DisqualifiedError(Fault.cant_load("Its build sent no folder back")) from None
            whole.rename(slot)


def run_build(source: Path, work: Path) -> bytes:
    """In the build's own process: the files of `source` and those that its build makes, packed."""
    folder = work / "build" / source.name
    try:
        copy_submission(source, folder)
        build(Manifest.read(source).build, folder)
        return pack(folder, files_to_copy(folder))
    except BuildError as error:
        fault = Fault(f"can't load: {error.summary}", error.output, kind="load")
    except (InputError, OSError) as error:
        fault = Fault.cant_load(f"Its build failed: {error}")
    raise DisqualifiedError(fault)
