"""The table of courses: how each names the files of a download, and what that says of them."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from hn_tournaments.entrants.hand_ins.authors import (
    MOODLE_PARTICIPANT,
    Author,
    Bundle,
    Course,
    anonymous,
)
from hn_tournaments.entrants.hand_ins.contents import Allowance, Item, RefusalError, files_in

# This many people of one name, and nobody else, are a class under blind marking.
_ALL_ALIKE = 3
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


@dataclass
class _Sent:
    """A file or folder of a download."""

    item: Item
    parts: dict[str, str]
    """Of its name, by the groups of its course's pattern."""
    author: Author

    @property
    def contents(self) -> list[Item]:
        """What its author sent, under the author's own names."""
        if self.parts.get("kind", "file") != "file":
            return []
        if self.item.is_folder:
            return self.item.children
        if not (name := self.parts.get("file")):
            return []
        renamed = copy(self.item)
        renamed.name = name if name.strip(".") else "unnamed"
        return [renamed]


def _blind(author: Author) -> Author:
    return replace(author, name=anonymous(author.id), anonymous=True)


def _moodle(sent: list[_Sent], _: Sequence[Item]) -> list[_Sent]:
    """Blind marking calls everyone the same, in the course's language."""
    ids, names = {each.author.id for each in sent}, {each.author.name for each in sent}
    for each in sent:
        if "id" not in each.parts:
            each.author = replace(each.author, team=each.author.name)
        elif len(names) == 1 and len(ids) >= _ALL_ALIKE:
            each.author = _blind(each.author)
    if not all("-" in name for name in names):
        return sent
    return _as_teams(sent)


def _as_teams(sent: list[_Sent]) -> list[_Sent]:
    """An older Moodle writes a group's files once for each member, under `GROUP-NAME`.

    Names have hyphens too, so a group is known by the same files after the same beginning.
    """
    digests: dict[Author, list[bytes]] = {each.author: [] for each in sent}
    for each in sent:
        with suppress(RefusalError):
            for path, file in files_in(each.contents, Allowance()).items():
                digests[each.author] += [bytes(path), hashlib.sha256(file.read()).digest()]
    starts = {
        who: [(who.name[: dash.start()], tuple(digest)) for dash in re.finditer("-", who.name)]
        for who, digest in digests.items()
    }
    counts = Counter(start for own in starts.values() for start in own)
    if max(counts.values(), default=0) < 2:
        return sent
    teams: dict[str, list[Author]] = {}
    for who, own in starts.items():
        shared = [start for start in own if counts[start] > 1]
        teams.setdefault((shared or own)[-1][0], []).append(who)
    kept = []
    for team, members in teams.items():
        named = tuple(replace(who, name=who.name[len(team) + 1 :].strip()) for who in members)
        author = Author(team, team, course="moodle", team=team, members=named)
        kept += [replace(each, author=author) for each in sent if each.author == members[0]]
    return kept


def _canvas(sent: list[_Sent], items: Sequence[Item]) -> list[_Sent]:
    """Among other files, or with one file's number twice, ppo_64_500_a.py is such by chance."""
    uploads = {(each.author.id, each.parts["upload"]) for each in sent if "upload" in each.parts}
    few = 2 * len(sent) <= sum(not item.is_folder for item in items)
    return [] if few or len(uploads) > len({upload for _, upload in uploads}) else sent


def _blackboard(sent: list[_Sent], _: Sequence[Item]) -> list[_Sent]:
    """The title and the username may both hold an underscore. Each attempt's receipt parts them."""
    heads = {each.parts["head"] for each in sent}
    receipts = {each.parts["head"]: _start(each.item) for each in sent if "file" not in each.parts}
    title = os.path.commonprefix(list(heads)).rpartition("_")[0]  # noqa: RUF071 - no path
    for each in sent:
        head = each.parts["head"]
        name = username = head[len(title) + 1 :] if title else head.rpartition("_")[2]
        signed = re.match(r"[^:\n]*:(.+)\((.+)\)", receipts.get(head, ""))
        if signed and head.endswith(f"_{signed[2]}"):
            name, username = " ".join(signed[1].split()), signed[2]
        each.author = replace(each.author, id=username, name=name or username, username=username)
    # The word for an attempt is translated, and another word needs a receipt to be believed.
    return [each for each in sent if each.parts["word"] == "attempt" or receipts]


def _start(item: Item) -> str:
    with suppress(RefusalError):
        return next(item.file.chunks(), b"")[:500].decode(errors="replace") if item.file else ""
    return ""


