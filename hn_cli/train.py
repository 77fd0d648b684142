"""`hn train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from hn_cli.options import Json, Preset, Rule, Seed, rule_changes
from hn_cli.terminal import err, out, plain, print_json
from hn_cli.training_progress import progress_bar, scores, scores_as_json
from hn_env.support.extras import require
from hn_env.support.shell import quoted

if TYPE_CHECKING:
    from hn_train import Evaluation, Family, Run, Settings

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
    seeds: Annotated[
        int | None, _option("Train this many seeds side by side, and report their mean.", "N", _RUN)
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
    assignments: Annotated[
        list[str] | None,
        _option("Any setting, as in hidden=128,128. Repeatable.", "NAME=VALUE", _RUN, "--set"),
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
    require("torch")
    import hn_train
    from hn_cli.setting_flags import read_settings
    from hn_train.family.folder import FamilyFolder
    from hn_train.runs.folder import CHECKPOINT_FILE

    assigned, assigned_rules = read_settings(assignments or [])
    changes = rule_changes(None, [*(rule or []), *assigned_rules])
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
    settings = _gather_settings(_joined(flags, assigned), changes, config, resume)
    several = seeds is not None or (resume and FamilyFolder(settings.out).file.exists())
    place = quoted(settings.out)
    try:
        with progress_bar("Training") as show:
            trained: Family | Run
            if several:
                trained = hn_train.train_seeds(
                    settings,
                    seeds,
                    resume=resume,
                    overwrite=overwrite,
                    on_progress=lambda runs, count: show(
                        {f"{run.folder.name}: ": run for run in runs.values()}, count
                    ),
                )
            else:
                trained = hn_train.train(
                    settings,
                    resume=resume,
                    overwrite=overwrite,
                    on_progress=lambda run: show({"": run}, 1),
                )
    except KeyboardInterrupt:
        saved = FamilyFolder(settings.out)
        if saved.file.exists() or (saved.path / CHECKPOINT_FILE).exists():
            err.print(plain(f"Stopped. To go on: hn train --out {place} --resume"), soft_wrap=True)
        else:
            err.print("Stopped before it began, so nothing was saved.")
        raise Exit(130) from None
    if isinstance(trained, hn_train.Family):
        summary, document = _family_summary(trained), _family_document(trained)
    else:
        summary, document = _summary(trained), _document(trained)
    if json:
        print_json(document)
        return
    curve = trained.folder / "curve.png"
    then = f"Its learning curve is {curve}. To rank it: hn tournament {place}"
    out.print(plain(f"{summary}\n{then}"), soft_wrap=True)


def _summary(run: "Run") -> str:
    return (
        f"Trained for {run.steps:,} steps, with seed {run.settings.seed}.\n"
        f"Kept the policy from step {run.best.steps:,}: {scores(run.best)}."
    )


def _family_summary(family: "Family") -> str:
    runs = family.runs
    lines = [
        f"{run.folder.name}, with seed {run.settings.seed}: {scores(run.best)}" for run in runs
    ]
    mean = f"The mean of {len(runs)} seeds: {scores(family)}. That ± counts the seeds' own spread."
    return "\n".join([*lines, mean])


def _family_document(family: "Family") -> dict[str, Any]:
    runs = [_document(run) for run in family.runs]
    return {"out": str(family.folder), **scores_as_json(family), "runs": runs}


def _joined(flags: dict[str, Any], assigned: list[tuple[str, Any]]) -> dict[str, Any]:
    """The flags that were given, and those of `--set`."""
    from hn_env import InputError

    given = {name: value for name, value in flags.items() if value is not None}
    for name, value in assigned:
        if str(given.setdefault(name, value)) != str(value):
            raise InputError(f"{name} is given twice, as {given[name]} and as {value}.")
    return given


def _gather_settings(
    flags: dict[str, Any], rule_flags: dict[str, Any], config: Path | None, resume: bool
) -> "Settings":
    """Flags come before the file, and the file before what a resumed run has saved."""
    import hn_train
    from hn_env.support.files import read_toml
    from hn_train.family.folder import FamilyFolder
    from hn_train.settings import SETTINGS_FORMAT, Settings

    values = read_toml(config.expanduser(), SETTINGS_FORMAT) if config else {}
    values |= flags
    if resume:
        family = FamilyFolder(values.get("out", Settings.out))
        saved = family.settings() if family.file.exists() else hn_train.saved_settings(family.path)
        values = saved.to_dict() | values
    if isinstance(rules := values.get("rules", {}), dict):
        values["rules"] = rules | rule_flags
    return Settings.from_dict(values)


def _document(run: "Run") -> dict[str, Any]:
    def row(evaluation: "Evaluation") -> dict[str, Any]:
        return {"steps": evaluation.steps, **scores_as_json(evaluation)}

    return {
        "out": str(run.folder),
        "seed": run.settings.seed,
        "steps": run.steps,
        "best": row(run.best),
        "evaluations": [row(evaluation) for evaluation in run.evaluations],
    }
