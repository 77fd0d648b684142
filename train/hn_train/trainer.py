"""A training run from start to end: learn for an interval, evaluate, save, and again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from hn_agents import load_bot
from hn_agents.trained.policy import Policy, PolicyBot, load_policy
from hn_env import InputError, Pool
from hn_env.play.opponents import resolve
from hn_env.seeds import settle_seed
from hn_train.learners.sb3 import Learner
from hn_train.runs.checkpoint import Checkpoint
from hn_train.runs.folder import LOG_FOLDER, RunFolder
from hn_train.runs.history import Evaluation, Judge
from hn_train.settings import Settings
from hn_train.tables import Arena
from hn_train.warm_start import fitted_to, policy_of, shaped_like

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
    if not resume and not overwrite:
        folder.require_unused()
    with _torch_set_up(settings.threads):
        trainer = _Trainer(settings, folder, folder.checkpoint() if resume else None)
        with folder.locked():
            if not resume:
                if not overwrite:
                    # Again, since a short run may have come and gone while this one got ready.
                    folder.require_unused()
                folder.clear_logs()
            return trainer.run(on_progress)


class _Trainer:
    def __init__(self, settings: Settings, folder: RunFolder, saved: Checkpoint | None) -> None:
        self.folder = folder
        self.bots = _load_opponents(settings)
        start = None
        if saved:
            settings = _resumed(settings, saved.settings)
        elif settings.start_from is not None:
            start = _starting_policy(settings)
            settings = shaped_like(settings, start)
        seed = settle_seed(settings.seed)
        self.settings = settings = replace(settings, seed=seed)
        self.record = settings.to_dict()
        self.learner = Learner(settings, Arena(settings, self.bots), seed)
        self.judge = Judge(settings, self.bots, seed)
        self.snapshots: list[Policy] = []
        if saved:
            self.learner.restore(saved.learner, saved.steps)
            self.judge.best, self.judge.evaluations = saved.best, list(saved.evaluations)
            self.snapshots = list(saved.snapshots)
        else:
            if start:
                self.learner.adopt(fitted_to(start, settings))
            self.judge.consider(self.learner.policy(), 0)

    def run(self, on_progress: Callable[[Run], None]) -> Run:
        learner, settings = self.learner, self.settings
        self._save()
        on_progress(self._standing())
        board = TensorBoardOutputFormat(str(self.folder.path / LOG_FOLDER))
        with closing(Logger(None, [board])) as log:
            while learner.steps < learner.total_steps:
                arena = Arena(settings, self.bots, [PolicyBot(past) for past in self.snapshots])
                learner.learn_interval(arena, log, lambda: on_progress(self._standing()))
                policy = learner.policy()
                evaluation = self.judge.consider(policy, learner.steps)
                if settings.self_play:
                    self.snapshots = [*self.snapshots, policy][-settings.snapshots :]
                for name in ("margin", "win_share", "lead"):
                    if estimate := getattr(evaluation, name):
                        log.record(f"eval/{name}", estimate.mean)
                log.dump(learner.steps)
                self._save()
                on_progress(self._standing())
        return self._standing()

    def _save(self) -> None:
        judge = self.judge
        assert judge.best is not None
        state = self.learner.state()
        self.folder.save(
            Checkpoint(self.record, state, judge.best, self.snapshots, judge.evaluations)
        )

    def _standing(self) -> Run:
        steps, total = self.learner.steps, self.learner.total_steps
        return Run(self.settings, steps, max(steps, total), tuple(self.judge.evaluations))


def _load_opponents(settings: Settings) -> Pool:
    """Loaded once, so that a file which changes during the run changes nothing."""
    bots = [bot for opponent in settings.opponents for bot in resolve(opponent)]
    for bot in bots:
        if isinstance(bot, PolicyBot):
            for rules in set(settings.games):
                bot.check_rules(rules)
    return Pool(bots, alike=settings.alike)


def _starting_policy(settings: Settings) -> Policy:
    assert settings.start_from is not None
    if policy := policy_of(load_bot(settings.start_from)):
        return policy
    raise InputError(f"start_from must be a trained policy, and {settings.start_from} is not one.")


def _resumed(settings: Settings, saved: Mapping[str, Any]) -> Settings:
    if settings.seed is None:
        settings = replace(settings, seed=saved["seed"])
    if settings.start_from is not None:
        settings = replace(settings, hidden=saved["hidden"], activation=saved["activation"])
    asked = settings.to_dict()
    for name, value in {"start_from": None, **saved}.items():
        if name not in _FREE_TO_CHANGE and asked.get(name) != value:
            raise InputError(
                f"The run in {settings.out} has {name} = {value!r}, not {asked.get(name)!r}. "
                f"On resuming, only these can change: {', '.join(_FREE_TO_CHANGE)}."
            )
    return settings


@contextmanager
def _torch_set_up(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)
