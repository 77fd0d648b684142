"""The rules of the game as compiled loops, and the batch of tables that runs them."""

from hn_env.support.imports import on_demand

# Pickles know these by this path.
__getattr__ = on_demand(__name__, {"tables": ["Tables"]})
