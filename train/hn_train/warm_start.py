"""Starting a run from a policy that is already trained."""

from dataclasses import replace

import numpy as np

from hn_agents.trained.champion import Champion, champion_policy
from hn_agents.trained.policy import Policy, PolicyBot
from hn_env import InputError
from hn_env.bot import BotSource, bot_class
from hn_train.settings import Settings

# Turns DQN's values, in tokens, into logits that play much as the greedy policy does.
SHARPNESS = 30


def policy_of(bot: BotSource) -> Policy | None:
    """The network inside a bot, if it is a trained policy or the champion."""
    if bot_class(bot) is Champion:
        return champion_policy()
    return bot.policy if isinstance(bot, PolicyBot) else None


def shaped_like(settings: Settings, policy: Policy) -> Settings:
    """`settings` with the hidden layers of `policy`."""
    hidden = [len(bias) for _, bias in policy.layers[:-1]]
    return replace(settings, hidden=hidden, activation=policy.activation)


def fitted_to(policy: Policy, settings: Settings) -> Policy:
    """The same strategy, as nearly as may be, over the actions of `settings`."""
    *hidden, (weight, bias) = policy.layers
    choices = settings.coding.choices(settings.games[0])
    if policy.coding.actions != settings.actions:
        raise InputError(
            f"start_from has actions = {policy.coding.actions!r}, and this run has "
            f"{settings.actions!r}. They must be the same."
        )
    if settings.actions == "exact" and len(bias) != choices:
        raise InputError("start_from bids exact chips, and knows another amount of money.")
    # Each new rung's logit lies on the line between those of the old rungs around it.
    heights = np.linspace(0, len(bias) - 1, choices)
    blend = np.maximum(0, 1 - abs(heights[:, None] - np.arange(len(bias)))).astype(np.float32)
    if policy.greedy and settings.algo != "dqn":
        blend *= SHARPNESS
    layers = (*hidden, (blend @ weight, blend @ bias))
    return Policy(layers, policy.activation, settings.coding, settings.games)
