"""Our own code as a light wheel, made from whatever is installed here.

It is the same distribution, so pip leaves a full install of the same version alone.
"""

import base64
import hashlib
import io
import re
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from hn_env.support.extras import TRAINING

_PACKAGES = ("hn_env", "hn_agents", "hn_train", "hn_tournaments", "hn_server", "hn_cli")


@cache
def light_wheel() -> tuple[str, bytes]:
    """Its file's name and content. The libraries for training are its extra `train`."""
    ours = distribution("high-hopes")
    stem = f"high_hopes-{ours.version}"
    requirements = [_moved_to_extra(line) for line in ours.requires or ()]
    extras = {"train", *ours.metadata.get_all("Provides-Extra", [])}
    metadata = [
        "Metadata-Version: 2.1",
        *(f"{key}: {ours.metadata[key]}" for key in ("Name", "Version", "Requires-Python")),
        *(f"Provides-Extra: {extra}" for extra in sorted(extras)),
        *(f"Requires-Dist: {line}" for line in requirements),
    ]
    described = {
        "METADATA": metadata,
        "WHEEL": ["Wheel-Version: 1.0", "Root-Is-Purelib: true", "Tag: py3-none-any"],
        "entry_points.txt": [
            "[console_scripts]",
            *(f"{each.name} = {each.value}" for each in ours.entry_points),
        ],
    }
    files = dict(_package_files())
    files |= {f"{stem}.dist-info/{name}": _text(lines) for name, lines in described.items()}
    record = f"{stem}.dist-info/RECORD"
    files[record] = _text([*(_recorded(*each) for each in files.items()), f"{record},,"])

    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return f"{stem}-py3-none-any.whl", packed.getvalue()


def _moved_to_extra(requirement: str) -> str:
    is_heavy = re.split(r"[^\w-]", requirement)[0] in TRAINING.values()
    return requirement + "; extra == 'train'" * (is_heavy and ";" not in requirement)


def _package_files() -> Iterator[tuple[str, bytes]]:
    for package in _PACKAGES:
        spec = find_spec(package)
        assert spec
        folder = Path(str(spec.origin)).parent
        for file in sorted(folder.rglob("*")):
            name = file.relative_to(folder.parent).as_posix()
            if file.is_file() and "/__pycache__/" not in name and "/." not in name:
                yield name, file.read_bytes()


def _text(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _recorded(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}"
