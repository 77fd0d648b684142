"""The one way in which this project compiles a function."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the result on disk."""
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # Neither the install nor the user's cache folder can be written: compile in each process.
        return cast(Function, numba.njit(**options)(function))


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
