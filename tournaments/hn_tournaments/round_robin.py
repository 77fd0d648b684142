"""The round robin."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from hn_agents.loading.sources import Source
from hn_env import InputError, Rules
from hn_tournaments.entrants.intake import EntrantLike, as_list
from hn_tournaments.execution.launch import Progress, claim, play_out, start
from hn_tournaments.execution.session import Run
from hn_tournaments.results import Result
from hn_tournaments.settings import Execution, Format, Limits, RankBy, Settings, given
from hn_tournaments.storage.resume import same_run
from hn_tournaments.storage.sqlite import Store
from hn_tournaments.storage.stored_run import Record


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
    folder = None if out is None else Path(out).expanduser()
    with Run(Execution(workers, sandbox, in_process, scheduler)) as run:
        if folder and resume:
            store = run.enter_context(closing(Store.open(folder)))
            claim(run, folder)
            return _resume(run, Record(store), entrants, chosen, seed, progress)
        settings = Settings(**chosen)
        entries = run.intake.many(entrants, settings.baselines)
        if not entries:
            raise InputError("There is nobody to play. Name some entrants, or keep the baselines.")
        paths = [os.fspath(each) for each in entrants if isinstance(each, str | os.PathLike)]
        arguments = paths if len(paths) == len(entrants) else None
        return start(run, entries, settings, seed, folder, arguments, progress, overwrite)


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
    stored = [(Source(**each["source"]), each["name"]) for each in record.facts["entries"]]
    if entrants:
        # Its own baselines, whatever built-ins have been added since.
        built_ins = [source.location for source, _ in stored if source.kind == "built-in"]
        # A run that took no hand-ins, as the first release's, goes on skipping them.
        unpack = any(source.within for source, _ in stored)
        entries = run.intake.many(entrants, settings.baselines and built_ins, unpack)
    else:
        entries = run.intake.again(stored)
    record.entrants = same_run(record, settings, record.seed if seed is None else seed, entries)
    folder = record.store.path.parent
    return play_out(record, entries, run.executor(entries, settings.limits), folder, progress)
