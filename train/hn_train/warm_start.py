"""Starting a run from a policy that is already trained."""

from dataclasses import replace

import numpy as np

from hn_agents.built_in import ALL_BUILT_INS, built_in_name
from hn_agents.trained.policy import Policy, PolicyBot
from hn_agents.trained.shipped import ShippedBot, shipped_policy
from hn_env import HISTORY_NAMES, OBSERVATION_NAMES, OUTCRY_NAMES, Coding, InputError
from hn_env.bot import BotSource, bot_class
from hn_train.settings import Settings

# Turns DQN's values, in tokens, into logits that play much as the greedy policy does.
SHARPNESS = 30


def policy_of(bot: BotSource) -> Policy | None:
    """The network inside a bot, if it is a trained policy or a trained built-in."""
    if issubclass(cls := bot_class(bot), ShippedBot) and built_in_name(cls):
        return shipped_policy(cls._weights)
    return bot.policy if isinstance(bot, PolicyBot) else None


def ancestors_from(start: Policy) -> tuple[str, ...]:
    """Those of a policy that begins as `start`, which may be a built-in's file by another name."""
    found = list(start.ancestors)
    for name, cls in ALL_BUILT_INS.items():
        if (shipped := policy_of(cls)) and np.array_equal(shipped.layers[0][0], start.layers[0][0]):
            found.append(name)
    return tuple(dict.fromkeys(found))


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
    # It begins by ignoring the values that it did not see before.
    known = dict(zip(_observation_names(policy.coding), weight.T, strict=True))
    columns = [known.get(name, np.zeros_like(bias)) for name in _observation_names(settings.coding)]
    layers = ((np.column_stack(columns), bias), *later)
    return Policy(layers, policy.activation, settings.coding, settings.games)


def _observation_names(coding: Coding) -> list[str]:
    return [
        *OBSERVATION_NAMES,
        *(f"history {name}" for name in HISTORY_NAMES if coding.history),
        *(f"outcry {name}" for name in OUTCRY_NAMES if coding.revising),
    ]
