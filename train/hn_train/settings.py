"""Everything that decides a training run, and its TOML file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self, get_args

from hn_agents import BUILT_INS, HEURISTICS
from hn_agents.loading.sources import find_sources
from hn_agents.trained.policy import Activation
from hn_env import Coding, InputError, Rules
from hn_env.bot import bot_class, state_digest
from hn_env.errors import check_choice, suggestion, whole_number
from hn_env.play.opponents import Opponent, resolve
from hn_env.seeds import MAX_SEED
from hn_env.support.files import read_toml
from hn_env.support.formats import Format

SETTINGS_FORMAT = Format[dict[str, Any]]("settings")
# How a saved opponent begins if it was a Python object, which no name can bring back.
_INSTANCE = "<an instance of "

Algo = Literal["ppo", "maskable-ppo", "a2c", "dqn"]
Objective = Literal["margin", "wins"]

_BY_ALGO: Any = None
_ALGO_FIELDS = ("actions", "rollout", "batch", "epochs", "learning_rate")
_ALGO_DEFAULTS = {
    "ppo": ("ladder", 24, 2048, 1, 3e-3),
    "maskable-ppo": ("exact", 24, 2048, 1, 3e-3),
    "a2c": ("ladder", 4, 4096, 1, 2e-3),
    "dqn": ("ladder", 4, 1024, 2, 2e-3),
}
_WHOLE_RANGES = {
    "steps": (1, 10**12),
    "win_bonus": (0, 1_000),
    "snapshots": (1, 100),
    "learners": (1, 65_536),
    "rollout": (2, 4_096),
    "batch": (2, 65_536),
    "epochs": (1, 100),
    "interval": (1, 10**12),
    "eval_matches": (1, 10**7),
    "threads": (1, 256),
}
_FRACTIONS = ("alike", "self_share", "snapshot_share", "learning_rate", "entropy", "gae_lambda")
# A step of a rollout takes about 250 bytes, and four more for each action where there are masks.
MAX_ROLLOUT_STEPS = 2**22
MAX_MASK_CELLS = 2**27
MAX_LAYERS, MAX_WIDTH = 8, 1_024


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A training run. Every field is also a key of the TOML file.

    `actions`, `rollout`, `batch`, `epochs` and `learning_rate` have a default for each `algo`.
    """

    out: str | os.PathLike[str] = "runs/agent"
    """The run's folder, which is also its entrant."""
    steps: int = 12_000_000
    """The learner's decisions, rounded up to whole rollouts."""
    algo: Algo = "ppo"
    objective: Objective = "margin"
    """What to raise: the margin, or the share of wins. The luck is taken out of both."""
    win_bonus: int = 0
    """With the margin objective, the tokens that a win adds at a table of opponents."""
    seed: int | None = None
    """By default a fresh one, which is saved with the run."""

    players: int | Sequence[int] = 6
    """One table size or several. A size that is named twice gets twice the steps."""
    preset: str = "classic"
    rules: Mapping[str, Any] = field(default_factory=dict)
    """Changes to the preset, as in `{"deals": 3}`."""

    opponents: Sequence[Opponent] = tuple(HEURISTICS)
    """Entrants or bot classes, drawn anew for each match."""
    alike: float = 0.15
    """The share of matches in which all the opponents are copies of one."""
    self_play: bool = False
    self_share: float = 0.7
    """In self-play, the share of steps at tables where the policy has every seat."""
    snapshot_share: float = 0.25
    """In self-play, the chance that an opponent at the other tables is a past snapshot."""
    snapshots: int = 6
    """In self-play, how many snapshots are kept. One is taken at each interval."""

    hidden: Sequence[int] = (64, 64)
    """The widths of the hidden layers."""
    activation: Activation = "relu"
    actions: Literal["ladder", "exact"] = _BY_ALGO
    refine: int = 1
    """Splits each gap of the ladder into this many."""
    start_from: str | os.PathLike[str] | None = None
    """A policy, or `champion`, whose layers the network starts with."""

    learners: int = 1_024
    """About how many seats the learner plays at once."""
    rollout: int = _BY_ALGO
    """The steps that each of them takes between updates."""
    batch: int = _BY_ALGO
    epochs: int = _BY_ALGO
    """How many times each step is learned from."""
    learning_rate: float = _BY_ALGO
    """At the start. It falls to 0 in a straight line, and so does `entropy`."""
    entropy: float = 0.02
    gae_lambda: float = 0.8

    interval: int = 1_000_000
    """The steps from one evaluation and checkpoint to the next."""
    eval_matches: int = 6_000
    device: str = "cpu"
    threads: int = 1
    """For torch. These networks gain little from more, and the number changes the rounding."""

    def __post_init__(self) -> None:
        check_choice("algo", self.algo, get_args(Algo))
        for name, default in zip(_ALGO_FIELDS, _ALGO_DEFAULTS[self.algo], strict=True):
            if getattr(self, name) is _BY_ALGO:
                self._set(name, default)
        self._check_each()
        self._check_game()
        self._check_sizes()

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _check_each(self) -> None:
        check_choice("objective", self.objective, get_args(Objective))
        check_choice("activation", self.activation, get_args(Activation))
        check_choice("actions", self.actions, ("ladder", "exact"))
        for name, (low, high) in _WHOLE_RANGES.items():
            self._set(name, whole_number(name, getattr(self, name), low, high))
        if self.seed is not None:
            self._set("seed", whole_number("seed", self.seed, 0, MAX_SEED))
        for name in _FRACTIONS:
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
                raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")
            self._set(name, float(value))
        for name, kind, what in (
            ("self_play", bool, "true or false"),
            ("device", str, "a name such as 'cpu' or 'cuda'"),
            ("out", str | os.PathLike, "a folder's path"),
            ("start_from", str | os.PathLike | None, "a policy's path"),
            ("rules", Mapping, "a table of changes to the rules"),
        ):
            if not isinstance(value := getattr(self, name), kind):
                raise InputError(f"{name} must be {what}, not {value!r}.")
        for name in ("players", "opponents", "hidden"):
            value = getattr(self, name)
            self._set(name, tuple(value) if isinstance(value, list | tuple | range) else (value,))
            if not getattr(self, name):
                raise InputError(f"{name} must not be empty.")
        for opponent in self.opponents:
            if not isinstance(opponent, str | os.PathLike):
                resolve(opponent)
            elif str(opponent).startswith(_INSTANCE):
                raise InputError(
                    f"The opponent {opponent} can't be rebuilt from saved settings. "
                    "From Python, pass the same Settings as at first."
                )
        self._set("hidden", tuple(whole_number("hidden", n, 1, MAX_WIDTH) for n in self.hidden))

    def _check_game(self) -> None:
        if self.win_bonus and self.objective != "margin":
            raise InputError('win_bonus adds to objective = "margin", and not to "wins".')
        if "players" in self.rules:
            raise InputError("players is a setting of its own, and does not go under rules.")
        for rules in self.games:
            rules.require_lots()
        if len({self.coding.choices(rules) for rules in self.games}) > 1:
            raise InputError('Several table sizes need actions = "ladder".')
        if self.actions == "exact" and self.algo != "maskable-ppo":
            raise InputError('actions = "exact" needs the masks of algo = "maskable-ppo".')

    def _check_sizes(self) -> None:
        whole_number("the number of hidden layers", len(self.hidden), 1, MAX_LAYERS)
        steps = self.learners * self.rollout
        whole_number("learners × rollout", steps, 2, MAX_ROLLOUT_STEPS)
        choices = self.coding.choices(self.games[0])
        if self.algo == "maskable-ppo" and steps * choices > MAX_MASK_CELLS:
            raise InputError(
                f"These rules have {choices:,} bids, and learners × rollout × bids may be at most "
                f'{MAX_MASK_CELLS:,}. Use another algo, or actions = "ladder".'
            )

    @property
    def games(self) -> tuple[Rules, ...]:
        """The rules for each entry of `players`."""
        sizes = self.players if isinstance(self.players, Sequence) else [self.players]
        return tuple(Rules.preset(self.preset, players=size, **self.rules) for size in sizes)

    @property
    def coding(self) -> Coding:
        return Coding(self.actions, self.refine)

    def to_dict(self) -> dict[str, Any]:
        """As plain data that means the same from any working folder. `out` is left out."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        values["opponents"] = [name for bot in self.opponents for name in _full_names(bot)]
        if self.start_from is not None and self.start_from not in BUILT_INS:
            values["start_from"] = str(Path(self.start_from).expanduser().absolute())
        values["players"] = [rules.players for rules in self.games]
        values["rules"] = {name: getattr(self.games[0], name) for name in self.rules}
        values["hidden"] = list(self.hidden)
        return {key: value for key, value in values.items() if key != "out" and value is not None}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        known = [each.name for each in fields(cls)]
        for key in values:
            if key in Rules().to_dict() and key not in known:
                raise InputError(f"{key} is a rule, so it goes under [rules].")
            if key not in known:
                raise InputError(f"There is no setting called {key!r}. {suggestion(key, known)}")
        return cls(**values)

    @classmethod
    def from_toml(cls, path: str | os.PathLike[str], **changes: Any) -> Self:
        """The settings in a TOML file, with any fields changed."""
        return cls.from_dict(read_toml(Path(path), SETTINGS_FORMAT) | changes)


def _full_names(opponent: Opponent) -> list[str]:
    if isinstance(opponent, str | os.PathLike):
        return [
            source.location + (f":{source.member}" if source.member else "")
            for source in find_sources(opponent)
        ]
    cls = bot_class(opponent)
    name = f"{cls.__module__}:{cls.__qualname__}"
    return [name if opponent is cls else f"{_INSTANCE}{name}, {state_digest(opponent)}>"]
