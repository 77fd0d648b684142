"""Who sits where in a batch of tables, and the loop that plays their matches."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from hn_env.bot import BotSource
from hn_env.engine.tables import Tables
from hn_env.play.crew import Crew, LocalCrew
from hn_env.seeds import stream
from hn_env.view import Floats, Ints

# In a chart, a seat whose decisions come from outside, such as a learner's.
OUTSIDE = -1


class Seating:
    """Puts the decisions of crews to a batch of tables.

    `chart` has a number for each seat of each table. `hire(number, seats)` gives the crew for
    the seats that have that number.
    """

    _revisers: Sequence[tuple[Crew, Ints]] = ()

    def __init__(self, tables: Tables, chart: Ints, hire: Callable[[int, int], Crew]) -> None:
        self.tables = tables
        flat = chart.ravel() - OUTSIDE
        ends = np.bincount(flat).cumsum().tolist()
        # NumPy sorts small integers by radix, ten times as fast.
        order = flat.astype(np.min_scalar_type(len(ends))).argsort(kind="stable")
        self._places = order[ends[0] :]
        spans = itertools.pairwise(end - ends[0] for end in ends)
        parts = {number: slice(*span) for number, span in enumerate(spans) if span[0] < span[1]}
        self._parts = list(parts.values())
        self.crews = [
            (hire(number, part.stop - part.start), self._places[part])
            for number, part in parts.items()
        ]
        self._listeners = [(crew, places) for crew, places in self.crews if crew.listens]
        aloud = tables.rules.auction_format.aloud
        self._revisers = [(crew, places) for crew, places in self.crews if aloud and crew.revises]

    def limits(self) -> Ints:
        """Every crew's limits for the lot on offer. A seat outside gets 0."""
        tables = self.tables
        limits = np.zeros(tables.size * tables.rules.players, np.int64)
        if self.crews:
            parts = tables.views_in_parts(self._places, self._parts)
            for (crew, places), views in zip(self.crews, parts, strict=True):
                limits[places] = crew.bid(views)
        return limits.reshape(tables.size, -1)

    def revisions(self) -> Ints:
        """Every seat's limit in the tables' open `bidding`, once the crews have revised theirs."""
        tables, bidding = self.tables, self.tables.bidding
        assert bidding
        limits = bidding.limits.flatten()
        for crew, places in self._revisers:
            rows = np.flatnonzero(bidding.asked.take(places))
            if len(rows):
                asked = places[rows]
                (views,) = tables.views_in_parts(asked, [slice(None)])
                limits[asked] = crew.revise(views, rows, bidding.outcries(asked))
        return limits.reshape(tables.size, -1)

    def final_limits(self) -> Ints:
        """Go on with the tables' open `bidding`, until no crew has a limit left to revise."""
        bidding = self.tables.bidding
        assert bidding
        while any(bidding.asked.take(places).any() for _, places in self._revisers):
            bidding.revise(self.revisions())
        return bidding.limits

    def sell(self, limits: Ints) -> None:
        """Sell the lot from every seat's first limit. Only the crews can revise theirs."""
        if self._revisers:
            self.tables.open_bidding(limits)
            limits = self.final_limits()
        self.tables.sell(limits)

    def additions(self) -> Ints:
        """What each dealer wants to add from the till. A dealer outside gets 0."""
        tables = self.tables
        dealers = tables.dealers
        added = np.zeros(tables.size, np.int64)
        for crew, places in self.crews:
            at, seats = np.divmod(places, tables.rules.players)
            rows = np.flatnonzero(dealers[at] == seats)
            if len(rows):
                added[at[rows]] = crew.add_to_stakes(tables.views(places[rows]), rows)
        return added

    def announce(self) -> None:
        """Tell the crews that listen what just happened."""
        if self._listeners:
            events = self.tables.events()
            for crew, places in self._listeners:
                crew.observe(events[places // self.tables.rules.players])

    def step(self) -> None:
        """Sell the next lot or settle the deal, whichever is due."""
        tables = self.tables
        if tables.selling:
            self.sell(self.limits())
        else:
            tables.settle(self.additions() if tables.rules.add_proceeds == "ask" else None)
        self.announce()


def seat_bots(tables: Tables, chart: Ints, bots: Sequence[BotSource], seed: int) -> Seating:
    """A seating of bots that run in this process. `chart` holds indices into `bots`."""
    return Seating(
        tables,
        chart,
        lambda number, seats: LocalCrew(
            bots[number], tables.rules, seats, stream(seed, "bot", number)
        ),
    )


def rotate(lineups: Ints) -> Ints:
    """The chart of duplicate blocks: each line-up in every rotation, a row for each match."""
    players = lineups.shape[1]
    seats = np.arange(players)
    return lineups[:, (seats - seats[:, None]) % players].reshape(-1, players)


def unrotate(results: ArrayLike) -> Floats:
    """From the results of a `rotate`d chart, each line-up member's mean over its block."""
    array = np.asarray(results)
    players = array.shape[1]
    seats = np.arange(players)
    blocks = array.reshape(-1, players, players)
    means: Floats = blocks[:, seats[:, None], (seats + seats[:, None]) % players].mean(axis=1)
    return means
