"""Reading the settings that name bots: the baselines, and the built-ins that are forbidden."""

import os
from collections.abc import Iterable
from pathlib import PureWindowsPath

from hn_agents import ALL_BUILT_INS, BUILT_INS
from hn_agents.file_names import FOLDER_ENTRY, POLICY_FILE
from hn_env import InputError
from hn_env.errors import suggestion


def read_baselines(value: object) -> tuple[str, ...]:
    if isinstance(value, bool):
        return tuple(BUILT_INS) if value else ()
    if not isinstance(value, list | tuple):
        raise InputError(
            f'baselines must be true, false or a list, as in ["pacer", "ours.py"], not {value!r}.'
        )
    listed = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in value]
    _require_built_ins(each for each in listed if not _is_path(each))
    holders = {name: name for name in ALL_BUILT_INS}
    for text in listed:
        if (other := holders.setdefault(name := baseline_name(text), text)) != text:
            raise InputError(
                f"The baselines {other!r} and {text!r} would both play as {name!r}. Rename one."
            )
    return tuple(dict.fromkeys(listed))


def _is_path(text: object) -> bool:
    return isinstance(text, str) and any(mark in text for mark in "./\\")


def baseline_name(text: str) -> str:
    """That of its class if one is picked, or else of its file or its folder."""
    place, _, member = text.rpartition(":")
    if not _is_path(text) or (place and member.isidentifier()):
        return member
    path = PureWindowsPath(text)
    return (path.name in (FOLDER_ENTRY, POLICY_FILE) and path.parent.name) or path.stem


def read_forbidden(value: object) -> tuple[str, ...]:
    if not isinstance(value, list | tuple):
        raise InputError(f'forbid must be a list, as in ["master"], not {value!r}.')
    _require_built_ins(value)
    return tuple(dict.fromkeys(value))


def _require_built_ins(names: Iterable[object]) -> None:
    for name in names:
        if not isinstance(name, str) or name not in ALL_BUILT_INS:
            hint = suggestion(str(name), ALL_BUILT_INS)
            raise InputError(f"There is no built-in {name!r}. {hint}")
