"""Starting a child process of ours, and keeping its pipes clear of what its code prints."""

import os
import subprocess
import sys
from typing import IO, Any

# Each process has one core's worth of work, and a hash seed would make sets unrepeatable.
CHILD_VARIABLES = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}
# Set in a bot's process.
IN_BOT = "HIGH_HOPES_IN_BOT"


def python_module(name: str) -> list[str]:
    # -P keeps the current folder off the path, where a user's random.py may lie.
    return [sys.executable, "-P", "-m", name]


def start_apart(
    command: list[str], outlives_console: bool = False, **options: Any
) -> "subprocess.Popen[bytes]":
    """Start a child that Ctrl-C doesn't reach, so that its parent alone decides how it ends."""
    options.setdefault("env", {**os.environ, **CHILD_VARIABLES})
    if sys.platform == "win32":
        own_console = subprocess.CREATE_NO_WINDOW if outlives_console else 0
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP | own_console
    return subprocess.Popen(command, start_new_session=True, **options)


def take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Take standard input and output for frames. From now on, printing goes to standard error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies
