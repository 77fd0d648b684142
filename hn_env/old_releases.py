"""Allowances for what earlier releases stored: names in pickles, and bots' digests."""

import re
from dataclasses import fields
from typing import Any

from hn_env.rules import Rules

# By each module's old name, its new one.
MOVED_MODULES = {
    "adapter": "envs.base",
    "cards": "replay.cards",
    "coded_bot": "coding.coded_bot",
    "crew": "play.crew",
    "episodes": "envs.episodes",
    "observation": "engine.observation",
    "opponents": "play.opponents",
    "rendering": "envs.rendering",
    "seating": "play.seating",
}

# How many fields `Rules` had in the first release, and the fields that `Coding` has gained since.
_FIRST_RULES = 8
_LATER_CODING = ("history=False", "revising=False")


def without_later_defaults(text: str) -> str:
    """A bot's printed state, less each field of `Rules` or `Coding` that came later and has its
    default. Runs have stored digests of that text, and must still know their bots."""
    later_rules = [f"{rule.name}={rule.default!r}" for rule in fields(Rules)[_FIRST_RULES:]]
    for default in (*_LATER_CODING, *later_rules):
        text = re.sub(rf",\s+{re.escape(default)}(?=[,)])", "", text)
    return text


def keep_old_opponent_names(module: dict[str, Any]) -> None:
    """A pickled environment holds its `OpponentDraw` under the name that the class had."""
    module["Field"] = module["OpponentDraw"]
