"""Seeds: checking them, drawing fresh ones, and deriving streams that can't be traced back."""

import hashlib
import secrets
from typing import TypeAlias

import numpy as np

from hn_env.errors import whole_number

MAX_SEED = 2**64 - 1

SeedOrGenerator: TypeAlias = "int | np.random.Generator | None"


def settle_seed(seed: int | None) -> int:
    """The seed given, or a fresh one. A fresh one has 53 bits, which any JSON reader keeps."""
    return secrets.randbits(53) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def drawn_seed(seed: SeedOrGenerator) -> int:
    """As `settle_seed`, but a generator, such as a bot's `rng`, is asked for one."""
    return int(seed.integers(2**63)) if isinstance(seed, np.random.Generator) else settle_seed(seed)


def stream(seed: int, *purpose: str | int) -> int:
    """A 64-bit seed for one purpose. It is a one-way hash, so it gives `seed` away to nobody."""
    # A file's name need not be valid Unicode.
    data = "/".join(map(str, (seed, *purpose))).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())
