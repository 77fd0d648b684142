"""The bots that come with the package, by name."""

import inspect
from collections.abc import Mapping

from hn_agents.heuristics.adaptive import Adaptive
from hn_agents.heuristics.simple import AllIn, Fair, Fixed, Half, Hoarder, Pacer, Pass, Random
from hn_agents.heuristics.tactician import Tactician
from hn_agents.trained.champion import Champion
from hn_env import Bot
from hn_env.bot import bot_name

HEURISTICS: Mapping[str, type[Bot]] = {
    bot_name(bot): bot
    for bot in (Pass, Random, AllIn, Half, Fixed, Fair, Pacer, Hoarder, Adaptive, Tactician)
}
BUILT_INS: Mapping[str, type[Bot]] = {**HEURISTICS, Champion.name: Champion}


def description(bot: type[Bot]) -> str:
    """The first paragraph of a bot's docstring, on one line."""
    return " ".join((inspect.getdoc(bot) or "").split("\n\n")[0].split())
