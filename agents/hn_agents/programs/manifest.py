"""A program's `bot.toml`: how to build it, how to start it, and what it wants to be asked."""

import os
import re
import shlex
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from hn_agents.file_names import FOLDER_ENTRY, PROGRAM_FILE
from hn_env import InputError
from hn_env.errors import suggestion
from hn_env.support.files import MAX_TOML_BYTES, read_toml
from hn_env.support.formats import Format

FORMAT = Format[dict[str, Any]]("bot.toml")
NAMES_A_COMMAND = re.compile(rb"""(^|\r)\W{0,80}command["']?\s*=""", re.MULTILINE)
_SHELL_WORDS = frozenset({"&&", "||", "|", ";", ">", "<", "&"})


def is_program(folder: Path) -> bool:
    """Beside a `bot.py`, a `bot.toml` that names no command is only that bot's own data."""
    if not os.path.isfile(file := folder / PROGRAM_FILE):  # noqa: PTH113 - never raises
        return False
    if not (folder / FOLDER_ENTRY).is_file():
        return True
    with file.open("rb") as stream:
        return bool(NAMES_A_COMMAND.search(stream.read(MAX_TOML_BYTES)))


@dataclass(frozen=True)
class Manifest:
    """The keys of a `bot.toml`. The last three ask for the messages of those types."""

    command: tuple[str, ...]
    build: tuple[str, ...] = ()
    name: str | None = None
    observe: bool = False
    revise: bool = False
    add_to_stakes: bool = False

    @classmethod
    def read(cls, folder: Path) -> Self:
        values = read_toml(folder / PROGRAM_FILE, FORMAT)
        known = [each.name for each in fields(cls)]
        for key, value in values.items():
            if key not in known:
                raise InputError(f"{PROGRAM_FILE} has no key {key!r}. {suggestion(key, known)}")
            if key in ("command", "build"):
                values[key] = _words(key, value)
            elif not isinstance(value, str if key == "name" else bool):
                wanted = "text in quotes" if key == "name" else "true or false"
                raise InputError(f"In {PROGRAM_FILE}, {key} must be {wanted}, not {value!r}.")
        if not values.get("command"):
            raise InputError(
                f'{PROGRAM_FILE} must name a command, as in: command = ["node", "bot.js"]'
            )
        return cls(**values)


def _words(key: str, value: object) -> tuple[str, ...]:
    """A command, from a list of its words or from one line."""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
        # As in ["node bot.js"]. The name of a program that has a space in it takes quotes.
        value = value[0]
    try:
        words = shlex.split(value.replace("\\", "\\\\")) if isinstance(value, str) else value
    except ValueError as error:
        raise InputError(f"In {PROGRAM_FILE}, {key} can't be split into words: {error}.") from None
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise InputError(
            f'In {PROGRAM_FILE}, {key} must be a list of words in quotes, as in ["node", "bot.js"].'
        )
    if operators := [word for word in words if word in _SHELL_WORDS]:
        raise InputError(
            f"In {PROGRAM_FILE}, {key} has {operators[0]}, but no shell runs it. "
            'To use one, write ["sh", "-c", "..."].'
        )
    return tuple(words)
