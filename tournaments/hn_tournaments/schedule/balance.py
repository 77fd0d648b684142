"""Greedy designs in which every pair of entrants meets about equally often."""

import numpy as np

from hn_env.engine.jit import compiled
from hn_env.view import Floats, Ints


@compiled
def fill_tables(owed: Ints, cost: Floats, step: Floats, ties: Floats, tables: Ints) -> None:
    """Seat each member at as many of `tables` as it is `owed`, never twice at one.

    A seat goes to a member who is owed the most, which keeps the rest possible, and among those
    to the one whose `cost` with the table so far is least. A meeting adds `step` to a pair's cost.
    """
    members = len(owed)
    strain = np.empty(members)
    for table in range(tables.shape[0]):
        for member in range(members):
            strain[member] = ties[table, member] - 1e6 * owed[member]
        for seat in range(tables.shape[1]):
            best = 0
            for member in range(members):
                if strain[member] < strain[best]:
                    best = member
            tables[table, seat] = best
            owed[best] -= 1
            for member in range(members):
                strain[member] += cost[best, member]
            strain[best] = np.inf
            for earlier in range(seat):
                other = tables[table, earlier]
                cost[best, other] += step[best, other]
                cost[other, best] = cost[best, other]


def balanced_round(
    members: Ints, kept: Ints, quota: int, rng: np.random.Generator, crowding: Floats | None = None
) -> tuple[int, Ints]:
    """Tables that bring each of `members` up to `quota`, given those `kept` from before.

    Pairs meet evenly, or in inverse proportion to their `crowding`. Returns how many of `kept` can
    stay, which is all unless the rest could not be seated, and the new tables.
    """
    count, players, kept = len(members), kept.shape[1], members.searchsorted(kept)
    if crowding is None:
        crowding = np.ones((count, count))
    while True:
        owed = quota - np.bincount(kept.ravel(), minlength=count)
        if owed.max() * players <= owed.sum():
            break
        kept = kept[:-1]
    met = np.zeros((count, count))
    np.add.at(met, (kept[:, :, None], kept[:, None, :]), 1)
    tables = np.empty((owed.sum() // players, players), np.int64)
    ties = rng.random((len(tables), count)) / 2
    fill_tables(owed, (met + 0.5) * crowding, crowding, ties, tables)
    return len(kept), members[rng.permuted(tables, axis=1)]


def balanced_groups(
    count: int, most: int, splits: int, rng: np.random.Generator
) -> tuple[list[Ints], Floats]:
    """Split `count` entrants into groups of at most `most`, `splits` times, mixing them evenly.

    Returns the groups, and for each pair how many of them it shares.
    """
    parts = -(-count // most)
    shared = np.zeros((count, count))
    groups: list[Ints] = []
    for _ in range(splits):
        # Squared, so that no pair is left far above the rest, and none without a meeting.
        cost = shared**2 - 8.0 * (shared == 0)
        np.fill_diagonal(cost, 0)
        part_of = rng.permutation(count) % parts
        _improve(part_of, cost, np.eye(parts)[part_of].T @ cost)
        for part in range(parts):
            group = np.flatnonzero(part_of == part)
            shared[np.ix_(group, group)] += 1
            groups.append(group)
    return groups, shared


@compiled
def _improve(part_of: Ints, cost: Floats, strain: Floats) -> None:
    """Swap members between parts while that lowers the cost. `strain` is by part and member."""
    count = len(part_of)
    improved = True
    while improved:
        improved = False
        for one in range(count):
            for other in range(one):
                here, there = part_of[one], part_of[other]
                before = strain[here, one] + strain[there, other]
                after = strain[there, one] + strain[here, other] - 2 * cost[one, other]
                if here != there and after < before:
                    part_of[one], part_of[other] = there, here
                    for member in range(count):
                        change = cost[other, member] - cost[one, member]
                        strain[here, member] += change
                        strain[there, member] -= change
                    improved = True


@compiled
def tables_to_drop(tables: Ints, count: int, members: int) -> Ints:
    """`count` rows whose loss falls evenly on the members, and most on pairs that meet often."""
    players = tables.shape[1]
    met = np.zeros((members, members), np.int64)
    for table in tables:
        for one in table:
            for other in table:
                met[one, other] += 1
    lost = np.zeros(members, np.int64)
    dropped = np.zeros(len(tables), np.bool_)
    for _ in range(count):
        best, least = 0, np.inf
        for row in range(len(tables)):
            if not dropped[row]:
                cost = 0
                for seat in range(players):
                    cost += players * lost[tables[row, seat]]
                    for earlier in range(seat):
                        cost -= met[tables[row, seat], tables[row, earlier]]
                if cost < least:
                    best, least = row, cost
        dropped[best] = True
        for one in tables[best]:
            lost[one] += 1
            for other in tables[best]:
                met[one, other] -= 1
    return np.flatnonzero(dropped)
