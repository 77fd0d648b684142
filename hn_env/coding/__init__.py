"""Observations and actions, for policies."""

from hn_env.support.imports import on_demand

# Pickles know these by this path.
__getattr__ = on_demand(__name__, {"coding": ["Coding"]})
