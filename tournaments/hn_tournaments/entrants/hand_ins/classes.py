"""Dividing what a teacher gives, a download or a folder of bots, among the participants."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from hn_agents.file_names import COMPETITION_FILE, FOLDER_ENTRY, POLICY_FILE, PROGRAM_FILE
from hn_agents.loading.sources import MAX_DEPTH, MAX_SOURCES, find_sources
from hn_env import InputError
from hn_tournaments.entrants.hand_ins.archives import ARCHIVE, Archives
from hn_tournaments.entrants.hand_ins.authors import Author, Bundle
from hn_tournaments.entrants.hand_ins.choosing import DOCUMENTS, SCRIPT, UNREAD_ARCHIVES
from hn_tournaments.entrants.hand_ins.contents import (
    CODE,
    OTHER_CODE,
    Allowance,
    Item,
    RefusalError,
)
from hn_tournaments.entrants.hand_ins.courses import by_participant
from hn_tournaments.entrants.hand_ins.hand_in import (
    HandIn,
    PathText,
    followed,
    given_item,
    path_list,
    prepare,
)
from hn_tournaments.entrants.hand_ins.notebooks.cells import (
    may_hold_a_bot,
    plays_only_as_a_notebook,
)
from hn_tournaments.entrants.hand_ins.tidying import proper_name

# Folders that one person keeps, as opposed to a group's folders of people.
_ONE_PERSONS = re.compile(
    r"(v|ver|version|try|attempt|run|seed)[-_ ]?\d+"
    r"|old|new|final|backup|src|lib|tests?|runs|models?",
    re.IGNORECASE,
)


def read_hand_ins(paths: Iterable[PathText] | PathText, scratch: Path) -> list[HandIn]:
    """A hand-in for each participant, with no two under one id."""
    return _without_namesakes(read_all(paths, scratch))


def read_all(paths: Iterable[PathText] | PathText, scratch: Path) -> list[HandIn]:
    """A hand-in for each participant. What is unpacked goes under `scratch`."""
    given = [given_item(path) for path in path_list(paths)]
    with Archives(scratch) as archives:
        bundles, others = by_participant([item for item, member in given if not member])
        for item, member in given:
            if member:
                bundles.append(replace(_bundle(item, given=True), member=member))
            elif item in others:
                bundles += _given(item, archives)
        # Of two downloads, the later counts.
        latest = {
            (who.course, who.id)
            if (who := bundle.participant).course
            else (bundle.place, bundle.member): bundle
            for bundle in bundles
        }
        if len(latest) > MAX_SOURCES:
            raise InputError(f"There are more than {MAX_SOURCES:,} participants.")
        return [prepare(bundle, scratch) for bundle in latest.values()]


def named_by_a_course(paths: Sequence[Path]) -> set[Path]:
    """Those of one folder's paths that are part of a download."""
    _, others = by_participant([Item.at(path) for path in paths])
    return set(paths) - {item.place for item in others}


def needs_unpacking(path: Path) -> bool:
    """Whether it is a file that may hold a bot, but can't be loaded as it lies."""
    name = proper_name(path.name)
    disguised = name.endswith(".py") and path.suffix.lower() != ".py"
    packed = ARCHIVE.search(name) or name.endswith(".ipynb") or disguised
    if not os.path.isfile(path):  # noqa: PTH113 - is_file raises on a long name
        return False
    file = Item.at(path).file if path.suffix == ".py" else None
    return bool(packed or (file and plays_only_as_a_notebook(file)))


def _without_namesakes(hand_ins: Sequence[HandIn]) -> list[HandIn]:
    """Outside a course a name is all that tells participants apart, so namesakes are refused."""
    counts = Counter(each.participant for each in hand_ins if not each.participant.course)
    return [
        replace(
            each,
            source=None,
            refusal=f"{counts[each.participant]} hand-ins would all be {each.participant.name!r}. "
            "Submit them one at a time, each with its own --name.",
        )
        if counts[each.participant] > 1
        else each
        for each in hand_ins
    ]


def _given(item: Item, archives: Archives) -> list[Bundle]:
    root = _opened(item, archives)
    whole = [_bundle(item, given=True)]
    if root is None:
        return whole
    if root.on_disk and _holds(root, COMPETITION_FILE) and _holds(root, "submissions"):
        find_sources(root.place)
    while not root.on_disk and len(root.children) == 1 and _is_a_wrapper(root):
        root = root.children[0]
    if not _is_a_download(root) and _holds(root, FOLDER_ENTRY, POLICY_FILE, PROGRAM_FILE):
        return whole
    members = list(_members(root, archives, MAX_DEPTH))
    if any(member.participant.course for member in members):
        return members
    entered = [member for member in members if not SCRIPT.fullmatch(member.participant.name)]
    with_bots = [member for member in entered if _may_hold_a_bot(member.items[0], archives)]
    uses_others = any(len(member.items) > 1 for member in with_bots)
    if len(with_bots) <= 1 and (not root.on_disk or uses_others):
        return whole
    if not members:
        raise InputError(f"The folder {str(item.place)!r} holds no .py file and no {POLICY_FILE}.")
    return members


def _is_a_wrapper(folder: Item) -> bool:
    return folder.children[0].is_folder and not _is_a_download(folder)


