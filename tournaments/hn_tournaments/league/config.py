"""`tournament.toml`: a competition's rules, limits and baselines."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Self

import tomli_w

from hn_agents import BUILT_INS
from hn_agents.file_names import COMPETITION_FILE
from hn_env import InputError, Rules
from hn_env.errors import suggestion
from hn_env.seeds import settle_seed
from hn_env.support.files import read_toml, write_whole
from hn_env.support.formats import Format
from hn_tournaments.settings import Limits, Settings

FILE_NAME = COMPETITION_FILE
FORMAT = Format[dict[str, Any]]("settings")

_KEYS = (
    "version",
    "matches",
    "format",
    "rank_by",
    "baselines",
    "sandbox",
    "seed",
    "rules",
    "limits",
)
_SECTIONS = {
    "rules": ("preset", *(each.name for each in fields(Rules))),
    "limits": tuple(each.name for each in fields(Limits)),
}
_HEADER = """\
# This competition's settings. After a change, `hn submit --to FOLDER` plays it again.
# baselines is true, false, or a list of built-ins. Add a seed to repeat the same draws each time.

"""


@dataclass(frozen=True)
class Charter:
    settings: Settings
    baselines: tuple[str, ...]
    sandbox: bool = False
    seed: int | None = None

    @classmethod
    def load(cls, path: Path) -> Self:
        values = read_toml(path, FORMAT)
        try:
            return cls._from_dict(values)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def _from_dict(cls, values: dict[str, Any]) -> Self:
        _check_keys(values, None)
        rules, limits = values.pop("rules", {}), values.pop("limits", {})
        for section, table in (("rules", rules), ("limits", limits)):
            if not isinstance(table, dict):
                raise InputError(f"{section} must be a section, under the heading [{section}].")
            _check_keys(table, section)
        sandbox, seed = values.pop("sandbox", False), values.pop("seed", None)
        if not isinstance(sandbox, bool):
            raise InputError(f"sandbox must be true or false, not {sandbox!r}.")
        baselines = _baselines(values.pop("baselines", True))
        settings = Settings(
            Rules.preset(rules.pop("preset", "classic"), **rules),
            baselines=set(baselines) == set(BUILT_INS),
            limits=Limits(**limits),
            **values,
        )
        return cls(settings, baselines, sandbox, None if seed is None else settle_seed(seed))

    def save(self, path: Path) -> None:
        values = asdict(self.settings)
        if values["rules"]["deals"] == values["rules"]["players"]:
            # Left out, so that it follows the number of players if that is edited.
            del values["rules"]["deals"]
        document = {"version": FORMAT.version, **values, "sandbox": self.sandbox}
        write_whole(path, _HEADER + tomli_w.dumps(document))


def _check_keys(table: dict[str, Any], section: str | None) -> None:
    places = dict.fromkeys(_KEYS, "at the top, before any [section]")
    places |= {key: f"under [{name}]" for name, keys in _SECTIONS.items() for key in keys}
    here = _SECTIONS[section] if section else _KEYS
    for key in table:
        if key in places and key not in here:
            raise InputError(f"{key} belongs {places[key]}.")
        if key not in here:
            raise InputError(
                f"Unknown key {key!r}. {suggestion(key, [*here, *places.keys() - here])}"
            )


def _baselines(value: object) -> tuple[str, ...]:
    if isinstance(value, bool):
        return tuple(BUILT_INS) if value else ()
    if not isinstance(value, list):
        raise InputError(f"baselines must be true, false or a list of built-ins, not {value!r}.")
    for name in value:
        if not isinstance(name, str) or name not in BUILT_INS:
            raise InputError(f"There is no built-in {name!r}. {suggestion(str(name), BUILT_INS)}")
    return tuple(dict.fromkeys(value))
