"""A standing competition: bots are handed in, checked, stored and ranked."""

import logging
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hn_agents import BUILT_INS
from hn_agents.loading.sources import Source, absolute, find_sources
from hn_env import InputError, Rules
from hn_env.seeds import settle_seed
from hn_tournaments.checking import CheckReport, Finding, examine
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.intake import EntrantLike, Entry, as_list
from hn_tournaments.execution.launch import Progress, start
from hn_tournaments.execution.session import Run
from hn_tournaments.league import config as charter
from hn_tournaments.league.config import Charter
from hn_tournaments.report import write_files
from hn_tournaments.results import Result
from hn_tournaments.settings import Execution, Limits, Settings, given
from hn_tournaments.storage import sqlite as store
from hn_tournaments.storage.stored_run import load_result

PathText = str | os.PathLike[str]


@dataclass(frozen=True)
class Submitted:
    """What came of handing bots in."""

    accepted: dict[str, int]
    """By name, the version that is now stored."""
    refused: list[CheckReport]
    result: Result | None
    """None if everything was refused, and so nothing was played."""
    ranks_before: dict[str, int]

    def to_dict(self) -> dict[str, Any]:
        return {
            **(self.result.to_dict() if self.result else {}),
            "accepted": self.accepted,
            "refused": [report.to_dict() for report in self.refused],
            "ranks_before": self.ranks_before,
        }


