"""A whole match with real cards: recording it, saving it and loading it.

Money and scores are in chips, and margins in tokens.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from typing import Any

import numpy as np

from hn_env.bot import BotSource, bot_name
from hn_env.engine.tables import Tables
from hn_env.errors import InputError, whole_number
from hn_env.events import NOBODY
from hn_env.picture import showing
from hn_env.play.opponents import Opponent, resolve_one
from hn_env.play.seating import seat_bots
from hn_env.replay import format as replay_format
from hn_env.replay.cards import Cards, Decks
from hn_env.rules import Rules, rules_or_default
from hn_env.seeds import settle_seed


@dataclass(frozen=True)
class Lot:
    """A card that was auctioned."""

    card: str
    limits: tuple[int, ...]
    """By seat, capped at the purse. The ones that stayed secret at the table are here too.
    In an open outcry they are the final ones, so a loser's is the price at which he left."""
    buyer: int | None
    price: int
    losers_paid: int = 0
    """What the others paid together, under `all_pay`."""

    @property
    def proceeds(self) -> int:
        """All that the lot brought into the till."""
        return self.price + self.losers_paid

    def paid(self) -> tuple[int, ...]:
        """What each seat paid."""
        return tuple(
            self.price if seat == self.buyer else limit if self.losers_paid else 0
            for seat, limit in enumerate(self.limits)
        )

    def shown(self, rules: Rules) -> tuple[int | None, ...]:
        """The limits as the table was told them, with None for a secret one."""
        auction = rules.auction_format
        return tuple(
            limit if (auction.buyer_shown if seat == self.buyer else auction.losers_shown) else None
            for seat, limit in enumerate(self.limits)
        )

    def calls(self) -> list[tuple[int, tuple[int, ...]]]:
        """In an open outcry, each price at which seats left, from the lowest, with those seats.

        Those who were still in at the end, and lost the draw for a tie, did not leave.
        """
        prices = sorted({limit for limit in self.limits if limit < self.price})
        return [
            (price, tuple(seat for seat, limit in enumerate(self.limits) if limit == price))
            for price in prices
        ]


@dataclass(frozen=True)
class Stake:
    """One of the five cards, turned up."""

    card: str
    chips: int
    taker: int | None


@dataclass(frozen=True)
class Deal:
    """One deal. `purses`, `scores` and `margins` are by seat, just after its stakes were taken."""

    dealer: int
    hands: tuple[Cards, ...]
    """As dealt. With the lots' cards, they make up the first deck."""
    lots: tuple[Lot, ...]
    added: int
    calls: Cards
    """In order. With the stakes' cards, they make up the second deck."""
    stakes: tuple[Stake, ...]
    purses: tuple[int, ...]
    scores: tuple[int, ...]
    margins: tuple[float, ...]

    @property
    def till(self) -> int:
        return sum(lot.proceeds for lot in self.lots)

    def held(self, seat: int) -> Cards:
        """A seat's hand, and then the cards that it bought."""
        return (*self.hands[seat], *(lot.card for lot in self.lots if lot.buyer == seat))


@dataclass(frozen=True)
class Replay:
    """A finished match. `names`, `margins`, `raw_margins` and `wins` are by seat."""

    rules: Rules
    seed: int
    block: int
    names: tuple[str, ...]
    deals: tuple[Deal, ...]
    margins: tuple[float, ...]
    raw_margins: tuple[float, ...]
    wins: tuple[float, ...]

    def to_dict(self) -> dict[str, Any]:
        """The versioned document that `save` writes, in JSON's own types."""
        return replay_format.document(asdict(self, dict_factory=_stored_fields))

    @staticmethod
    def from_dict(document: Any) -> "Replay":
        """Play a document's decisions through the engine, and check that all the rest follows."""
        document = replay_format.upgrade(document)
        script = replay_format.read_script(document)
        tables = Tables(script.rules, script.seed, script.block)
        recorder = Recorder(script.names)
        for lots, added in zip(script.limits, script.added, strict=True):
            for limits in lots:
                tables.sell([limits])
                recorder(tables)
            tables.settle([added] if script.rules.add_proceeds == "ask" else None)
            recorder(tables)
        replay = recorder.replay
        replay_format.check_agreement(document, replay.to_dict())
        return replay

    def save(self, path: str | PathLike[str]) -> None:
        replay_format.write(self.to_dict(), path)

    def draw(
        self, path: str | PathLike[str], *, seat: int | None = None, deal: int | None = None
    ) -> None:
        """Write the match as one offline `.html` page, or as a `.gif`.

        With a `seat`, it shows only what that seat could see. `deal` counts from 1.
        """
        showing.write_picture(self, path, seat, deal)

    def _repr_html_(self) -> str:
        return showing.in_notebook(self)

    @staticmethod
    def load(path: str | PathLike[str]) -> "Replay":
        try:
            return Replay.from_dict(replay_format.read(path))
        except InputError as error:
            raise type(error)(f"{path}: {error}") from None


