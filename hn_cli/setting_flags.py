"""`hn train --set NAME=VALUE`."""

from contextlib import suppress
from typing import Any

from hn_env import InputError, Rules

_LISTS = ("players", "opponents", "hidden")
# A folder may well be called 2024.
_NAMES = ("out", "start_from", "opponents")


def read_settings(flags: list[str]) -> tuple[list[tuple[str, Any]], list[str]]:
    """The settings that these flags give, and the rules among them, as `--rule` takes those."""
    settings: list[tuple[str, Any]] = []
    rules = []
    for flag in flags:
        name, equals, text = (part.strip() for part in flag.partition("="))
        name = name.replace("-", "_")
        if not equals or not text:
            raise InputError(f"--set takes NAME=VALUE, as in learning_rate=0.01, not {flag!r}.")
        if name == "rules":
            raise InputError("Set one rule at a time, as in --rule deals=3.")
        if name in _LISTS:
            parts = text.removeprefix("[").removesuffix("]").split(",")
            settings.append((name, [_value(name, part.strip()) for part in parts if part.strip()]))
        elif name.startswith("rules.") or name in Rules().to_dict():
            rules.append(f"{name.removeprefix('rules.')}={text}")
        else:
            settings.append((name, _value(name, text)))
    return settings, rules


def _value(name: str, text: str) -> object:
    if name not in _NAMES:
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        with suppress(ValueError):
            return int(text)
        with suppress(ValueError):
            number = float(text)
            return int(number) if number.is_integer() else number
    return text.strip("\"'")
