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
    from hn_env.pettingzoo_env import aec_env, parallel_env
    from hn_env.replay import Recorder, Replay, record_match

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
    "Recorder",
    "Replay",
    "Rules",
    "Sale",
    "Tables",
    "View",
    "Views",
    "aec_env",
    "parallel_env",
    "record_match",
]

# These load Numba or an RL library, which a bot has no need of.
_ON_DEMAND = {
    "CodedBot": "coded_bot",
    "Coding": "coding",
    "OBSERVATION_NAMES": "observation",
    "Pool": "opponents",
    "Recorder": "replay",
    "Replay": "replay",
    "Tables": "engine",
    "aec_env": "pettingzoo_env",
    "parallel_env": "pettingzoo_env",
    "record_match": "replay",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'hn_env' has no attribute {name!r}")
    return getattr(import_module(f"hn_env.{_ON_DEMAND[name]}"), name)


register_environments()
