"""Checking what callers hand to the engine, whose compiled loops check no bounds."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hn_env.errors import InputError
from hn_env.view import Ints


def seeds_and_blocks(seeds: ArrayLike, blocks: ArrayLike) -> tuple[NDArray[np.uint64], Ints]:
    try:
        keys, numbers = np.array(seeds, np.uint64, ndmin=1), np.array(blocks, np.int64, ndmin=1)
        if keys.shape != numbers.shape:
            keys, numbers = (array.copy() for array in np.broadcast_arrays(keys, numbers))
        return keys.reshape(len(keys)), numbers.reshape(len(keys))
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(
            f"seeds (0 to 2**64 − 1) and blocks are whole numbers, or lists of one length: {error}"
        ) from None


def whole_chips(name: str, chips: ArrayLike, shape: tuple[int, ...]) -> Ints:
    array = np.asarray(chips)
    if array.shape != shape:
        raise InputError(f"{name} must have the shape {shape}, not {array.shape}.")
    if array.dtype.kind != "i":
        # Held to what a float keeps exactly, so that infinity is all in, and does not wrap round.
        array = np.clip(array.astype(np.float64), 0, 2**53)
        if np.isnan(array).any():
            raise InputError(f"{name} must be numbers of chips, and NaN is not.")
    return np.ascontiguousarray(array, np.int64)


def picked_rows(rows: ArrayLike, size: int) -> Ints:
    """The indices that a list of indices or a mask picks out of `size` tables."""
    array = np.asarray(rows)
    if array.dtype.kind == "b" and array.shape == (size,):
        return np.flatnonzero(array)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(
            f"Tables are picked by a list of whole numbers, or by a mask of {size} booleans, "
            f"not by {array.dtype} of the shape {array.shape}."
        )
    return array.astype(np.int64, copy=False)
