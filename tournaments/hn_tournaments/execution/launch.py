"""Starting a round robin among entries, and playing it out."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hn_env import InputError
from hn_env.seeds import settle_seed
from hn_tournaments.entrants.intake import Entry
from hn_tournaments.execution.executors import Executor
from hn_tournaments.execution.main_loop import Contest, enrol
from hn_tournaments.execution.screening import screen
from hn_tournaments.execution.session import Run
from hn_tournaments.results import Result
from hn_tournaments.schedule.designs import round_robin
from hn_tournaments.settings import Settings
from hn_tournaments.storage.sqlite import FILE_NAME, Store
from hn_tournaments.storage.stored_run import Record

# Called as the run goes on, with a function that gives the standings so far.
Progress = Callable[[Callable[[], Result]], None]


def _refuse_to_overwrite(folder: Path) -> None:
    if (folder / FILE_NAME).exists():
        raise InputError(
            f"{folder} holds a tournament already. Go on with it by --resume, replace it by "
            "--overwrite, or choose another --out."
        )


def claim(run: Run, folder: Path) -> None:
    """Keep any other run out of the folder while this one lasts."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and results go in a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    run.private.append(folder)
    try:
        run.enter_context(FileLock(folder / ".running", timeout=0))
    except Timeout:
        raise InputError(f"Another run is writing to {folder}.") from None


def new_store(run: Run, folder: Path | None, settings: Settings, seed: int, **facts: Any) -> Store:
    """In `folder`, or else in the run's scratch folder."""
    facts |= {"settings": asdict(settings), "seed": seed, "sandbox": run.execution.sandbox}
    store = Store.create((folder or run.scratch) / FILE_NAME, facts, durable=folder is not None)
    return run.enter_context(closing(store))


def start(
    run: Run,
    entries: Sequence[Entry],
    settings: Settings,
    seed: int | None,
    folder: Path | None = None,
    arguments: Sequence[str] | None = None,
    progress: Progress | None = None,
    overwrite: bool = False,
) -> Result:
    """Play a new tournament. `arguments` name the entrants in the command that reproduces it."""
    seed = settle_seed(seed)
    if folder:
        claim(run, folder)
        if not overwrite:
            _refuse_to_overwrite(folder)
    executor = run.executor(entries, settings.limits)
    listed = [{"source": asdict(entry.snapshot.source), "name": entry.name} for entry in entries]
    store = new_store(run, folder, settings, seed, arguments=arguments, entries=listed)
    return play_out(Record(store), entries, executor, folder, progress)


def play_out(
    record: Record,
    entries: Sequence[Entry],
    executor: Executor,
    folder: Path | None,
    progress: Progress | None,
) -> Result:
    from hn_tournaments.report import write_files

    settings, seed = record.settings, record.seed
    if not record.entrants:
        if progress:
            progress(record.standings)
        screened = [
            each for group in screen(entries, settings.rules, seed, executor) for each in group
        ]
        # By name, so that the order in which they were given changes nothing.
        enrol(record.store, sorted(screened, key=lambda each: each.entrant.name))
        record = Record(record.store)
    for _ in Contest(record, executor, lambda alive: round_robin(alive, settings, seed)).steps():
        if progress:
            progress(record.standings)
    result = record.result()
    if folder:
        write_files(result, folder)
    return result
