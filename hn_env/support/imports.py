"""Names that load on first use, and module paths that outlive a move."""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from hn_env.support.extras import how_to_install


def on_demand(package: str, names: Mapping[str, Sequence[str]]) -> Callable[[str], Any]:
    """A `__getattr__` for `package`. `names` has, by module inside it, the names to offer."""
    homes = {name: module for module, offered in names.items() for name in offered}

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        try:
            return getattr(import_module(f"{package}.{homes[name]}"), name)
        except ModuleNotFoundError as error:
            if advice := how_to_install(error.name):
                raise ModuleNotFoundError(advice, name=error.name) from None
            raise

    return load


def keep_old_paths(package: str, moves: Mapping[str, str]) -> None:
    """Let each old module of `package` be imported as its new one, since pickles store paths.

    The finder stands for a last folder of that package, so no other import ever reaches it.
    """
    folders = sys.modules[package].__path__
    folders.append(last := str(Path(folders[0], "moved modules")))
    finder: Any = _Moved({f"{package}.{a}": f"{package}.{b}" for a, b in moves.items()})
    sys.path_importer_cache[last] = finder


class _Moved:
    def __init__(self, moves: Mapping[str, str]) -> None:
        self._moves = moves

    def find_spec(self, name: str, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if name in self._moves else None

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's plain module will do, since it is replaced at once."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(self._moves[module.__name__])
