"""Loading an entrant's bots into this process, which runs its code."""

import importlib
import linecache
import logging
import os
import sys
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

import hn_env
from hn_agents.built_in import BUILT_INS
from hn_agents.file_names import FOLDER_ENTRY
from hn_agents.loading.inspection import NO_BOT, bots_in, flaw
from hn_agents.loading.reading import late_imports, may_define_a_class, modules_in
from hn_agents.loading.sources import Source, find_sources
from hn_env import Bot, InputError
from hn_env.bot import BotSource
from hn_env.play.crew import NoBidError
from hn_env.play.opponents import resolve_one

_PACKAGES = {"hn_env", "hn_agents", "hn_tournaments", "hn_train", "hn_server", "hn_cli"}


def load_bots(entrant: str | os.PathLike[str]) -> list[BotSource]:
    """Every bot that an entrant stands for, loaded into this process."""
    return [bot for source in find_sources(entrant) for bot in load_source(source)]


def load_bot(entrant: str | os.PathLike[str]) -> BotSource:
    """The one bot that an entrant stands for, loaded into this process."""
    return resolve_one(entrant)


def load_source(source: Source) -> list[BotSource]:
    if source.kind == "built-in":
        return [BUILT_INS[source.location]]
    if source.kind == "policy":
        from hn_agents.trained.policy import load_policy

        return [load_policy(source.location)]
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
    if source.kind == "module":
        _also_search(Path.cwd())
        return bots_in(importlib.import_module(source.location), source.member)
    path = Path(source.location)
    if source.kind == "file":
        # Last on the path, so that a neighbour called random.py hides nothing.
        _also_search(path.parent)
        code = path.read_bytes() if code is None else code
        if source.member is None and not may_define_a_class(_text(code), path):
            # It may be an author's training script, which would write over his own results.
            raise InputError(NO_BOT)
        return bots_in(_run_file(path, code), source.member)
    _warn_of_shared_helpers(path)
    before = set(sys.modules)
    sys.path.insert(0, str(path))
    try:
        module = _run_file(path / FOLDER_ENTRY, (path / FOLDER_ENTRY).read_bytes())
        return bots_in(module, source.member, path)
    finally:
        sys.path.remove(str(path))
        _also_search(path)
        _helpers[path] = [
            name
            for name in set(sys.modules) - before
            if Path(vars(sys.modules[name]).get("__file__") or "").is_relative_to(path)
        ]


def _warn_of_shared_helpers(folder: Path) -> None:
    """An import in a function runs after the next folder has loaded, and may find its module."""
    _modules[folder] = modules_in(folder)
    for other in _modules.keys() - {folder}:
        shared = _modules[folder] & _modules[other]
        for name in sorted(shared & (late_imports(folder) | late_imports(other))):
            logging.getLogger("hn_agents").warning(
                f"{folder} and {other} both have a module {name}, and in one process they may get "
                "each other's. Import it at the top of the file, not in a function."
            )


def _also_search(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


# The modules that each folder brought. Another folder's may have the same names.
_helpers: dict[Path, list[str]] = {}
_modules: dict[Path, set[str]] = {}
_PREFIX = "hn_entrant_"


@cache
def _run_file(path: Path, code: bytes) -> ModuleType:
    while _helpers:
        for name in _helpers.popitem()[1]:
            if not name.startswith(_PREFIX):
                sys.modules.pop(name, None)
    module = ModuleType(f"{_PREFIX}{_run_file.cache_info().misses}")
    module.__file__ = str(path)
    # As a package, so that `from . import helper` works as well as `import helper`.
    module.__package__, module.__path__ = module.__name__, [str(path.parent)]
    # Dataclasses and pickle look the module up by name.
    sys.modules[module.__name__] = module
    lines = _text(code).splitlines(keepends=True)
    program = compile(code, str(path), "exec", dont_inherit=True)
    linecache.cache[str(path)] = (len(code), None, lines, str(path))
    exec(program, vars(module))
    return module


def _text(code: bytes) -> str:
    try:
        return decode_source(code)
    except (SyntaxError, UnicodeDecodeError):
        raise InputError("The file is not UTF-8 text. Save it as UTF-8.") from None


def describe(error: BaseException) -> str:
    """An exception in one line, with the place in the user's code where it arose."""
    file, line = None, None
    text = str(error)
    if isinstance(error, SyntaxError):
        file, line, text = error.filename, error.lineno, error.msg
    elif isinstance(error, NoBidError) and error.code:
        file, line = error.code.co_filename, error.code.co_firstlineno
    elif isinstance(error, NameError) and error.name in hn_env.__all__:
        text += f". Write `from hn_env import {error.name}` at the top"
    trace = error.__traceback__ if file is None else None
    while trace:
        if is_users_file(trace.tb_frame.f_code.co_filename):
            file, line = trace.tb_frame.f_code.co_filename, trace.tb_lineno
        trace = trace.tb_next
    place = f" ({Path(file).name}, line {line})" if file and line else ""
    return f"{type(error).__name__}: {text}".removesuffix(": ") + place


def is_users_file(file: str) -> bool:
    """Whether a traceback's file is outside Python, its libraries and this framework."""
    # The last two folders, since each package has packages inside it.
    ours = not _PACKAGES.isdisjoint(Path(file).parts[-3:-1])
    library = file.startswith(("<frozen", str(Path(os.__file__).parent))) or "site-packages" in file
    return not ours and not library