def _is_a_download(folder: Item) -> bool:
    return bool(by_participant(folder.children)[0])


def _holds(folder: Item, *names: str) -> bool:
    return any(child.name in names for child in folder.children)


def _opened(item: Item, archives: Archives) -> Item | None:
    """A folder, or an archive as one. One that won't open is refused later, as one person's."""
    if item.file and ARCHIVE.search(item.name):
        with suppress(RefusalError):
            return archives.open(item, Allowance())
    return item if item.is_folder else None


def _bundle(item: Item, given: bool = False) -> Bundle:
    name = item.name
    if item.name == POLICY_FILE:
        name = item.place.parent.name
    elif not item.is_folder:
        name = ARCHIVE.sub("", name) if ARCHIVE.search(name) else Path(proper_name(name)).stem
    who = Author(name, name, named_after_file=given or not item.is_folder)
    return Bundle(who, item.place, [item])


def _members(folder: Item, archives: Archives, depth: int) -> Iterator[Bundle]:
    bundles, others = by_participant([followed(child) for child in folder.children])
    yield from bundles
    beside = {name: item for item in others for name in (item.name, _module(item))}
    used = {item: _neighbours(item, beside) for item in others if _defines_a_bot(item)}
    helpers = {helper for each in used.values() for helper in each}
    for item in others:
        if item in used:
            first = proper_name(item.name) if used[item] else None
            yield replace(_bundle(item), items=[item, *used[item]], first=first)
        elif item in helpers and not _may_hold_a_bot(item, archives):
            continue
        elif item.is_folder and depth > 1 and _is_a_group(item, archives):
            yield from _members(item, archives, depth - 1)
        elif item.on_disk and depth > 1 and (download := _download_in(item, archives)):
            yield from _members(download, archives, 1)
        elif item.problem or _is_handed_in(item):
            yield _bundle(item)
        elif item.is_folder:
            logging.getLogger(__name__).warning("Skipped %s: no .py file or policy.", item.place)


def _download_in(item: Item, archives: Archives) -> Item | None:
    names = archives.peek(item) if item.file and ARCHIVE.search(item.name) else None
    return _opened(item, archives) if names and _is_a_download(names) else None


def _is_a_group(folder: Item, archives: Archives) -> bool:
    """Whether it holds several people's folders, and not one person's work."""
    if _is_a_download(folder):
        return True
    holders = [child for child in folder.children if _may_hold_a_bot(child, archives)]
    if len(holders) == 1:
        return holders[0].is_folder and _is_a_group(holders[0], archives)
    return bool(holders) and all(
        (child.is_folder or ARCHIVE.search(child.name)) and not _ONE_PERSONS.fullmatch(child.name)
        for child in holders
    )


def _within(item: Item, depth: int = MAX_DEPTH) -> Iterator[Item]:
    if not item.is_folder:
        yield item
    elif depth:
        for child in item.children:
            yield from _within(child, depth - 1)


def _suffix(item: Item) -> str:
    return PurePosixPath(proper_name(item.name)).suffix.lower()


def _module(item: Item) -> str:
    return proper_name(item.name).removesuffix(".py").removesuffix(".zip")


def _is_handed_in(item: Item) -> bool:
    """A folder with only a report in it is somebody's, but a loose one may be the teacher's."""
    others = (*UNREAD_ARCHIVES, *(*DOCUMENTS, *OTHER_CODE) * item.is_folder)
    return any(
        _is_code_or_archive(each) or _suffix(each) in others or each.problem
        for each in _within(item)
    )


def _may_hold_a_bot(item: Item, archives: Archives) -> bool:
    for each in _within(item):
        if each.file and ARCHIVE.search(each.name):
            names = archives.peek(each)
            if not names or any(map(_is_code_or_archive, _within(names))):
                return True
        elif _defines_a_bot(each) or (_is_code(each) and _suffix(each) != ".py"):
            return True
    return False


def _is_code_or_archive(item: Item) -> bool:
    return _is_code(item) or bool(ARCHIVE.search(item.name))


def _is_code(item: Item) -> bool:
    return _suffix(item) in CODE or proper_name(item.name) == PROGRAM_FILE


def _defines_a_bot(item: Item) -> bool:
    with suppress(RefusalError):
        return bool(item.file and _suffix(item) == ".py" and may_hold_a_bot(item.file))
    return False


def _neighbours(bot: Item, beside: dict[str, Item]) -> list[Item]:
    """What a loose file imports or names of those beside it, directly or not."""
    found, waiting = {bot: None}, [bot]
    while waiting:
        for each in _within(waiting.pop()):
            with suppress(RefusalError):
                if each.file and _suffix(each) == ".py":
                    outline = each.file.outline
                    data = [beside[name] for name in outline.quoted & beside.keys()]
                    named = [
                        item
                        for item in data
                        if _suffix(item) != ".py" and not any(map(_defines_a_bot, _within(item)))
                    ]
                    named += [beside[name] for name in outline.imports & beside.keys() - {"random"}]
                    waiting += [item for item in named if item not in found]
                    found |= dict.fromkeys(named)
    return sorted(list(found)[1:], key=lambda item: item.name)
