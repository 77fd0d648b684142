"""`hn train`."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from hn_cli.options import Json, Preset, Rule, Seed, rule_changes
from hn_cli.terminal import err, out, plain, print_json

if TYPE_CHECKING:
    from hn_train import Evaluation, Run, Settings

_RUN, _LEARNING = "The run", "Learning"


def _option(help: str, metavar: str | None, panel: str = _LEARNING, *names: str) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


def train(
    folder: Annotated[
        Path | None, _option("The run's folder. Default: runs/agent.", "DIR", _RUN, "--out")
    ] = None,
    steps: Annotated[
        int | None, _option("The learner's decisions. Default: 12000000 for PPO.", "N", _RUN)
    ] = None,
    resume: Annotated[
        bool, _option("Go on with the run in the folder.", None, _RUN, "--resume")
    ] = False,
    overwrite: Annotated[
        bool, _option("Replace the run in the folder.", None, _RUN, "--overwrite")
    ] = False,
    config: Annotated[
        Path | None, _option("A TOML file of settings. Flags override it.", "FILE", _RUN)
    ] = None,
    algo: Annotated[
        str | None,
        _option("ppo (the default), lookahead (the strongest), maskable-ppo, a2c or dqn.", "NAME"),
    ] = None,
    objective: Annotated[
        str | None, _option("margin, wins or both. Default: margin, or both for lookahead.", "NAME")
    ] = None,
    history: Annotated[
        bool | None,
        _option(
            "Show it notes on its rivals' past bids. Default: only for lookahead.",
            None,
            _LEARNING,
            "--history/--no-history",
        ),
    ] = None,
    crowd: Annotated[
        float | None,
        _option(
            "The share of opponents with a random formula. Default: 0, or 0.3 for lookahead.",
            "SHARE",
        ),
    ] = None,
    opponents: Annotated[
        list[str] | None, _option("Repeatable. Default: every heuristic.", "ENTRANT")
    ] = None,
    self_play: Annotated[
        bool,
        _option("Also play itself and its past snapshots.", None, _LEARNING, "--self-play"),
    ] = False,
    start_from: Annotated[
        str | None, _option("Begin with the weights of a policy, champion or master.", "ENTRANT")
    ] = None,
    device: Annotated[str | None, _option("For torch. Default: cpu.", "NAME")] = None,
    players: Annotated[
        list[int] | None,
        _option("Seats at the table, 3 to 10. Repeat for several. Default: 6.", "N", "The game"),
    ] = None,
    preset: Preset = None,
    rule: Rule = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Train an agent. The folder that it writes is an entrant."""
    import hn_train

    changes = rule_changes(None, rule)
    if "players" in changes:
        players = [*(players or []), changes.pop("players")]
    flags = {
        "out": folder,
        "steps": steps,
        "algo": algo,
        "objective": objective,
        "history": history,
        "crowd": crowd,
        "seed": seed,
        "opponents": opponents or None,
        "self_play": self_play or None,
        "device": device,
        "start_from": start_from,
        "players": players or None,
        "preset": preset,
    }
    settings = _gather_settings(flags, changes, config, resume)
    place = shlex.quote(str(settings.out))
    try:
        with progress_bar("Training") as show:
            run = hn_train.train(settings, resume=resume, overwrite=overwrite, on_progress=show)
    except KeyboardInterrupt:
        err.print(plain(f"Stopped. To go on: hn train --out {place} --resume"), soft_wrap=True)
        raise Exit(130) from None
    if json:
        print_json(_document(run))
        return
    out.print(
        plain(
            f"Trained for {run.steps:,} steps, with seed {run.settings.seed}.\n"
            f"Kept the policy from step {run.best.steps:,}: {_scores(run.best)}.\n"
            f"Its learning curve is {run.folder / 'curve.png'}. To rank it: hn tournament {place}"
        ),
        soft_wrap=True,
    )


def _gather_settings(
    flags: dict[str, Any], rule_flags: dict[str, Any], config: Path | None, resume: bool
) -> "Settings":
    """Flags come before the file, and the file before what a resumed run has saved."""
    import hn_train
    from hn_env.support.files import read_toml
    from hn_train.settings import SETTINGS_FORMAT, Settings

    values = read_toml(config.expanduser(), SETTINGS_FORMAT) if config else {}
    values |= {name: value for name, value in flags.items() if value is not None}
    if resume:
        values = hn_train.saved_settings(values.get("out", Settings.out)).to_dict() | values
    if isinstance(rules := values.get("rules", {}), dict):
        values["rules"] = rules | rule_flags
    return Settings.from_dict(values)


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[["Run"], None]]:
    """A bar on standard error, with a line above it for each evaluation."""
    from rich.progress import Progress

    shown: set[int] = set()
    progress = Progress(console=err, transient=True, disable=not err.is_terminal)
    # An opponent's print() must not end up among the results.
    with redirect_stdout(sys.stderr), progress:
        bar = progress.add_task(doing, total=None)

        def show(run: "Run") -> None:
            progress.update(bar, completed=run.steps, total=run.total_steps)
            latest = run.evaluations[-1]
            if latest.steps not in shown:
                shown.add(latest.steps)
                steps = f"{latest.steps:,}".rjust(len(f"{run.total_steps:,}"))
                mark = "  *" if latest.kept else ""
                err.print(f"{steps} steps: {_scores(latest)}{mark}", style="dim", soft_wrap=True)

        yield show


def _scores(evaluation: "Evaluation") -> str:
    margin, share = evaluation.margin, evaluation.win_share
    return (
        f"margin {margin.mean:+.2f} ± {margin.error:.2f}, "
        f"win share {share.mean:.1%} ± {100 * share.error:.1f}"
    )


def _document(run: "Run") -> dict[str, Any]:
    def row(evaluation: "Evaluation") -> dict[str, Any]:
        margin, share = evaluation.margin, evaluation.win_share
        return {
            "steps": evaluation.steps,
            "margin": margin.mean,
            "margin_ci": [margin.low, margin.high],
            "win_share": share.mean,
            "win_share_ci": [share.low, share.high],
        }

    return {
        "out": str(run.folder),
        "seed": run.settings.seed,
        "steps": run.steps,
        "best": row(run.best),
        "evaluations": [row(evaluation) for evaluation in run.evaluations],
    }
