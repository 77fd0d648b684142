"""Which of the names that an entrant imports are its own modules, and which are libraries."""

import builtins
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from hn_agents.loading.blame import PACKAGES, is_users_file

LOADING_SEED = 0

_NEVER_OWN = {"random", "numpy", "__main__", "__future__", *PACKAGES, *sys.builtin_module_names}


class Home:
    """The folder of a bot's file, as a package. `alone` is for a file that merely lies there."""

    def __init__(self, package: str, file: Path, code: bytes, alone: bool) -> None:
        self.package, self.file, self.code, self.alone = package, file, code, alone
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
        self._follow_path()
        self._loading = True
        try:
            with self._hiding_namesakes():
                return sys.modules.get(f"{self.package}.{self.entry}") or self._run_unlocked()
        finally:
            self._follow_path()
            self._loading = False

    def _run_unlocked(self) -> ModuleType:
        """Under an import's lock, a pool that it starts could never pickle one of its functions."""
        spec = find_spec(f"{self.package}.{self.entry}")
        assert spec
        assert spec.loader
        module = sys.modules[spec.name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[spec.name]
            raise
        return module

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
            own = spec and not ((self.alone or not spec.origin) and is_library(name))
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
        if (globals or {}).get("__name__") == f"{self.package}.{top}" and is_library(top):
            return _import_library(name, globals, locals, fromlist, level)
        try:
            module = builtins.__import__(f"{self.package}.{name}", None, None, fromlist)
        except ImportError as error:
            error.msg = error.msg.replace(f"{self.package}.", "")
            raise
        self.lend_name(top)
        return module if fromlist else sys.modules[f"{self.package}.{top}"]

    def lend_name(self, name: str) -> None:
        """While it loads, code that looks in `sys.modules` finds its module by the plain name."""
        if self._loading and not is_library(name.partition(".")[0]):
            sys.modules.setdefault(name, sys.modules[f"{self.package}.{name}"])

    @contextmanager
    def _hiding_namesakes(self) -> Iterator[None]:
        """While it loads, a pickle of `utils.Table` means its own, not the running program's."""
        tops = {name.partition(".")[0] for name in list(sys.modules)} - sys.stdlib_module_names
        own = {name for name in tops if self.owns(name) and not is_library(name)}
        before = dict(sys.modules)
        hidden = {name: sys.modules.pop(name) for name in before if name.partition(".")[0] in own}
        try:
            yield
        finally:
            for name in sys.modules.keys() - before.keys():
                if sys.modules[name] is sys.modules.get(f"{self.package}.{name}"):
                    del sys.modules[name]
            sys.modules.update(hidden)


def _import_library(*arguments: Any) -> ModuleType:
    """torch seeds itself by chance, so a network made as a bot loads would differ each time."""
    had_torch = "torch" in sys.modules
    module = builtins.__import__(*arguments)
    if not had_torch and (torch := sys.modules.get("torch")):
        torch.default_generator.manual_seed(LOADING_SEED)
    return module


@cache
def is_library(name: str) -> bool:
    installed = [path for path in sys.path if not is_users_file(str(Path(path, "module.py")))]
    # A bare folder, such as the `lib` that pywin32 installs, has no claim to its name.
    spec = PathFinder.find_spec(name, installed)
    return name in sys.stdlib_module_names or bool(spec and spec.origin)
