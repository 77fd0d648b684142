"""One match on the real engine, which moves on when its people have answered or its time is up."""

import itertools
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from hn_env.bot import BotSource
from hn_env.engine.tables import Tables
from hn_env.live.people import Question, Sitter, Sitters
from hn_env.picture import story
from hn_env.play.seating import seat_bots
from hn_env.replay.cards import Decks
from hn_env.replay.match import Recorder, Replay
from hn_env.rules import Rules

# Between two calls of an open outcry: while a person is in, and once only bots are.
CALL_SECONDS, BOTS_CALL_SECONDS = 1.3, 0.45


class Pause(NamedTuple):
    """What the match waits for. With no `seconds`, it waits for as long as that takes."""

    kind: Literal["answers", "call", "watching"]
    seconds: float | None


class LiveMatch:
    """Call `advance` with the time, whenever that has moved on or somebody has answered.

    Every seat has a bot. In a person's seat it is asked and told all that he is, so that it can
    give him a hint or take over at any moment. `patience` is the seconds that he has to answer.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int,
        names: Sequence[str],
        bots: Sequence[BotSource],
        people: Sequence[int],
        patience: float | None,
    ) -> None:
        self.rules = rules
        self.sitters = Sitters({seat: Sitter(story.seated(rules, names, seat)) for seat in people})
        self.replay: Replay | None = None
        self.pause = Pause("call", 0)
        self.due: float | None = 0
        self._seed, self._names, self._bots, self._patience = seed, names, bots, patience
        self._numbers = itertools.count(1)
        self._script = self._play()

    def advance(self, now: float) -> bool:
        """Play all that is due, and say whether there was any."""
        moved = False
        while not self.replay and self._is_due(now):
            moved = True
            self.pause = next(self._script)
            self.due = None if self.pause.seconds is None else now + self.pause.seconds
            for sitter in self.sitters.values():
                sitter.hurried = False
        return moved

    def _is_due(self, now: float) -> bool:
        if self.due is not None and now >= self.due:
            return True
        if self.pause.kind == "answers":
            return not any(sitter.awaited for sitter in self.sitters.values())
        here = [sitter for sitter in self.sitters.values() if not sitter.absence]
        return self.pause.kind == "watching" and bool(here) and all(s.hurried for s in here)

    def _play(self) -> Iterator[Pause]:
        rules, sitters = self.rules, self.sitters
        tables = self._tables = Tables(rules, self._seed)
        self._seating = seat_bots(tables, np.arange(rules.players)[None], self._bots, self._seed)
        self._recorder = Recorder(self._names)
        while not tables.over:
            decks, dealer = Decks(rules, self._seed, 0, tables.deal), int(tables.dealers[0])
            dealt = partial(story.dealt, deal=tables.deal, dealer=dealer, hands=decks.hands)
            yield Pause("watching", sitters.tell(dealt))
            for card in decks.lots:
                yield from self._auction(card)
            yield from self._settle(dealer)
        replay = self._recorder.replay
        sitters.tell(partial(story.ended, replay=replay))
        self.replay = replay
        yield Pause("watching", None)

    def _ask(
        self, kind: Literal["limit", "enter", "till"], most: dict[int, int], advice: list[int]
    ) -> Generator[Pause, None, list[int]]:
        """Everybody's answer. Each person in `most` who has anything to spend gives his own."""
        number = next(self._numbers)
        asked = {seat: sitter for seat, sitter in self.sitters.items() if most.get(seat)}
        for seat, sitter in asked.items():
            sitter.question = Question(number, kind, most[seat], min(advice[seat], most[seat]))
        if any(sitter.awaited for sitter in asked.values()):
            yield Pause("answers", self._patience)
        else:
            yield Pause("watching", 1.2)
        return [asked[seat].decision() if seat in asked else own for seat, own in enumerate(advice)]

    def _auction(self, card: str) -> Iterator[Pause]:
        aloud, purses = self.rules.auction_format.aloud, self._tables.views()[0].purses
        self.sitters.tell(partial(story.offered, card=card))
        advice = np.minimum(self._seating.limits()[0], purses).tolist()
        limits = yield from self._ask(
            "enter" if aloud else "limit", dict(enumerate(purses)), advice
        )
        if aloud:
            limits = yield from self._outcry(limits, advice)
        self._tables.sell([limits])
        self._record()
        lot = self._recorder.last_lot(card)
        yield Pause("watching", self.sitters.tell(partial(story.sold, lot=lot)))
        self.sitters.tell(story.block_cleared)

    def _outcry(self, limits: list[int], advice: list[int]) -> Generator[Pause, None, list[int]]:
        """Call the price aloud. The engine is given the limits each time that somebody leaves.

        Until then a person may lower his own to the price, which is how he drops out.
        """
        number, tables = next(self._numbers), self._tables
        price = since = 0
        left_at: dict[int, int] = {}
        while True:
            staying = [seat for seat in range(len(limits)) if seat not in left_at]
            while True:
                if price:
                    called = partial(story.called, price=price, left_at=left_at, since=since)
                    self.sitters.tell(called)
                    since = price
                    yield from self._call(number, price, staying, limits, advice)
                step = self._step(price) if price else 1
                if min(limits[seat] for seat in staying) < price + step:
                    break
                price += step
            if bidding := tables.bidding:
                bidding.revise([limits])
            else:
                bidding = tables.open_bidding([limits])
            limits, price = list(map(int, bidding.limits[0])), int(bidding.prices[0])
            if not bidding.asked.any():
                return limits
            left_at = {seat: limit for seat, limit in enumerate(limits) if limit < price}
            for seat, revised in enumerate(self._seating.revisions()[0].tolist()):
                if seat not in self.sitters or self.sitters[seat].absence:
                    limits[seat] = revised
            limits = np.minimum(limits, tables.views()[0].purses).tolist()

    def _step(self, price: int) -> int:
        """Like an auctioneer's, it grows with the price, so that small chips take no longer."""
        return max(1, self.rules.purse * self.rules.chips_per_token // 400, price // 12)

    def _call(
        self, number: int, price: int, staying: list[int], limits: list[int], advice: list[int]
    ) -> Iterator[Pause]:
        """One call of the price. It lowers the `limits` of the people who drop out at it."""
        asked = {seat: self.sitters[seat] for seat in staying if seat in self.sitters}
        for seat, sitter in asked.items():
            sitter.question = Question(number, "stay", limits[seat], advice[seat], price)
        anybody = any(sitter.awaited for sitter in asked.values())
        yield Pause("call", CALL_SECONDS if anybody else BOTS_CALL_SECONDS)
        for seat, sitter in asked.items():
            if sitter.answer is not None or (sitter.absence and advice[seat] <= price):
                limits[seat] = price
            sitter.question = sitter.answer = None

    def _settle(self, dealer: int) -> Iterator[Pause]:
        added = None
        if self.rules.add_proceeds == "ask":
            advice = [int(self._seating.additions()[0])] * self.rules.players
            if till := self._tables.views()[0].till:
                self.sitters.tell(story.till_offered)
                advice = yield from self._ask("till", {dealer: till}, advice)
            added = [advice[dealer]]
        self._tables.settle(added)
        self._record()
        deal = self._recorder.deals[-1]
        for step in story.closing(deal):
            yield Pause("watching", self.sitters.tell(step))

    def _record(self) -> None:
        self._seating.announce()
        self._recorder(self._tables)
