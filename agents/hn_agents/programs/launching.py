"""Starting the commands that a `bot.toml` names, and running its build."""

import errno
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hn_agents.file_names import PROGRAM_FILE
from hn_env import InputError

# Of what a build prints. A compiler's first errors are the ones to read.
MAX_BUILD_OUTPUT = 8_000
_AN_ERROR = re.compile(r".*\berror\b.*", re.IGNORECASE)


class BuildError(InputError):
    """A build that has failed, with the start of what it printed."""

    def __init__(self, summary: str, output: str) -> None:
        super().__init__(f"{summary}\n{output}".strip())
        self.summary, self.output = summary, output


def launch(command: Sequence[str], folder: Path, **options: Any) -> "subprocess.Popen[bytes]":
    """Start a command in a bot's folder."""
    name = command[0]
    program = _find(name, folder)
    try:
        return subprocess.Popen([program, *command[1:]], cwd=folder, **options)
    except ValueError as error:
        reason: object = error
    except OSError as error:
        reason = error.strerror
        if error.errno == errno.ENOEXEC:
            reason = "it is not a program for this system. Name its interpreter, or a build"
        elif error.errno == errno.ENOENT and Path(program).exists():
            reason = "the interpreter that it names is not installed, or its line ends in CR LF"
        elif error.errno == errno.ENOENT:
            reason = "there is no such file in the bot's folder"
    raise InputError(f"{PROGRAM_FILE} names {name!r}, which can't start: {reason}.")


def _find(name: str, folder: Path) -> str:
    if name in ("python", "python3"):
        return sys.executable
    if os.path.dirname(name) or os.path.isfile(folder / name):  # noqa: PTH113, PTH120
        return str(folder / name)
    if installed := shutil.which(name):
        return installed
    raise InputError(
        f"{PROGRAM_FILE} names {name!r}, which is not installed where the bot runs: it was not "
        "found on the PATH. Check its spelling, or have it installed there."
    )


def build(command: Sequence[str], folder: Path) -> None:
    """Run a build in `folder`, which should be a copy."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with launch(command, folder, **pipes) as process:
        assert process.stdout
        output = process.stdout.read(MAX_BUILD_OUTPUT).decode(errors="replace")
        while process.stdout.read(2**16):
            pass
    if process.returncode:
        first = _AN_ERROR.search(output) or re.search(r".+$", output.strip())
        said = f": {first[0].strip()[:300]}" if first else ""
        raise BuildError(f"Its build failed, with exit code {process.returncode}{said}", output)
