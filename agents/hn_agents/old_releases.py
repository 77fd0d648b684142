"""Names that earlier releases left in pickles and caches."""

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
