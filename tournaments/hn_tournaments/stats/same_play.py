"""Finding entrants that bid alike, from their bids on the same positions.

Each has bid twice on every position, so that one which plays at random is known by its odds.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hn_env.view import Floats

LEAST_LIKENESS = 0.92
# Most pairs are told apart by this many positions, which keeps a large field cheap.
_GLANCE, _LEAST_AT_A_GLANCE = 60, 0.5

Probe = NDArray[Any]
"""An entrant's limits: two rows, and a column for each position."""


def _apart(a: Probe, b: Probe, c: Probe, d: Probe) -> Floats:
    """The share of positions where `a` and `b` are both above `c` and `d`, or both below."""
    apart = (np.minimum(a, b) > np.maximum(c, d)) | (np.maximum(a, b) < np.minimum(c, d))
    share: Floats = apart.mean(axis=-1)
    return share


def likeness(one: Probe, others: Probe) -> Floats:
    """How alike one entrant and each of `others` bid, from 0 to 1.

    Between bots that never vary, it is the share of positions with equal bids. Two that draw from
    the same odds are as often apart as the same four bids are when paired across the bots, so
    that is taken off, as in Lehmann's two-sample test. That test is slow to see a small shift of
    wide odds, so how much more often one bids higher than the other counts too.
    """
    (a, b), c, d = one, others[:, 0], others[:, 1]
    by_chance = (_apart(a, c, b, d) + _apart(a, d, b, c)) / 2
    higher = sum((x > y).mean(axis=-1) - (x < y).mean(axis=-1) for x in (a, b) for y in (c, d))
    unlike: Floats = np.maximum(_apart(a, b, c, d) - by_chance, np.abs(higher) / 4)
    return 1 - unlike


def groups(probes: Sequence[Probe | None], built_in: Sequence[bool]) -> list[dict[str, Any]]:
    """The sets of entrants that bid alike, as JSON. Built-ins alone make no set.

    Each entrant joins the set whose first member it is most like, so that a hundred copies are one
    set, and a chain of small changes is not.
    """
    order = sorted((n for n, p in enumerate(probes) if p is not None), key=lambda n: -built_in[n])
    if not order:
        return []
    bids = np.array([probes[number] for number in order])
    positions = bids.shape[-1]
    glances = bids[..., np.linspace(0, positions - 1, min(_GLANCE, positions)).astype(int)].copy()
    firsts: list[int] = []
    joined: dict[tuple[int, ...], dict[int, float]] = {}
    for row, number in enumerate(order):
        near = np.array(firsts, int)[likeness(glances[row], glances[firsts]) >= _LEAST_AT_A_GLANCE]
        alike = likeness(bids[row], bids[near])
        if not built_in[number] and alike.max(initial=0) >= LEAST_LIKENESS:
            # Under some rules several built-ins play as one, and all of those are named.
            best = tuple(order[first] for first in near[alike == alike.max()])
            joined.setdefault(best, {})[number] = float(alike.max())
        else:
            firsts.append(row)
    return [
        {"entrants": [*best, *rest], "likeness": min(rest.values()), "positions": positions}
        for best, rest in joined.items()
    ]
