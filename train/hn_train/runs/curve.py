"""The picture of a run's evaluations."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from hn_train.runs.history import Evaluation


def draw_curve(evaluations: Sequence[Evaluation], settings: Mapping[str, Any]) -> bytes:
    """A PNG of the margin and the win share, with 95% bands and the best policy marked."""
    steps = [evaluation.steps for evaluation in evaluations]
    best = max(index for index, evaluation in enumerate(evaluations) if evaluation.kept)
    even_share = float(np.mean([1 / players for players in settings["players"]]))
    figure = Figure(figsize=(9, 3.4))
    figure.subplots_adjust(left=0.07, right=0.98, bottom=0.15, top=0.9, wspace=0.2)
    margin_axes, win_axes = figure.subplots(1, 2)
    for axes, title, par, estimates in (
        (margin_axes, "Margin", 0, [evaluation.margin for evaluation in evaluations]),
        (win_axes, "Win share", even_share, [evaluation.win_share for evaluation in evaluations]),
    ):
        means, errors = np.array(estimates).T
        axes.axhline(par, color="grey", linewidth=0.8, linestyle="--", label="an even game")
        axes.fill_between(steps, means - errors, means + errors, alpha=0.25, linewidth=0)
        axes.plot(steps, means, marker=".")
        axes.plot(steps[best], means[best], "*", markersize=12, label="the policy kept")
        axes.set(title=f"{title} among the opponents", xlabel="steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
    win_axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=1))
    win_axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()
