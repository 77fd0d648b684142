"""Loading an entrant's bots into this process, which runs its code."""

import importlib
import os
import shutil
import sys
import tempfile
import weakref
from contextlib import chdir
from pathlib import Path
from pkgutil import resolve_name

from hn_agents.built_in import ALL_BUILT_INS
from hn_agents.file_names import FOLDER_ENTRY
from hn_agents.loading.blame import describe
from hn_agents.loading.confinement import refuse_unconfined
from hn_agents.loading.inspection import NO_BOT, bots_in, flaw
from hn_agents.loading.own_imports import LOADING_SEED
from hn_agents.loading.reading import may_define_a_class, python_text
from hn_agents.loading.sources import POLICY_READERS, Source, find_sources
from hn_agents.programs.launching import build
from hn_agents.programs.manifest import Manifest, is_program
from hn_agents.programs.program import program_bot
from hn_env import Bot, InputError
from hn_env.bot import BotSource
from hn_env.play.opponents import resolve_one
from hn_env.support.generators import OwnGenerators


def load_bots(entrant: str | os.PathLike[str]) -> list[BotSource]:
    """Every bot that an entrant stands for, loaded into this process."""
    return [bot for source in find_sources(entrant) for bot in load_source(source)]


def load_bot(entrant: str | os.PathLike[str]) -> BotSource:
    """The one bot that an entrant stands for, loaded into this process."""
    return resolve_one(entrant)


def load_source(source: Source) -> list[BotSource]:
    if source.kind == "built-in":
        return [ALL_BUILT_INS[source.location]]
    if source.is_network:
        refuse_unconfined(source)
        return [resolve_name(POLICY_READERS[Path(source.location).suffix])(source.location)]
    try:
        classes = import_bots(source)
    except InputError as error:
        raise InputError(f"{source.location}: {error}") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"{source.location} can't load: {describe(error)}") from error
    for cls in classes:
        if problem := flaw(cls):
            raise InputError(f"{source.location}: {problem}")
    return list(classes)


def import_bots(source: Source, code: bytes | None = None) -> list[type[Bot]]:
    """Run a source's code, and find its bots. `code` stands in for what is in its file."""
    refuse_unconfined(source)
    if source.kind == "folder" and is_program(Path(source.location)):
        return [_built_and_started(Path(source.location))]
    try:
        return _run(source, code)
    except FileNotFoundError:
        path = Path(source.location)
        folder = {"file": path.parent, "folder": path}.get(source.kind)
        if folder is None or folder == Path.cwd():
            raise
    # In a tournament it works in its own folder, so it may open its data by a relative path.
    with chdir(folder):
        return _run(source, code)


def _built_and_started(folder: Path) -> type[Bot]:
    manifest = Manifest.read(folder)
    if not manifest.build:
        return program_bot(manifest, folder)
    scratch = tempfile.mkdtemp(prefix="hn-")
    weakref.finalize(manifest, shutil.rmtree, scratch, ignore_errors=True)
    copy = shutil.copytree(folder, Path(scratch, folder.name), ignore=shutil.ignore_patterns(".*"))
    build(manifest.build, copy)
    return program_bot(manifest, copy)


def _run(source: Source, code: bytes | None) -> list[type[Bot]]:
    # What it draws as it loads is the same everywhere, and what it seeds is not the caller's.
    with OwnGenerators(LOADING_SEED):
        return _in_module(source) if source.kind == "module" else _in_file(source, code)


def _in_module(source: Source) -> list[type[Bot]]:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return bots_in(importlib.import_module(source.location), source.member)


def _in_file(source: Source, code: bytes | None) -> list[type[Bot]]:
    # Importing this adds an import hook, which only a user's file has a use for.
    from hn_agents.loading.homes import home_of

    alone = source.kind == "file"
    file = Path(source.location) if alone else Path(source.location, FOLDER_ENTRY)
    code = file.read_bytes() if code is None else code
    text = python_text(code)
    if alone and source.member is None and not may_define_a_class(text, file):
        # It may be an author's training script, which would write over his own results.
        raise InputError(NO_BOT)
    return bots_in(home_of(file, code, alone).run(), source.member, None if alone else file.parent)