@dataclass(frozen=True)
class _Naming:
    """A row of the table."""

    course: Course
    pattern: str
    """Its groups may give `name`, `id`, `late`, the `file`, and `when` or the `upload`'s number."""
    folders: bool = False
    """Whether it names folders as well as files."""
    together: Callable[[list[_Sent], Sequence[Item]], list[_Sent]] = lambda sent, _: sent
    """What only the whole download shows. It is given what fits the pattern, and all there is."""

    def read(self, item: Item) -> _Sent | None:
        found = re.fullmatch(self.pattern, item.name)
        if not found or (item.is_folder and not self.folders):
            return None
        parts = {key: text for key, text in found.groupdict().items() if text}
        name = " ".join(parts.get("name", "").split())
        author = Author(parts.get("id", name), name, "late" in parts, self.course)
        if "id" in parts and name in ("", *MOODLE_PARTICIPANT):
            author = _blind(author)
        return _Sent(item, parts, replace(author, at=_moment(parts.get("when", ""))))


_CANVAS_FILE = r"(?:(?P<upload>[1-9]\d\d+)_(?P<file>.+)|(?:text|link)\.html)"
_MOODLE = _Naming(
    "moodle",
    r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_(?P<kind>[a-z]+)_?(?P<file>.*)",
    folders=True,
    together=_moodle,
)
_CANVAS = _Naming(
    "canvas",
    r"(?P<name>[^A-Z]*?)_(?P<late>LATE_|late_)?(?P<id>[1-9]\d*)_" + _CANVAS_FILE,
    together=_canvas,
)
# The first that takes a file keeps it.
COURSES = (
    _MOODLE,
    _Naming(
        "blackboard",
        r"(?P<head>[^_]+_.{1,300}?)_(?P<word>[^\W\d_]+)_(?P<when>\d{4}(?:-\d\d){5})"
        r"(?:_(?P<file>.+)|\.txt)",
        together=_blackboard,
    ),
    _Naming(
        "brightspace",
        r"(?P<id>\d+)-\d+ - (?P<name>.{1,200}?) ?- "
        r"(?P<when>[^-]{0,30}20\d\d.{1,12}?\d\D?\d\d\D{0,5}?)(?: - (?P<file>.+))?",
        folders=True,
    ),
    _Naming("canvas", r"(?P<late>LATE_|late_)?anon_(?P<id>[A-Za-z\d]+)_" + _CANVAS_FILE),
    _CANVAS,
)


def _moment(text: str) -> datetime | None:
    """From `2030-03-01-21-11-00`, `Mar 1, 2030 911 PM` or `1 March 2030 2111`."""
    with suppress(ValueError):
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
    pattern = r"(.*?)(20\d\d),? (\d\d?)\D?(\d\d) ?([ap]m)?"
    if not (found := re.fullmatch(pattern, " ".join(text.lower().split()))):
        return None
    date, year, hour, minute, half = found.groups()
    month, day = re.search(r"[^\W\d]{3}", date), re.search(r"\d+", date)
    if month and day:
        hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
        with suppress(ValueError):
            return datetime(int(year), _MONTHS.index(month[0]) + 1, int(day[0]), hours, int(minute))
    return None


def author_of(name: str) -> Author | None:
    """Whose file or folder Moodle or Canvas would call this."""
    item = Item(name, Path(name), problem="It is only a name.")
    found = _MOODLE.read(item) or _CANVAS.read(item)
    return found.author if found and "id" in found.parts else None


def by_participant(items: Sequence[Item]) -> tuple[list[Bundle], list[Item]]:
    """The hand-ins among the items of one folder, and the items that no course named."""
    others = list(items)
    by_author: dict[tuple[Course, str], list[_Sent]] = {}
    for naming in COURSES:
        fitting = list(filter(None, map(naming.read, others)))
        if sent := fitting and naming.together(fitting, others):
            taken = {each.item for each in fitting}
            others = [item for item in others if item not in taken]
            for each in sent:
                by_author.setdefault((naming.course, each.author.id), []).append(each)
    return sorted(map(_last_attempt, by_author.values()), key=lambda each: each.place), others


def _last_attempt(sent: list[_Sent]) -> Bundle:
    """Of one author's files. Those of a course that gives no times are all one attempt."""
    sent.sort(key=lambda each: (each.author.at or datetime.min, int(each.parts.get("upload", 0))))
    attempts: dict[str | None, Bundle] = {}
    for each in sent:
        bundle = Bundle(each.author, each.item.place, [])
        bundle = attempts.setdefault(each.parts.get("when"), bundle)
        bundle.participant = replace(bundle.participant, late=each.author.late)
        bundle.items += each.contents
    *earlier, last = attempts.values()
    if earlier and (unread := [when for when, each in attempts.items() if not each.participant.at]):
        problem = (
            f"It has {len(attempts)} attempts, and the date {unread[0]!r} can't be read. Take all "
            "but the last out of the download."
        )
        return replace(last, items=[Item(last.place.name, last.place, problem=problem)])
    return replace(last, earlier=earlier)
