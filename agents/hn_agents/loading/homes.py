"""Each entrant's own modules, kept apart from every other's in one process.

An entrant's files are imported as a package inside this module, named after their code: the name
is the same in any process and order, as pickle, Numba's cache and multiprocessing need. Their
`import utils` is turned to that package. So `utils` itself, in `sys.modules`, stays free.
"""

import builtins
import hashlib
import linecache
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

from hn_agents.loading.blame import PACKAGES, is_users_file
from hn_agents.loading.reading import python_text, with_neighbours

__path__: list[str] = []

LOADING_SEED = 0

_PRIVATE = re.compile(rf"{re.escape(__name__)}\.(\w+)\.?(.*)")
# As the first release named a bot's module, in caches and pickles that are still on disk.
_NUMBERED = re.compile(r"hn_entrant_\d+")
_NEVER_OWN = {"random", "numpy", "__main__", "__future__", *PACKAGES, *sys.builtin_module_names}
_homes: dict[str, "Home"] = {}


class Home:
    """The folder of a bot's file, as a package. `alone` is for a file that merely lies there."""

    def __init__(self, key: str, file: Path, code: bytes) -> None:
        self.file, self.code, self.alone = file, code, key.startswith("file")
        self.package = f"{__name__}.{key}"
        self.entry = file.stem.replace(".", "_")
        self.folders = [str(file.parent)]
        self.builtins = {**vars(builtins), "__import__": self._import}
        self._searched = list(sys.path)
        # Its listing of the folder may be stale.
        sys.path_importer_cache.pop(str(file.parent), None)
        self._own: set[str] = set()
        self._foreign: set[str] = set()
        self._loading = False

    def run(self) -> ModuleType:
        """The bot's module, which runs once."""
        vars(sys.modules["__main__"]).setdefault("__getattr__", _from_a_script)
        self._follow_path()
        self._loading = True
        try:
            with self._hiding_namesakes():
                return self.module(self.entry)
        finally:
            self._follow_path()
            self._loading = False

    def take_up(self) -> None:
        """In a spawned process, whose path already has the folders that the bot added."""
        self._searched, self._loading = [], True
        self._follow_path()
        self._loading = False

    def module(self, name: str) -> ModuleType:
        return import_module(f"{self.package}.{name}")

    def owns(self, name: str) -> bool:
        """Whether a top-level name means one of this entrant's modules."""
        if name in self._own or name in _NEVER_OWN:
            return name in self._own
        self._follow_path()
        if name not in self._foreign:
            spec = PathFinder.find_spec(name, self.folders)
            # A mere neighbour, or a folder of data, hides no library.
            own = spec and not ((self.alone or not spec.origin) and _is_library(name))
            (self._own if own else self._foreign).add(name)
        return name in self._own

    def _follow_path(self) -> None:
        """Take on the folders that the bot has put on the path."""
        if sys.path != self._searched:
            added = sorted(set(sys.path) - set(self._searched), key=sys.path.index)
            self._searched = list(sys.path)
            paths = filter(self._may_have_added, (Path(path).resolve() for path in added))
            self.folders += [str(path) for path in paths if path.is_dir()]
            self._foreign.clear()

    def _may_have_added(self, folder: Path) -> bool:
        """Once it has loaded, other entrants and the program add theirs too."""
        inside = folder.is_relative_to(self.file.parent.resolve())
        return (inside or self._loading) and is_users_file(str(folder / "module.py"))

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level:
            self._follow_path()
        # C code, such as pickle's, passes a list, and then looks for the name in `sys.modules`.
        if level or isinstance(fromlist, list) or not self.owns(top):
            return _import_library(name, globals, locals, fromlist, level)
        # A file called gymnasium.py that imports gymnasium doesn't mean itself.
        if (globals or {}).get("__name__") == f"{self.package}.{top}" and _is_library(top):
            return _import_library(name, globals, locals, fromlist, level)
        try:
            module = builtins.__import__(f"{self.package}.{name}", None, None, fromlist)
        except ImportError as error:
            error.msg = error.msg.replace(f"{self.package}.", "")
            raise
        return module if fromlist else sys.modules[f"{self.package}.{top}"]

    @contextmanager
    def _hiding_namesakes(self) -> Iterator[None]:
        """While it loads, a pickle of `utils.Table` means its own, not the running program's."""
        tops = {name.partition(".")[0] for name in list(sys.modules)} - sys.stdlib_module_names
        own = {name for name in tops if self.owns(name) and not _is_library(name)}
        before = dict(sys.modules)
        hidden = {name: sys.modules.pop(name) for name in before if name.partition(".")[0] in own}
        try:
            yield
        finally:
            for name in sys.modules.keys() - before.keys():
                if isinstance(sys.modules[name], _Callers):
                    del sys.modules[name]
            sys.modules.update(hidden)


def _import_library(*arguments: Any) -> ModuleType:
    """torch seeds itself by chance, so a network made as a bot loads would differ each time."""
    had_torch = "torch" in sys.modules
    module = builtins.__import__(*arguments)
    if not had_torch and (torch := sys.modules.get("torch")):
        torch.default_generator.manual_seed(LOADING_SEED)
    return module


def home_of(file: Path, code: bytes, alone: bool) -> Home:
    """`code` stands in for what is in the file."""
    digest = hashlib.sha256(b"\0".join(sorted(with_neighbours(file, code).values()))).hexdigest()
    key = f"{'file' if alone else 'folder'}_{digest[:12]}"
    twins = 1
    while key in _homes and _homes[key].file != file:
        # The same code in another folder may have other data.
        twins += 1
        key = f"{'file' if alone else 'folder'}_{digest[:12]}_{twins}"
    if key not in _homes:
        # No folder, but a note for a spawned process, which inherits nothing but the path.
        sys.path.append(str(file / key))
        _homes[key] = Home(key, file, code)
    return _homes[key]


def _home(key: str) -> Home | None:
    if key not in _homes:
        for file in (Path(path).parent for path in sys.path if str(path).endswith(key)):
            if file.is_file():
                _homes[key] = Home(key, file, file.read_bytes())
                _homes[key].take_up()
    return _homes.get(key)


def _calling_home() -> Home | None:
    frame: FrameType | None = sys._getframe()
    while frame:
        if private := _PRIVATE.fullmatch(str(frame.f_globals.get("__package__"))):
            return _home(private[1])
        frame = frame.f_back
    return None


@cache
def _is_library(name: str) -> bool:
    installed = [path for path in sys.path if not is_users_file(str(Path(path, "module.py")))]
    return name in sys.stdlib_module_names or PathFinder.find_spec(name, installed) is not None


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
            return getattr(home.module(home.entry if _NUMBERED.fullmatch(plain) else plain), name)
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
        vars(module)["__builtins__"] = self._home.builtins
        super().exec_module(module)


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        private = _PRIVATE.fullmatch(name)
        if private and (home := _home(private[1])):
            return self._own_spec(home, name, private[2], path)
        if private or _NUMBERED.fullmatch(name):
            return self._callers_spec(name)
        top = name.partition(".")[0]
        if (home := _calling_home()) and home.owns(top) and not _is_library(top):
            home.module(name)
            return self._callers_spec(name)
        return None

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
        """There is nothing to run."""


sys.meta_path.insert(0, _Finder())
