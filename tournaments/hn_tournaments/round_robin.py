"""The round robin."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hn_agents.sources import Source
from hn_env import InputError, Rules
from hn_env.seeds import settle_seed
from hn_tournaments.contest import Contest, enrol
from hn_tournaments.entrants import EntrantLike, Entry, as_list
from hn_tournaments.executors import Executor
from hn_tournaments.record import Record
from hn_tournaments.results import Result
from hn_tournaments.resuming import same_run
from hn_tournaments.run import Run
from hn_tournaments.schedule import round_robin
from hn_tournaments.screening import screen
from hn_tournaments.settings import Execution, Format, Limits, RankBy, Settings, given
from hn_tournaments.store import FILE_NAME, Store

# Called as the run goes on, with a function that gives the standings so far.
Progress = Callable[[Callable[[], Result]], None]


def run_tournament(
    entrants: Iterable[EntrantLike] | EntrantLike = (),
    *,
    rules: Rules | None = None,
    matches: int | None = None,
    seed: int | None = None,
    baselines: bool | None = None,
    format: Format | None = None,
    rank_by: RankBy | None = None,
    limits: Limits | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    sandbox: bool = False,
    in_process: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Play a round robin, as `hn tournament` does.

    An entrant is anything that the command takes, or a subclass of `Bot`, or an instance of one.
    What is left as None has its default: `Rules()`, 20,000 matches each, a fresh seed, with the
    built-ins, `"tables"`, `"margin"` and `Limits()`. With `resume` it is as it was stored instead,
    and so are the entrants if none is given.
    """
    entrants = as_list(entrants)
    chosen = given(
        rules=rules,
        matches=matches,
        baselines=baselines,
        format=format,
        rank_by=rank_by,
        limits=limits,
    )
    if resume and (out is None or overwrite):
        raise InputError("--resume needs the --out folder of the run, and no --overwrite.")
    folder = None if out is None else Path(out)
    with Run(Execution(workers, sandbox, in_process, scheduler)) as run:
        if folder and resume:
            store = run.enter_context(closing(Store.open(folder)))
            _claim(run, folder)
            return _resume(run, Record(store), entrants, chosen, seed, progress)
        settings = Settings(**chosen)
        entries = run.intake.many(entrants, settings.baselines)
        if not entries:
            raise InputError("There is nobody to play. Name some entrants, or keep the baselines.")
        paths = [os.fspath(each) for each in entrants if isinstance(each, str | os.PathLike)]
        arguments = paths if len(paths) == len(entrants) else None
        return start(run, entries, settings, seed, folder, arguments, progress, overwrite)


def _refuse_to_overwrite(folder: Path) -> None:
    if (folder / FILE_NAME).exists():
        raise InputError(
            f"{folder} holds a tournament already. Go on with it by --resume, replace it by "
            "--overwrite, or choose another --out."
        )


def _claim(run: Run, folder: Path) -> None:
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
        _claim(run, folder)
        if not overwrite:
            _refuse_to_overwrite(folder)
    executor = run.executor(entries, settings.limits)
    listed = [{"source": asdict(entry.snapshot.source), "name": entry.name} for entry in entries]
    store = new_store(run, folder, settings, seed, arguments=arguments, entries=listed)
    return _play(Record(store), entries, executor, folder, progress)


def _resume(
    run: Run,
    record: Record,
    entrants: Sequence[EntrantLike],
    chosen: dict[str, Any],
    seed: int | None,
    progress: Progress | None,
) -> Result:
    settings = replace(record.settings, **chosen)
    if record.facts["sandbox"]:
        run.execution = replace(run.execution, sandbox=True)
        run.require_tools()
    if entrants:
        entries = run.intake.many(entrants, settings.baselines)
    else:
        stored = [(Source(**each["source"]), each["name"]) for each in record.facts["entries"]]
        entries = [
            Entry(run.intake.snapshot(source), name)
            for source, name in stored
            if source.kind != "object"
        ]
    record.entrants = same_run(record, settings, record.seed if seed is None else seed, entries)
    folder = record.store.path.parent
    return _play(record, entries, run.executor(entries, settings.limits), folder, progress)


def _play(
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
