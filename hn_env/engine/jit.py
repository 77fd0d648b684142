"""The one way in which this project compiles a function."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.extending import register_jitable

from hn_env.support.kernel_cache import kernel_cache, sources_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Not `hn_agents`, under which users' own files are loaded.
_OURS = ("hn_env.", "hn_tournaments.", "hn_train.")
_OPTIONS = {"no_cfunc_wrapper": True, "error_model": "numpy"}


class _Locator:
    """Numba's own watches only a function's file, and so keeps a stale copy of what it inlined."""

    def __init__(self, function: Any, file: str) -> None:
        self._py_file = file
        self._folder = kernel_cache() / function.__module__
        self._digest = sources_digest(Path(file).parent)

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for file in self._folder.glob("*.nb[ic]"):
            if self._digest not in file.name:
                file.unlink(missing_ok=True)

    def get_source_stamp(self) -> str:
        return self._digest

    # It is in the files' names too, so that a save that is cut short can't point at old code.
    get_disambiguator = get_source_stamp


class _Files(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Whatever goes wrong with the folder, the function is just compiled again."""

    _impl_class = _Files

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except (OSError, EOFError, UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(sig, data)


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the result on disk for as long as no source changes."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile a piece of a hot loop into its callers. Called from Python, it is not compiled."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


@inlined
def no_literal(number: int) -> int:
    """Numba compiles a kernel again for each literal that it is given, and this hides one."""
    return number


@cache
def _announce() -> None:
    logging.getLogger("hn_env").info("Compiling the engine. This takes a few seconds, once.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith(_OURS):
            _announce()

    def on_end(self, compilation: Any) -> None:
        """Numba requires this, and there is nothing to add."""


event.register("numba:compile", _Announcer())
