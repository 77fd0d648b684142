"""Whether a policy is a trained built-in's, or was trained from one."""

import numpy as np

from hn_agents.trained.policy import Policy
from hn_agents.trained.shipped import ShippedBot, shipped_policy
from hn_env.bot import bot_name

# Training moves weights little, so a warm start stays far above this. See docs/league.md.
_CORRELATION = 0.6


def descends_from(policy: Policy, built_in: type[ShippedBot]) -> bool:
    """By what its file says, or else by its weights, since a file may be old or edited."""
    theirs = shipped_policy(built_in._weights)
    return bot_name(built_in) in policy.ancestors or correlation(policy, theirs) > _CORRELATION


def correlation(one: Policy, other: Policy) -> float:
    """Of their first layers' weights, over the inputs that both have."""
    first, second = one.layers[0][0], other.layers[0][0]
    if len(first) != len(second):
        return 0
    shared = min(first.shape[1], second.shape[1])
    with np.errstate(all="ignore"):
        return float(np.corrcoef(first[:, :shared].ravel(), second[:, :shared].ravel())[0, 1])
