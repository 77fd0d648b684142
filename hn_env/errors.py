"""The errors that a user can cause, as opposed to faults in the framework."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the cause."""


class BotError(RuntimeError):
    """A bot running in this process raised an exception, or gave an answer that is no bid."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that points from a mistyped word to the right one, or lists them all."""
    choices = list(known)
    if close := get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(choices)}."


def check_choice(name: str, value: object, allowed: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}.")


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int, provided that it is a whole number from `low` to `high`."""
    if not isinstance(value, bool) and hasattr(value, "__index__"):
        number: int = value.__index__()
        if low <= number <= high:
            return number
    raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
