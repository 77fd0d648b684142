"""High Hopes: the rules, the engine, the bot interface and the environments."""

from typing import TYPE_CHECKING

from hn_env.bot import BatchBot, Bot
from hn_env.envs.registration import register_environments
from hn_env.errors import BotError, InputError
from hn_env.events import Event, Payout, Payouts, Sale, Sales
from hn_env.old_releases import MOVED_MODULES
from hn_env.outcry import Outcries, Outcry
from hn_env.rules import Rules
from hn_env.support.imports import keep_old_paths, on_demand
from hn_env.view import View, Views

if TYPE_CHECKING:
    from hn_env.coding.coded_bot import CodedBot
    from hn_env.coding.coding import Coding
    from hn_env.engine.history import HISTORY_NAMES
    from hn_env.engine.observation import OBSERVATION_NAMES
    from hn_env.engine.outcry_observation import OUTCRY_NAMES
    from hn_env.engine.tables import Tables
    from hn_env.forward.formulas import Formulas
    from hn_env.forward.playing_out import Forecast, play_out, try_bids
    from hn_env.pettingzoo_env import aec_env, parallel_env
    from hn_env.play.opponents import Pool
    from hn_env.replay.match import Recorder, Replay, record_match

__all__ = [
    "HISTORY_NAMES",
    "OBSERVATION_NAMES",
    "OUTCRY_NAMES",
    "BatchBot",
    "Bot",
    "BotError",
    "CodedBot",
    "Coding",
    "Event",
    "Forecast",
    "Formulas",
    "InputError",
    "Outcries",
    "Outcry",
    "Payout",
    "Payouts",
    "Pool",
    "Recorder",
    "Replay",
    "Rules",
    "Sale",
    "Sales",
    "Tables",
    "View",
    "Views",
    "aec_env",
    "parallel_env",
    "play_out",
    "record_match",
    "try_bids",
]

# These load Numba or an RL library, which a bot has no need of.
__getattr__ = on_demand(
    __name__,
    {
        "coding.coded_bot": ["CodedBot"],
        "coding.coding": ["Coding"],
        "engine.history": ["HISTORY_NAMES"],
        "engine.observation": ["OBSERVATION_NAMES"],
        "engine.outcry_observation": ["OUTCRY_NAMES"],
        "engine.tables": ["Tables"],
        "forward.formulas": ["Formulas"],
        "forward.playing_out": ["Forecast", "play_out", "try_bids"],
        "pettingzoo_env": ["aec_env", "parallel_env"],
        "play.opponents": ["Pool"],
        "replay.match": ["Recorder", "Replay", "record_match"],
    },
)
keep_old_paths(__name__, MOVED_MODULES)
register_environments()