def _stored_fields(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if (name, value) != ("losers_paid", 0)}


def _owner(seat: np.integer[Any]) -> int | None:
    return None if seat == NOBODY else int(seat)


class Recorder:
    """Records one table of a batch. Call it with the batch after each sale and each settlement.

    When the batch moves on to another match, so does the recorder.
    """

    def __init__(self, names: Sequence[str], table: int = 0) -> None:
        self.names = tuple(names)
        self.table = table
        self.deals: list[Deal] = []
        self._tables: Tables | None = None
        self._sales: list[tuple[tuple[int, ...], int | None, int, int]] = []

    def __call__(self, tables: Tables) -> None:
        players = tables.rules.players
        if tables is not self._tables:
            whole_number("table", self.table, 0, tables.size - 1)
            if len(self.names) != players:
                raise InputError(f"The recorder has {len(self.names)} names for {players} seats.")
            self._tables, self.deals, self._sales = tables, [], []
        state = tables.state[self.table]
        due = (tables.deal, tables.lot - 1) if tables.lot else (tables.deal - 1, tables.rules.lots)
        if (len(self.deals), len(self._sales)) != due:
            raise InputError("A recorder must be called once after every sale and settlement.")
        if tables.lot:
            limits = tuple(state["limits"][:players].tolist())
            price = int(state["last_price"])
            earlier = sum(sale[2] + sale[3] for sale in self._sales)
            losers_paid = int(state["till"]) - earlier - price
            self._sales.append((limits, _owner(state["buyer"]), price, losers_paid))
        else:
            self.deals.append(self._settled(tables))
            self._sales = []

    def last_lot(self, card: str) -> Lot:
        """The sale that has just been recorded, which was of this card."""
        return Lot(card, *self._sales[-1])

    def _draw(self, tables: Tables) -> tuple[int, int]:
        return int(tables.seeds[self.table]), int(tables.blocks[self.table])

    def _settled(self, tables: Tables) -> Deal:
        state, players = tables.state[self.table], tables.rules.players
        decks = Decks(tables.rules, *self._draw(tables), tables.deal - 1)
        five, calls = decks.second(state["positions"].tolist())
        takers = map(_owner, state["takers"])
        return Deal(
            # The engine has opened the next deal already, if there is one.
            dealer=(int(state["dealer"]) - (not tables.over)) % players,
            hands=decks.hands,
            lots=tuple(Lot(c, *sale) for c, sale in zip(decks.lots, self._sales, strict=True)),
            added=int(state["added"]),
            calls=calls,
            stakes=tuple(map(Stake, five, state["revealed_stakes"].tolist(), takers)),
            purses=tuple(state["purses"][:players].tolist()),
            scores=tuple(tables.settled_scores()[self.table].tolist()),
            margins=tuple(tables.margins()[self.table].tolist()),
        )

    @property
    def replay(self) -> Replay:
        """The match, once it is over."""
        tables = self._tables
        if tables is None or len(self.deals) < tables.rules.deals:
            raise InputError("The match is not over, so there is no replay yet.")
        results = (tables.margins(), tables.raw_margins(), tables.wins())
        by_seat = (tuple(result[self.table].tolist()) for result in results)
        return Replay(tables.rules, *self._draw(tables), self.names, tuple(self.deals), *by_seat)


def _loaded(lineup: Sequence[Opponent]) -> list[BotSource]:
    """A bot that has several seats is loaded once."""
    keys = [bot if isinstance(bot, str | PathLike) else id(bot) for bot in lineup]
    distinct = dict(zip(keys, lineup, strict=True))
    loaded = {key: resolve_one(bot, confine=True) for key, bot in distinct.items()}
    return [loaded[key] for key in keys]


def record_match(
    lineup: Sequence[Opponent],
    rules: Rules,
    seed: int | None = None,
    names: Sequence[str] | None = None,
) -> Replay:
    """Play one match, with a bot for each seat.

    They run in this process, except for programs and a league's stored code, which are confined.
    """
    rules, bots = rules_or_default(rules), _loaded(lineup)
    if len(bots) != rules.players:
        raise InputError(f"The line-up has {len(lineup)} bots for {rules.players} seats.")
    seed = settle_seed(seed)
    tables = Tables(rules, seed)
    seating = seat_bots(tables, np.arange(rules.players)[None], bots, seed)
    recorder = Recorder(names or [bot_name(bot) for bot in bots])
    while not tables.over:
        seating.step()
        recorder(tables)
    return recorder.replay
