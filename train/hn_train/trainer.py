"""A training run from start to end: learn for an interval, evaluate, save, and again."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch.utils.tensorboard import SummaryWriter

from hn_agents import load_bot
from hn_agents.loading.fingerprints import fingerprint, object_fingerprint
from hn_agents.loading.sources import Source, find_sources
from hn_agents.trained.policy import Policy, PolicyBot, load_policy
from hn_env import InputError, Pool
from hn_env.play.opponents import resolve
from hn_env.seeds import settle_seed
from hn_env.support.notebook import with_progress_bar
from hn_train.learners import learner_class
from hn_train.learners.protocol import Log, RunLengths
from hn_train.old_releases import earlier_defaults
from hn_train.runs.checkpoint import Checkpoint
from hn_train.runs.curve import draw_curve, in_notebook
from hn_train.runs.folder import LOG_FOLDER, RunFolder
from hn_train.runs.history import Evaluation, Judge
from hn_train.settings import Settings, as_of_today
from hn_train.tables import Arena
from hn_train.warm_start import ancestors_from, fitted_to, policy_of, shaped_like

# The settings that may differ when a run is resumed.
_FREE_TO_CHANGE = ("steps", "device", "threads")


@dataclass(frozen=True)
class Run:
    """A run as it stands. `settings` has the seed filled in."""

    settings: Settings
    steps: int
    total_steps: int
    evaluations: Sequence[Evaluation]

    @property
    def folder(self) -> Path:
        return Path(self.settings.out).expanduser()

    @property
    def best(self) -> Evaluation:
        """The evaluation of the policy that is kept."""
        return next(each for each in reversed(self.evaluations) if each.kept)

    def bot(self) -> PolicyBot:
        """The best policy, read from the folder."""
        return load_policy(self.folder)

    def _share_done(self) -> float:
        return self.steps / self.total_steps

    def _repr_html_(self) -> str:
        best, curve = self.best, draw_curve(self.evaluations, self.settings.to_dict())
        kept = f"The policy kept, after {best.steps:,} of {self.total_steps:,} steps"
        return in_notebook(self.folder, kept, best.margin, best.win_share, curve)


def train(
    settings: Settings | None = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    on_progress: Callable[[Run], None] = lambda run: None,
) -> Run:
    """Train a policy into the folder `settings.out`, which is then an entrant.

    If a run is there already, `resume` goes on with it and `overwrite` replaces it.
    `on_progress` is called after each rollout and each checkpoint.
    """
    settings = settings or Settings()
    if not isinstance(settings, Settings):
        raise InputError(f"train() takes Settings, as from Settings.from_toml(), not {settings!r}.")
    if resume and overwrite:
        raise InputError("A run can be resumed or overwritten, but not both.")
    folder = RunFolder(settings.out)
    folder.require_single()
    if not resume and not overwrite:
        folder.require_unused()
    with (
        with_progress_bar("Training", Run._share_done, on_progress) as on_progress,
        _torch_set_up(settings.threads),
    ):
        trainer = _Trainer(settings, folder, folder.checkpoint() if resume else None)
        with folder.locked():
            if not resume:
                if not overwrite:
                    # Again, since a short run may have come and gone while this one got ready.
                    folder.require_unused()
                folder.clear_logs()
            return trainer.run(on_progress)


def rehearse(settings: Settings) -> None:
    """Raise whatever would keep a new run from starting, and write nothing."""
    with _torch_set_up(settings.threads):
        _Trainer(settings, RunFolder(settings.out), None)


class _Trainer:
    def __init__(self, settings: Settings, folder: RunFolder, saved: Checkpoint | None) -> None:
        self.folder = folder
        self.fingerprints = _fingerprints(settings)
        self.bots = _load_opponents(settings)
        start = None
        if saved:
            settings = _resumed(settings, as_of_today(saved.settings))
            _require_same_opponents(saved, self.fingerprints, settings)
        elif settings.start_from is not None:
            start = _starting_policy(settings)
            settings = shaped_like(settings, start)
        seed = settle_seed(settings.seed)
        self.settings = settings = replace(settings, seed=seed)
        self.record = settings.to_dict()
        arena = Arena(settings, self.bots)
        self.plan = RunLengths.of(settings, arena)
        self.learner = learner_class(settings.algo)(settings, arena, seed)
        self.judge = Judge(settings, self.bots, seed)
        self.snapshots: list[Policy] = []
        if saved:
            self.learner.restore(saved.learner, saved.steps)
            self.judge.best, self.judge.evaluations = saved.best, list(saved.evaluations)
            self.snapshots, self.ancestors = list(saved.snapshots), saved.best.ancestors
        else:
            self.ancestors = ancestors_from(start) if start else ()
            if start:
                self.learner.adopt(fitted_to(start, settings))
            self.judge.consider(self._policy(), 0)

    def run(self, on_progress: Callable[[Run], None]) -> Run:
        learner, settings = self.learner, self.settings
        self._save()
        on_progress(self._standing())
        with _tensorboard(self.folder.path / LOG_FOLDER) as log:
            while steps_left := max(0, self.plan.total - learner.steps):
                arena = Arena(settings, self.bots, [PolicyBot(past) for past in self.snapshots])
                steps = min(self.plan.interval, steps_left)
                learner.learn(arena, steps, log, lambda: on_progress(self._standing()))
                policy = self._policy()
                evaluation = self.judge.consider(policy, learner.steps)
                if settings.self_play:
                    self.snapshots = [*self.snapshots, policy][-settings.snapshots :]
                for name in ("margin", "win_share", "lead"):
                    if estimate := getattr(evaluation, name):
                        log({f"eval/{name}": estimate.mean}, learner.steps)
                self._save()
                on_progress(self._standing())
        return self._standing()

    def _policy(self) -> Policy:
        return replace(self.learner.policy(), ancestors=self.ancestors)

    def _save(self) -> None:
        judge = self.judge
        assert judge.best is not None
        state = self.learner.state()
        checkpoint = Checkpoint(
            self.record, state, judge.best, self.snapshots, judge.evaluations, self.fingerprints
        )
        self.folder.save(checkpoint, finished=self.learner.steps >= self.plan.total)

    def _standing(self) -> Run:
        steps, total = self.learner.steps, self.plan.total
        return Run(self.settings, steps, max(steps, total), tuple(self.judge.evaluations))


def _load_opponents(settings: Settings) -> Pool:
    """Loaded once, so that a file which changes during the run changes nothing."""
    bots = [bot for opponent in settings.opponents for bot in resolve(opponent)]
    for bot in bots:
        if isinstance(bot, PolicyBot):
            for rules in set(settings.games):
                bot.check_rules(rules)
    return Pool(bots, alike=settings.alike)


def _fingerprints(settings: Settings) -> list[str]:
    """One for each of the opponents' saved names."""
    found = []
    for opponent in settings.opponents:
        if isinstance(opponent, str | os.PathLike):
            found += [_source_fingerprint(source) for source in find_sources(opponent)]
        else:
            found.append(object_fingerprint(opponent))
    return found


