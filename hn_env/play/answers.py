"""The one reading of what a bot answers, wherever it plays."""

import math
import reprlib
from collections.abc import Callable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hn_env.view import Ints

# Above any purse, and exact as a float.
ALL_IN = 2**53
_CEILING = np.array(float(ALL_IN))


class NoBidError(Exception):
    """An answer that is not a number from 0 up."""

    def __init__(self, method: Callable[..., Any], answer: str) -> None:
        super().__init__(
            f"{getattr(method, '__name__', 'the bot')}() returned {answer}, "
            "but an answer is a number of chips, 0 or more."
        )
        self.code = getattr(method, "__code__", None)


def read_one(answer: Any, method: Callable[..., Any]) -> int:
    """The chips in a number, or in a list, an array or a tensor that holds just one."""
    number = answer
    if type(number) is not float and type(number) is not int:
        if isinstance(number, list | tuple) and len(number) == 1:
            number = number[0]
        if hasattr(number, "item") and math.prod(getattr(number, "shape", [0])) == 1:
            number = number.item()
        if not isinstance(number, Real | Decimal):
            raise NoBidError(method, reprlib.repr(answer))
    if not number >= 0:
        raise NoBidError(method, reprlib.repr(number))
    return math.floor(number) if number < ALL_IN else ALL_IN


def by_row(answers: Any, size: int, method: Callable[..., Any]) -> NDArray[Any]:
    """A flat array of a batch's answers, which may have come as a column."""
    if type(answers) is np.ndarray and answers.shape == (size,):
        return answers
    if hasattr(answers, "detach"):
        # A tensor that tracks gradients refuses to be an array.
        answers = answers.detach().cpu()
    try:
        array = np.asarray(answers)
    except (RuntimeError, TypeError, ValueError):
        # Rows of several shapes, or tensors that NumPy can't take.
        array = np.fromiter(answers, object)
    if array.shape[:1] != (size,) or array.size != size:
        raise NoBidError(method, f"shape {array.shape} for {size} views")
    if array.dtype.kind in "SU" and isinstance(answers, list):
        # One text among numbers has made texts of them all.
        return np.fromiter(answers, object)
    return array.reshape(size)


def read_all(array: NDArray[Any]) -> Ints | None:
    """The chips in `array` if it is plain that they are all bids. Else each must be read."""
    # argmin finds a NaN too, at a fraction of the cost of `all` on a small batch.
    if (kind := array.dtype.kind) in "biuf" and array.item(array.argmin()) >= 0:
        return (array if kind == "i" else np.minimum(array, _CEILING)).astype(np.int64)
    return None
