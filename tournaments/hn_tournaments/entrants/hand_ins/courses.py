"""Who handed a file in, from the name that Moodle or Canvas gave it."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from hn_tournaments.entrants.hand_ins.contents import Item

_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_(?P<kind>[a-z]+)_?(?P<file>.*)")
_CANVAS = re.compile(
    r"(?P<name>[^A-Z]*?)_(?P<late>LATE_|late_)?(?P<id>[1-9]\d*)_"
    r"(?:(?P<upload>[1-9]\d\d+)_(?P<file>.+)|(?:text|link)\.html)"
)


@dataclass(frozen=True)
class Participant:
    """Outside a course, `id` and `name` are both the name of a file or a folder."""

    id: str
    name: str
    late: bool = False
    course: Literal["moodle", "canvas"] | None = None
    named_after_file: bool = field(default=False, compare=False)
    """Whether the name is only that of what was given, and so may well be another's too."""


@dataclass
class Bundle:
    """All that one participant handed in, under its original names."""

    participant: Participant
    place: Path
    items: list[Item]
    member: str | None = None
    first: str | None = None
    """The name of the bot's file, where the others are only its neighbours."""


def anonymous(id: str) -> str:
    """The name of someone whom a course calls only by a number."""
    return f"Participant {id}"


def author_of(name: str) -> Participant | None:
    """Whose file or folder a course would call this."""
    found = _MOODLE.fullmatch(name) or _CANVAS.fullmatch(name)
    return _author(found) if found else None


def _author(found: re.Match[str]) -> Participant:
    name = " ".join(found["name"].split())
    # Blind marking calls everyone the same.
    name = anonymous(found["id"]) if name in ("", "Participant") else name
    if found.re is _MOODLE:
        return Participant(found["id"], name, course="moodle")
    return Participant(found["id"], name, bool(found["late"]), "canvas")


def by_participant(items: Sequence[Item]) -> tuple[list[Bundle], list[Item]]:
    """The hand-ins among the items of one folder, and the items that no course named."""
    moodle = {item: found for item in items if (found := _MOODLE.fullmatch(item.name))}
    files = [item for item in items if item not in moodle and not item.is_folder]
    canvas = {item: found for item in files if (found := _CANVAS.fullmatch(item.name))}
    uploads = {(found["id"], found["upload"]) for found in canvas.values() if found["upload"]}
    # Among other files, or with one file's number twice, a name like ppo_64_500_a.py is chance.
    if 2 * len(canvas) <= len(files) or len(uploads) > len({upload for _, upload in uploads}):
        canvas = {}
    bundles: dict[tuple[str, str], Bundle] = {}
    for item, found in moodle.items():
        who = _author(found)
        bundle = bundles.setdefault(("moodle", who.id), Bundle(who, item.place, []))
        if found["kind"] == "file":
            bundle.items += item.children if item.is_folder else [_called(item, found["file"])]
    for item, found in sorted(canvas.items(), key=lambda each: int(each[1]["upload"] or 0)):
        who = _author(found)
        bundle = bundles.setdefault(("canvas", who.id), Bundle(who, item.place, []))
        bundle.participant = replace(bundle.participant, late=who.late)
        if found["file"]:
            bundle.items.append(_called(item, found["file"]))
    others = [item for item in items if item not in moodle and item not in canvas]
    return sorted(bundles.values(), key=lambda bundle: bundle.place), others


def _called(item: Item, name: str) -> Item:
    renamed = copy(item)
    renamed.name = name if name.strip(".") else "unnamed"
    return renamed
