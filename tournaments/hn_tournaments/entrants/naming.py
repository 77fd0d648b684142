"""The names that entrants are shown under, all distinct."""

from collections import Counter
from collections.abc import Sequence

from hn_agents.built_in import ALL_BUILT_INS
from hn_agents.old_releases import FIRST_NAMES
from hn_env.support.text import printable
from hn_tournaments.entrants.submissions import MAX_NAME


def clean_name(name: str, ending: str = "") -> str:
    """One line of visible text, of a length that fits a table."""
    name = printable(" ".join(name.split()))
    room = max(MAX_NAME - len(ending), 1)
    return (name if len(name) <= room else name[: room - 1] + "…") + ending


def distinct_names(wanted: Sequence[str], trails: Sequence[Sequence[str]]) -> list[str]:
    """The names wanted, with as much of each one's trail as tells namesakes apart."""
    wanted = [clean_name(name) for name in wanted]
    names = list(wanted)
    groups: dict[str, list[int]] = {}
    for index, name in enumerate(wanted):
        groups.setdefault(name, []).append(index)
    for name, namesakes in groups.items():
        rivals = {index: tuple(trails[index]) for index in namesakes if trails[index]}
        if len(namesakes) == 1:
            continue
        came_later = name in ALL_BUILT_INS.keys() - FIRST_NAMES
        if came_later and any(name in each for each in rivals.values()):
            # A user's folder had the name before the built-in did, and keeps it.
            for index in set(namesakes) - rivals.keys():
                names[index] = f"{name} (built-in)"
            if len(rivals) == 1:
                continue
        for index, part in zip(rivals, _telling_parts(list(rivals.values())), strict=True):
            names[index] = f"{name} ({clean_name(part)})"
    taken: set[str] = set()
    # Those with no trail come first, so that nobody can take a built-in's name from it.
    for index in sorted(
        range(len(names)), key=lambda index: (names[index] != wanted[index], trails[index])
    ):
        name, number = names[index], 1
        while names[index] in taken:
            number += 1
            names[index] = f"{name} #{number}"
        taken.add(names[index])
    return names


def _telling_parts(trails: Sequence[tuple[str, ...]]) -> list[str]:
    """The shortest end of each trail that no other shares, less the end that all of them share."""
    distinct = set(trails)
    sharing = Counter(trail[start:] for trail in distinct for start in range(len(trail)))
    parts = []
    for trail in trails:
        end = len(trail)
        while end > 1 and 1 < len(distinct) == sharing[trail[end - 1 :]]:
            end -= 1
        start = end - 1
        while start and sharing[trail[start:]] > 1:
            start -= 1
        parts.append("/".join(trail[start:end]))
    return parts
