"""`entries.json`: beside a final's or an earlier round's results, who played in it, and how."""

import hashlib
import json
from pathlib import Path
from typing import Any

from hn_env import InputError
from hn_env.support.files import parse_json, write_whole
from hn_env.support.formats import Format, NewerFormatError

FILE_NAME = "entries.json"
STANDINGS, FINAL, EARLIER = ".", "final", "rounds"

RoundFile = dict[str, Any]


def _with_its_terms(old: RoundFile) -> RoundFile:
    """Version 1 was a final's alone, and left its terms and its names to the results."""
    known = {"final": {"asked": old["asked"]}, "versions": old["versions"]}
    return {"round": None, "began": None, "terms": None, "names": {}, **known}


FORMAT = Format[RoundFile]("final", [_with_its_terms])
_KEYS = ("round", "began", "terms", "final", "versions", "names")


class DamagedRoundError(InputError):
    """An `entries.json` that can't be read."""


def hashes(league: Path) -> dict[str, str]:
    """By folder, a hash of each one that the league has."""
    files = [*league.glob(f"{EARLIER}/*/{FILE_NAME}"), *league.glob(f"{FINAL}/{FILE_NAME}")]
    return {
        file.parent.relative_to(league).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in sorted(files)
    }


def read(folder: Path) -> RoundFile:
    """`versions` and `names` are by the folder of each participant."""
    path = folder / FILE_NAME
    try:
        document = parse_json(path.read_bytes())
        document = FORMAT.upgrade(document, document["version"], path)
        return {key: document[key] for key in _KEYS}
    except NewerFormatError:
        raise
    except (ValueError, KeyError, TypeError):
        raise DamagedRoundError(f"{path} is damaged.") from None


def write(folder: Path, document: RoundFile) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"version": FORMAT.version, **document}, indent=2)
    write_whole(folder / FILE_NAME, text + "\n")
