"""Telling whether someone on a roster or in a course's download is already a participant."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hn_tournaments.entrants.hand_ins.authors import anonymous

# With this many known names and no known number, a download is of another Moodle assignment,
# which numbers the same people anew.
_RENUMBERED = 3


@dataclass(frozen=True)
class Person:
    """Someone as a roster or a course lists them."""

    full_name: str
    id: str | None = None
    """A roster's number, which the gradebook knows."""
    email: str | None = None
    course: str | None = None
    course_id: str | None = None
    """The number in the names of a download's files. Moodle's is not the roster's."""
    gradebook: Mapping[str, str] = field(default_factory=dict)
    """The columns of a Canvas roster, which its import wants back."""
    username: str | None = None
    team: str | None = None
    """The name of the team that they enter with."""
    alias: str | None = None
    groups: tuple[str, ...] = ()
    """A course's groups, which are teams only where a download comes by group."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "groups", tuple(self.groups))

    def updated(self, news: "Person") -> "Person":
        known = {key: value for key, value in vars(news).items() if value}
        downloaded = news.course and not (news.id or news.email)
        if downloaded and (
            self.id or self.email or self.username or news.course in ("canvas", "blackboard")
        ):
            # A roster or an organiser spells a name better than a file's name does.
            del known["full_name"]
        return replace(self, **known)


def match(people: Sequence[Person], known: Mapping[int, Person]) -> dict[int, int]:
    """By place in `people`, the participant that each one is. Any doubt keeps two apart."""
    found: dict[int, int] = {}

    def pair(
        keys: Callable[[Person], Iterable[Hashable]], fits: Callable[[Person, Person], bool]
    ) -> None:
        """Pair those who share a key and fit, where neither has another such partner."""
        holders, taken = defaultdict(set), set(found.values())
        for id in known.keys() - taken:
            for key in keys(known[id]):
                holders[key].add(id)
        pairs = {
            (place, id)
            for place, person in enumerate(people)
            if place not in found
            for key in keys(person)
            for id in holders[key]
            if fits(person, known[id])
        }
        places, ids = Counter(place for place, _ in pairs), Counter(id for _, id in pairs)
        found.update((place, id) for place, id in pairs if places[place] == ids[id] == 1)

    pair(_numbers, lambda one, other: bool(spellings(one) & spellings(other)))
    pair(_own_keys, lambda one, other: not _differ(one.id, other.id))
    # Where the roster's numbers prove to be the course's, another number is another person.
    everyone = [*known.values(), *(known[id].updated(people[i]) for i, id in found.items())]
    one_numbering = any(each.id and each.id == each.course_id for each in everyone)
    if not found and _renumbered(people, known):
        known = {id: replace(each, course_id=None) for id, each in known.items()}

    def could_be(one: Person, other: Person) -> bool:
        numbers = (one.id or one.course_id, other.id or other.course_id)
        return not (
            _differ(one.id, other.id)
            or (not (one.id and other.id) and _differ(one.email, other.email))
            or _differ(one.course, other.course)
            or _differ(one.course_id, other.course_id)
            or (one_numbering and _differ(*numbers))
        )

    pair(lambda person: [person.full_name.casefold()], could_be)
    pair(spellings, lambda one, other: bool(one.course or other.course) and could_be(one, other))
    # A number alone may be chance, where nothing shows that both lists count people alike.
    pair(_numbers, lambda *both: could_be(*both) and (one_numbering or any(map(is_blind, both))))
    return found


def _renumbered(people: Sequence[Person], known: Mapping[int, Person]) -> bool:
    names = {each.full_name for each in known.values() if each.course == "moodle"}
    return (
        sum(each.course == "moodle" and each.full_name in names for each in people) >= _RENUMBERED
    )


def is_blind(person: Person) -> bool:
    return person.full_name == anonymous(person.course_id or "")


def _differ(one: str | None, other: str | None) -> bool:
    return bool(one and other and one.casefold() != other.casefold())


def _numbers(person: Person) -> set[str]:
    return {number for number in (person.id, person.course_id) if number}


def _own_keys(person: Person) -> list[tuple[str | None, str]]:
    keys: tuple[tuple[str | None, str | None], ...]
    keys = (("id", person.id), ("email", person.email), ("username", person.username))
    keys += ((person.course, person.course_id),)
    return [(kind, key.casefold()) for kind, key in keys if key]


def letters(name: str) -> str:
    """What is left of a name when a course makes it part of a file's."""
    folded = unicodedata.normalize("NFKD", name).casefold()
    return "".join(filter(str.isalnum, folded)) or folded


def spellings(person: Person) -> set[str]:
    """Its letters alone, from each word on, since Canvas runs a last and a first name together."""
    words = person.full_name.split()
    return {letters("".join(words[start:] + words[:start])) for start in range(len(words))}
