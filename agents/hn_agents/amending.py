"""Another bot, with its limits changed."""

import copy
import os
from collections.abc import Callable
from typing import Any, SupportsFloat

from hn_agents.loading.importing import load_bot
from hn_env import Bot, View, Views
from hn_env.bot import BotSource, bot_class, bot_name
from hn_env.play.answers import NoBidError, by_row, read_one
from hn_env.play.crew import answers_in_batches


def amended(
    original: str | os.PathLike[str] | BotSource, change: Callable[[View, int], SupportsFloat]
) -> type[Bot]:
    """A class that plays as `original` does, but bids `change(view, limit)` in place of `limit`.

    `limit` is in whole chips, and at most the purse. The original still hears every event, and
    still answers in batches if it did. Its revisions and its answer about the till are left alone.
    """
    source = load_bot(original) if isinstance(original, str | os.PathLike) else original
    base: Any = bot_class(source)

    def amend(view: View, answer: Any) -> Any:
        if view.lot == view.rules.lots:
            # The till's question, which many bots pass on to their `bid`.
            return answer
        try:
            limit = read_one(answer, base.bid)
        except NoBidError:
            # It stays the fault that it was.
            return answer
        return change(view, min(limit, view.purse))

    def bid(self: Bot, view: View) -> Any:
        return amend(view, base.bid(self, view))

    def bid_batch(self: Bot, views: Views) -> Any:
        answers = by_row(base.bid_batch(self, views), len(views), base.bid_batch).tolist()
        return [amend(view, answer) for view, answer in zip(views, answers, strict=True)]

    def copy_state(self: Bot) -> None:
        state = vars(copy.deepcopy(source))
        vars(self).update({key: state[key] for key in state.keys() - {"name", "rng", "_rng_seed"}})

    methods: dict[str, Any] = {"bid_batch": bid_batch} if answers_in_batches(base) else {"bid": bid}
    if source is not base:
        methods |= {"__init__": copy_state, "name": bot_name(source)}
        # A network's file says whether it revises, and the new class has no file.
        methods["_asks_to_revise"] = staticmethod(lambda _: base._asks_to_revise(source))
    amended_class: type[Bot] = type(base)(f"Amended{base.__name__}", (base,), methods)
    return amended_class
