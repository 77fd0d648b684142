"""The picture of a run's evaluations, or of several seeds' together."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from hn_env.support.text import printable
from hn_train.evaluation import Estimate, in_words
from hn_train.runs.history import Evaluation


def draw_curve(evaluations: Sequence[Evaluation], settings: Mapping[str, Any]) -> bytes:
    """A PNG of the margin and the win share, with 95% bands and the best policy marked."""
    steps = [evaluation.steps for evaluation in evaluations]
    best = max(index for index, evaluation in enumerate(evaluations) if evaluation.kept)

    def plot(axes: Axes, measure: str) -> None:
        estimates = [getattr(evaluation, measure) for evaluation in evaluations]
        _band(axes, steps, estimates)
        axes.plot(steps[best], estimates[best].mean, "*", markersize=12, label="the policy kept")

    return _both_measures(plot, settings)


def draw_family_curve(runs: Sequence[Sequence[Evaluation]], settings: Mapping[str, Any]) -> bytes:
    """The same for the mean of several seeds, with a band from their spread and a line for each."""
    by_step = [{evaluation.steps: evaluation for evaluation in run} for run in runs]
    steps = sorted(set(by_step[0]).intersection(*by_step))

    def plot(axes: Axes, measure: str) -> None:
        means = np.array([[getattr(run[step], measure).mean for run in by_step] for step in steps])
        axes.plot(steps, means, color="grey", linewidth=0.5)[0].set_label("each seed")
        _band(axes, steps, [Estimate.of(seeds) for seeds in means], f"the mean of {len(runs)}")

    return _both_measures(plot, settings)


def in_notebook(folder: Path, what: str, margin: Estimate, share: Estimate, curve: bytes) -> str:
    # The classes keep a notebook from reading a name with two dollars as a formula.
    return (
        f'<p class="tex2jax_ignore mathjax_ignore"><b>{escape(printable(str(folder)))}</b><br>'
        f"{what}: {in_words(margin, share)}.</p>"
        '<img alt="The margin and the win share at each evaluation" style="max-width: 100%" '
        f'src="data:image/png;base64,{base64.b64encode(curve).decode()}">'
    )


def _band(axes: Axes, steps: list[int], estimates: list[Estimate], label: str = "") -> None:
    means, errors = np.array(estimates).T
    axes.fill_between(steps, means - errors, means + errors, alpha=0.25, linewidth=0)
    axes.plot(steps, means, marker=".", label=label)


def _both_measures(plot: Callable[[Axes, str], None], settings: Mapping[str, Any]) -> bytes:
    even_share = float(np.mean([1 / players for players in settings["players"]]))
    figure = Figure(figsize=(9, 3.4))
    figure.subplots_adjust(left=0.07, right=0.98, bottom=0.15, top=0.9, wspace=0.2)
    margin_axes, win_axes = figure.subplots(1, 2)
    for axes, title, measure, par in (
        (margin_axes, "Margin", "margin", 0),
        (win_axes, "Win share", "win_share", even_share),
    ):
        axes.axhline(par, color="grey", linewidth=0.8, linestyle="--", label="an even game")
        plot(axes, measure)
        axes.set(title=f"{title} among the opponents", xlabel="steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
    win_axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=1))
    win_axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()
