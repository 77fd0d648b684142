"""Playing every mix of two entrants, as a stored run that can be resumed."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from pathlib import Path

import numpy as np

from hn_env import InputError, Rules
from hn_env.errors import whole_number
from hn_env.seeds import settle_seed, stream
from hn_env.view import Ints
from hn_tournaments.analysis.evolution import page
from hn_tournaments.analysis.evolution.mixes import LAP, Mix, Mixes, Payoffs, every_mix
from hn_tournaments.analysis.evolution.outcome import Evolution, figures
from hn_tournaments.entrants.finding import EntrantLike
from hn_tournaments.entrants.intake import as_list
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution import launch
from hn_tournaments.execution.executors import Executor
from hn_tournaments.execution.main_loop import Contest, enrol
from hn_tournaments.execution.reopening import reopen
from hn_tournaments.execution.screening import Screening, screen
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.settings import Execution, Limits, TournamentSettings, given
from hn_tournaments.storage.stored_run import StoredRun

MAX_STRATEGIES = 64
MAX_POPULATION = 10_000
MAX_SELECTION = 1_000_000
# A short pilot shows how much each mix varies. It is a rough guide, so the standard error that it
# aims for is well inside the ± 0.1 at 95% that is promised.
PILOT_LAPS = 2
AIMED_ERROR = 0.036
MOST_FOR_A_MIX = 120_000
# About the pilot's share of the work.
_PILOT_SHARE = 0.1

Progress = Callable[[float], None]


def evolve(
    entrants: Iterable[EntrantLike] | EntrantLike = (),
    *,
    baselines: bool | None = None,
    population: int = 50,
    selection: float = 1.0,
    rules: Rules | None = None,
    matches: int | None = None,
    seed: int | None = None,
    limits: Limits | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    sandbox: bool = False,
    in_process: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Evolution:
    """Find which of `entrants` and the built-ins survive in a population, as `hn evolve` does.

    `matches` is the least for each mix of two. By default each gets what makes its payoffs good to
    ± 0.1. With `resume`, the matches stored in `out` are kept, and `population` and `selection` may
    change. `progress` is told the share of the work that is done.
    """
    if resume and (out is None or overwrite):
        raise InputError("--resume needs the --out folder of the run, and no --overwrite.")
    folder = None if out is None else Path(out).expanduser()
    chosen = given(rules=rules, matches=matches, baselines=baselines, limits=limits)
    with Workspace(Execution(workers, sandbox, in_process, scheduler)) as workspace:
        if folder and resume:
            record, entries = reopen(workspace, folder, as_list(entrants), chosen, seed)
            if "evolution" not in record.facts:
                raise InputError(f"{folder} holds a tournament, and no evolution to resume.")
            settings = record.settings
        else:
            settings = TournamentSettings(**{"matches": MOST_FOR_A_MIX, **chosen})
            record, entries = None, workspace.intake.many(entrants, settings.baselines)
        population, selection = _checked(population, selection, settings.rules)
        executor = workspace.executor(entries, settings.limits)
        if record is None:
            if folder:
                launch.claim(workspace, folder)
                if not overwrite:
                    launch.refuse_to_overwrite(folder)
            record = _begin(
                workspace, entries, settings, settle_seed(seed), executor, folder, matches
            )
        _play(workspace, record, executor, progress)
        evolution = _evolution(record, population, selection)
        if folder:
            page.write_files(evolution, folder)
        return evolution


def _checked(population: int, selection: float, rules: Rules) -> tuple[int, float]:
    number = isinstance(selection, Real) and not isinstance(selection, bool)
    if not (number and 0 <= selection <= MAX_SELECTION):
        raise InputError(
            f"selection must be a number from 0 to {MAX_SELECTION:,}, not {selection!r}."
        )
    return whole_number("population", population, rules.players, MAX_POPULATION), float(selection)


def _require_a_field(count: int, out: Iterable[tuple[str, str]] = ()) -> None:
    if not 2 <= count <= MAX_STRATEGIES:
        lost = "".join(f"\n  {name} is disqualified: {reason}" for name, reason in out)
        raise InputError(f"Evolution takes 2 to {MAX_STRATEGIES} strategies, not {count:,}.{lost}")


def _begin(
    workspace: Workspace,
    entries: Sequence[Snapshot],
    settings: TournamentSettings,
    seed: int,
    executor: Executor,
    folder: Path | None,
    matches: int | None,
) -> StoredRun:
    # A file may hold several bots, so too few shows only once they are loaded.
    _require_a_field(max(len(entries), 2))
    screened = launch.by_name(screen(entries, settings.rules, seed, executor))
    out = [(each.entrant.name, each.verdict.summary) for each in screened if each.verdict]
    _require_a_field(len(screened) - len(out), out)
    # The laps of each mix, or None until a pilot has found them.
    laps = None
    if matches is not None:
        players = settings.rules.players
        mixes = every_mix(range(len(screened)), players)
        laps = [math.ceil(settings.matches / (LAP * players))] * len(mixes)
    facts = {"seed": seed, "design": None, "evolution": {"laps": laps}}
    store = launch.new_store(
        workspace, folder, launch.opening_facts(workspace, entries, settings) | facts
    )
    enrol(store, screened)
    return StoredRun(store)


def _payoffs(record: StoredRun) -> Payoffs:
    return Payoffs(record.blocks(), len(record.entrants), record.settings.rules.players)


def _play_out(contest: Contest, progress: Progress | None, start: float, end: float) -> None:
    record = contest.record
    for _ in contest.steps():
        if progress:
            progress(start + (end - start) * record.tally.units / max(record.facts["units"], 1))


def _play(
    workspace: Workspace, record: StoredRun, executor: Executor, progress: Progress | None
) -> None:
    players, start = record.settings.rules.players, 0.0
    mixes = every_mix(range(len(record.entrants)), players)
    if (laps := record.facts["evolution"]["laps"]) is None:
        laps, start = _pilot(workspace, record, mixes, executor, progress), _PILOT_SHARE
    schedule = Mixes(dict(zip(mixes, laps, strict=True)), players)
    _play_out(Contest(record, executor, lambda alive: schedule), progress, start, 1)


def _pilot(
    workspace: Workspace,
    record: StoredRun,
    mixes: Sequence[Mix],
    executor: Executor,
    progress: Progress | None,
) -> list[int]:
    """Store the laps that each mix needs. The pilot's own matches chose those, so they go."""
    settings, players = record.settings, record.settings.rules.players
    screened = [
        Screening(entrant, *record.out.get(number, ()))
        for number, entrant in enumerate(record.entrants)
    ]
    schedule = Mixes(dict.fromkeys(mixes, PILOT_LAPS), players)
    (folder := workspace.scratch / "pilot").mkdir()
    seed = stream(record.seed, "pilot")
    pilot = launch.prepare(
        workspace, screened, settings, seed, executor, lambda alive: schedule, folder
    )
    _play_out(pilot, progress, 0, _PILOT_SHARE)
    spreads = _payoffs(pilot.record).spreads
    wider = np.maximum(spreads, spreads.swapaxes(0, 1)[..., ::-1])
    most = math.ceil(settings.matches / (LAP * players))
    needed = np.ceil((wider / AIMED_ERROR) ** 2 / LAP).clip(PILOT_LAPS, most).astype(int)
    laps = [needed[one, other, seats - 1].item() for one, other, seats in mixes]
    with record.store.transaction():
        record.store.set_facts({"evolution": {"laps": laps}})
        for number, verdict in pilot.record.out.items():
            if number not in record.out:
                record.store.disqualify(number, *record.out.setdefault(number, verdict))
    return laps


def _evolution(record: StoredRun, population: int, selection: float) -> Evolution:
    names, rules = record.names, record.settings.rules
    out = {names[number]: fault.summary for number, (fault, _) in record.out.items()}
    alive: Ints = np.setdiff1d(np.arange(len(names)), list(record.out))
    _require_a_field(len(alive), out.items())
    payoffs = _payoffs(record)
    return Evolution(
        **figures([names[n] for n in alive], payoffs, alive, population, selection, record.seed),
        disqualified=out,
        rules=rules,
        # Each block counts once for each of its two strategies.
        matches=int(payoffs.blocks.sum()) // 2 * rules.players,
        seed=record.seed,
    )
