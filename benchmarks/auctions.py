"""What an open outcry costs beside `english`, and what `closer` gains by revising.

Usage: python benchmarks/auctions.py. Six players, under the default rules. The two sides of each
ratio are timed in turn, in CPU-seconds, and the median of the rounds is shown with their range.
"""

import time
from functools import partial
from statistics import median

import numpy as np

from hn_agents import HEURISTICS, Closer, Half, Random, Tactician
from hn_env import BatchBot, Bot, Rules, Tables
from hn_env.play.seating import rotate, seat_bots, unrotate

ROUNDS = 9
OUTCRY = Rules(auction="open_outcry")


def play(rules, lineups, bots):
    tables = Tables(rules, 0, np.arange(len(lineups)).repeat(rules.players))
    seating = seat_bots(tables, rotate(lineups), bots, 0)
    while not tables.over:
        seating.step()
    return tables


class Plain(Bot):
    """Its limits seldom tie, so that a lot takes nearly every round."""

    def bid(self, view):
        return view.purse * (view.seat + 3) // 11


class PlainReviser(Plain):
    def revise(self, view, outcry):
        return outcry.limit


class Batched(BatchBot):
    def bid_batch(self, views):
        return views.purse * (views.seat + 3) // 11


class BatchedReviser(Batched):
    def revise_batch(self, views, outcries):
        return outcries.limit


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def cost(name, sealed, aloud, blocks):
    lineups = np.zeros((blocks, 6), np.int64)
    jobs = partial(play, Rules(), lineups, [sealed]), partial(play, OUTCRY, lineups, [aloud])
    for job in jobs:
        job()
    ratios = [1 / seconds(jobs[0]) * seconds(jobs[1]) for _ in range(ROUNDS)]
    print(f"{name}: {median(ratios):.2f}× english ({min(ratios):.2f} to {max(ratios):.2f})")


class SealedCloser(Closer):
    revise_batch = BatchBot.revise_batch


def gain(name, field, blocks=6000):
    """Each hero at the same tables: half of them mixed, and half with copies of one bot."""
    lineups = np.random.default_rng(1).integers(1, len(field) + 1, (blocks, 6))
    lineups[::2] = lineups[::2, :1]
    lineups[:, 0] = 0
    closer, sealed, tactician = (
        unrotate(play(OUTCRY, lineups, [hero, *field]).margins())[:, 0]
        for hero in (Closer, SealedCloser, Tactician)
    )
    for other, gains in (("itself unrevised", closer - sealed), ("tactician", closer - tactician)):
        interval = 1.96 * gains.std(ddof=1) / blocks**0.5
        print(f"closer over {other}, among {name}: {gains.mean():+.3f} ± {interval:.3f}")


if __name__ == "__main__":
    cost("plain bots, none revising", Plain, Plain, 100)
    cost("batch bots, none revising", Batched, Batched, 720)
    cost("plain bots, all revising", Plain, PlainReviser, 100)
    cost("batch bots, all revising", Batched, BatchedReviser, 720)
    cost("closer in every seat", Closer, Closer, 720)
    gain("the heuristics", list(HEURISTICS.values()))
    gain("copies of random", [Random])
    gain("copies of half", [Half])
