"""A replay as JSON: writing it, and reading it without trusting it."""

import json
import math
import reprlib
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from hn_env.errors import InputError, whole_number
from hn_env.rules import RULES_VERSION, Rules
from hn_env.seeds import MAX_SEED
from hn_env.support.files import parse_json, write_whole
from hn_env.support.formats import Format

FORMAT = "high-hopes-replay"
REPLAY = Format[dict[str, Any]]("format")
# Well above the longest match that the rules allow.
MAX_BYTES = 32 * 2**20

_MAX_INT = 2**63 - 1


class Script(NamedTuple):
    """The part of a replay from which the engine works out the rest."""

    rules: Rules
    seed: int
    block: int
    names: list[str]
    limits: list[list[list[int]]]
    """By deal, lot and seat."""
    added: list[int]


def document(fields: dict[str, Any]) -> dict[str, Any]:
    header = {"format": FORMAT, "version": REPLAY.version, "rules_version": RULES_VERSION}
    # The seed is text because many JSON readers round a 64-bit number.
    return {**header, **json.loads(json.dumps(fields)), "seed": str(fields["seed"])}


def write(document: dict[str, Any], path: str | PathLike[str]) -> None:
    file, data = Path(path).expanduser(), f"{_layout(document)}\n".encode()
    if file.exists() and not file.is_file():
        # A device or a pipe is written to, not replaced.
        file.write_bytes(data)
    else:
        write_whole(file.resolve(), data)


def _layout(value: Any, indent: str = "") -> str:
    """JSON with a line for each hand, lot and stake, so that two replays can be diffed."""
    inner = indent + "  "
    if isinstance(value, list) and value and isinstance(value[0], list | dict):
        return "[\n" + ",\n".join(inner + _layout(each, inner) for each in value) + f"\n{indent}]"
    if isinstance(value, dict) and "card" not in value:
        lines = (f'{inner}"{key}": {_layout(each, inner)}' for key, each in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return json.dumps(value)


def read(path: str | PathLike[str]) -> Any:
    with Path(path).expanduser().open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"A replay is at most {MAX_BYTES // 2**20} MiB, and this is larger.")
    try:
        return parse_json(data)
    except InputError as error:
        raise InputError(f"This is not valid JSON: {error}") from None


def upgrade(document: Any) -> dict[str, Any]:
    """A replay's document of any version, as of today's."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'This is not a replay: it lacks "format": "{FORMAT}".')
    version = _member(document, "version", "")
    return {**REPLAY.upgrade(document, version, "This replay"), "version": REPLAY.version}


def read_script(document: dict[str, Any]) -> Script:
    if (found := _member(document, "rules_version", "")) != RULES_VERSION:
        raise InputError(
            f"Its rules_version is {reprlib.repr(found)}, and this release reads {RULES_VERSION}."
        )
    if not isinstance(fields := _member(document, "rules", ""), dict):
        raise InputError("rules must be an object.")
    rules = Rules.preset(**fields)
    seed = _member(document, "seed", "")
    if isinstance(seed, str) and seed.isdecimal() and len(seed) <= len(str(MAX_SEED)):
        seed = int(seed)
    names = _items(document, "names", "", rules.players)
    if not all(isinstance(name, str) for name in names):
        raise InputError("Each of names must be a string.")
    limits, added = [], []
    for number, deal in enumerate(_items(document, "deals", "", rules.deals)):
        place = f"deals[{number}]."
        lots = enumerate(_items(deal, "lots", place, rules.lots))
        limits.append([_limits(lot, f"{place}lots[{at}].", rules.players) for at, lot in lots])
        added.append(whole_number(f"{place}added", _member(deal, "added", place), 0, _MAX_INT))
    block = whole_number("block", _member(document, "block", ""), 0, _MAX_INT)
    return Script(rules, whole_number("seed", seed, 0, MAX_SEED), block, names, limits, added)


def _member(parent: Any, key: str, place: str) -> Any:
    if not isinstance(parent, dict) or key not in parent:
        raise InputError(f"{place}{key} is missing.")
    return parent[key]


def _items(parent: Any, key: str, place: str, count: int) -> list[Any]:
    items = _member(parent, key, place)
    if not isinstance(items, list) or len(items) != count:
        raise InputError(f"{place}{key} must be a list of {count}.")
    return items


def _limits(lot: Any, place: str, players: int) -> list[int]:
    limits = _items(lot, "limits", place, players)
    return [whole_number(f"Each of {place}limits", limit, 0, _MAX_INT) for limit in limits]


def check_agreement(document: dict[str, Any], played: dict[str, Any]) -> None:
    """Name the first value that differs from the engine's. Keys that it doesn't know may stay."""
    # These two were read, not worked out, and a rule that the document lacks has its default.
    _compare({**document, "seed": played["seed"], "rules": played["rules"]}, played, "")


def _compare(found: Any, played: Any, place: str) -> None:
    if found == played:
        return
    if isinstance(played, dict):
        for key, value in played.items():
            _compare(_member(found, key, place), value, f"{place}{key}.")
    elif isinstance(played, list) and isinstance(found, list) and len(found) == len(played):
        for index, pair in enumerate(zip(found, played, strict=True)):
            _compare(*pair, f"{place[:-1]}[{index}].")
    # A tool that rewrites JSON may keep only 15 digits.
    elif not (type(found) is type(played) is float and math.isclose(found, played)):
        raise InputError(
            f"{place[:-1]} is {reprlib.repr(found)}, but by the rules, the seed and the limits "
            f"it is {reprlib.repr(played)}."
        )
