"""Starting a round robin among entries, and playing it out."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from hn_env import InputError
from hn_env.seeds import settle_seed
from hn_env.support.files import remove_drafts
from hn_env.support.formats import NewerFormatError
from hn_env.view import Ints
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.executors import Executor
from hn_tournaments.execution.main_loop import Contest, enrol
from hn_tournaments.execution.screening import Screening, screen
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.report.files import remove_files, write_files
from hn_tournaments.results import Result
from hn_tournaments.schedule.designs import DESIGN, Doubling, Schedule, round_robin
from hn_tournaments.settings import TournamentSettings
from hn_tournaments.storage.sqlite import FILE_NAME, Facts, Store
from hn_tournaments.storage.stored_run import StoredRun

# Called as the run goes on, with a function that gives the standings so far.
Progress = Callable[[Callable[[], Result]], None]


def refuse_to_overwrite(folder: Path) -> None:
    if (folder / FILE_NAME).exists():
        raise InputError(
            f"{folder} holds a tournament already. Go on with it by --resume, replace it by "
            "--overwrite, or choose another --out."
        )


def claim(workspace: Workspace, folder: Path) -> None:
    """Keep any other run out of the folder while this one lasts."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and results go in a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    workspace.private.append(folder)
    try:
        workspace.enter_context(FileLock(folder / ".running", timeout=0))
    except Timeout:
        raise InputError(f"Another run is writing to {folder}.") from None


def opening_facts(
    workspace: Workspace, entries: Sequence[Snapshot], settings: TournamentSettings
) -> Facts:
    return {
        "settings": asdict(settings),
        "design": DESIGN,
        "sandbox": workspace.execution.sandbox,
        "in_process": workspace.execution.in_process,
        "entries": [{"source": asdict(entry.source), "name": entry.name} for entry in entries],
    }


def new_store(workspace: Workspace, folder: Path | None, facts: Facts) -> Store:
    """In `folder`, which the run has claimed, or else in its scratch folder."""
    if folder:
        # First, so that an earlier run's files never lie beside this one's store.
        remove_files(folder)
        remove_drafts(folder)
    store = Store.create(
        (folder or workspace.scratch) / FILE_NAME, facts, durable=folder is not None
    )
    return workspace.enter_context(closing(store))


def prepare(
    workspace: Workspace,
    screened: Sequence[Screening],
    settings: TournamentSettings,
    seed: int,
    executor: Executor,
    make_schedule: Callable[[Ints], Schedule],
    folder: Path | None = None,
) -> Contest:
    """A contest on a schedule of the caller's own. The entrants are numbered in this order."""
    facts = opening_facts(workspace, (), settings) | {"seed": seed, "design": None}
    store = new_store(workspace, folder, facts)
    enrol(store, screened)
    return Contest(StoredRun(store), executor, make_schedule)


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
        claim(workspace, folder)
        if not overwrite:
            refuse_to_overwrite(folder)
    executor = workspace.executor(entries, settings.limits)
    facts = opening_facts(workspace, entries, settings) | {"seed": seed, "arguments": arguments}
    return play_out(
        StoredRun(new_store(workspace, folder, facts)), entries, executor, folder, progress
    )


def _schedule(record: StoredRun, alive: Ints) -> Schedule:
    """Under the design that the run began with."""
    settings, seed, design = record.settings, record.seed, record.facts["design"]
    if design is None:
        raise InputError(f"{record.store.path} holds no round robin, so it can't be resumed.")
    if design > DESIGN:
        raise NewerFormatError(
            f"{record.store.path} was begun by a newer release, on a schedule that this one "
            "doesn't know. Upgrade high-hopes."
        )
    if final := record.facts["final"]:
        return Doubling(alive, settings, final["budget"], seed, design)
    return round_robin(alive, settings, seed, design)


def by_name(groups: Iterable[Iterable[Screening]]) -> list[Screening]:
    """So that the order in which the entrants were given changes nothing."""
    return sorted(chain.from_iterable(groups), key=lambda each: each.entrant.name)


def play_out(
    record: StoredRun,
    entries: Sequence[Snapshot],
    executor: Executor,
    folder: Path | None,
    progress: Progress | None,
) -> Result:
    if not record.entrants:
        if progress:
            progress(record.standings)
        groups = screen(entries, record.settings.rules, record.seed, executor, probing=True)
        enrol(record.store, by_name(groups))
        record = StoredRun(record.store)
    for _ in Contest(record, executor, partial(_schedule, record)).steps():
        if progress:
            progress(record.standings)
    result = record.result()
    if folder:
        write_files(result, folder)
    return result
