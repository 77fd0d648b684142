"""A batch of tables that move in lockstep. One table is a batch of one."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hn_env.engine import kernels
from hn_env.engine.arguments import picked_rows, seeds_and_blocks, whole_chips
from hn_env.engine.bidding import Bidding
from hn_env.engine.history import HISTORY_SIZE, NOTES, note_tables, recall_tables, recall_views
from hn_env.engine.ladder import climb_tables
from hn_env.engine.observation import OBSERVATION_SIZE, Observations, observe_tables, observe_views
from hn_env.engine.outcry_observation import OUTCRY_SIZE, observe_outcries
from hn_env.engine.pack_events import pack_events
from hn_env.engine.pack_views import LazyViews, copy_open, pack_views
from hn_env.engine.rebuilding import MAX_COPIED_TABLES, Heard, one_moment, rebuild
from hn_env.engine.state import TABLE, Records, game_of
from hn_env.engine.win_estimate import RESAMPLES, WIN_TRACK, track_wins
from hn_env.errors import InputError, whole_number
from hn_env.events import LIMITS, TAKERS
from hn_env.rules import STAKES, Rules
from hn_env.seeds import SeedOrGenerator, drawn_seed, stream
from hn_env.view import Floats, Ints, View, Views, packed_rows

# From this many views on, packing only the fields that are read saves more than it costs.
_MANY_VIEWS = 1024


def _take(records: Records, rows: Ints) -> Records:
    # As bytes, since NumPy copies records field by field.
    as_bytes = records.view(np.uint8).reshape(len(records), records.itemsize)
    return as_bytes.take(rows, axis=0).view(records.dtype).ravel()


class Tables:
    """Matches under one `Rules`, each decided by its seed, its block and the bids.

    `seeds` and `blocks` are broadcast together, and give a table each. In every deal, call `sell`
    for each lot and then `settle`. Results have a row for each table and a column for each seat.
    With `history`, the tables keep `notes` on the bids, and `observations` includes them.
    With `revising`, `observations` ends with the state of the open `bidding`.

    >>> tables = Tables(Rules(deals=1, add_proceeds="never"), seeds=0, blocks=range(2))
    >>> while not tables.over:
    ...     tables.sell([[1, 0, 0, 0, 0, 0]] * 2) if tables.selling else tables.settle()
    >>> tables.margins()[:, 0].round(3)
    array([1.538, 1.538])
    """

    notes: Records | None = None
    bidding: Bidding | None = None
    _revising = False
    _resamples = RESAMPLES

    def __init__(
        self,
        rules: Rules,
        seeds: ArrayLike,
        blocks: ArrayLike = 0,
        *,
        track_wins: bool = False,
        history: bool = False,
        revising: bool = False,
    ) -> None:
        keys, numbers = seeds_and_blocks(seeds, blocks)
        self.rules = rules
        self.seeds, self.blocks = keys, numbers
        self.size = len(keys)
        self.deal = 0
        self.lot = 0
        self.state = np.zeros(self.size, TABLE)
        self._game = game_of(rules)
        self._lots = rules.lots
        self._wins = np.zeros((self.size, rules.players), WIN_TRACK) if track_wins else None
        self.notes = np.zeros(self.size, NOTES) if history else None
        self._revising = revising
        kernels.start_matches(self._game, self.state, keys, numbers)

    @classmethod
    def from_views(
        cls,
        views: View | Views,
        copies: int = 1,
        seed: SeedOrGenerator = None,
        *,
        events: Heard | None = None,
        track_wins: bool = False,
        history: bool = False,
        revising: bool = False,
    ) -> Self:
        """Tables at the positions that the views show, each with fresh draws of its own.

        Table `i` is a copy of view `i // copies`. `events` are all that `observe` or
        `observe_batch` has been told so far. They make the tables exact. Without them, carried
        stakes lie on one card, the notes are blank, and margins keep the luck of earlier deals.
        """
        views = one_moment(views)
        copies = whole_number("copies", copies, 1, MAX_COPIED_TABLES // len(views))
        # Hashed, so that even the real table's seed gives other draws.
        seed = stream(drawn_seed(seed), "from views")
        tables = cls(views.rules, seed, np.arange(len(views)), history=history, revising=revising)
        rebuild(tables, views, events)
        blocks = np.arange(len(views) * copies)
        return tables._branch(blocks // copies, blocks, track_wins)

    def _branch(self, rows: Ints, blocks: Ints, track_wins: bool) -> Self:
        """Copies of some tables, which take the draws to come from other blocks."""
        other = self.take(rows)
        other.blocks = blocks
        other.redraw(other.seeds)
        other._wins = np.zeros((other.size, self.rules.players), WIN_TRACK) if track_wins else None
        return other

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Numba is slow to recognise the copy of a dtype that unpickling makes.
        vars(self).update(state, state=state["state"].view(TABLE), _game=game_of(state["rules"]))
        if self.notes is not None:
            self.notes = self.notes.view(NOTES)

    def take(self, rows: ArrayLike) -> Self:
        """A copy of the tables picked by indices, which may repeat, or by a mask.

        It has the same draws to come, until `redraw`, and it tracks no wins.
        """
        rows = picked_rows(rows, self.size)
        other = copy.copy(self)
        other.size, other._wins = len(rows), None
        other.seeds, other.blocks = self.seeds[rows], self.blocks[rows]
        other.state = _take(self.state, rows)
        other.notes = None if self.notes is None else _take(self.notes, rows)
        other.bidding = None if self.bidding is None else self.bidding.take(rows)
        return other

    def redraw(self, seeds: ArrayLike) -> None:
        """Leave all that has happened as it is, and take the draws to come from other seeds.

        One seed gives the copies of a table one future, which suits a comparison of bids. A seed
        for each table gives each its own: `take([0] * 500)`, then `redraw(range(500))`.
        """
        other = Tables(self.rules, seeds, self.blocks)
        if other.size != self.size:
            raise InputError(f"Expected one seed or {self.size}, and got {other.size}.")
        self.seeds, self.state["key"] = other.seeds, other.state["key"]

    @property
    def over(self) -> bool:
        return self.deal == self.rules.deals

    @property
    def selling(self) -> bool:
        """Whether a lot is on offer."""
        return self.lot < self._lots and self.deal < self.rules.deals

    @property
    def dealers(self) -> Ints:
        return self.state["dealer"].copy()

    def open_bidding(self, limits: ArrayLike) -> Bidding:
        """Begin an open outcry from every seat's first limit. End it with `sell(bidding.limits)`.

        >>> tables = Tables(Rules(players=3, auction="open_outcry"), seeds=0)
        >>> bidding = tables.open_bidding([[2, 5, 9]])
        >>> bidding.prices, bidding.asked
        (array([3]), array([[False,  True,  True]]))
        >>> bidding.revise([[0, 20, 9]])
        >>> tables.sell(bidding.limits)
        >>> tables.views()[0].purses
        (20, 10, 20)
        """
        self._require_lot()
        if not self.rules.auction_format.aloud:
            raise InputError(f"Under {self.rules.auction!r} limits are sealed. Call sell().")
        self.bidding = Bidding(self.state["purses"][:, : self.rules.players].copy(), limits)
        return self.bidding

    def _require_lot(self) -> None:
        if not self.selling:
            raise InputError("No lot is on offer: the deal must be settled, or the match is over.")

    def sell(self, limits: ArrayLike) -> None:
        """Auction the next lot, given every seat's final limit in chips."""
        self._require_lot()
        chips = whole_chips("limits", limits, (self.size, self.rules.players))
        self.bidding = None
        kernels.sell_lot(self._game, self.state, self.deal, self.lot, chips)
        if self.notes is not None:
            note_tables(self._game, self.state, self.deal, self.lot, self.notes)
        self.lot += 1

    def settle(self, added: ArrayLike | None = None) -> None:
        """End the deal. Under `add_proceeds="ask"`, `added` is what each dealer wants to add."""
        if self.over or self.selling:
            raise InputError("No deal can be settled: a lot is on offer, or the match is over.")
        if (added is not None) != (self.rules.add_proceeds == "ask"):
            raise InputError('settle() takes amounts under add_proceeds="ask", and only then.')
        wishes = np.zeros(self.size, np.int64) if added is None else added
        kernels.empty_tills(self._game, self.state, whole_chips("added", wishes, (self.size,)))
        if self._wins is not None:
            track_wins(self._game, self.state, self.deal, self._resamples, self._wins)
        kernels.reveal_stakes(self._game, self.state, self.deal)
        self.deal += 1
        self.lot = 0

    def views(self, places: Ints | None = None) -> Views:
        """The views from `places`, which are table × players + seat. By default, from all."""
        if places is None:
            places = np.arange(self.size * self.rules.players)
        return Views(self.rules, self._pack(places))

    def _pack(self, places: Ints) -> Ints:
        packed = np.empty((packed_rows(self.rules.players), len(places)), np.int64)
        pack_views(self._game, self.state, self.deal, self.lot, places, packed)
        return packed

    def views_in_parts(self, places: Ints, parts: Sequence[slice]) -> list[Views]:
        """The `views` from each part of `places`."""
        rules = self.rules
        if len(places) < _MANY_VIEWS:
            packed = self._pack(places)
            return [Views(rules, packed[:, part].copy()) for part in parts]
        seen = copy_open(self.state)
        return [LazyViews(rules, seen, self.deal, self.lot, places[part]) for part in parts]

    def observations(self, seats: int | None = None) -> Observations:
        """A row for each of the first `seats` seats of each table. By default, for all."""
        seats = self.rules.players if seats is None else min(seats, self.rules.players)
        out = self._blank(self.size * seats)
        observe_tables(self._game, self.state, self.deal, self.lot, seats, out)
        if self.notes is not None:
            recall_tables(self._game, self.state, self.notes, self.deal, self.lot, seats, out)
        if self._revising and self.bidding:
            places = (np.arange(self.size)[:, None] * self.rules.players + np.arange(seats)).ravel()
            self._observe_bidding(self.bidding, places, self._pack(places), out)
        return out

    def observations_at(self, places: Ints) -> Observations:
        """A row for each of `places`, which are table × players + seat."""
        packed, out = self.views(places).packed, self._blank(len(places))
        observe_views(self._game, packed, out)
        if self.notes is not None:
            recall_views(self._game, packed, places // self.rules.players, self.notes, out)
        if self._revising and self.bidding:
            self._observe_bidding(self.bidding, places, packed, out)
        return out

    def _observe_bidding(
        self, bidding: Bidding, places: Ints, packed: Ints, out: Observations
    ) -> None:
        asked = bidding.asked.take(places)
        observe_outcries(self._game, packed, bidding.outcries(places), asked, out)

    def _blank(self, rows: int) -> Observations:
        width = OBSERVATION_SIZE if self.notes is None else OBSERVATION_SIZE + HISTORY_SIZE
        if self._revising:
            return np.zeros((rows, width + OUTCRY_SIZE), np.float32)
        return np.empty((rows, width), np.float32)

    def climb(self, heights: Floats) -> Ints:
        """The chips at heights of the ladder: a row for each table, for its first seats."""
        if len(heights) != self.size or heights.shape[1] > self.rules.players:
            raise InputError(f"heights of the shape {heights.shape} don't fit these tables.")
        chips = np.empty(heights.shape, np.int64)
        climb_tables(self._game, self.state, self.lot, heights, chips)
        return chips

    def events(self) -> Ints:
        """What just happened at each table, packed as `events.unpack_events` reads it."""
        if self.lot:
            return self.last_sales()
        packed = np.empty((self.size, TAKERS + STAKES), np.int64)
        pack_events(self._game, self.state, self.deal - 1, self._lots, packed)
        return packed

    def last_sales(self) -> Ints:
        """Each table's latest sale, packed, even if its deal has been settled since."""
        deal, lot = (self.deal, self.lot - 1) if self.lot else (self.deal - 1, self._lots - 1)
        packed = np.empty((self.size, LIMITS + self.rules.players), np.int64)
        pack_events(self._game, self.state, deal, lot, packed)
        return packed

    def scores(self) -> Ints:
        """The actual scores so far: chips, or a count under `scoring="stakes"`."""
        return self.state["scores"][:, : self.rules.players].copy()

    def settled_scores(self) -> Ints:
        """Just after `settle`, the scores without the antes of the deal that it has opened."""
        owed = self._game["ante"] * self._game["score_profit"] * (not self.over)
        scores: Ints = self.scores() + owed
        return scores

    def margins(self) -> Floats:
        """The margins so far, in tokens, with each deal's takes replaced by their expectations."""
        return self._margins(with_luck=False)

    def raw_margins(self) -> Floats:
        """The actual scores so far less the table's mean, in tokens."""
        return self._margins(with_luck=True)

    def _margins(self, with_luck: bool) -> Floats:
        out = np.empty((self.size, self.rules.players))
        kernels.write_margins(self._game, self.state, with_luck, out)
        return out

    def wins(self) -> Floats:
        """Each seat's share of the win, with ties split. All 0 until the match is over."""
        if not self.over:
            return np.zeros((self.size, self.rules.players))
        scores = self.scores()
        winners = scores == scores.max(axis=1, keepdims=True)
        shares: Floats = winners / winners.sum(axis=1, keepdims=True)
        return shares

    def expected_wins(self) -> Floats:
        """A running estimate that ends with the mean of `wins`, and far less of its variance."""
        if self._wins is None:
            raise InputError("expected_wins() needs Tables(..., track_wins=True).")
        return self._wins["estimate"].copy()
