"""Finding a bot from its name or its files."""

from hn_env.support.imports import on_demand

# Pickles know these by this path.
__getattr__ = on_demand(__name__, {"importing": ["load_bot", "load_bots"]})
