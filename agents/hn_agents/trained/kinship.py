"""Whether a policy is a trained built-in's, or was trained from one."""

import numpy as np

from hn_agents.trained.policy import Policy, Weights
from hn_agents.trained.shipped import ShippedBot, shipped_policy
from hn_env.bot import bot_name

# Training moves weights little, so a warm start stays far above this.
# docs/reference/league.md has the figures.
_CORRELATION = 0.6


def descends_from(policy: Policy, built_in: type[ShippedBot]) -> bool:
    """By what its file says, or else by its weights, since a file may be old or edited."""
    first = policy.layers[0][0]
    return bot_name(built_in) in policy.ancestors or is_like_first_layer(first, built_in)


def is_like_first_layer(weights: Weights, built_in: type[ShippedBot]) -> bool:
    """Over the inputs that both have. `weights` have a row for each output."""
    theirs = shipped_policy(built_in._weights).layers[0][0]
    if len(weights) != len(theirs):
        return False
    shared = min(weights.shape[1], theirs.shape[1])
    with np.errstate(all="ignore"):
        correlations = np.corrcoef(weights[:, :shared].ravel(), theirs[:, :shared].ravel())
    return bool(correlations[0, 1] > _CORRELATION)
