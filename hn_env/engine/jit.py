"""The one way in which this project compiles a function."""

import logging
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast

import numba
from numba.core import cgutils, event
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: bool) -> Function:
    """Compile on first use, and keep the result on disk."""
    compiler = partial(
        numba.njit, nogil=True, no_cfunc_wrapper=True, error_model="numpy", **options
    )
    try:
        return cast(Function, compiler(cache=True)(function))
    except RuntimeError:
        # Neither the install nor the user's cache folder can be written: compile in each process.
        return cast(Function, compiler()(function))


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
