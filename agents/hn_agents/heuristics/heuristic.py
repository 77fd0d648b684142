"""What the heuristics share: constants that can be set by keyword."""

import math
from numbers import Real

from hn_env import BatchBot, InputError
from hn_env.errors import suggestion


class Heuristic(BatchBot):
    """A bot whose constants are its class's float attributes. A keyword sets one for an instance.

    `name` tells the instance from the built-in on a leaderboard.
    """

    def __init__(self, *, name: str | None = None, **constants: float) -> None:
        super().__init__()
        # Only what is given is stored, since stored runs know an instance by its attributes.
        if name is not None:
            self.name = name
        for key, value in constants.items():
            setattr(self, key, self._checked(key, value))

    @classmethod
    def constants(cls) -> dict[str, float]:
        """The keywords that this class takes, with their defaults."""
        names = [key for each in reversed(cls.__mro__) for key in _floats_of(each)]
        return {key: getattr(cls, key) for key in names}

    @classmethod
    def _checked(cls, key: str, value: object) -> float:
        if key not in (known := cls.constants()):
            hint = suggestion(key, known) if known else "It has none."
            raise InputError(f"{cls.__name__} has no constant called {key!r}. {hint}")
        if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"{key} must be a finite number, not {value!r}.")
        return float(value)


def _floats_of(cls: type) -> list[str]:
    return [key for key, value in vars(cls).items() if isinstance(value, float) and key[0] != "_"]
