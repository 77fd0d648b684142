"""Allowances for what earlier releases left in pickles and in runs' folders."""

import logging
from collections.abc import Mapping
from typing import Any

_log = logging.getLogger(__name__)

# Modules that have moved, from the old path to the new.
MOVED = {
    "best_response": "exploit.trained",
    "exact": "exploit.exact",
    "folder": "runs.folder",
    "history": "runs.history",
}


def with_later_settings(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Saved or pickled settings, with those that came later as the run played without them."""
    return {"win_per_lot": 0.0, "history": False, "crowd": 0.0, "revising": False, **saved}


def with_later_keys(header: Mapping[str, Any], learner: list[str]) -> dict[str, Any]:
    """A checkpoint's header. The first release kept no fingerprints, and no names of tensors."""
    return {"fingerprints": (), "learner": learner, **header}


def earlier_defaults(asked: Mapping[str, Any], saved: Mapping[str, Any]) -> dict[str, Any]:
    """What to change in the settings `asked`, to resume a run that began on smaller defaults."""
    then_and_now = {"learners": (1_024, 2_048), "batch": (2_048, 4_096)}
    kept = {
        name: saved[name]
        for name, values in then_and_now.items()
        if saved["algo"] == "lookahead" and (saved[name], asked[name]) == values
    }
    for name, value in kept.items():
        _log.info("The run goes on as it began, with %s = %s and not %s.", name, value, asked[name])
    return kept
