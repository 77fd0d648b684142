"""Trained policies, under their public path."""

from hn_agents.trained.policy import Policy, PolicyBot, load_policy

__all__ = ["Policy", "PolicyBot", "load_policy"]
