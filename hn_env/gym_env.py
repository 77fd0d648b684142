"""Gymnasium's environments: one learner among bots, at one table or many, and self-play."""

from collections.abc import Sequence
from typing import Any, NoReturn

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from hn_env.engine.observation import Observations
from hn_env.envs.base import RENDER_MODES, Adapter
from hn_env.envs.episodes import MAX_TABLES, RESULTS
from hn_env.envs.keywords import players_in
from hn_env.errors import InputError, check_choice, whole_number
from hn_env.events import Payouts, Sales, as_arrays
from hn_env.rules import MAX_PLAYERS
from hn_env.view import Floats

__all__ = ["HighHopesEnv", "HighHopesSelfPlayEnv", "HighHopesVectorEnv"]

Info = dict[str, Any]
Flags = NDArray[np.bool_]

# Minari records infos only if every step's has the same keys.
_NO_RESULTS_YET = dict.fromkeys(RESULTS, 0.0)


def _drawn_seed(env: "HighHopesEnv | HighHopesVectorEnv") -> int | None:
    """A seed from the generator that a user has set as `np_random`, which Gymnasium marks −1."""
    return int(env.np_random.integers(2**63)) if env._np_random_seed == -1 else None


class HighHopesEnv(Adapter, gymnasium.Env[Observations, Any]):
    """A match of High Hopes, with the learner in seat 0 and bots in the other seats.

    Keywords: any field of `Rules` (or `preset`, or `rules`), `opponents`, `actions`, `refine`,
    `history`, `revising`, `reward` and `render_mode`.

    Actions: a limit for the lot on offer, as a rung of the ladder (`actions="ladder"`), as chips
    (`"exact"`, with `info["action_mask"]`) or as a height on the ladder (`"continuous"`). Under
    `add_proceeds="ask"` each deal has one more step, in which the dealer's action is the amount
    to add from the till. Under `auction="open_outcry"` each lot has `players − 2` more steps, in
    which a learner who is still in names its limit anew, unless `revising` is false.

    Observations: the values that `OBSERVATION_NAMES` lists, from −1 to 1. With `history=True`,
    those of `HISTORY_NAMES` follow: notes on how each rival has bid. Those of `OUTCRY_NAMES` come
    last where the learner revises: the price, and who is still in.

    Rewards: they add up to the match's `"margin"` (the default), `"raw_margin"`, `"win"` or
    `"expected_win"`.

    Ending: the episode terminates after the last deal and is never truncated. Its last info holds
    `margin`, `raw_margin` and `win`, which are 0 until then.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 1}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(1, False, render_mode, options)
        self.observation_space = self.episodes.coding.observation_space()
        self.action_space = self.episodes.coding.action_space(self.rules)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        self._begin(_drawn_seed(self) if seed is None else seed)
        super().reset(seed=None if seed is None else int(seed))
        return self.episodes.observations()[0], self._info()

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, Info]:
        episodes = self.episodes
        reward = episodes.step(action).item()
        self._show()
        return episodes.observations()[0], reward, episodes.tables.over, False, self._info()

    def _info(self) -> Info:
        info: Info = {"action_mask": self.action_masks().view(np.int8)} if self._masked else {}
        if not self.episodes.tables.over:
            return info | _NO_RESULTS_YET
        return info | {name: values.item() for name, values in self.episodes.results().items()}

    def action_masks(self) -> Flags:
        """The actions that are within the learner's means, as MaskablePPO asks for them."""
        mask: Flags = self.episodes.masks()[0]
        return mask

    def render(self) -> Any:
        return self._render_one()


class HighHopesVectorEnv(Adapter, VectorEnv[Observations, Any, NDArray[Any]]):
    """`num_envs` tables of `HighHopesEnv` in one batch. All their matches end on the same step."""

    metadata = {**HighHopesEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    _every_seat = False

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        super().__init__(num_envs, self._every_seat, render_mode, options)
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, tuple(m.value for m in AutoresetMode))
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.num_envs = self.episodes.size * self.episodes.learners
        self.single_observation_space = self.episodes.coding.observation_space()
        self.single_action_space = self.episodes.coding.action_space(self.rules)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        if not np.all((options or {}).get("reset_mask", True)):
            raise InputError("These tables move in lockstep, so reset_mask must name them all.")
        self._begin(_drawn_seed(self) if seed is None else seed)
        super().reset(seed=None if seed is None else int(self.episodes.tables.seeds[0]))
        return self.episodes.observations(), self._info()

    def step(self, actions: ArrayLike) -> tuple[Observations, Floats, Flags, Flags, Info]:
        episodes = self.episodes
        if episodes.tables.over and self.autoreset_mode is AutoresetMode.NEXT_STEP:
            self._begin(None)
            rewards = np.zeros(self.num_envs)
        else:
            rewards = episodes.step(actions)
            self._show()
        observations, info, over = episodes.observations(), self._info(), episodes.tables.over
        if over and self.autoreset_mode is AutoresetMode.SAME_STEP:
            last = np.fromiter(observations, object, self.num_envs)
            ending = self._for_all({"final_obs": last, "final_info": info})
            self._begin(None, in_step=True)
            observations, info = episodes.observations(), self._info() | ending
        return observations, rewards, self._flags(over), self._flags(False), info

    def _info(self) -> Info:
        info: Info = {"action_mask": self.action_masks().view(np.int8)} if self._masked else {}
        if self.episodes.tables.over:
            info |= self.episodes.results()
        return self._for_all(info)

    def _for_all(self, info: Info) -> Info:
        """Gymnasium pairs each key with a mask of the tables that have it."""
        return info | {f"_{key}": self._flags(True) for key in info}

    def _flags(self, value: bool) -> Flags:
        return np.full(self.num_envs, value)

    def events(self) -> list[Sales | Payouts]:
        """What happened at each learner's table in the last step, in order."""
        return [as_arrays(self.rules, packed) for packed in self.episodes.events()]

    def action_masks(self) -> Flags:
        """For each learner, the actions that are within its means."""
        return self.episodes.masks()

    def render(self) -> Any:
        frames = self._render()
        if frames is None:
            return None
        return tuple(frame for frame in frames for _ in range(self.episodes.learners))


class HighHopesSelfPlayEnv(HighHopesVectorEnv):
    """`HighHopesSelfPlay-v0`: every seat of many tables, for one policy or several.

    `num_envs` counts seats, so it is a multiple of `players`. Row `i` is seat `i % players` of
    table `i // players`. The other keywords are those of `HighHopesVectorEnv`, less `opponents`.
    """

    _every_seat = True

    def __init__(self, num_envs: int, **options: Any) -> None:
        seats = whole_number("num_envs", num_envs, 1, MAX_TABLES * MAX_PLAYERS)
        players = players_in(options)
        tables, spare = divmod(seats, players)
        if spare:
            raise InputError(
                f"num_envs counts seats here, so it must be a multiple of the {players} players, "
                f"such as {(tables + 1) * players}, and not {seats}."
            )
        super().__init__(tables, **options)


def refuse_one_seat(**options: Any) -> NoReturn:
    """What `gymnasium.make` finds under the id of self-play."""
    raise InputError(
        "Self-play needs a row for each seat. Use gymnasium.make_vec(..., num_envs=SEATS) with its "
        "default vectorization_mode, or hn_env.parallel_env() for one table."
    )
