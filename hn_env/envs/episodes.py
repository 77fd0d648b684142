"""Matches as episodes of reinforcement learning: the core under every environment."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hn_env.bot import bot_name
from hn_env.coding.coding import Actions, Coding
from hn_env.engine.observation import Observations
from hn_env.engine.tables import Tables
from hn_env.envs.keywords import opponents_from, rules_from
from hn_env.errors import InputError, check_choice, whole_number
from hn_env.outcry import Outcries
from hn_env.play.opponents import OpponentDraw, Opponents
from hn_env.play.seating import OUTSIDE, Seating, seat_bots
from hn_env.rules import Rules
from hn_env.seeds import settle_seed, stream
from hn_env.view import Floats, Ints, Views

MAX_TABLES = 1_000_000
MAX_MASK_CELLS = 2**28

Reward = Literal["margin", "raw_margin", "win", "expected_win"]
RESULTS = ("margin", "raw_margin", "win")
_STANDINGS: Mapping[str, Callable[[Tables], Floats]] = {
    "margin": Tables.margins,
    "raw_margin": Tables.raw_margins,
    "win": Tables.wins,
    "expected_win": Tables.expected_wins,
}


class Episodes:
    """A batch of tables at which learners take seat 0, or with `every_seat` all the seats.

    Arrays have a row for each learner, table by table. All the matches end on the same step.
    Under `add_proceeds="ask"` each deal ends with a step in which only the dealer's action counts.
    Under `open_outcry`, unless `revising` is false, each lot has `players − 2` more steps, in
    which only the actions of the learners who are `asked` count.
    """

    # The tables of the last step, for its events.
    _stepped: Tables | None = None
    _answers: Ints | None = None
    # How many steps of revising follow the first limits for a lot.
    _rounds = 0

    def __init__(
        self,
        size: int,
        every_seat: bool,
        /,
        *,
        rules: Rules | Mapping[str, Any] | None = None,
        preset: str | None = None,
        actions: Actions = "ladder",
        refine: int = 1,
        history: bool = False,
        revising: bool | None = None,
        reward: Reward = "margin",
        opponents: Opponents | Mapping[str, Any] = None,
        **changes: Any,
    ) -> None:
        self.rules = rules_from(rules, preset, changes, every_seat)
        self.rules.require_lots()
        check_choice("reward", reward, get_args(Reward))
        if every_seat and opponents is not None:
            raise InputError("Every seat is an agent here, so there are no opponents to name.")
        players = self.rules.players
        self.size = whole_number("the number of tables", size, 1, MAX_TABLES)
        self.learners = players if every_seat else 1
        aloud = self.rules.auction_format.aloud
        self.coding = Coding(actions, refine, history, aloud if revising is None else revising)
        self.reward = reward
        if self.size * self.learners * self.coding.choices(self.rules) > MAX_MASK_CELLS:
            raise InputError(
                f"Learners × actions may be at most {MAX_MASK_CELLS:,}. Use fewer tables."
            )
        self.field = None if every_seat else OpponentDraw(opponents_from(opponents), players - 1)
        self._places = (np.arange(size)[:, None] * players + np.arange(self.learners)).ravel()
        self._seating: Seating | None = None
        self._asks = self.rules.add_proceeds == "ask"
        self._rounds = players - 2 if aloud and self.coding.revising else 0
        # Called after each sale and each settlement, for whoever draws the table.
        self.watchers: list[Callable[[Tables], None]] = []

    @property
    def seating(self) -> Seating:
        if self._seating is None:
            raise InputError("No match has begun. Call reset() first.")
        return self._seating

    @property
    def tables(self) -> Tables:
        return self.seating.tables

    @property
    def steps(self) -> int:
        """The length of a match."""
        return self.rules.deals * (self.rules.lots * (1 + self._rounds) + self._asks)

    def reset(self, seed: int | Sequence[int] | None = None, *, in_step: bool = False) -> None:
        """Begin new matches. Table `i` gets `seed + i`. With no seed, the last one goes on.

        With `in_step`, this is part of the step that ended the last ones, whose events stay.
        """
        if not in_step:
            self.forget_events()
        if seed is not None or self._seating is None:
            self._seed(seed)
        else:
            self._match += 1
        tables = Tables(
            self.rules,
            self._seeds,
            self._match,
            track_wins=self.reward == "expected_win",
            history=self.coding.history,
            revising=self.coding.revising,
        )
        self._chart = chart = np.full((self.size, self.rules.players), OUTSIDE)
        if self.field:
            chart[:, 1:] = self.field.draw(self.size, self._rng)
        bots = self.field.bots if self.field else []
        bot_seed = stream(int(self._seeds[0]), "match", self._match)
        self._seating = seat_bots(tables, chart, bots, bot_seed)
        self._answers = None
        self._standing = np.zeros(self.size * self.learners)

    def _seed(self, seed: int | Sequence[int] | None) -> None:
        self._seeds = self._seeds_from(seed)
        self._match = 0
        self._rng = np.random.default_rng(stream(int(self._seeds[0]), "field"))

    def _seeds_from(self, seed: Any) -> NDArray[np.uint64]:
        if np.ndim(seed) == 0:
            return np.uint64(settle_seed(seed)) + np.arange(self.size, dtype=np.uint64)
        if len(seed) != self.size:
            raise InputError(f"Expected one seed or {self.size}, and got {len(seed)}.")
        return np.array([settle_seed(each) for each in seed], np.uint64)

    def require_match(self) -> None:
        if self.tables.over:
            raise InputError("The match is over. Call reset() to begin another.")

    def redraw(self, seed: int | None = None) -> None:
        """Take this match's remaining draws from another seed."""
        self.tables.redraw(self._seeds_from(seed))

    def names(self, table: int = 0) -> list[str]:
        """Who sits in each seat of a table in this match."""
        bots = self.field.bots if self.field else []
        return ["learner" if n == OUTSIDE else bot_name(bots[n]) for n in self._chart[table]]

    def views(self) -> Views:
        return self.tables.views(self._places)

    def observations(self) -> Observations:
        return self.tables.observations(self.learners)

    def events(self) -> list[Ints]:
        """The last step's packed events in order, each with a row for each learner."""
        tables = self._stepped
        if tables is None:
            return []
        news = [tables.events()]
        if not tables.lot and not self._asks:
            news.insert(0, tables.last_sales())
        return [each.repeat(self.learners, axis=0) for each in news]

    def forget_events(self) -> None:
        self._stepped = None

    def masks(self) -> NDArray[np.bool_]:
        return self.coding.masks(self.views())

    def asked(self) -> NDArray[np.bool_]:
        """For each learner, whether its action counts in the step to come."""
        tables = self.tables
        if tables.bidding:
            return tables.bidding.asked[:, : self.learners].flatten()
        if tables.selling or tables.over:
            return np.full(len(self._places), tables.selling)
        dealing: NDArray[np.bool_] = tables.dealers[:, None] == np.arange(self.learners)
        return dealing.ravel()

    def answers(self) -> Ints:
        """The opponents' limits for this step, or their dealers' additions. They are asked once.

        These are secret. A trainer may learn from them, and a policy must not see them.
        """
        if self._answers is None:
            seating, tables = self.seating, self.tables
            if tables.bidding:
                self._answers = seating.revisions()
            else:
                self._answers = seating.limits() if tables.selling else seating.additions()
        return self._answers

    def step(self, actions: ArrayLike) -> Floats:
        """Take an action for each learner, and return their rewards."""
        self.require_match()
        tables = self.tables
        coding, shape = self.coding, (self.size, self.learners)
        chips = coding.checked(self.rules, actions, self.size * self.learners).reshape(shape)
        if coding.actions != "exact":
            chips = tables.climb(coding.heights(chips))
        answers, self._answers, self._stepped = self.answers(), None, tables
        if tables.selling:
            answers[:, : self.learners] = chips
            if self._rounds:
                self._call_aloud(answers)
            else:
                self.seating.sell(answers)
            if tables.bidding:
                self.forget_events()
                return np.zeros(len(self._standing))
            self._announce()
            if not tables.selling and not self._asks:
                tables.settle()
                self._announce()
        else:
            dealers = tables.dealers
            ours = np.flatnonzero(dealers < self.learners)
            answers[ours] = chips[ours, dealers[ours]]
            tables.settle(answers)
            self._announce()
        if tables.lot and self.rules.scoring != "profit":
            # Only under profit scoring does a sale move a score.
            return np.zeros(len(self._standing))
        before = self._standing
        self._standing = _STANDINGS[self.reward](tables)[:, : self.learners].ravel()
        return self._standing - before

    def _call_aloud(self, limits: Ints) -> None:
        """One round of an open outcry. The last sells the lot."""
        tables, bidding = self.tables, self.tables.bidding
        if bidding is None:
            tables.open_bidding(limits)
            return
        bidding.revise(limits)
        if bidding.round == self._rounds:
            tables.sell(bidding.limits)

    def outcries(self) -> Outcries | None:
        """What each learner sees of the open outcry, if one is in progress."""
        bidding = self.tables.bidding
        return Outcries(bidding.outcries(self._places)) if bidding else None

    def _announce(self) -> None:
        self.seating.announce()
        for watcher in self.watchers:
            watcher(self.tables)

    def returns(self) -> Floats:
        """The sum of each learner's rewards in this match."""
        return self._standing.copy()

    def results(self) -> dict[str, Floats]:
        """Each learner's `margin`, `raw_margin` and `win`, for the info of a match's last step."""
        return {name: _STANDINGS[name](self.tables)[:, : self.learners].ravel() for name in RESULTS}
