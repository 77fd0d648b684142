"""The periodic evaluations of a run, and the choice of its best policy."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Self

from hn_agents.trained.policy import Policy, PolicyBot
from hn_env import Pool
from hn_env.play.opponents import Opponents
from hn_env.seeds import stream
from hn_train.evaluation import Estimate, evaluate
from hn_train.settings import Settings, win_worth


@dataclass(frozen=True)
class Evaluation:
    """The policy after `steps`, among the run's opponents, on draws that training never sees."""

    steps: int
    margin: Estimate
    win_share: Estimate
    lead: Estimate | None
    """In self-play: half of its score among copies of the best so far, less theirs among its."""
    kept: bool
    """Whether it became the run's best policy."""

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        lead = values["lead"] and Estimate(*values["lead"])
        margin, win_share = Estimate(*values["margin"]), Estimate(*values["win_share"])
        return cls(values["steps"], margin, win_share, lead, values["kept"])


class Judge:
    """Evaluates each new policy, always on the same draws, and keeps the best."""

    def __init__(self, settings: Settings, bots: Pool, seed: int) -> None:
        self.settings = settings
        self.evaluations: list[Evaluation] = []
        self.best: Policy | None = None
        self._bots = bots
        self._win_worth = fmean(win_worth(settings, rules) for rules in settings.games)
        self._seed = stream(seed, "evaluation")

    def consider(self, policy: Policy, steps: int) -> Evaluation:
        margin, win_share = self._measure(policy, self._bots, "bots")
        lead = None
        if self.best is None:
            kept = True
        elif self.settings.self_play:
            # The most won from bots is no guide here: it belongs to early, exploitable policies.
            ours = self._among_equals(*self._measure(policy, PolicyBot(self.best), "ours"))
            theirs = self._among_equals(*self._measure(self.best, PolicyBot(policy), "theirs"))
            lead = Estimate.average([ours, Estimate(-theirs.mean, theirs.error)])
            kept = lead.high >= 0
        else:
            record = max(self._worth(past.margin, past.win_share) for past in self.evaluations)
            kept = self._worth(margin, win_share) >= record
        if kept:
            self.best = policy
        self.evaluations.append(Evaluation(steps, margin, win_share, lead, kept))
        return self.evaluations[-1]

    def _aim(self, margin: Estimate, win_share: Estimate) -> Estimate:
        return win_share if self.settings.objective == "wins" else margin

    def _among_equals(self, margin: Estimate, win_share: Estimate) -> Estimate:
        """The objective at a table of policies."""
        if self.settings.objective != "both":
            return self._aim(margin, win_share)
        # Errors add up like this at worst, however the two measures go together.
        error = margin.error + self._win_worth * win_share.error
        return Estimate(self._worth(margin, win_share), error)

    def _worth(self, margin: Estimate, win_share: Estimate) -> float:
        return self._aim(margin, win_share).mean + self._win_worth * win_share.mean

    def _measure(
        self, policy: Policy, opponents: Opponents, what: str
    ) -> tuple[Estimate, Estimate]:
        games = self.settings.games
        matches = -(-self.settings.eval_matches // len(games))
        scores = [
            evaluate(PolicyBot(policy), opponents, rules, matches, stream(self._seed, what, number))
            for number, rules in enumerate(games)
        ]
        return (
            Estimate.average([score.margin for score in scores]),
            Estimate.average([score.win_share for score in scores]),
        )
