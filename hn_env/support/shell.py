"""Words for the commands that we print, which people paste into a shell."""

import os
import re
import shlex
import sys


def quoted(text: str | os.PathLike[str]) -> str:
    """For every common shell where that can be done, and otherwise for this system's.

    Double quotes mean the same to sh, cmd and PowerShell, but for a few characters.
    """
    word = os.fspath(text)
    if re.fullmatch(r"[\w+=:./-]+", word):
        return word
    if sys.platform == "win32":
        # Backslashes before the closing quote would escape it.
        return '"' + re.sub(r"(\\+)$", r"\1\1", word) + '"'
    return shlex.quote(word) if re.search(r'[$`\\"!]', word) else f'"{word}"'
