"""The algorithms, each behind the protocol `Learner`."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hn_train.learners.protocol import Learner

# By name, so that a run loads only the library that it uses.
_LEARNERS = {
    **dict.fromkeys(("ppo", "maskable-ppo", "a2c", "dqn"), "sb3:Sb3Learner"),
    "lookahead": "lookahead:LookaheadLearner",
}


def learner_class(algo: str) -> "type[Learner]":
    found: type[Learner] = resolve_name(f"{__name__}.{_LEARNERS[algo]}")
    return found
