"""Everything that decides a training run, and its TOML file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self, get_args

from hn_agents import ALL_BUILT_INS, HEURISTICS
from hn_agents.loading.sources import BUILT_IN_PREFIX, find_sources, named_built_in
from hn_agents.objectives import WINS_PER_LOT, Objective
from hn_agents.trained.policy import Activation
from hn_env import Coding, InputError, Rules
from hn_env.bot import bot_class, state_digest
from hn_env.errors import check_choice, suggestion, whole_number
from hn_env.play.opponents import Opponent, resolve
from hn_env.seeds import MAX_SEED
from hn_env.support.files import read_toml
from hn_env.support.formats import Format
from hn_train.old_releases import with_later_settings

SETTINGS_FORMAT = Format[dict[str, Any]]("settings")
# How a saved opponent begins if it was a Python object, which no name can bring back.
_INSTANCE = "<an instance of "

Algo = Literal["ppo", "maskable-ppo", "a2c", "dqn", "lookahead"]

# By scoring, what brings a match's margin near to 1, the size of what a new network predicts.
TOKEN_SCALES = {"winnings": 1, "stakes": 5, "profit": 10}
MAX_WIN_BONUS = 1_000

_BY_ALGO: Any = None
_PPO = {"actions": "ladder", "rollout": 24, "batch": 2048, "epochs": 1, "learning_rate": 3e-3}
_PPO |= {"steps": 12_000_000, "objective": "margin", "history": False, "crowd": 0.0}
_PPO |= {"learners": 1_024}
_ALGO_DEFAULTS: Mapping[str, Mapping[str, Any]] = {
    "ppo": _PPO,
    "maskable-ppo": _PPO | {"actions": "exact"},
    "a2c": _PPO | {"rollout": 4, "batch": 4096, "learning_rate": 2e-3},
    "dqn": _PPO | {"rollout": 4, "batch": 1024, "epochs": 2, "learning_rate": 2e-3},
    "lookahead": _PPO
    | {
        "steps": 7_000_000,
        "objective": "both",
        "history": True,
        "crowd": 0.3,
        "learners": 2_048,
        "batch": 4_096,
        "learning_rate": 0.02,
    },
}
_WHOLE_RANGES = {
    "steps": (1, 10**12),
    "win_bonus": (0, MAX_WIN_BONUS),
    "snapshots": (1, 100),
    "learners": (1, 65_536),
    "rollout": (2, 4_096),
    "batch": (2, 65_536),
    "epochs": (1, 100),
    "interval": (1, 10**12),
    "eval_matches": (1, 10**7),
    "threads": (1, 256),
}
_FRACTIONS = (
    *("alike", "crowd", "self_share", "snapshot_share", "win_per_lot"),
    *("learning_rate", "entropy", "gae_lambda"),
)
# A step of a rollout takes about 250 bytes, and four more for each action where there are masks.
MAX_ROLLOUT_STEPS = 2**22
MAX_MASK_CELLS = 2**27
MAX_LAYERS, MAX_WIDTH = 8, 1_024


# PPO's defaults, as objects that can be told from the same values given on purpose.
_STEPS_BY_ALGO: Any = type("Default", (int,), {})(_PPO["steps"])
_LEARNERS_BY_ALGO: Any = type("Default", (int,), {})(_PPO["learners"])
_OBJECTIVE_BY_ALGO: Any = type("Default", (str,), {})(_PPO["objective"])


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A training run. Every field is also a key of the TOML file.

    `steps`, `objective`, `history`, `revising`, `crowd`, `actions`, `learners`, `rollout`,
    `batch`, `epochs` and `learning_rate` have a default for each `algo`.
    """

    out: str | os.PathLike[str] = "runs/agent"
    """The run's folder, which is also its entrant."""
    steps: int = _STEPS_BY_ALGO
    """The learner's decisions, rounded up to whole rollouts."""
    algo: Algo = "ppo"
    objective: Objective = _OBJECTIVE_BY_ALGO
    """What to raise: the margin, the share of wins, or both. The luck is taken out of each."""
    win_bonus: int = 0
    """The tokens of margin that a win is worth.

    With "margin" it counts only at a table of opponents, and not in self-play. With "both" it
    counts at every table.
    """
    win_per_lot: float = 0.0
    """With "both", the further tokens that a win is worth for each lot of a match.

    Margins grow with the lots, so one bonus for all sizes would swamp them at a small table.
    If this and `win_bonus` are both 0, it is 0.5, or less under another scoring.
    """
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
    crowd: float = _BY_ALGO
    """The share of opponents that are bots with a formula drawn afresh for each match."""
    self_play: bool = False
    self_share: float = 0.7
    """In self-play, the share of steps at tables where the policy has every seat."""
    snapshot_share: float = 0.25
    """In self-play, the chance that an opponent at the other tables is a past snapshot."""
    snapshots: int = 6
    """In self-play, how many snapshots are kept. One is taken at each interval."""

    history: bool = _BY_ALGO
    """Whether the policy also sees notes on its rivals' past bids."""
    revising: bool = _BY_ALGO
    """Whether it revises its limit in an open outcry. By default, only lookahead does."""
    hidden: Sequence[int] = (64, 64)
    """The widths of the hidden layers."""
    activation: Activation = "relu"
    actions: Literal["ladder", "exact"] = _BY_ALGO
    refine: int = 1
    """Splits each gap of the ladder into this many."""
    start_from: str | os.PathLike[str] | None = None
    """A policy, or a trained built-in, whose layers the network starts with."""

    learners: int = _LEARNERS_BY_ALGO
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
        for name, default in _ALGO_DEFAULTS[self.algo].items():
            if (value := getattr(self, name)) is None or value is getattr(Settings, name):
                self._set(name, default)
        self._check_each()
        self._check_game()
        self._check_sizes()
        if self.objective == "both" and not self.win_per_lot and not self.win_bonus:
            self._set("win_per_lot", WINS_PER_LOT[self.games[0].scoring])

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        vars(self).update(with_later_settings(state))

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
            ("history", bool, "true or false"),
            ("revising", bool | None, "true or false"),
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
        if self.win_bonus and self.objective == "wins":
            raise InputError('win_bonus adds to objective = "margin" or "both", and not to "wins".')
        if "players" in self.rules:
            raise InputError("players is a setting of its own, and does not go under rules.")
        for rules in self.games:
            rules.require_lots()
        aloud = self.games[0].auction_format.aloud
        if self.revising is None:
            self._set("revising", aloud and self.algo == "lookahead")
        if self.revising and not aloud:
            raise InputError(
                f'Nobody can revise a limit under auction = "{self.games[0].auction}". '
                'Leave out revising = true, or use auction = "open_outcry".'
            )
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
        return Coding(self.actions, self.refine, self.history, self.revising)

    def to_dict(self) -> dict[str, Any]:
        """As plain data that means the same from any working folder. `out` is left out."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        values["opponents"] = [name for bot in self.opponents for name in _full_names(bot)]
        if self.start_from is not None and not named_built_in(self.start_from):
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
        return cls.from_dict(read_toml(Path(path).expanduser(), SETTINGS_FORMAT) | changes)


def win_worth(settings: Settings, rules: Rules) -> float:
    """The tokens of margin that a win is worth at one of the run's table sizes."""
    per_lot = settings.win_per_lot if settings.objective == "both" else 0
    return settings.win_bonus + per_lot * rules.deals * rules.lots


def as_of_today(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Saved settings as `to_dict` would give them now. One that is absent has its default."""
    values = Settings(algo=saved["algo"]).to_dict() | with_later_settings(saved)
    return values | {"opponents": [_own_name(name) for name in values["opponents"]]}


def _own_name(name: str) -> str:
    """A built-in's name, for any spelling of its class, since that may move to another module."""
    module, _, member = name.removeprefix(BUILT_IN_PREFIX).partition(":")
    ours = module.partition(".")[0] == "hn_agents"
    for own, cls in ALL_BUILT_INS.items():
        if (module, member) == (own, "") or (ours and member == cls.__name__):
            # A folder of that name would hide it.
            return own if named_built_in(own) else BUILT_IN_PREFIX + own
    return name


def _full_names(opponent: Opponent) -> list[str]:
    if isinstance(opponent, str | os.PathLike):
        return [_own_name(source.argument) for source in find_sources(opponent)]
    cls = bot_class(opponent)
    name = f"{cls.__module__}:{cls.__qualname__}"
    return [_own_name(name) if opponent is cls else f"{_INSTANCE}{name}, {state_digest(opponent)}>"]
