"""High Hopes: the rules, the engine, the bot interface and the environments."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hn_env.bot import BatchBot, Bot
from hn_env.errors import BotError, InputError
from hn_env.events import Event, Payout, Sale
from hn_env.registration import register_environments
from hn_env.rules import Rules
from hn_env.view import View, Views

if TYPE_CHECKING:
    from hn_env.coded_bot import CodedBot
    from hn_env.coding import Coding
    from hn_env.engine import Tables
    from hn_env.observation import OBSERVATION_NAMES
    from hn_env.opponents import Pool

__all__ = [
    "OBSERVATION_NAMES",
    "BatchBot",
    "Bot",
    "BotError",
    "CodedBot",
    "Coding",
    "Event",
    "InputError",
    "Payout",
    "Pool",
    "Rules",
    "Sale",
    "Tables",
    "View",
    "Views",
]

# These load Numba or an RL library, which a bot has no need of.
_ON_DEMAND = {
    "CodedBot": "coded_bot",
    "Coding": "coding",
    "OBSERVATION_NAMES": "observation",
    "Pool": "opponents",
    "Tables": "engine",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'hn_env' has no attribute {name!r}")
    return getattr(import_module(f"hn_env.{_ON_DEMAND[name]}"), name)


register_environments()
