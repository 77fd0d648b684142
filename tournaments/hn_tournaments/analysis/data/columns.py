"""Tables of data, as NumPy columns by name."""

import json
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hn_env import InputError, Rules
from hn_env.support.extras import require
from hn_env.support.files import replacing

# Of the Parquet file. It rises when a column goes, or changes its meaning.
DECISIONS_VERSION = 1

Part = dict[str, NDArray[Any]]


class Columns(dict[str, NDArray[Any]]):
    """A dict of flat arrays of one length, which `pandas.DataFrame` or `pyarrow.table` takes as is.

    It also knows the `rules` and the `seed` of its matches. `seed` is None where it is secret.
    """

    def __init__(self, parts: Sequence[Part], rules: Rules, seed: int | None) -> None:
        super().__init__({key: np.concatenate([part[key] for part in parts]) for key in parts[0]})
        self.rules, self.seed = rules, seed


def write_parquet(path: Path, parts: Iterable[Part], rules: Rules, seed: int) -> Path:
    """A row group for each part, so that only one is in memory. The file appears whole or not."""
    require("pyarrow")
    import pyarrow
    from pyarrow import parquet

    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, as in decisions.parquet.")
    path.parent.mkdir(parents=True, exist_ok=True)
    about = json.dumps({"version": DECISIONS_VERSION, "rules": rules.to_dict(), "seed": seed})
    tables = (pyarrow.table(part, metadata={"high-hopes": about}) for part in parts)
    first = next(tables)
    with (
        replacing(path) as draft,
        parquet.ParquetWriter(draft, first.schema, compression="zstd") as writer,
    ):
        for table in chain([first], tables):
            writer.write_table(table)
    return path
