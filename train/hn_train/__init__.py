"""Training agents, and measuring how far a bot can be exploited."""

from typing import TYPE_CHECKING

from hn_env.support.imports import keep_old_paths, on_demand
from hn_train.old_releases import MOVED
from hn_train.settings import Settings

if TYPE_CHECKING:
    from hn_train.evaluation import Estimate, Score, evaluate
    from hn_train.exploit.exact import Solution, solve_best_response
    from hn_train.exploit.trained import Attack, train_best_response
    from hn_train.family.summary import Family
    from hn_train.family.training import train_seeds
    from hn_train.runs.folder import saved_settings
    from hn_train.runs.history import Evaluation
    from hn_train.trainer import Run, train

__all__ = [
    "Attack",
    "Estimate",
    "Evaluation",
    "Family",
    "Run",
    "Score",
    "Settings",
    "Solution",
    "evaluate",
    "saved_settings",
    "solve_best_response",
    "train",
    "train_best_response",
    "train_seeds",
]

# On demand, so that bad settings are refused, and exact answers found, without loading torch.
__getattr__ = on_demand(
    __name__,
    {
        "evaluation": ["Estimate", "Score", "evaluate"],
        "exploit.exact": ["Solution", "solve_best_response"],
        "exploit.trained": ["Attack", "train_best_response"],
        "family.summary": ["Family"],
        "family.training": ["train_seeds"],
        "runs.folder": ["saved_settings"],
        "runs.history": ["Evaluation"],
        "trainer": ["Run", "train"],
    },
)
keep_old_paths(__name__, MOVED)
