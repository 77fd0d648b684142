"""Writing the bot that follows a review's tips."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from hn_agents.file_names import FOLDER_ENTRY
from hn_env import InputError
from hn_env.support.files import write_whole
from hn_tournaments.analysis.review.tips import ALWAYS, CHANGES, SITUATIONS, Advice, sets_the_limit
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.entrants.snapshots import copy_submission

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
    """Checks its place at once, so that a mistake there costs no review."""

    def __init__(self, out: Path, original: Entrant) -> None:
        out = out.expanduser().absolute()
        self._source, self._name = original.snapshot.source, f"{original.name} (reviewed)"
        self._member = f":{self._source.member}" if self._source.member else ""
        self._whole = out.suffix.lower() != ".py"
        self._file = out / FOLDER_ENTRY if self._whole else out
        self._path = Path(self._source.location)
        if self._source.kind == "object":
            raise InputError("A file can't load a Python object. Name the bot's file instead.")
        if self._is_on_disk and self._file.resolve().is_relative_to(self._path.resolve()):
            raise InputError(f"{out} would change the bot under review. Choose another --out.")
        if self._whole and out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out} is not empty. --out takes a .py file, or a new folder.")
        held = self._file.read_bytes() if self._file.exists() else b""
        if held and not held.startswith(_FIRST_LINE.encode()):
            raise InputError(f"{out} exists, and no review wrote it. Choose another --out.")

    @property
    def _is_on_disk(self) -> bool:
        return self._source.kind in ("file", "folder", "policy")

    def write(self, advice: Sequence[Advice], sentences: Sequence[str]) -> None:
        folder, path = self._file.parent, self._path
        folder.mkdir(parents=True, exist_ok=True)
        if self._whole and self._is_on_disk:
            path = folder / "original" / path.name
            copy_submission(self._path, path)
        imports, original = "", repr(self._source.location + self._member)
        if self._is_on_disk and path.is_relative_to(folder):
            # So that the two can be moved together.
            near = path.relative_to(folder).as_posix() + self._member
            imports, original = "from pathlib import Path\n\n", f"Path(__file__).parent / {near!r}"
        lines = []
        sentence_of = dict(zip(advice, sentences, strict=False))
        for situation, change in sorted(advice, key=sets_the_limit):
            action = f"limit = {CHANGES[change].code}"
            test = f"if {SITUATIONS[situation].code}:\n    " * (situation != ALWAYS)
            lines += [f"# {sentence_of[situation, change]}", test + action]
        tips = textwrap.indent("\n".join(lines or [f"# {sentences[0]}"]), "    ")
        parts = {"imports": imports, "original": original, "tips": tips, "name": repr(self._name)}
        write_whole(self._file, _TEXT.format(first_line=_FIRST_LINE, **parts))
