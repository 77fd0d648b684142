"""Training several seeds side by side, and resuming them as one."""

from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import replace
from queue import SimpleQueue
from threading import Thread

from hn_env import InputError
from hn_env.errors import whole_number
from hn_env.seeds import MAX_SEED, settle_seed
from hn_env.support.files import write_whole
from hn_env.support.notebook import with_progress_bar
from hn_tournaments.execution.executors import default_workers
from hn_train.family.folder import MAX_SEEDS, FamilyFolder
from hn_train.family.member import Member
from hn_train.family.summary import Family
from hn_train.old_releases import earlier_defaults
from hn_train.runs.curve import draw_family_curve
from hn_train.runs.folder import CURVE_FILE, RunFolder
from hn_train.settings import Settings
from hn_train.trainer import Run, rehearse


def train_seeds(
    settings: Settings,
    seeds: int | None = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    on_progress: Callable[[Mapping[int, Run], int], None] = lambda runs, seeds: None,
) -> Family:
    """Train `seeds` runs into the folder `settings.out`, as `hn train --seeds` does.

    They have the seeds `settings.seed`, the next one, and so on, and each is the very run that
    `train` makes of its seed. On resuming, `seeds` may be left out, or raised to add more.
    `on_progress` gets the runs that have begun, numbered from 1, and how many there will be.
    """
    if resume and overwrite:
        raise InputError("A run can be resumed or overwritten, but not both.")
    folder, as_one = FamilyFolder(settings.out), RunFolder(settings.out)
    seeds, first = _as_saved(folder, seeds, settings.seed) if resume else (seeds, settings.seed)
    seeds, first = whole_number("seeds", seeds, 2, MAX_SEEDS), settle_seed(first)
    whole_number("the last seed", first + seeds - 1, 0, MAX_SEED)
    slots = max(1, default_workers(0) // settings.threads) if workers is None else workers
    if resume and (begun := folder.first_begun()):
        saved = RunFolder(begun).checkpoint().settings
        settings = replace(settings, **earlier_defaults(vars(settings), saved))
    plans = {
        number: replace(settings, out=folder.member(number), seed=first + number - 1)
        for number in range(1, seeds + 1)
    }
    slots = whole_number("workers", slots, 1, MAX_SEEDS * 10)
    if not resume:
        # Before anything is cleared, so that a mistyped opponent or device costs nothing.
        rehearse(plans[1])
    runs: dict[int, Run] = {}
    with as_one.locked(), with_progress_bar("Training", _share_done, on_progress) as on_progress:
        if overwrite:
            folder.clear()
        elif not resume and (as_one.holds_run() or folder.members()):
            raise InputError(
                f"{folder.path} already holds a run. Go on with it by --resume, "
                "replace it by --overwrite, or choose another folder with --out."
            )
        folder.save(seeds, first, settings)
        with closing(_side_by_side(plans, set(filter(folder.has_begun, plans)), slots)) as news:
            for number, run in news:
                runs[number] = run
                on_progress(runs, seeds)
        family = Family(folder.path, [runs[number] for number in plans])
        curves = [run.evaluations for run in family.runs]
        write_whole(folder.path / CURVE_FILE, draw_family_curve(curves, settings.to_dict()))
    return family


def _share_done(runs: Mapping[int, Run], seeds: int) -> float:
    return sum(run._share_done() for run in runs.values()) / seeds


def _as_saved(folder: FamilyFolder, seeds: int | None, seed: int | None) -> tuple[int, int]:
    before, first = folder.read()
    if seed not in (None, first):
        raise InputError(f"The runs in {folder.path} begin at seed = {first}, not {seed}.")
    if seeds is not None and seeds < before:
        raise InputError(f"{folder.path} has {before} seeds. Resuming can add more, but drop none.")
    return seeds or before, first


def _side_by_side(
    plans: Mapping[int, Settings], begun: set[int], slots: int
) -> Generator[tuple[int, Run], None, None]:
    """Each run's progress, with its number. The first error ends them all."""
    waiting = sorted(plans, key=lambda number: number not in begun)
    training: dict[int, Member] = {}
    news: SimpleQueue[tuple[int, Run | Exception | None]] = SimpleQueue()
    # A new seed waits until a saved one has accepted the settings, so that none can differ.
    accepted = not begun

    def follow(number: int, member: Member) -> None:
        try:
            for run in member:
                news.put((number, run))
            news.put((number, None))
        except Exception as error:
            news.put((number, error))

    try:
        while waiting or training:
            while waiting and len(training) < slots and (accepted or waiting[0] in begun):
                number = waiting.pop(0)
                training[number] = Member(plans[number], resume=number in begun)
                Thread(target=follow, args=(number, training[number]), daemon=True).start()
            number, latest = news.get()
            if isinstance(latest, Exception):
                raise latest
            if latest is None:
                del training[number]
            else:
                accepted = True
                yield number, latest
    finally:
        for member in training.values():
            member.stop()
