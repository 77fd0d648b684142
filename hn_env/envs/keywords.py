"""An environment's keywords. A dataset stores them as JSON, so a dataclass may come as a dict."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from hn_env.errors import InputError, suggestion
from hn_env.play.opponents import Opponents, Pool
from hn_env.rules import Rules, rules_or_default

_KEYWORDS = ("rules", "preset", "actions", "refine", "history", "revising", "reward", "render_mode")


class UnknownKeywordError(InputError, TypeError):
    """Also a `TypeError` in Python's own words, by which TorchRL learns what it may pass."""


def rules_from(
    rules: object, preset: str | None, changes: Mapping[str, Any], every_seat: bool
) -> Rules:
    """The rules that an environment's keywords ask for."""
    known = [field.name for field in fields(Rules)]
    for key in changes:
        if key == "render_mode":
            raise InputError("Only the Gymnasium and PettingZoo environments have a render_mode.")
        if key not in known:
            taken = [*known, *_KEYWORDS, *([] if every_seat else ["opponents"])]
            raise UnknownKeywordError(
                f"Unknown keyword {key!r}. {suggestion(key, taken)}\n"
                f"The environment got an unexpected keyword argument {key!r}"
            )
    if rules is None:
        return Rules.preset("classic" if preset is None else preset, **changes)
    if preset is not None or changes:
        raise InputError("Give either rules=, or a preset and single fields, but not both.")
    return Rules.preset(**rules) if isinstance(rules, Mapping) else rules_or_default(rules)


def players_in(keywords: Mapping[str, Any]) -> int:
    """The size of table that all of an environment's keywords ask for."""
    changes = {rule.name: keywords[rule.name] for rule in fields(Rules) if rule.name in keywords}
    return rules_from(keywords.get("rules"), keywords.get("preset"), changes, True).players


def opponents_from(opponents: Opponents | Mapping[str, Any]) -> Opponents:
    if not isinstance(opponents, Mapping):
        return opponents
    known = [field.name for field in fields(Pool)]
    if "bots" not in opponents or opponents.keys() - known:
        raise InputError(f"A dict of opponents has the fields of a Pool: {', '.join(known)}.")
    return Pool(**opponents)
