"""Finding the place in a user's code where an error arose, and what to do about it."""

import os
import re
from pathlib import Path

import hn_env
from hn_agents.loading import origins
from hn_env.play.answers import NoBidError

PACKAGES = ("hn_env", "hn_agents", "hn_tournaments", "hn_train", "hn_server", "hn_cli")

# The packages lie side by side once installed. In a checkout some lie a folder deeper.
_ROOT = Path(hn_env.__file__).parents[1]
_OURS = tuple(
    f"{_ROOT / outer / package}{os.sep}"
    for package in PACKAGES
    for outer in ("", "agents", "train", "tournaments")
)
_LIBRARIES = re.compile(r"[\\/](site|dist)-packages[\\/]")


def is_users_file(file: str) -> bool:
    """Whether a traceback's file is outside Python, its libraries and this framework."""
    python = ("<frozen", f"{Path(os.__file__).parent}{os.sep}")
    return not file.startswith((*python, *_OURS)) and not _LIBRARIES.search(file)


def describe(error: BaseException) -> str:
    """An exception in one line, with the place in the user's code where it arose."""
    file, line = None, None
    text = " ".join(str(error).splitlines())
    if isinstance(error, SyntaxError):
        file, line, text = error.filename, error.lineno, error.msg
    elif isinstance(error, NoBidError) and error.code:
        if not is_users_file(error.code.co_filename):
            return f"NoBidError: it answered {text.partition(' returned ')[2]}"
        # The method has returned, so the line that did so is not known.
        cell, _ = origins.origin(error.code.co_filename, error.code.co_firstlineno)
        where = cell or Path(error.code.co_filename).name
        return f"NoBidError: {text} ({where}, in {error.code.co_name})"
    trace = error.__traceback__ if file is None else None
    while trace:
        if is_users_file(trace.tb_frame.f_code.co_filename):
            file, line = trace.tb_frame.f_code.co_filename, trace.tb_lineno
        trace = trace.tb_next
    place = f" ({origins.place(file, line)})" if file and line else ""
    advice = f". {advice}" if (advice := _advice(error)) else ""
    return f"{type(error).__name__}: {text}".removesuffix(": ") + place + advice


def _advice(error: BaseException) -> str:
    if isinstance(error, NameError) and error.name in hn_env.__all__:
        return f"Write `from hn_env import {error.name}` at the top"
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        return (
            f"The package {error.name} is not installed where the bot runs. Do without it, or "
            "have it installed there. If it is your own module, hand both in, in a folder or zip"
        )
    if isinstance(error, FileNotFoundError):
        return (
            "Hand in data too, in one folder or zip with the bot, and find it from "
            "Path(__file__).parent"
        )
    # The second wording is that of Python 3.14's pickle.
    missing = r"Can't get attr.*__main__'|module '__main__' has no attribute"
    if isinstance(error, AttributeError) and re.match(missing, str(error)):
        return (
            "The pickle was made by a script, whose classes it looks for in __main__. Define the "
            "class in a module that the bot imports"
        )
    return ""
