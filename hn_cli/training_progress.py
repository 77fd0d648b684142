"""What `hn train` and `hn exploit` show while they train."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING

from hn_cli.terminal import err

if TYPE_CHECKING:
    from hn_train import Evaluation, Family, Run, Score


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[Mapping[str, "Run"], int], None]]:
    """A bar on standard error, with a line above it for each evaluation.

    Tell it of the runs so far, by their labels, and of how many there will be.
    """
    from rich.progress import Progress

    shown: set[tuple[str, int]] = set()
    progress = Progress(console=err, transient=True, disable=not err.is_terminal)
    # An opponent's print() must not end up among the results.
    with redirect_stdout(sys.stderr), progress:
        bar = progress.add_task(doing, total=None)

        def show(runs: Mapping[str, "Run"], count: int) -> None:
            done = sum(run.steps / run.total_steps for run in runs.values())
            progress.update(bar, completed=done, total=count)
            for label, run in runs.items():
                latest = run.evaluations[-1]
                if (label, latest.steps) not in shown:
                    shown.add((label, latest.steps))
                    steps = f"{latest.steps:,}".rjust(len(f"{run.total_steps:,}"))
                    line = f"{label}{steps} steps: {scores(latest)}{'  *' * latest.kept}"
                    err.print(line, style="dim", soft_wrap=True)

        yield show


def scores(of: "Evaluation | Family") -> str:
    from hn_train.evaluation import in_words

    return in_words(of.margin, of.win_share)


def scores_as_json(of: "Evaluation | Family | Score") -> dict[str, object]:
    margin, share = of.margin, of.win_share
    return {
        "margin": margin.mean,
        "margin_ci": [margin.low, margin.high],
        "win_share": share.mean,
        "win_share_ci": [share.low, share.high],
    }
