"""The built-in bots, trained policies as bots, and finding a bot from its name or file."""

from hn_agents.adaptive import Adaptive
from hn_agents.built_in import BUILT_INS, HEURISTICS
from hn_agents.champion import Champion
from hn_agents.loading import load_bot, load_bots
from hn_agents.simple import AllIn, Fair, Fixed, Half, Hoarder, Pacer, Pass, Random
from hn_agents.tactician import Tactician

__all__ = [
    "BUILT_INS",
    "HEURISTICS",
    "Adaptive",
    "AllIn",
    "Champion",
    "Fair",
    "Fixed",
    "Half",
    "Hoarder",
    "Pacer",
    "Pass",
    "Random",
    "Tactician",
    "load_bot",
    "load_bots",
]
