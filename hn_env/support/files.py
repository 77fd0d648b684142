"""Writing a file whole or not at all, and reading the TOML that people type."""

import os
import secrets
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hn_env.errors import InputError
from hn_env.support.formats import Format

MAX_TOML_BYTES = 2**20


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
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Can't read the settings in {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    return format.upgrade(values, values.pop("version", 1), path)
