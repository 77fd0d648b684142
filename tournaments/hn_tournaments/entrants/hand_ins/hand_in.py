"""One person's hand-in, made ready to check and store, or refused in words for that person."""

import errno
import logging
import os
import re
import tempfile
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from hn_agents.file_names import FOLDER_ENTRY, POLICY_FILE, PROGRAM_FILE
from hn_agents.loading.sources import (
    POLICY_READERS,
    Source,
    absolute,
    find_sources,
    named_built_in,
    network_at,
)
from hn_env import InputError
from hn_env.support.text import printable
from hn_tournaments.entrants.hand_ins import choosing, tidying
from hn_tournaments.entrants.hand_ins.archives import Archives
from hn_tournaments.entrants.hand_ins.authors import Author, Bundle
from hn_tournaments.entrants.hand_ins.contents import (
    Allowance,
    Files,
    Item,
    RefusalError,
    files_in,
)
from hn_tournaments.entrants.hand_ins.notebooks.cells import was_a_notebook

PathText = str | os.PathLike[str]

# Bytes that are no text, a first dot, which a copy skips, and what Windows would read as a drive,
# a stream or a device.
_UNSAFE = re.compile(
    r'[\0-\x1f\\:*?"<>|]|^\.|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))'
    if os.name == "nt"
    else r"[\0-\x1f\ud800-\udfff]|^\."
)
_BAD_NAME = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.EILSEQ)


@dataclass(frozen=True)
class HandIn:
    """It has either a `source` or a `refusal`. The refusal and the `notes` can be forwarded."""

    participant: Author
    origin: str
    """Where it was found, which may be inside an archive."""
    source: Source | None
    refusal: str | None = None
    notes: tuple[str, ...] = ()
    has_no_bot: bool = False
    """Whether it was refused because nothing in it even looks like a bot."""
    earlier: tuple["HandIn", ...] = ()
    """The attempts before this one, oldest first, where a download holds several."""


def read_hand_in(
    paths: Iterable[PathText] | PathText, scratch: Path, participant: Author
) -> HandIn:
    """The files, folders or archives of one person. What is unpacked goes under `scratch`."""
    given = [given_item(path) for path in path_list(paths)]
    if not given:
        raise InputError("Name a bot to hand in.")
    member = next((member for _, member in given if member), None)
    bundle = Bundle(participant, given[0][0].place, [item for item, _ in given], member)
    return prepare(bundle, scratch)


def path_list(paths: Iterable[PathText] | PathText) -> list[PathText]:
    return [paths] if isinstance(paths, str) or not isinstance(paths, Iterable) else list(paths)


