"""The one way to read a versioned file: migrate an older one, and refuse a newer."""

import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from hn_env.errors import InputError

Contents = TypeVar("Contents")


class NewerFormatError(InputError):
    """A file that may be sound, but that only a later release can read."""


def check_version(name: str, found: object, known: int, place: object) -> int:
    """`found`, provided that it is a version from 1 to `known`. Errors begin with `place`."""
    if type(found) is not int or found < 1:
        raise InputError(
            f"{place} has the {name} version {reprlib.repr(found)}, "
            "but a version is a whole number from 1 up."
        )
    if found > known:
        raise NewerFormatError(
            f"{place} comes from a newer release: its {name} version is {found}, and "
            f"this release reads up to {known}. Upgrade high-hopes."
        )
    return found


@dataclass(frozen=True)
class Format(Generic[Contents]):
    """A stored format. Its first migration turns version 1 into 2, the next 2 into 3, and so on."""

    name: str
    migrations: Sequence[Callable[[Contents], Contents]] = ()

    @property
    def version(self) -> int:
        """The version that this release writes."""
        return len(self.migrations) + 1

    def upgrade(self, contents: Contents, found: object, place: object) -> Contents:
        """`contents`, of the version `found`, as of today's. Errors begin with `place`."""
        version = check_version(self.name, found, self.version, place)
        for migrate in self.migrations[version - 1 :]:
            contents = migrate(contents)
        return contents
