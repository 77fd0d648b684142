"""Writing the bot that follows a review's tips."""

import logging
import textwrap
from collections.abc import Sequence
from pathlib import Path

from hn_agents.file_names import FOLDER_ENTRY
from hn_agents.loading.confinement import needs_sandbox
from hn_agents.loading.fingerprints import files_beside
from hn_env import InputError
from hn_env.support.files import write_whole
from hn_tournaments.analysis.review.tips import ALWAYS, CHANGES, SITUATIONS, Advice, sets_the_limit
from hn_tournaments.entrants.copying import copy_submission
from hn_tournaments.entrants.intake import Entrant

_FIRST_LINE = '"""A bot with the tips of `hn review` applied."""'
_TEXT = '''\
{first_line}

{imports}from hn_agents import amended
from hn_env import View

ORIGINAL = {original}


def apply_tips(view: View, limit: int) -> int:
    """`limit` is what the original would bid, and at most the purse."""
{tips}
    return limit


class Reviewed(amended(ORIGINAL, apply_tips)):
    name = {name}
'''


class ReviewedBot:
    """Checks its place at once, so that a mistake there costs no review.

    `out` is a .py file that loads the original from where it is, or a folder with a copy of it.
    """

    def __init__(self, out: Path, original: Entrant, scratch: Path) -> None:
        out, source = out.expanduser().absolute(), original.snapshot.source
        self._original, self._scratch = original, scratch
        whole = out.suffix.lower() != ".py"
        self._file = out / FOLDER_ENTRY if whole else out
        self._on_disk = source.is_on_disk
        self._copies_in: Path | None = None
        if source.kind == "object":
            raise InputError("A file can't load a Python object. Name the bot's file instead.")
        if self._on_disk and self._file.resolve().is_relative_to(Path(source.location).resolve()):
            raise InputError(f"{out} would change the bot under review. Choose another --out.")
        if whole and out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out} is not empty. --out takes a .py file, or a new folder.")
        held = self._file.read_bytes() if self._file.exists() else b""
        if held and not held.startswith(_FIRST_LINE.encode()):
            raise InputError(f"{out} exists, and no review wrote it. Choose another --out.")
        if whole and self._on_disk:
            self._copies_in = out / "original"
        elif source.within:
            # A bot from a notebook or an archive has no file of its own to load.
            self._copies_in = out.with_name(f"__{out.stem}_{original.snapshot.digest[:8]}")
        if self._copies_in and source.is_code and needs_sandbox(source):
            logging.getLogger(__name__).warning(
                "%s will hold a copy of code that its league runs only in the sandbox. "
                "Nothing confines the copy, unless you add --sandbox.",
                self._copies_in,
            )

    def _copy_original(self, folder: Path) -> Path:
        """As it was reviewed, and with the modules and data that a lone file uses."""
        snapshot = self._original.snapshot
        reviewed, home = self._scratch / str(snapshot.copy), Path(snapshot.source.location)
        if reviewed.name == FOLDER_ENTRY:
            # Or else the new folder would look like a collection of entrants.
            folder /= reviewed.stem
        copy_submission(reviewed, folder / reviewed.name)
        if snapshot.source.kind == "file" and not snapshot.detached:
            for file in files_beside(home):
                copy_submission(file, folder / file.relative_to(home.parent))
        return folder / reviewed.name

    def write(self, advice: Sequence[Advice], sentences: Sequence[str]) -> None:
        """`sentences` has one for each of `advice`, and then the sum."""
        source, folder = self._original.snapshot.source, self._file.parent
        folder.mkdir(parents=True, exist_ok=True)
        path = self._copy_original(self._copies_in) if self._copies_in else Path(source.location)
        member = f":{source.member}" if source.member else ""
        imports, original = "", repr(source.argument)
        beside = self._on_disk and path.is_relative_to(folder) and not source.trusted
        if self._copies_in or beside:
            # So that the two can be moved together.
            near = path.relative_to(folder).as_posix() + member
            imports, original = "from pathlib import Path\n\n", f"Path(__file__).parent / {near!r}"
        text = _TEXT.format(
            first_line=_FIRST_LINE,
            imports=imports,
            original=original,
            tips=textwrap.indent(_code(advice, sentences), "    "),
            name=repr(f"{self._original.name} (reviewed)"),
        )
        write_whole(self._file, text)


def _code(advice: Sequence[Advice], sentences: Sequence[str]) -> str:
    lines = []
    sentence_of = dict(zip(advice, sentences, strict=False))
    for situation, change in sorted(advice, key=sets_the_limit):
        test = f"if {SITUATIONS[situation].code}:\n    " * (situation != ALWAYS)
        lines += [f"# {sentence_of[situation, change]}", f"{test}limit = {CHANGES[change].code}"]
    return "\n".join(lines or [f"# {sentences[0]}"])
