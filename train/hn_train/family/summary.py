"""What the runs of several seeds say together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hn_train.evaluation import Estimate
from hn_train.runs.curve import draw_family_curve, in_notebook
from hn_train.trainer import Run


@dataclass(frozen=True)
class Family:
    """Runs that differ only in their seeds. Its `folder` is an entrant that stands for them all.

    Each seed is judged on draws of its own, so the spread of their figures holds both the luck of
    training and that of the evaluation. The intervals come from that spread, by Student's t.
    """

    folder: Path
    runs: Sequence[Run]

    @property
    def margin(self) -> Estimate:
        """The mean over the seeds of the policies that were kept."""
        return Estimate.of(np.array([run.best.margin.mean for run in self.runs]))

    @property
    def win_share(self) -> Estimate:
        """The mean over the seeds of the policies that were kept."""
        return Estimate.of(np.array([run.best.win_share.mean for run in self.runs]))

    def _repr_html_(self) -> str:
        evaluations = [run.evaluations for run in self.runs]
        curve = draw_family_curve(evaluations, self.runs[0].settings.to_dict())
        mean = f"The mean of {len(self.runs)} seeds"
        return in_notebook(self.folder, mean, self.margin, self.win_share, curve)
