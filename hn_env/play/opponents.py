"""The bots that fill the seats around a learner."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pkgutil import resolve_name

import numpy as np

from hn_env.bot import BotSource, is_bot
from hn_env.errors import InputError
from hn_env.old_releases import keep_old_opponent_names
from hn_env.view import Ints

# A bot's class or an instance of it, or whatever names an entrant on the command line.
Opponent = BotSource | str | PathLike[str]

# By name, as in Gymnasium's registry, so that this package imports no bots.
DEFAULT_OPPONENTS = tuple(
    f"hn_agents:{name}" for name in ("Random", "AllIn", "Fixed", "Fair", "Pacer", "Hoarder")
)
_LOADER = "hn_agents:load_bots"
_CONFINING_LOADER = "hn_tournaments.execution.stand_ins:load_confined"


def resolve(opponent: Opponent, confine: bool = False) -> list[BotSource]:
    """The bots that one opponent stands for. A file or a folder can hold several.

    Code that a league keeps in its sandbox is refused. With `confine`, which suits one table at a
    time, it plays from there instead.
    """
    if isinstance(opponent, str | PathLike):
        return list(resolve_name(_CONFINING_LOADER if confine else _LOADER)(opponent))
    if is_bot(opponent):
        return [opponent]
    raise InputError(f"A bot is a subclass of Bot, or an entrant's name, not {opponent!r}.")


def resolve_one(bot: Opponent, confine: bool = False) -> BotSource:
    found = resolve(bot, confine)
    if len(found) > 1:
        raise InputError(f"{bot} holds {len(found)} bots. Name one, as in file.py:Class.")
    return found[0]


@dataclass(frozen=True)
class Pool:
    """Opponents that are drawn anew for each match.

    `weights` are their relative chances. `alike` is the share of matches in which one draw fills
    all the opponents' seats. In the others each seat is drawn by itself.
    """

    bots: Sequence[Opponent]
    weights: Sequence[float] | None = None
    alike: float = 0.0

    def __post_init__(self) -> None:
        if isinstance(self.bots, str) or not len(self.bots):
            raise InputError("The opponents must be a list of at least one bot.")
        if not 0 <= self.alike <= 1:
            raise InputError(f"alike must be from 0 to 1, not {self.alike!r}.")
        if self.weights is not None and not (
            len(self.weights) == len(self.bots)
            and all(weight >= 0 for weight in self.weights)
            and 0 < sum(self.weights) < np.inf
        ):
            raise InputError("weights must hold a number from 0 up for each bot, and not all 0.")


Opponents = Pool | Sequence[Opponent] | Opponent | None


class OpponentDraw:
    """Opponents, loaded, and the way to seat them.

    A list with one bot for each seat sits in that order. Any other list is a `Pool`.
    """

    def __init__(self, opponents: Opponents, seats: int) -> None:
        if opponents is None:
            opponents = Pool(DEFAULT_OPPONENTS)
        if isinstance(opponents, Pool):
            pool = opponents
        else:
            pool = Pool(opponents if isinstance(opponents, list | tuple) else [opponents])  # type: ignore[list-item]
        self.bots: list[BotSource] = []
        numbers, weights = [], []
        loaded: dict[object, list[int]] = {}
        for index, opponent in enumerate(pool.bots):
            key = opponent if isinstance(opponent, str | PathLike) else id(opponent)
            if key not in loaded:
                found = resolve(opponent)
                loaded[key] = list(range(len(self.bots), len(self.bots) + len(found)))
                self.bots += found
            weight = 1 if pool.weights is None else pool.weights[index]
            numbers += loaded[key]
            weights += [weight / len(loaded[key])] * len(loaded[key])
        self._numbers = np.array(numbers)
        self._thresholds = np.cumsum(weights)[:-1] / sum(weights)
        self._alike = pool.alike
        self._seats = seats
        self._in_order = pool is not opponents and len(numbers) == len(pool.bots) == seats

    def draw(self, tables: int, rng: np.random.Generator) -> Ints:
        """For each table, the index into `bots` of each opponent."""
        if self._in_order:
            return np.tile(self._numbers, (tables, 1))
        chances = rng.random((tables, self._seats))
        if self._alike:
            chances = np.where(rng.random((tables, 1)) < self._alike, chances[:, :1], chances)
        drawn: Ints = self._numbers[self._thresholds.searchsorted(chances, side="right")]
        return drawn


keep_old_opponent_names(globals())
