"""Whose each row of a teacher's gradebook is, by its email, its id or its username."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

from hn_tournaments.league.people.headings import Layout, moodle_number, role_of
from hn_tournaments.league.people.matching import Person, is_blind, letters
from hn_tournaments.league.people.roster import key_in
from hn_tournaments.league.people.spreadsheet import is_legible

# A column of numbers this short may be one of marks, which are some students' ids by chance.
_LIKE_A_MARK = re.compile(r"\d{1,3}")
_OF_NAMES = ("name", "first", "last")

Hits = dict[int, set[int]]
"""By row, the students that it could be."""


def keys_of(person: Person) -> list[str | None]:
    """Moodle's and Brightspace's numbers are not among them, since no gradebook has those."""
    from_canvas = person.course_id if person.course == "canvas" else None
    return [person.id, person.username, person.gradebook.get("SIS User ID"), from_canvas]


def _words(text: str) -> set[str]:
    return set(map(letters, re.split(r"[\s,-]+", text))) - {""}


class RowFinder:
    """Students are known by their place in `people`."""

    def __init__(self, layout: Layout, people: Sequence[Person]) -> None:
        self._layout, self._people = layout, people
        columns, moodle = layout.columns, layout.columns.get("moodle")
        emails = self._index(lambda each: [each.email, each.username])
        self._by_email = self._hits(columns.get("email"), emails)
        self._ids = ids = self._index(keys_of)
        self._name_columns = {at for role, at in columns.items() if role in _OF_NAMES}
        by_column = {at: self._hits(at, ids) for at in range(len(layout.header)) if at != moodle}
        numbers = self._index(lambda each: [each.course_id] if each.course == "moodle" else [])
        if moodle is not None:
            by_column[moodle] = self._hits(moodle, numbers, moodle_number)
        self._by_key = {at: hits for at, hits in by_column.items() if self._is_a_key(at, hits)}

    @property
    def columns(self) -> list[int]:
        """Those that it goes by."""
        email = [self._layout.columns["email"]] if self._by_email else []
        return sorted({*email, *self._by_key})

    @cached_property
    def owners(self) -> Hits:
        """A row with no student is nobody's, and one with several is in doubt."""
        found = {row: set(self._by_email.get(row, ())) for row in self._layout.body}
        for hits in self._by_key.values():
            for row, students in hits.items():
                found[row] |= {each for each in students if self._is_believed(row, each)}
        return found

    def _index(self, keys: Callable[[Person], Iterable[str | None]]) -> Mapping[str, set[int]]:
        index = defaultdict(set)
        for student, person in enumerate(self._people):
            for key in filter(None, keys(person)):
                index[_unpadded(key)].add(student)
        return index

    def _hits(
        self,
        column: int | None,
        index: Mapping[str, set[int]],
        key: Callable[[str], str | None] = key_in,
    ) -> Hits:
        if column is None:
            return {}
        cells = {row: each[column] for row, each in self._layout.body.items() if each[column]}
        keys = {row: _unpadded(key(cell) or "") for row, cell in cells.items()}
        return {row: index[each] for row, each in keys.items() if each in index}

    def _is_a_key(self, column: int, hits: Hits) -> bool:
        """A column's numbers may be those of another list, or no ids at all."""
        both = [bool(hits[row] & self._by_email[row]) for row in hits.keys() & self._by_email]
        if not hits or 2 * sum(both) < len(both):
            return False
        layout = self._layout
        if role_of(layout.header[column]) in ("id", "username"):
            return True
        if column == layout.columns.get("moodle"):
            return True
        cells = layout.cells(column)
        if 2 * len(hits) <= len(cells) or 2 * len(set(cells)) <= len(cells):
            return False
        return not layout.mostly(column, _LIKE_A_MARK) or self._are_named(hits)

    def _is_believed(self, row: int, student: int) -> bool:
        """Of a match by number, unless the row's name or its email says that it is another's."""
        person, cells = self._people[student], self._layout.body[row]
        if student in self._by_email.get(row, ()) or is_blind(person):
            return True
        if self._has_names and all(map(is_legible, cells)):
            return self._names(row, student)
        email = self._layout.columns.get("email")
        return row in self._by_email or not (person.email and email is not None and cells[email])

    @cached_property
    def _has_names(self) -> bool:
        return bool(self._name_columns) or any(map(self._are_named, self._by_key.values()))

    def _are_named(self, hits: Hits) -> bool:
        return 2 * sum(self._names(row, each) for row in hits for each in hits[row]) > len(hits)

    @cached_property
    def _called(self) -> Mapping[str, list[int]]:
        """By word, the students who have it in their names."""
        called = defaultdict(list)
        for student, person in enumerate(self._people):
            for word in _words(person.full_name):
                called[word].append(student)
        return called

    def _names(self, row: int, student: int) -> bool:
        """Whether the row has this student's name, or more of it than of anybody else's."""
        text = " ".join(
            cell
            for at, cell in enumerate(self._layout.body[row])
            if at in self._name_columns or not ("@" in cell or _unpadded(key_in(cell)) in self._ids)
        )
        name, words = self._people[student].full_name, _words(text)
        # Canvas's downloads run the last name and the first together.
        if _words(name) <= words or (len(name) > 5 and letters(name) in letters(text)):
            return True
        shared = Counter(each for word in words for each in self._called.get(word, ()))
        return shared.pop(student, 0) > max(shared.values(), default=0)


def _unpadded(key: str) -> str:
    """A spreadsheet drops the zeros in front of a number, and may part its thousands."""
    if re.fullmatch(r"\d+|\d{1,3}(\.\d{3})+", key):
        return key.replace(".", "").lstrip("0") or "0"
    return key.casefold()
