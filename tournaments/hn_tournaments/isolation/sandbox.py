"""Confining a bot's process with bubblewrap."""

import os
import shutil
import site
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from hn_env.support.kernel_cache import CACHE_VARIABLE, kernel_cache
from hn_tournaments.faults import StoppedError
from hn_tournaments.isolation.streams import CHILD_VARIABLES

# Where a bot finds its own files.
INSIDE = Path("/entrant")
TEMPORARY_BYTES = 256 * 2**20
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")

_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_KERNELS = "/kernels"
_PATH = "/usr/local/bin:/usr/bin:/bin"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives")


def _packages() -> list[Path]:
    names = ("hn_env", "hn_agents", "hn_tournaments")
    return [Path(import_module(name).__path__[0]) for name in names]


def package_roots() -> list[Path]:
    return [package.parent for package in _packages()]


class Sandbox:
    """Lets a command read only the system, Python and a folder of its own.

    `hidden` paths are covered even where they lie inside one of those.
    """

    def __init__(self, hidden: Iterable[str] = ()) -> None:
        bwrap = shutil.which("bwrap")
        if bwrap is None:
            raise StoppedError(
                "The sandbox needs bubblewrap, which runs on Linux only, and `bwrap` was not "
                "found. On Debian or Ubuntu: sudo apt install bubblewrap"
            )
        variables = {**CHILD_VARIABLES, "HOME": "/tmp", "USER": "bot", "PATH": _PATH}
        variables["PYTHONPATH"] = os.pathsep.join(map(str, package_roots()))
        variables["PYTHONUSERBASE"] = site.getuserbase()
        variables[CACHE_VARIABLE] = _KERNELS
        scratch = ("--size", str(TEMPORARY_BYTES), "--tmpfs")
        self._opening = [
            *(bwrap, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--clearenv"),
            # Or a signal to its process group would reach bubblewrap, as if from outside.
            "--new-session",
            *(word for name, value in variables.items() for word in ("--setenv", name, value)),
            # `multiprocessing` keeps its locks in /dev/shm.
            *("--proc", "/proc", "--dev", "/dev", *scratch, "/tmp", *scratch, "/dev/shm"),
            *_mounts(hidden),
            *("--ro-bind-try", str(kernel_cache()), _KERNELS),
        ]

    def confine(self, command: list[str], own: Path | None = None) -> list[str]:
        return [
            *self._opening,
            *(("--ro-bind", str(own), str(INSIDE)) if own else ()),
            *(word for path in ("/proc", "/dev", "/") for word in ("--remount-ro", path)),
            *("--chdir", "/tmp", *command),
        ]


def _mounts(hidden: Iterable[str]) -> list[str]:
    # Of a virtual environment, only its parts: its root may be a project full of bots.
    python = [Path(sys.prefix, part) for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    python += [Path(sys.base_prefix, part) for part in ("bin", "lib", "lib64")]
    python += map(Path, [*site.getsitepackages(), site.getusersitepackages()])
    # A virtual environment may borrow another's packages, by a line in a .pth file.
    python += [path for path in map(Path, sys.path) if path.name in _PACKAGE_FOLDERS]
    wanted = [path for path in (*map(Path, _SYSTEM), *python, *_packages()) if path.exists()]
    readable = {path.resolve() for path in wanted}
    mounts = {path: ["--ro-bind", str(path), str(path)] for path in readable}
    for link in {link for path in (*wanted, Path(sys.executable)) for link in _links_to(path)}:
        if readable.isdisjoint(link.parents):
            mounts[link] = ["--symlink", str(link.readlink()), str(link)]
    for secret in {Path(text).resolve() for text in hidden} - readable:
        if not readable.isdisjoint(secret.parents) and secret.exists():
            empty = ["--size", "4096", "--tmpfs"] if secret.is_dir() else ["--ro-bind", os.devnull]
            mounts[secret] = [*empty, str(secret)]
    return [word for path in sorted(mounts) for word in mounts[path]]


def _links_to(path: Path) -> Iterator[Path]:
    """Every link that the system follows to reach a path, as with a Python that uv installed."""
    for step in (path, *path.parents):
        if step.is_symlink():
            yield (link := step.parent.resolve() / step.name)
            yield from _links_to(link.parent / link.readlink())


def explain(said: str) -> str:
    """Why the sandbox can't start, and what to do, from what bubblewrap printed."""
    restricted = False
    with suppress(OSError):
        restricted = APPARMOR_SWITCH.read_text().strip() == "1"
    if "Traceback" in said:
        remedy = "It shows only what is installed in this Python, and nothing on PYTHONPATH."
    elif "Unknown option" in said:
        asked = subprocess.run(
            [shutil.which("bwrap") or "", "--version"], capture_output=True, check=False
        )
        remedy = (
            f"This is {asked.stdout.decode().strip()}, which can't cap the size of a bot's /tmp. "
            "The sandbox needs 0.7 or later, as Debian 12, Ubuntu 24.04 and conda-forge have."
        )
    elif "execvp" in said:
        remedy = f"It can't reach {sys.executable}. Try a Python that is installed elsewhere."
    elif restricted:
        profile = f"profile bwrap {shutil.which('bwrap')} flags=(unconfined) {{ userns, }}"
        remedy = (
            "AppArmor denies bubblewrap its namespaces, as it does from Ubuntu 24.04. Allow them:\n"
            f"  echo 'abi <abi/4.0>, {profile}' | sudo tee /etc/apparmor.d/bwrap\n"
            "  sudo apparmor_parser -r /etc/apparmor.d/bwrap"
        )
    else:
        remedy = "It needs user namespaces, which some systems and most containers forbid."
    return f"The sandbox can't start: {said}\n{remedy}"


def require_sandbox() -> None:
    """Fail now if the sandbox can't start, before anything is stored."""
    trial = Sandbox().confine([sys.executable, "-c", "import hn_env"])
    done = subprocess.run(trial, capture_output=True, text=True, check=False)
    if done.returncode:
        raise StoppedError(explain(done.stderr.strip()))
