"""Confining a bot's process with bubblewrap."""

import os
import shutil
import site
import subprocess
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from hn_env import InputError
from hn_tournaments.isolation.streams import CHILD_VARIABLES

# Where a bot finds its own files.
INSIDE = Path("/entrant")
TEMPORARY_BYTES = 256 * 2**20

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives")


def confine(command: list[str], own: Path | None, hidden: Iterable[str]) -> list[str]:
    """`command`, able to read only the system, Python and the folder `own`.

    `hidden` paths are covered even where they lie inside one of those.
    """
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise InputError(
            "The sandbox needs bubblewrap, which runs on Linux only, and `bwrap` was not found. "
            "On Debian or Ubuntu: sudo apt install bubblewrap"
        )
    packages = [
        Path(import_module(name).__path__[0]) for name in ("hn_env", "hn_agents", "hn_tournaments")
    ]
    # Of a virtual environment, only its parts: its root may be a project full of bots.
    python = [Path(sys.prefix, part) for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    python += [Path(sys.base_prefix, part) for part in ("bin", "lib", "lib64")]
    python += map(Path, [*site.getsitepackages(), site.getusersitepackages()])
    readable = {path for path in (*map(Path, _SYSTEM), *python, *packages) if path.exists()}
    mounts = {path: ["--ro-bind", str(path), str(path)] for path in readable}
    for path in {Path(text).resolve() for text in hidden} - readable:
        if path.exists() and any(path.is_relative_to(root) for root in readable):
            cover = ["--size", "4096", "--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
            mounts[path] = [*cover, str(path)]

    search = os.pathsep.join(str(package.parent) for package in packages)
    variables = {**CHILD_VARIABLES, "HOME": "/tmp", "USER": "bot", "PATH": "/usr/bin:/bin"}
    variables |= {"PYTHONPATH": search, "PYTHONUSERBASE": site.getuserbase()}
    return [
        *(bwrap, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--clearenv"),
        *(word for name, value in variables.items() for word in ("--setenv", name, value)),
        *("--proc", "/proc", "--dev", "/dev", "--size", str(TEMPORARY_BYTES), "--tmpfs", "/tmp"),
        *(word for path in sorted(mounts) for word in mounts[path]),
        *(("--ro-bind", str(own), str(INSIDE)) if own else ()),
        *(word for path in ("/proc", "/dev", "/") for word in ("--remount-ro", path)),
        *("--chdir", "/tmp", *command),
    ]


def require_sandbox() -> None:
    """Fail now if the sandbox can't start, rather than blame every bot for it."""
    trial = confine([sys.executable, "-c", "pass"], None, ())
    done = subprocess.run(trial, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(
            f"bubblewrap (0.7 or later) can't make a sandbox here: {done.stderr.strip()}"
        )