def _source_fingerprint(source: Source) -> str:
    # A class that was given as an object comes back from saved settings as "module:Class".
    if source.kind == "module" and source.member:
        return object_fingerprint(load_bot(source.argument))
    return fingerprint(source)


def _require_same_opponents(saved: Checkpoint, now: Sequence[str], settings: Settings) -> None:
    for name, old, new in zip(saved.settings["opponents"], saved.fingerprints, now, strict=False):
        if old != new:
            raise InputError(
                f"The opponent {name} has changed since the run in {settings.out} began, or code "
                "or data that it uses has. Put it back as it was, or begin a new run from this "
                "one's policy with --start-from."
            )


def _starting_policy(settings: Settings) -> Policy:
    assert settings.start_from is not None
    if policy := policy_of(load_bot(settings.start_from)):
        return policy
    raise InputError(f"start_from must be a trained policy, and {settings.start_from} is not one.")


def _resumed(settings: Settings, saved: Mapping[str, Any]) -> Settings:
    if settings.seed is None:
        settings = replace(settings, seed=saved["seed"])
    if settings.start_from is not None:
        shape = {name: saved[name] for name in ("hidden", "activation")}
        settings = replace(settings, **shape, history=settings.history or saved["history"])
    settings = replace(settings, **earlier_defaults(vars(settings), saved))
    asked = settings.to_dict()
    for name, value in {"start_from": None, **saved}.items():
        if name not in _FREE_TO_CHANGE and asked.get(name) != value:
            raise InputError(
                f"The run in {settings.out} has {name} = {value!r}, not {asked.get(name)!r}. "
                f"On resuming, only these can change: {', '.join(_FREE_TO_CHANGE)}."
            )
    return settings


@contextmanager
def _tensorboard(folder: Path) -> Iterator[Log]:
    def log(figures: Mapping[str, float], step: int) -> None:
        for name, value in figures.items():
            board.add_scalar(name, value, step)

    with SummaryWriter(str(folder)) as board:
        yield log


@contextmanager
def _torch_set_up(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)
