"""Beginning a stored run, and playing a round robin out."""

from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hn_env import InputError
from hn_env.seeds import settle_seed
from hn_env.support.files import remove_drafts
from hn_env.support.formats import NewerFormatError
from hn_env.view import Ints
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.field import Field, by_name, open_field
from hn_tournaments.execution.main_loop import play
from hn_tournaments.execution.probe import purses
from hn_tournaments.execution.scheduled import ScheduledWork
from hn_tournaments.execution.screening import Screening
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.report.files import remove_files, write_files
from hn_tournaments.results import Result
from hn_tournaments.schedule.designs import DESIGN, Doubling, Schedule, round_robin
from hn_tournaments.settings import TournamentSettings
from hn_tournaments.stats import same_play
from hn_tournaments.stats.near_copies import near_copies
from hn_tournaments.storage.header import Header, RunKind
from hn_tournaments.storage.sqlite import FILE_NAME, Store
from hn_tournaments.storage.stored_run import StoredRun

# Called as the run goes on, with a function that gives the standings so far.
Progress = Callable[[Callable[[], Result]], None]


def share_played(standings: Callable[[], Result]) -> float:
    return standings().progress


def claim(workspace: Workspace, folder: Path, overwrite: bool = True) -> None:
    """Keep any other run out of the folder while this one lasts."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and results go in a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    workspace.private.append(folder)
    try:
        workspace.enter_context(FileLock(folder / ".running", timeout=0))
    except Timeout:
        raise InputError(f"Another run is writing to {folder}.") from None
    if not overwrite and (folder / FILE_NAME).exists():
        raise InputError(
            f"{folder} holds a tournament already. Go on with it by --resume, replace it by "
            "--overwrite, or choose another --out."
        )


def new_run(field: Field, kind: RunKind, folder: Path | None = None, **more: Any) -> StoredRun:
    """In `folder`, which has been claimed, or else in the workspace. `more` is of its `Header`."""
    workspace, execution = field.workspace, field.workspace.execution
    header = Header(
        kind,
        field.settings,
        None if kind == "incremental" else field.seed,
        sandbox=execution.sandbox,
        in_process=execution.in_process,
        entries=[Snapshot(each.source, name=each.name) for each in field.rest],
        **more,
    )
    if folder:
        # First, so that an earlier run's files never lie beside this one's store.
        remove_files(folder)
        remove_drafts(folder)
    path = folder / FILE_NAME if folder else workspace.scratch / f"{kind}.sqlite"
    store = Store.create(path, vars(header), durable=folder is not None)
    return StoredRun(workspace.enter_context(closing(store)))


def enrol(run: StoredRun, screened: Sequence[Screening]) -> None:
    """Store the entrants, numbered in this order, with the verdicts of their screening."""
    baseline = [each.entrant.snapshot.is_baseline for each in screened]
    probes = [each.probe for each in screened]
    alike, copies = same_play.groups(probes, baseline), []
    if sum(each is not None for each in probes) > 1 and not all(baseline):
        copies = near_copies(probes, baseline, purses(run.settings.rules), alike)
    with run.store.transaction():
        run.update(
            entrants=[each.entrant for each in screened],
            screened_out=sum(each.verdict is not None for each in screened),
            same_play=alike,
            near_copies=copies,
        )
        run.store.add_logs({number: each.log for number, each in enumerate(screened)})
        for number, each in enumerate(screened):
            if each.verdict:
                run.disqualify(number, each.verdict, each.faults)
    run.tally = run.empty_tally()


def study_run(field: Field, screened: Sequence[Screening]) -> StoredRun:
    """A run that is not kept, for a schedule of the caller's own."""
    enrol(run := new_run(field, "study"), screened)
    return run


def play_through(
    field: Field,
    work: ScheduledWork,
    progress: Progress | None,
    essential: Collection[int] = (),
    whole: bool = True,
) -> None:
    for _ in play(work, field.executor, essential, whole):
        if progress:
            progress(work.run.standings)
    work.run.update(finished=True)


def start(
    workspace: Workspace,
    entries: Sequence[Snapshot],
    settings: TournamentSettings,
    seed: int | None,
    folder: Path | None = None,
    arguments: Sequence[str] | None = None,
    progress: Progress | None = None,
    overwrite: bool = False,
) -> Result:
    """Play a new tournament. `arguments` name the entrants in the command that reproduces it."""
    seed = settle_seed(seed)
    if folder:
        claim(workspace, folder, overwrite)
    field = open_field(workspace, settings, seed, rest=entries)
    run = new_run(field, "tournament", folder, design=DESIGN, arguments=arguments)
    return play_round_robin(field, run, folder, progress)


def _schedule(run: StoredRun, alive: Ints) -> Schedule:
    """Under the design that the run began with."""
    design, terms = run.header.design, run.header.final
    assert design is not None
    if design > DESIGN:
        raise NewerFormatError(
            f"{run.store.path} was begun by a newer release, on a schedule that this one "
            "doesn't know. Upgrade high-hopes."
        )
    if terms:
        return Doubling(alive, run.settings, terms.budget, run.seed, design)
    return round_robin(alive, run.settings, run.seed, design)


def play_round_robin(
    field: Field, run: StoredRun, folder: Path | None, progress: Progress | None
) -> Result:
    """Play a tournament or a final on from wherever it stands, and write its report."""
    if run.header.kind not in ("tournament", "final") and not run.header.finished:
        raise InputError(f"{run.store.path} holds no round robin, so it can't be resumed.")
    if not run.entrants:
        if progress:
            progress(run.standings)
        enrol(run, by_name(field.screen(probing=True)))
    if not run.header.finished:
        work = ScheduledWork(run, partial(_schedule, run), run.decides_the_final)
        play_through(field, work, progress)
    result = run.result()
    if folder:
        write_files(result, folder)
    return result
