"""Training agents with Stable-Baselines3, and measuring how far a bot can be exploited."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hn_train.settings import Settings

if TYPE_CHECKING:
    from hn_train.best_response import Attack, train_best_response
    from hn_train.evaluation import Estimate, Score, evaluate
    from hn_train.exact import Solution, solve_best_response
    from hn_train.folder import saved_settings
    from hn_train.history import Evaluation
    from hn_train.trainer import Run, train

__all__ = [
    "Attack",
    "Estimate",
    "Evaluation",
    "Run",
    "Score",
    "Settings",
    "Solution",
    "evaluate",
    "saved_settings",
    "solve_best_response",
    "train",
    "train_best_response",
]

# On demand, so that bad settings are refused, and exact answers found, without loading torch.
_MODULES = {
    "best_response": ("Attack", "train_best_response"),
    "evaluation": ("Estimate", "Score", "evaluate"),
    "exact": ("Solution", "solve_best_response"),
    "folder": ("saved_settings",),
    "history": ("Evaluation",),
    "trainer": ("Run", "train"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"hn_train.{module}"), name)
    raise AttributeError(f"module 'hn_train' has no attribute {name!r}")