def given_item(path: PathText) -> tuple[Item, str | None]:
    """What a user named, and the class that they picked from it, if any."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A submission is a file or a folder, not {path!r}.")
    text = os.fspath(path)
    place, _, member = text.rpartition(":")
    for name, picked in ((text, None), (place * member.isidentifier(), member)):
        if name.strip() and not named_built_in(path) and os.path.exists(absolute(name)):  # noqa: PTH110
            return followed(Item.at(absolute(name))), picked
    source = find_sources(path)[0]
    raise InputError(
        f"A submission is a file or a folder, and {source.location} is a {source.kind}."
    )


def followed(item: Item) -> Item:
    """A link that the organiser gave, or put in a collection, stands for what it leads to."""
    if item.on_disk:
        item = copy(item)
        item.link = None
    return item


def prepare(bundle: Bundle, scratch: Path) -> HandIn:
    earlier = tuple(_attempt(each, scratch) for each in bundle.earlier)
    return replace(_attempt(bundle, scratch), earlier=earlier)


def _attempt(bundle: Bundle, scratch: Path) -> HandIn:
    who, origin = bundle.participant, str(bundle.place)
    notes: list[str] = []
    if bundle.earlier:
        notes.append(f"This is the last of {len(bundle.earlier) + 1} attempts.")
    if who.members:
        notes.append(f"It was handed in for {', '.join(each.name for each in who.members)}.")
    try:
        if not (source := _as_it_lies(bundle)):
            with Archives(scratch) as archives:
                source = _tidy_copy(bundle, archives, scratch, notes)
    except RefusalError as error:
        no_bot = isinstance(error, choosing.NoBotError)
        return HandIn(who, origin, None, printable(str(error)), has_no_bot=no_bot)
    except Exception as error:
        if isinstance(error, OSError) and error.errno not in _BAD_NAME:
            raise
        # Whatever one person's files lead to must not block everybody else, time after time.
        logging.getLogger(__name__).warning("Reading %s broke: %r", origin, error)
        return HandIn(who, origin, None, f"It can't be read: {type(error).__name__}.")
    return HandIn(who, origin, source, notes=tuple(map(printable, notes)))


def _as_it_lies(bundle: Bundle) -> Source | None:
    """A file or folder that every command takes as an entrant needs no copy."""
    if bundle.participant.course or len(bundle.items) != 1 or not bundle.items[0].on_disk:
        return None
    item = bundle.items[0]
    if item.file:
        suffix = item.place.suffix
        ready = suffix in POLICY_READERS or (suffix == ".py" and not was_a_notebook(item.file))
    else:
        ready = not {FOLDER_ENTRY, POLICY_FILE, PROGRAM_FILE}.isdisjoint(item.names)
    return replace(find_sources(item.place)[0], member=bundle.member) if ready else None


def _tidy_copy(bundle: Bundle, archives: Archives, scratch: Path, notes: list[str]) -> Source:
    allowance, items = Allowance(), bundle.items
    if len(items) == 1 and items[0].is_folder and not items[0].link:
        items = items[0].children
    files = tidying.with_proper_names(files_in(items, allowance))
    sent = [item.name for item in items] if bundle.participant.course == "canvas" else []
    if sent:
        files = tidying.without_copy_marks(files, notes, sent)
    if not (tidying.has_python_bot(files) or tidying.programs_in(files)):
        files = tidying.with_archives_opened(files, archives, allowance)
    elif not tidying.programs_in(files) and (packed := tidying.unnamed_archives(files)):
        notes.append(f"A .py file has a bot, so {packed[0]} was not unpacked.")
    if program := choosing.program_folder(files):
        # A program that gives itself no name is called after its folder.
        name = _UNSAFE.sub("_", bundle.participant.name.replace("/", "_"))[:60] or "bot"
        _write(program, folder := Path(tempfile.mkdtemp(dir=scratch), name))
        return Source("folder", str(folder))
    handed = tidying.unwrapped(files)
    files = choosing.with_notebooks_converted(handed, notes)
    if bundle.first:
        entry = PurePosixPath(bundle.first)
    else:
        files = tidying.without_copy_marks(files, notes)
        entry = choosing.choose_bot(files, notes, handed, bundle.member)
    folder = Path(tempfile.mkdtemp(dir=scratch), "handed_in")
    if entry.suffix in POLICY_READERS:
        policy = PurePosixPath(POLICY_FILE).with_suffix(entry.suffix)
        return network_at(_write({policy: files[entry]}, folder)[0])
    choosing.require_text(entry, files[entry])
    files = choosing.as_folder(files, entry)
    written = _write(files, folder)
    if len(written) == 1:
        return Source("file", str(written[0]), bundle.member)
    return Source("folder", str(folder), bundle.member)


def _write(files: Files, folder: Path) -> list[Path]:
    written = []
    for path, file in files.items():
        written.append(target := folder.joinpath(*(_UNSAFE.sub("_", part) for part in path.parts)))
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as stream:
                stream.writelines(file.chunks())
            if file.is_program:
                target.chmod(0o755)
        except (OSError, UnicodeError) as error:
            if getattr(error, "errno", errno.EILSEQ) not in _BAD_NAME:
                raise
            raise RefusalError(
                f"{str(path)[:200]} has a name that is too long, or too like another's. Rename it."
            ) from None
    return written
