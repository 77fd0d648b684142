"""The bots that come with the package, by name."""

import inspect
from collections import ChainMap
from collections.abc import Mapping

from hn_agents.heuristics.adaptive import Adaptive
from hn_agents.heuristics.closer import Closer
from hn_agents.heuristics.simple import AllIn, Fair, Fixed, Half, Hoarder, Pacer, Pass, Random
from hn_agents.heuristics.tactician import Tactician
from hn_agents.planning.planner import Planner
from hn_agents.trained.champion import Champion
from hn_agents.trained.master import Master
from hn_env import Bot
from hn_env.bot import bot_name

HEURISTICS: Mapping[str, type[Bot]] = {
    bot_name(bot): bot
    for bot in (Pass, Random, AllIn, Half, Fixed, Fair, Pacer, Hoarder, Adaptive, Tactician)
}
"""The baselines that follow a formula, by name."""

BUILT_INS: dict[str, type[Bot]] = {**HEURISTICS, Champion.name: Champion, Master.name: Master}
"""A tournament's baselines, by name: the heuristics and the trained built-ins."""

# These play only where they are named, so they change no default field.
_ON_REQUEST: dict[str, type[Bot]] = {Closer.name: Closer, Planner.name: Planner}

ALL_BUILT_INS: Mapping[str, type[Bot]] = ChainMap(_ON_REQUEST, BUILT_INS)
"""Every built-in, by name: the baselines, and those that play only where they are named."""

# Those that fill the empty seats when a person plays or watches, the best company first.
USUAL_COMPANY = (Tactician, Adaptive, Pacer, Hoarder, Half, Random, Fixed, Fair, AllIn, Pass)

# A version rises when the built-in's play changes, and only then. Stored runs know it by this.
VERSIONS: Mapping[str, int] = dict.fromkeys(ALL_BUILT_INS, 1)


def built_in_name(bot: object) -> str | None:
    """The name of a built-in's class. None for any other, and for an instance."""
    return next((name for name, cls in ALL_BUILT_INS.items() if cls is bot), None)


def description(bot: type[Bot]) -> str:
    """The first paragraph of a bot's docstring, on one line."""
    return " ".join((inspect.getdoc(bot) or "").split("\n\n")[0].split())
