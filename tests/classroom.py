"""Bot files as a class might hand them in, and ways to watch a run's processes."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing, contextmanager, suppress

import psutil
import pytest

from cli import HN


def bot_file(path, body, name="MyBot", top=""):
    """Write a bot whose `bid(self, view)` has this body. With no `top`, it starts at line 5."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = f"from hn_env import Bot\n{textwrap.dedent(top)}\nclass {name}(Bot):\n"
    text += "    def bid(self, view):\n" + textwrap.indent(textwrap.dedent(body), " " * 8) + "\n"
    path.write_text(text, encoding="utf-8")
    return path


def after(bids, action):
    """The body and top of a bot that does `action` only once it has made so many bids."""
    body = f"global made\nmade += 1\nif made > {bids}:\n    {action}\nreturn view.purse // 2"
    return {"body": body, "top": "import os, time\nmade = 0"}


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return value


def units_stored(folder):
    if not (folder / "results.sqlite").exists():
        return 0
    with closing(sqlite3.connect(folder / "results.sqlite", timeout=30)) as database:
        return database.execute("SELECT count(*) FROM units").fetchone()[0]


def start_hn(*arguments, **options):
    command = [*HN, *map(str, arguments)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, **options)


@contextmanager
def served(*arguments, cwd):
    """The address of a command that serves, on a free port."""
    log = cwd / f"{arguments[0]}.log"
    command = [*HN, *map(str, arguments), "--port", "0"]
    quiet = {**os.environ, "BROWSER": "true"}
    with (
        log.open("w") as said,
        subprocess.Popen(command, stdout=said, stderr=said, cwd=cwd, env=quiet) as server,
    ):

        def address():
            assert server.poll() is None, log.read_text()
            return re.search(r"http://127\.0\.0\.1:\d+", log.read_text())

        try:
            yield wait_until(address)[0]
        finally:
            server.terminate()


def all_ended(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def written(path, text):
    """Write a file that has `Bot`, `BatchBot`, `os`, `sys` and `time`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_TOOLS + textwrap.dedent(text), encoding="utf-8")
    return path


_TOOLS = """\
import os, sys, time
from hn_env import BatchBot, Bot
"""
needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is missing")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has this.")
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="It sends POSIX signals.")


def program(folder, answer="print([view['purse'] // 3 for view in views])", before="", keys=""):
    """Write a bot.toml and its program, which runs `before` on each line, and `answer` if asked."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "bot.toml").write_text(f'command = ["python", "-S", "-u", "main.py"]\n{keys}')
    (folder / "main.py").write_text(
        f"import json, sys\nfor line in sys.stdin:\n    {before or 'pass'}\n"
        f"    if views := json.loads(line).get('views'):\n        {answer}\n"
    )
    return folder
