"""What a bot's process is told to load, and the loading itself."""

import inspect
import os
import pickle
import random
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hn_agents.loading.importing import import_bots, load_source
from hn_agents.loading.inspection import flaw
from hn_agents.loading.sources import Source
from hn_env import InputError, Rules
from hn_env.bot import BotSource, bot_class, bot_name
from hn_env.play.crew import listens
from hn_tournaments.faults import DisqualifiedError, Fault


@dataclass(frozen=True)
class Order:
    source: Source
    code: str | None = None
    """A file to read in place of the source's own."""
    home: str | None = None
    """The folder to work in."""
    search_first: tuple[str, ...] = ()
    search_last: tuple[str, ...] = ()


@dataclass(frozen=True)
class Found:
    """One bot of a source, as far as a tournament needs to know it."""

    name: str
    member: str
    listens: bool
    flaw: str | None


def load(order: Order) -> list[BotSource]:
    try:
        if order.home:
            os.chdir(order.home)
        sys.path[:0] = order.search_first
        sys.path += [path for path in order.search_last if path not in sys.path]
        code = Path(order.code).read_bytes() if order.code else None
        if order.source.kind == "object" and code:
            return [pickle.loads(code)]
        if order.source.is_code:
            return list(import_bots(order.source, code))
        return load_source(order.source)
    except InputError as error:
        raise DisqualifiedError(Fault(f"can't load: {error}")) from None
    except (Exception, SystemExit) as error:
        raise DisqualifiedError(Fault.of(error, prefix="can't load: ")) from None


def found_in(bots: list[BotSource]) -> list[Found]:
    return [
        Found(
            bot_name(bot),
            bot_class(bot).__name__,
            listens(bot_class(bot)),
            flaw(bot) if inspect.isclass(bot) else None,
        )
        for bot in bots
    ]


def check_rules(bot: BotSource, rules: Rules) -> None:
    """Let a trained policy refuse rules, or say that it wasn't trained for them."""
    if hasattr(bot, "check_rules"):
        policy: Any = bot() if isinstance(bot, type) else bot
        policy.check_rules(rules)


def reseed_globals(seed: int) -> None:
    """Seed the generators that a bot may use in place of `self.rng`."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
