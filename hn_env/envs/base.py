"""What the Gymnasium and PettingZoo environments have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hn_env.envs.episodes import Episodes
from hn_env.envs.frames import frame, latest_moment
from hn_env.envs.rendering import News, draw_table
from hn_env.errors import check_choice
from hn_env.events import unpack_events
from hn_env.outcry import Outcries, Outcry
from hn_env.view import View

# Stable-Baselines3 asks for "rgb_array" whenever it makes an environment from an id.
RENDER_MODES = ("ansi", "human", "rgb_array")


def agent_names(players: int) -> list[str]:
    return [f"player_{seat}" for seat in range(players)]


class Adapter:
    """Holds an environment's `Episodes`, and draws its tables."""

    def __init__(
        self, size: int, every_seat: bool, render_mode: str | None, options: dict[str, Any]
    ) -> None:
        self.episodes = Episodes(size, every_seat, **options)
        self.rules = self.episodes.rules
        self.render_mode = render_mode
        self._masked = self.episodes.coding.actions == "exact"
        self._news = News()
        if render_mode is not None:
            check_choice("render_mode", render_mode, RENDER_MODES)
            self.episodes.watchers.append(self._news)

    def view(self, learner: int = 0) -> View:
        """What a bot in a learner's place would see now. Learners are numbered as rows are."""
        return self.episodes.views()[learner]

    def outcry(self, learner: int = 0) -> Outcry | None:
        """What a bot in a learner's place would see of the open outcry, if one is in progress."""
        outcries = self.episodes.outcries()
        return None if outcries is None else outcries[learner]

    def events(self) -> list[Any]:
        """What a bot's `observe` would have been told in the last step, in order."""
        return [unpack_events(self.rules, packed[:1])[0] for packed in self.episodes.events()]

    def redraw(self, seed: int | None = None) -> None:
        """Shuffle the draws to come afresh, so that a search on a copy can't foresee them."""
        self.episodes.redraw(seed)

    def _begin(self, seed: int | Sequence[int] | None, in_step: bool = False) -> None:
        self.episodes.reset(seed, in_step=in_step)
        if self.render_mode:
            self._news.clear(self.episodes.size)
            self._show()

    def _show(self) -> None:
        if self.render_mode == "human":
            self._render()

    def _render(self) -> list[Any] | None:
        """A frame for each table. Under `"human"` they are printed instead."""
        if self.render_mode is None:
            return None
        episodes = self.episodes
        views = list(episodes.views())[:: episodes.learners]
        frames: list[Any] = []
        for table, view in enumerate(views):
            names = episodes.names(table) if episodes.field else agent_names(self.rules.players)
            news = self._news.by_table[table]
            if self.render_mode == "rgb_array":
                frames.append(frame(latest_moment(episodes.tables, table, names, news)))
            else:
                frames.append(draw_table(view, names, news, self._outcry(table)))
        if self.render_mode != "human":
            return frames
        print("\n".join(frames))
        return None

    def _outcry(self, table: int) -> Outcry | None:
        if (bidding := self.episodes.tables.bidding) is None:
            return None
        return Outcries(bidding.outcries(np.array([table * self.rules.players])))[0]

    def _render_one(self) -> Any:
        frames = self._render()
        return frames[0] if frames else None
