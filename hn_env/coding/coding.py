"""How views become observations and actions become bids, the same in training and in play."""

import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hn_env.coding.notes import Notes
from hn_env.engine.arguments import whole_chips
from hn_env.engine.history import HISTORY_SIZE
from hn_env.engine.ladder import RUNGS, climb
from hn_env.engine.observation import OBSERVATION_SIZE, Observations, observe_views
from hn_env.engine.outcry_observation import OUTCRY_SIZE, observe_outcries
from hn_env.engine.state import game_of
from hn_env.errors import InputError, check_choice, whole_number
from hn_env.outcry import LEFT_AT, Outcries
from hn_env.rules import Rules
from hn_env.view import Ints, Views

if TYPE_CHECKING:
    from gymnasium import spaces

MAX_EXACT_ACTIONS = 1_000_000
MAX_REFINE = 16
# A wrapper that rescales in float32 can land just past either end of a continuous space.
_ROUNDING = 1e-4

Actions = Literal["ladder", "exact", "continuous"]


@dataclass(frozen=True)
class Coding:
    """The link between views and a learner's numbers.

    `actions` is `"ladder"` (a rung), `"exact"` (chips) or `"continuous"` (a height on the ladder,
    from −1 to 1). `refine` splits each gap of the ladder into that many. `history` appends
    notes on the rivals' past bids to each observation. `revising` appends the state of an open
    outcry, in which an action is then a new limit.
    """

    actions: Actions = "ladder"
    refine: int = 1
    history: bool = False
    revising: bool = False

    def __post_init__(self) -> None:
        check_choice("actions", self.actions, get_args(Actions))
        object.__setattr__(self, "refine", whole_number("refine", self.refine, 1, MAX_REFINE))
        if self.refine > 1 and self.actions != "ladder":
            raise InputError(f'refine applies to actions="ladder", not {self.actions!r}.')
        for name in ("history", "revising"):
            value = getattr(self, name)
            if not isinstance(value, bool | np.bool_):
                raise InputError(f"{name} must be True or False, not {value!r}.")
            object.__setattr__(self, name, bool(value))

    @property
    def version(self) -> int:
        """Its number in `CODINGS`, which a policy's file stores."""
        return 1 + self.history + 2 * self.revising

    @property
    def observation_size(self) -> int:
        return OBSERVATION_SIZE + HISTORY_SIZE * self.history + OUTCRY_SIZE * self.revising

    def observation_space(self) -> "spaces.Space[Any]":
        from gymnasium import spaces

        return spaces.Box(-1.0, 1.0, (self.observation_size,), np.float32)

    def action_space(self, rules: Rules) -> "spaces.Space[Any]":
        from gymnasium import spaces

        if self.actions == "continuous":
            return spaces.Box(-1.0, 1.0, (1,), np.float32)
        return spaces.Discrete(self.choices(rules))

    def choices(self, rules: Rules) -> int:
        """How many discrete actions there are. Exact bids go up to all the money in the match."""
        if self.actions != "exact":
            return (RUNGS - 1) * self.refine + 1
        money = (rules.purse + rules.ante * rules.deals) * rules.players * rules.chips_per_token
        if money >= MAX_EXACT_ACTIONS:
            raise InputError(
                f'actions="exact" allows {MAX_EXACT_ACTIONS:,} actions, and these rules need '
                f'{money + 1:,}. Use "ladder" or "continuous", or a smaller purse.'
            )
        return money + 1

    def observe(
        self, views: Views, notes: Notes | None = None, outcries: Outcries | None = None
    ) -> Observations:
        """A row of observations for each view.

        A view holds no history. That comes from the `notes` that a `CodedBot` keeps, and without
        them it is all 0, as before a match's first lot. With `outcries`, the seats are revising.
        """
        out = np.empty((len(views), self.observation_size), np.float32)
        observe_views(game_of(views.rules), views.packed, out)
        if self.history:
            (notes or Notes()).recall(views, out)
        if self.revising:
            out[:, -OUTCRY_SIZE:] = 0
        if self.revising and outcries is not None:
            shape = (len(views), LEFT_AT + views.rules.players)
            packed, asked = whole_chips("outcries", outcries.packed, shape), np.ones(len(out), bool)
            observe_outcries(game_of(views.rules), views.packed, packed, asked, out)
        return out

    def masks(self, views: Views) -> NDArray[np.bool_]:
        """A row for each view, true for the actions that are within its means."""
        choices = self.choices(views.rules)
        if self.actions != "exact":
            return np.ones((len(views), choices), np.bool_)
        till = np.where(views.seat == views.dealer, views.till, 0)
        most = np.where(views.lot == views.rules.lots, till, views.purse)
        return np.arange(choices) <= most[:, None]

    def chips(self, views: Views, actions: ArrayLike) -> Ints:
        """The bid, or the amount to add from the till, that each action stands for."""
        array = self.checked(views.rules, actions, len(views))
        if self.actions == "exact":
            return array.astype(np.int64)
        chips = np.empty(len(views), np.int64)
        climb(game_of(views.rules), views.packed, self.heights(array), chips)
        return chips

    def heights(self, actions: NDArray[Any]) -> NDArray[np.float64]:
        """How far up the ladder each action is, in rungs."""
        heights = actions.astype(np.float64)
        if self.actions == "continuous":
            return (heights + 1) * ((RUNGS - 1) / 2)
        return heights / self.refine if self.refine > 1 else heights

    def checked(self, rules: Rules, actions: ArrayLike, size: int) -> NDArray[Any]:
        """`size` actions as a flat array, provided that they are all in the action space."""
        try:
            array = np.asarray(actions).reshape(size)
        except ValueError:
            raise InputError(
                f"Expected {size} action(s) of one shape, and got {reprlib.repr(actions)}."
            ) from None
        if self.actions == "continuous":
            _check_range(array, "iuf", -1, 1, "a number", _ROUNDING)
        else:
            _check_range(array, "iu", 0, self.choices(rules) - 1, "a whole number")
        return array


# By version, what builds a coding from `actions` and `refine`. None of these may ever change: an
# observation or an action that would mean something else is another entry.
CODINGS: Mapping[int, Callable[..., Coding]] = {
    1: Coding,
    2: partial(Coding, history=True),
    3: partial(Coding, revising=True),
    4: partial(Coding, history=True, revising=True),
}


def _check_range(
    actions: NDArray[Any], kinds: str, low: int, high: int, what: str, slack: float = 0
) -> None:
    if actions.dtype.kind not in kinds:
        values = actions.tolist()
        wrong = next((each for each in values if each not in range(low, high + 1)), values[0])
    elif not (wrong := actions.item(actions.argmin())) >= low - slack:
        pass
    elif (wrong := actions.item(actions.argmax())) <= high + slack:
        return
    raise InputError(
        f"The action {wrong!r} is outside the action space: it must be {what} from {low} to {high}."
    )
