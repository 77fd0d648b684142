"""The built-in bots, trained policies as bots, and finding a bot from its name or file."""

from hn_agents.amending import amended
from hn_agents.built_in import ALL_BUILT_INS, BUILT_INS, HEURISTICS
from hn_agents.heuristics.adaptive import Adaptive
from hn_agents.heuristics.closer import Closer
from hn_agents.heuristics.simple import AllIn, Fair, Fixed, Half, Hoarder, Pacer, Pass, Random
from hn_agents.heuristics.tactician import Tactician
from hn_agents.loading.importing import load_bot, load_bots
from hn_agents.old_releases import MOVED
from hn_agents.planning.planner import Planner
from hn_agents.plotting import plot_bids
from hn_agents.trained.champion import Champion
from hn_agents.trained.master import Master
from hn_env.support.imports import keep_old_paths

__all__ = [
    "ALL_BUILT_INS",
    "BUILT_INS",
    "HEURISTICS",
    "Adaptive",
    "AllIn",
    "Champion",
    "Closer",
    "Fair",
    "Fixed",
    "Half",
    "Hoarder",
    "Master",
    "Pacer",
    "Pass",
    "Planner",
    "Random",
    "Tactician",
    "amended",
    "load_bot",
    "load_bots",
    "plot_bids",
]

keep_old_paths(__name__, MOVED)
