"""The one way in which this project compiles a function."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, cgutils, event
from numba.extending import intrinsic

from hn_env.support.kernel_cache import kernel_cache, sources_digest

Function = TypeVar("Function", bound=Callable[..., Any])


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


def compiled(function: Function, **options: bool) -> Function:
    """Compile on first use, and keep the result on disk for as long as no source changes."""
    compiler = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy", **options)
    dispatcher = compiler(function)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile a piece of a hot loop into its callers."""
    return compiled(function, forceinline=True)


def _copy_run(typing: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        to = context.make_array(target)(context, builder, values[0]).data
        origin = context.make_array(source)(context, builder, values[2]).data
        to, origin = builder.gep(to, [values[1]]), builder.gep(origin, [values[3]])
        cgutils.raw_memcpy(builder, to, origin, values[4], target.dtype.bitwidth // 8)

    return numba.void(target, numba.intp, source, numba.intp, numba.intp), build


# In compiled code, `copy_run(target, at, source, start, count)` is an unchecked memcpy between
# contiguous arrays of one dtype. Numba's own slices and loops copy a short run value by value.
copy_run: Callable[[Any, int, Any, int, int], None] = intrinsic(_copy_run)


@cache
def _announce() -> None:
    logging.getLogger("hn_env").info("Compiling the engine. This takes a few seconds, once.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("hn_"):
            _announce()

    def on_end(self, compilation: Any) -> None:
        """Numba requires this, and there is nothing to add."""


event.register("numba:compile", _Announcer())
