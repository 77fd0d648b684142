"""Playing every mix of two entrants, as a stored run that can be resumed."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path

import numpy as np

from hn_env import InputError, Rules
from hn_env.errors import whole_number
from hn_env.seeds import settle_seed, stream
from hn_env.support.notebook import with_progress_bar
from hn_tournaments.analysis.evolution import page
from hn_tournaments.analysis.evolution.mixes import LAP, Mix, Mixes, Payoffs, every_mix
from hn_tournaments.analysis.evolution.outcome import Evolution, figures
from hn_tournaments.entrants.finding import EntrantLike
from hn_tournaments.entrants.intake import as_list
from hn_tournaments.execution.field import Field, by_name, open_field
from hn_tournaments.execution.launch import claim, enrol, new_run, play_through, study_run
from hn_tournaments.execution.reopening import reopen
from hn_tournaments.execution.scheduled import ScheduledWork
from hn_tournaments.execution.screening import Screening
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
            field, run = reopen(workspace, folder, as_list(entrants), chosen, seed)
            if run.header.kind != "evolution":
                raise InputError(f"{folder} holds a tournament, and no evolution to resume.")
            population, selection = _checked(population, selection, run.settings.rules)
        else:
            settings = TournamentSettings(**{"matches": MOST_FOR_A_MIX, **chosen})
            entries = workspace.intake.many(entrants, settings.baselines)
            population, selection = _checked(population, selection, settings.rules)
            if folder:
                claim(workspace, folder, overwrite)
            field = open_field(workspace, settings, settle_seed(seed), rest=entries)
            run = _begin(field, folder, piloted=matches is None)
        with with_progress_bar("Playing", float, progress) as tell:
            _play(field, run, tell)
        evolution = _evolution(run, population, selection)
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


def _begin(field: Field, folder: Path | None, piloted: bool) -> StoredRun:
    # A file may hold several bots, so too few shows only once they are loaded.
    _require_a_field(max(len(field.rest), 2))
    screened = by_name(field.screen())
    out = [(each.entrant.name, each.verdict.summary) for each in screened if each.verdict]
    _require_a_field(len(screened) - len(out), out)
    mixes = every_mix(range(len(screened)), field.settings.rules.players)
    laps = None if piloted else [_most_laps(field.settings)] * len(mixes)
    enrol(run := new_run(field, "evolution", folder, laps=laps), screened)
    return run


def _most_laps(settings: TournamentSettings) -> int:
    return math.ceil(settings.matches / (LAP * settings.rules.players))


def _payoffs(run: StoredRun) -> Payoffs:
    return Payoffs(run.blocks(), len(run.entrants), run.settings.rules.players)


def _play_mixes(
    field: Field, run: StoredRun, laps: dict[Mix, int], progress: Callable[[float], None]
) -> None:
    work = ScheduledWork(run, lambda alive: Mixes(laps, run.settings.rules.players))
    play_through(field, work, lambda _: progress(run.tally.units / max(run.header.units, 1)))


def _play(field: Field, run: StoredRun, tell: Progress) -> None:
    start = 0.0
    mixes = every_mix(range(len(run.entrants)), run.settings.rules.players)
    if (laps := run.header.laps) is None:
        laps, start = (
            _pilot(field, run, mixes, lambda part: tell(_PILOT_SHARE * part)),
            _PILOT_SHARE,
        )
    by_mix = dict(zip(mixes, laps, strict=True))
    _play_mixes(field, run, by_mix, lambda part: tell(start + (1 - start) * part))


def _pilot(field: Field, run: StoredRun, mixes: Sequence[Mix], progress: Progress) -> list[int]:
    """Store the laps that each mix needs. The pilot's own matches chose those, so they go."""
    screened = [Screening(each, *run.out.get(n, ())) for n, each in enumerate(run.entrants)]
    pilot = study_run(replace(field, seed=stream(run.seed, "pilot")), screened)
    _play_mixes(field, pilot, dict.fromkeys(mixes, PILOT_LAPS), progress)
    spreads = _payoffs(pilot).spreads
    wider = np.maximum(spreads, spreads.swapaxes(0, 1)[..., ::-1])
    most = _most_laps(run.settings)
    needed = np.ceil((wider / AIMED_ERROR) ** 2 / LAP).clip(PILOT_LAPS, most).astype(int)
    laps = [needed[one, other, seats - 1].item() for one, other, seats in mixes]
    with run.store.transaction():
        run.update(laps=laps)
        for number, verdict in pilot.out.items():
            if number not in run.out:
                run.disqualify(number, *verdict)
    return laps


def _evolution(run: StoredRun, population: int, selection: float) -> Evolution:
    names, rules = run.names, run.settings.rules
    out = {names[number]: fault.summary for number, (fault, _) in run.out.items()}
    alive = run.alive()
    _require_a_field(len(alive), out.items())
    payoffs = _payoffs(run)
    return Evolution(
        **figures([names[n] for n in alive], payoffs, alive, population, selection, run.seed),
        disqualified=out,
        rules=rules,
        # Each block counts once for each of its two strategies.
        matches=int(payoffs.blocks.sum()) // 2 * rules.players,
        seed=run.seed,
    )
