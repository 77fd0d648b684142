"""Names that earlier releases left in pickles and caches, or left free for users to take."""

import re

# Modules that have moved, from the old path to the new.
MOVED = {
    "adaptive": "heuristics.adaptive",
    "champion": "trained.champion",
    "simple": "heuristics.simple",
    "tactician": "heuristics.tactician",
}
# The first release named a bot's module by a number.
NUMBERED_MODULE = re.compile(r"hn_entrant_\d+")
# These names came before any user's folder. A later built-in gives way to a folder of its name.
FIRST_NAMES = frozenset(
    {"pass", "random", "all-in", "half", "fixed", "fair"}
    | {"pacer", "hoarder", "adaptive", "tactician", "champion"}
)
# A bot may be older than these questions, and have a helper of its own with such a name.
LATER_METHODS = ("revise", "revise_batch")
