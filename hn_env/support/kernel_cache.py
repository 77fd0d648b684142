"""Where compiled kernels are kept, and the sources that they must have been made from."""

import hashlib
import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

CACHE_VARIABLE = "HIGH_HOPES_CACHE"

_PACKAGE = Path(__file__).parent.parent
# All that a kernel may take code or constants from, besides the files in its own folder.
SHARED_SOURCES = (
    "engine/*.py",
    "support/lanes.py",
    "events.py",
    "outcry.py",
    "rules.py",
    "view.py",
)


@cache
def kernel_cache() -> Path:
    """The folder of this install's kernels. It may be missing or read-only."""
    if named := os.environ.get(CACHE_VARIABLE):
        return Path(named).expanduser().absolute()
    # Two installs in one folder would keep replacing each other's kernels.
    install = hashlib.sha256(os.fsencode(_PACKAGE)).hexdigest()[:16]
    if numbas := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(numbas, f"high-hopes-{install}").absolute()
    beside = _PACKAGE / "__pycache__" / "kernels"
    for folder in (beside, user_cache_path("high-hopes", appauthor=False) / install):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return beside


@cache
def sources_digest(folder: Path) -> str:
    """A hash of all the sources that a kernel in `folder` can be made from."""
    shared = {file for pattern in SHARED_SOURCES for file in _PACKAGE.glob(pattern)}
    files = shared | set(folder.glob("*.py"))
    hashes = sorted(hashlib.sha256(file.read_bytes()).digest() for file in files)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:16]
