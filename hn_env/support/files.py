"""Writing a file whole or not at all, and reading TOML and JSON without trusting them."""

import json
import os
import secrets
import shutil
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hn_env.errors import InputError
from hn_env.support.formats import Format

MAX_TOML_BYTES = 2**20
# Far above real use. Python can't print a value that is nested, or a number that is, much larger.
MAX_NESTING = 100
MAX_DIGITS = 100
# The time and the memory that a dotted key takes grow as the square of its parts.
_MAX_DOTS_IN_A_LINE = 1000


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which then takes the place of `path`. An error leaves `path` as it was."""
    draft = path.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        if error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, contents: bytes | str) -> None:
    """Whenever the process dies or the disk fills, the file is the old one or the new one."""
    data = contents.encode(errors="backslashreplace") if isinstance(contents, str) else contents
    with replacing(path) as draft:
        draft.write_bytes(data)


def remove_drafts(folder: Path) -> None:
    """Clear what a killed writer left. Only for one who holds the folder's lock."""
    for draft in folder.glob(".*.draft"):
        draft.unlink(missing_ok=True)


def read_toml(path: Path, format: Format[dict[str, Any]]) -> dict[str, Any]:
    """The file's values as of today's version. One with no `version` is of the first."""
    try:
        if path.stat().st_size > MAX_TOML_BYTES:
            raise InputError(f"{path} is over {MAX_TOML_BYTES >> 20} MB.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Can't read the settings in {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    try:
        values = parse_toml(text)
    except InputError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    return format.upgrade(values, values.pop("version", 1), path)


def parse_toml(text: str) -> dict[str, Any]:
    """The values in a TOML document. Whatever is wrong with it is an `InputError` of one line."""
    if any(line.count(".") > _MAX_DOTS_IN_A_LINE for line in text.split("\n")):
        raise InputError(f"A line has more than {_MAX_DOTS_IN_A_LINE:,} dots.")
    values: dict[str, Any] = _parsed(lambda: tomllib.loads(text))
    return values


def parse_json(data: bytes | str) -> Any:
    """The value in a JSON document. Whatever is wrong with it is an `InputError` of one line."""
    # Given bytes, `json` tells UTF-8, with or without a BOM, from UTF-16 and UTF-32.
    return _parsed(lambda: json.loads(data))


def _parsed(parse: Callable[[], Any]) -> Any:
    too_deep = InputError(f"Its values are nested more than {MAX_NESTING} deep.")
    too_long = InputError(f"A number has more than {MAX_DIGITS} digits.")
    try:
        document = parse()
    except (tomllib.TOMLDecodeError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{error}.") from None
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise too_long from None
    level, largest = [document], 10**MAX_DIGITS
    for _ in range(MAX_NESTING):
        if any(type(value) is int and abs(value) >= largest for value in level):
            raise too_long
        level = [
            member
            for value in level
            if isinstance(value, list | dict)
            for member in (value.values() if isinstance(value, dict) else value)
        ]
        if not level:
            return document
    raise too_deep
