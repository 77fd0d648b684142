"""The process-wide generators of `random`, NumPy and torch, which a bot may use for its `rng`."""

import ctypes
import random
import sys
from typing import Any, NamedTuple

import numpy as np

# The Mersenne Twister's 624 words, and its place among them.
_TWISTER_BYTES = 625 * 4


def seed_generators(seed: int) -> None:
    """Seed them for good, as in a process that holds only one bot."""
    _seed_plain(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _seed_plain(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002


class _States(NamedTuple):
    python: Any
    numpy: Any
    twister: bytes | None
    torch: Any


class OwnGenerators:
    """Inside this context the generators are one bot's, and outside it they are the caller's.

    The bot's start from `seed`, and go on from one entry to the next, just as if it were alone.
    """

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._own: _States | None = None
        self._callers: _States | None = None

    def __enter__(self) -> None:
        self._callers = _save(self._callers)
        if self._own:
            _restore(self._own)
        else:
            _seed_plain(self._seed)
        if self._callers.torch is not None and (not self._own or self._own.torch is None):
            _torch_generator().manual_seed(self._seed)

    def __exit__(self, *error: object) -> None:
        self._own = _save(self._own)
        assert self._callers is not None
        _restore(self._callers)


def _torch_generator() -> Any:
    return getattr(sys.modules.get("torch"), "default_generator", None)


def _save(last: _States | None) -> _States:
    bits = np.random.get_bit_generator()  # type: ignore[attr-defined]
    torch, twister = _torch_generator(), None
    if isinstance(bits, np.random.MT19937):
        twister = ctypes.string_at(bits.ctypes.state_address, _TWISTER_BYTES)
    # NumPy takes longer to give its state than a whole step takes, so ask only if it has moved.
    # The one draw that doesn't move it is of the second normal of a pair.
    if last and twister and twister == last.twister and not last.numpy["has_gauss"]:
        numpy = last.numpy
    else:
        numpy = np.random.get_state(legacy=False)  # noqa: NPY002
        if twister:
            # It reads a list back far faster than an array.
            numpy["state"]["key"] = numpy["state"]["key"].tolist()
    return _States(random.getstate(), numpy, twister, torch and torch.get_state())


def _restore(states: _States) -> None:
    random.setstate(states.python)
    np.random.set_state(states.numpy)  # noqa: NPY002
    if states.torch is not None:
        _torch_generator().set_state(states.torch)
