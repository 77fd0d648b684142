"""Starting a run from a policy that is already trained."""

from dataclasses import replace

import numpy as np

from hn_agents.built_in import built_in_name
from hn_agents.trained.policy import Policy, PolicyBot
from hn_agents.trained.shipped import ShippedBot, shipped_policy
from hn_env import InputError
from hn_env.bot import BotSource, bot_class
from hn_train.settings import Settings

# Turns DQN's values, in tokens, into logits that play much as the greedy policy does.
SHARPNESS = 30


def policy_of(bot: BotSource) -> Policy | None:
    """The network inside a bot, if it is a trained policy or a trained built-in."""
    if issubclass(cls := bot_class(bot), ShippedBot) and built_in_name(cls):
        return shipped_policy(cls._weights)
    return bot.policy if isinstance(bot, PolicyBot) else None


def shaped_like(settings: Settings, policy: Policy) -> Settings:
    """`settings` with the hidden layers of `policy`, and its history if it has one."""
    hidden = [len(bias) for _, bias in policy.layers[:-1]]
    history = settings.history or policy.coding.history
    return replace(settings, hidden=hidden, activation=policy.activation, history=history)


def fitted_to(policy: Policy, settings: Settings) -> Policy:
    """The same strategy, as nearly as may be, over the observations and actions of `settings`."""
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
    (weight, bias), *later = (*hidden, (blend @ weight, blend @ bias))
    # Notes come last in an observation, and a policy that had none begins by ignoring them.
    weight = np.pad(weight, ((0, 0), (0, settings.coding.observation_size - weight.shape[1])))
    layers = ((weight, bias), *later)
    return Policy(layers, policy.activation, settings.coding, settings.games)
