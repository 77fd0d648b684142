"""Each entrant's own modules, kept apart from every other's in one process.

An entrant's files are imported as a package inside this module, named after their code: the name
is the same in any process and order, as pickle, Numba's cache and multiprocessing need. Their
`import utils` is turned to that package. So `utils` itself, in `sys.modules`, stays free.
"""

import builtins
import hashlib
import linecache
import os
import re
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

from hn_agents.loading.blame import is_users_file
from hn_agents.loading.own_imports import Home, is_library
from hn_agents.loading.reading import python_text, with_neighbours
from hn_agents.old_releases import NUMBERED_MODULE

__path__: list[str] = []

_PRIVATE = re.compile(rf"{re.escape(__name__)}\.(\w+)\.?(.*)")
_homes: dict[str, Home] = {}


class _OwnNames:
    """The top-level names that could be an entrant's, so that no other import is slowed.

    They are those in an entrant's folder, or in a user's folder on the path.
    """

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._folders: set[str] = set()
        self._path: list[str] = []

    def add(self, folder: str) -> None:
        self._folders.add(folder)
        with suppress(OSError):
            self._names.update(each.name.partition(".")[0] for each in Path(folder).iterdir())

    def refresh(self) -> None:
        for folder in self._folders:
            self.add(folder)

    def __contains__(self, name: str) -> bool:
        if sys.path != self._path:
            for folder in map(os.path.realpath, set(sys.path) - set(self._path)):
                if is_users_file(str(Path(folder, "module.py"))):
                    self.add(folder)
            self._path = list(sys.path)
        return name in self._names


_own_names = _OwnNames()


def home_of(file: Path, code: bytes, alone: bool) -> Home:
    """`code` stands in for what is in the file."""
    # A run's private copy has the same name, but lies elsewhere.
    called = os.fsencode(file.name if alone else file.parent.name)
    digest = hashlib.sha256(b"\0".join([called, *sorted(with_neighbours(file, code).values())]))
    key = first = f"{'file' if alone else 'folder'}_{digest.hexdigest()[:12]}"
    twins = 1
    while key in _homes and _homes[key].file != file:
        # The same code in another folder may have other data.
        twins += 1
        key = f"{first}_{twins}"
    if key not in _homes:
        # No folder, but a note for a spawned process, which inherits nothing but the path.
        sys.path.append(str(file / key))
        _homes[key] = Home(f"{__name__}.{key}", file, code, alone)
    _own_names.add(str(file.parent))
    return _homes[key]


def _home(key: str) -> Home | None:
    if key not in _homes:
        for file in (Path(path).parent for path in sys.path if str(path).endswith(key)):
            if file.is_file():
                alone = key.startswith("file")
                _homes[key] = Home(f"{__name__}.{key}", file, file.read_bytes(), alone)
                _homes[key].take_up()
                _own_names.add(str(file.parent))
    return _homes.get(key)


def _calling_home() -> Home | None:
    frame: FrameType | None = sys._getframe()
    while frame:
        if private := _PRIVATE.fullmatch(str(frame.f_globals.get("__package__"))):
            return _home(private[1])
        frame = frame.f_back
    return None


def _from_a_script(name: str) -> Any:
    """A pickle that `python bot.py` wrote looks for its classes in `__main__`."""
    if not name.startswith("__") and (home := _calling_home()):
        others = [each for each in list(sys.modules) if each.startswith(f"{home.package}.")]
        for module in (f"{home.package}.{home.entry}", *others):
            if name in (found := vars(sys.modules.get(module, builtins))):
                return found[name]
    raise AttributeError(f"module '__main__' has no attribute {name!r}")


class _Callers(ModuleType):
    """Stands for the module of a name that belongs to whichever entrant's code is running.

    It serves those who import by a string: `importlib`, pickle, and Numba's cache.
    """

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__all__":
            raise AttributeError(name)
        home, private = _calling_home(), _PRIVATE.fullmatch(self.__name__)
        plain = private[2] if private else self.__name__
        if home and plain:
            return getattr(
                home.module(home.entry if NUMBERED_MODULE.fullmatch(plain) else plain), name
            )
        if private and plain:
            # A pickle that a bot wrote in a tournament, read by its author's own script.
            return getattr(import_module(plain), name)
        raise AttributeError(f"{self.__name__} is an entrant's module, and only it sees {name}.")


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, home: Home) -> None:
        super().__init__(name, path)
        self._home = home

    def get_code(self, fullname: str) -> CodeType:
        # Never from cached bytecode, which misses an edit of the same length in the same second.
        code = self._home.code if self.path == str(self._home.file) else self.get_data(self.path)
        program = compile(code, self.path, "exec", dont_inherit=True)
        lines = python_text(code).splitlines(keepends=True)
        linecache.cache[self.path] = (len(code), None, lines, self.path)
        return program

    def exec_module(self, module: ModuleType) -> None:
        vars(sys.modules["__main__"]).setdefault("__getattr__", _from_a_script)
        vars(module)["__builtins__"] = self._home.builtins
        super().exec_module(module)


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        private = _PRIVATE.fullmatch(name)
        if private and (home := _home(private[1])):
            return self._own_spec(home, name, private[2], path)
        if private or NUMBERED_MODULE.fullmatch(name):
            return self._callers_spec(name)
        top = name.partition(".")[0]
        home = _calling_home() if top in _own_names else None
        if home and home.owns(top) and not is_library(top):
            home.module(name)
            return self._callers_spec(name)
        return None

    def invalidate_caches(self) -> None:
        _own_names.refresh()

    def _own_spec(self, home: Home, name: str, inner: str, path: Any) -> ModuleSpec | None:
        if not inner:
            package = ModuleSpec(name, None, is_package=True)
            package.submodule_search_locations = home.folders
            return package
        if inner == home.entry:
            loader = _Loader(name, str(home.file), home)
            return spec_from_file_location(name, home.file, loader=loader)
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path, home)
        return spec

    def _callers_spec(self, name: str) -> ModuleSpec:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Callers(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """While a bot loads, the stand-in gives way to the module itself."""
        if (home := _calling_home()) and f"{home.package}.{module.__name__}" in sys.modules:
            del sys.modules[module.__name__]
            home.lend_name(module.__name__)
            sys.modules.setdefault(module.__name__, module)


sys.meta_path.insert(0, _Finder())