def submit(
    entrants: Iterable[PathText] | PathText,
    to: PathText,
    *,
    name: str | None = None,
    rules: Rules | None = None,
    limits: Limits | None = None,
    baselines: bool | None = None,
    matches: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Submitted:
    """Check each entrant, store those that pass, and play the competition, as `hn submit` does.

    A new competition takes its settings from the keywords. In an existing one, `rules`, `limits`
    and `baselines` must agree with its `tournament.toml`, and the others hold for this run.
    """
    folder = Path(to)
    named, misnamed = _name_each(as_list(entrants), name)
    if misnamed and not named:
        return Submitted({}, misnamed, None, {})
    if not named and not submissions.current(folder):
        raise InputError(f"Name a bot to submit: {folder} has none yet.")
    fixed = given(rules=rules, limits=limits, baselines=baselines)
    _charter_for(folder, fixed, matches, sandbox)
    folder.mkdir(parents=True, exist_ok=True)
    with _wait_for(folder):
        # Read again, since another submission may have set the competition up meanwhile.
        terms = _charter_for(folder, fixed, matches, sandbox)
        execution = Execution(workers, sandbox or terms.sandbox, scheduler=scheduler)
        seed = settle_seed(terms.seed if seed is None else seed)
        accepted, refused = _admit(named, folder, terms, execution)
        refused += misnamed
        if named and not accepted:
            return Submitted(accepted, refused, None, {})
        earlier = load_result(folder).leaderboard if (folder / store.FILE_NAME).exists() else []
        result = _play(folder, terms, execution, seed, progress)
    return Submitted(accepted, refused, result, {row.name: row.rank for row in earlier if row.rank})


def _name_each(
    paths: Sequence[EntrantLike], name: str | None
) -> tuple[dict[str, Source], list[CheckReport]]:
    """The submissions by name, and a refusal for each one whose own name can't be used."""
    wanted = {source: own for path in paths for source, own in _own_names(path).items()}
    if name is not None:
        if len(wanted) != 1:
            raise InputError(f"--name is for one submission, and there are {len(wanted)}.")
        wanted = dict.fromkeys(wanted, submissions.valid_name(name))
    named: dict[str, Source] = {}
    refused = []
    for source, own in wanted.items():
        try:
            chosen = submissions.valid_name(own)
        except InputError as error:
            refused.append(CheckReport(own, [Finding("loads", False, str(error))]))
            continue
        if named.setdefault(chosen, source) is not source:
            raise InputError(
                f"{named[chosen].location} and {source.location} would both be {chosen!r}. "
                "Submit them one at a time, each with its own --name."
            )
    return named, refused


def _own_names(path: EntrantLike) -> dict[Source, str]:
    """In a collection, a folder that holds a single bot names it, however deep that lies."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A submission is a file or a folder, not {path!r}.")
    sources = find_sources(path)
    root = absolute(os.fspath(path))
    folders = {}
    for source in sources:
        if source.kind in ("built-in", "module"):
            raise InputError(
                f"A submission is a file or a folder, and {source.location} is a {source.kind}."
            )
        if root in Path(source.location).parents[1:]:
            folders[source] = Path(source.location).relative_to(root).parts[0]
    counts = Counter(folders.values())
    alone = {source: folder for source, folder in folders.items() if counts[folder] == 1}
    return {source: alone.get(source, source.trail[-1]) for source in sources}


def _charter_for(
    folder: Path, fixed: dict[str, Any], matches: int | None, sandbox: bool
) -> Charter:
    path = folder / charter.FILE_NAME
    if folder.is_file():
        raise InputError(f"{folder} is a file, and a competition is a folder.")
    if not path.exists():
        if (folder / store.FILE_NAME).exists() and not submissions.current(folder):
            raise InputError(f"{folder} holds a tournament's results. Choose another folder.")
        settings = Settings(**fixed, **given(matches=matches))
        return Charter(settings, tuple(BUILT_INS) if settings.baselines else (), sandbox)
    terms = Charter.load(path)
    stored = {**vars(terms.settings), "baselines": bool(terms.baselines)}
    for key, value in fixed.items():
        if value != stored[key]:
            ours = {key: value} if key == "baselines" else asdict(value)
            theirs = stored if key == "baselines" else asdict(stored[key])
            differs = ", ".join(f"{k} = {theirs[k]}" for k in ours if ours[k] != theirs[k])
            raise InputError(f"This competition has {differs}. To change that, edit {path}.")
    return replace(terms, settings=replace(terms.settings, **given(matches=matches)))


def _wait_for(folder: Path) -> Any:
    lock = FileLock(folder / ".running")
    try:
        return lock.acquire(timeout=0)
    except Timeout:
        logging.getLogger(__name__).info("Waiting for another submission to finish.")
        return lock.acquire()


def _admit(
    named: dict[str, Source], folder: Path, terms: Charter, execution: Execution
) -> tuple[dict[str, int], list[CheckReport]]:
    accepted, refused = {}, []
    with Run(execution) as run:
        run.private.append(folder)
        # What is checked is the copy that will be stored, away from the files beside the original.
        copies = [run.intake.snapshot(source) for source in named.values()]
        entries = [
            Entry(replace(copy, detached=True), name)
            for name, copy in zip(named, copies, strict=True)
        ]
        settings = terms.settings
        groups = examine(run, entries, settings.rules, settings.limits, settle_seed(None))
        for name, copy, reports in zip(named, copies, groups, strict=True):
            if len(reports) > 1:
                problem = f"it holds {len(reports)} bots. Submit one, as in file.py:Class."
                refused.append(CheckReport(name, [Finding("loads", False, problem)]))
            elif not reports[0].passed or copy.copy is None:
                refused.append(_with_advice(reports[0], copy.source))
            else:
                if not (folder / charter.FILE_NAME).exists():
                    terms.save(folder / charter.FILE_NAME)
                stored = submissions.store(folder, name, copy.source, run.scratch / copy.copy)
                accepted[name] = stored.version
    return accepted, refused


def _with_advice(report: CheckReport, source: Source) -> CheckReport:
    """Say why a file that works at home misses its neighbours here."""
    *earlier, last = report.findings
    missing = "ModuleNotFoundError" in last.detail or "FileNotFoundError" in last.detail
    if source.kind != "file" or not missing:
        return report
    advice = ". A file is submitted alone. To include others, submit a folder with a bot.py."
    return replace(report, findings=[*earlier, replace(last, detail=last.detail + advice)])


def _play(
    folder: Path, terms: Charter, execution: Execution, seed: int, progress: Progress | None
) -> Result:
    """Played aside, so that the old standings stay until the new ones are whole."""
    aside = folder / ".playing"
    chosen = [] if terms.settings.baselines else list(terms.baselines)
    with Run(execution) as run:
        run.private.append(folder)
        entries = run.intake.many([folder, *chosen], terms.settings.baselines)
        arguments = [str(folder), *chosen]
        result = start(run, entries, terms.settings, seed, aside, arguments, progress, True)
    (aside / store.FILE_NAME).replace(folder / store.FILE_NAME)
    write_files(result, folder)
    shutil.rmtree(aside)
    return result
