"""Telling whether a bot is the same as before, wherever it lies now, without running it."""

import hashlib
import inspect
import io
import os
import re
import sys
from array import array
from collections import deque
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from functools import cached_property, partial
from importlib.machinery import PathFinder
from numbers import Number
from pathlib import Path, PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from hn_agents.built_in import VERSIONS, built_in_name
from hn_agents.loading.blame import is_users_file
from hn_agents.loading.origins import bare_program
from hn_agents.loading.reading import data_named, with_neighbours
from hn_agents.loading.sources import Source, own_files
from hn_env.bot import BotSource


def fingerprint(source: Source) -> str:
    """Changes with any code or data that a source's bots are known to use."""
    if source.kind == "built-in":
        return f"version {VERSIONS[source.location]}"
    path = local_module(source.location) if source.kind == "module" else Path(source.location)
    if path is None:
        return ""
    if path.is_dir():
        return digest_of(path, list(own_files(path)))
    own = digest_of(path, [path])
    return own if source.is_network else _hash(f"{own}{surroundings(path)}".encode())


def surroundings(file: Path) -> str:
    """A fingerprint of what a lone file uses beside it."""
    return digest_of(file.parent, files_beside(file))


def files_beside(file: Path) -> list[Path]:
    """The modules beside a lone file that it imports, and the data that they name."""
    modules = with_neighbours(file, file.read_bytes())
    files = set(modules) - {file}
    for code in modules.values():
        files.update(data_named(code, file.parent))
    return sorted(files)


def local_module(name: str) -> Path | None:
    """The file or folder of a module's top package, unless it is part of the installation."""
    spec = PathFinder.find_spec(name.partition(".")[0], [*sys.path, str(Path.cwd())])
    if spec is None:
        return None
    path = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""])))
    return path if is_users_file(str(path / "__init__.py" if path.is_dir() else path)) else None


def digest_of(root: Path, files: list[Path]) -> str:
    """Of the files' contents, and their paths from `root`. Stored runs hold these."""
    digest = hashlib.sha256()
    for file in files:
        program = bare_program(file) if file.suffix == ".py" else None
        with io.BytesIO(program) if program else file.open("rb") as stream:
            content = hashlib.file_digest(stream, "sha256").digest()
        digest.update(os.fsencode(file.relative_to(root).as_posix()) + content)
    return digest.hexdigest()


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def object_fingerprint(bot: BotSource) -> str:
    """Of a class or an instance: its code, and the attributes, globals and closures within reach.

    A pickle would tell as much, but differs from one process to the next.
    """
    if name := built_in_name(bot):
        return fingerprint(Source("built-in", name))
    digest = hashlib.sha256()
    # Each is kept, so that no later object is given its id.
    seen: dict[int, tuple[int, object]] = {}
    waiting: list[object] = [bot]
    while waiting:
        value = waiting.pop()
        if isinstance(value, bytes):
            digest.update(b"%d:%b" % (len(value), value))
        elif isinstance(value, str | int | float | complex | range | np.generic | None):
            waiting.append(ascii(value).encode())
        elif isinstance(value, tuple):
            waiting += [*value, len(value)]
        elif id(value) in seen:
            waiting.append(b"#%d" % seen[id(value)][0])
        else:
            seen[id(value)] = len(seen), value
            waiting += [*_parts(value), type(value).__name__]
    return digest.hexdigest()


# What Python and its libraries keep on a class or a bot for themselves.
_BOOKKEEPING = re.compile(r"rng|_rng_seed|_abc_impl|__\w+__")


def _parts(value: Any) -> Iterator[object]:
    if isinstance(value, list | deque | array | bytearray):
        yield tuple(value)
    elif isinstance(value, Number | PurePath | date | timedelta | slice | re.Pattern):
        yield repr(value)
    elif isinstance(value, BuiltinFunctionType | np.ufunc):
        yield value.__name__
    elif isinstance(value, set | frozenset):
        yield tuple(sorted(map(object_fingerprint, value)))
    elif isinstance(value, Mapping):
        # A dict that was built from a set has another order in each process.
        by_name = all(isinstance(key, str) for key in value)
        yield tuple((key, value[key]) for key in (sorted(value) if by_name else value))
    elif isinstance(value, np.ndarray):
        yield value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()
    elif (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        yield value.detach().cpu().double().numpy()
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_consts
    elif isinstance(value, ModuleType):
        # What is used of it is reached through the function that uses it.
        yield value.__name__.rpartition(".")[2]
    elif isinstance(value, FunctionType):
        yield from _function_parts(value)
    elif isinstance(value, type):
        yield value.__name__
        if _is_users(value):
            yield value.__bases__, _attributes(value)
    elif isinstance(value, MethodType):
        yield value.__func__, value.__self__
    elif isinstance(value, partial):
        yield value.func, value.args, value.keywords
    elif isinstance(value, property | cached_property):
        yield value.fget if isinstance(value, property) else value.func
    elif wrapped := inspect.getattr_static(value, "__wrapped__", None):
        yield getattr(value, "__wrapped__", wrapped)
    elif _holds_state(type(value)):
        slots = (name for cls in type(value).__mro__ for name in vars(cls).get("__slots__", ()))
        yield type(value), _attributes(value), [getattr(value, name, None) for name in slots]


def _attributes(value: object) -> dict[str, object]:
    return {
        name: each
        for name, each in getattr(value, "__dict__", {}).items()
        if isinstance(each, FunctionType) or not _BOOKKEEPING.fullmatch(name)
    }


def _is_users(cls: type) -> bool:
    module = sys.modules.get(cls.__module__)
    if module is None or cls.__module__ == "__main__":
        return True
    return is_users_file(getattr(module, "__file__", None) or "<frozen>")


def _holds_state(cls: type) -> bool:
    """Python's own loggers, locks and files lead to the whole program, and change by themselves."""
    package = cls.__module__.partition(".")[0]
    return package not in sys.stdlib_module_names or package in ("types", "argparse")


def _function_parts(function: FunctionType) -> Iterator[object]:
    if is_users_file(function.__code__.co_filename):
        names = sorted(set(_names(function.__code__)))
        yield function.__code__, function.__defaults__, function.__kwdefaults__
        reached = {
            name: function.__globals__[name] for name in names if name in function.__globals__
        }
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            try:
                reached[name] = cell.cell_contents
            except ValueError:
                reached[name] = None
        yield {name: each for name, each in reached.items() if not _BOOKKEEPING.fullmatch(name)}
        modules = [each for each in reached.values() if isinstance(each, ModuleType)]
        for module in modules:
            if is_users_file(vars(module).get("__file__") or "<frozen>"):
                used = {name: vars(module)[name] for name in names if name in vars(module)}
                modules += [
                    m for m in used.values() if isinstance(m, ModuleType) and m not in modules
                ]
                yield {name: each for name, each in used.items() if not name.startswith("__")}
    else:
        yield function.__qualname__, vars(function).get("__wrapped__")


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
