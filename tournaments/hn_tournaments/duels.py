"""One bot alone among copies of another, and two bots against the same field."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from typing import Any

from hn_env import InputError, Rules
from hn_env.seeds import settle_seed
from hn_env.support.notebook import with_progress_bar
from hn_tournaments.entrants.finding import EntrantLike
from hn_tournaments.execution.field import open_field, rivals
from hn_tournaments.execution.launch import Progress, play_through, share_played, study_run
from hn_tournaments.execution.main_loop import disqualified, too_faulty
from hn_tournaments.execution.scheduled import ScheduledWork
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.faults import Fault
from hn_tournaments.report import notebook
from hn_tournaments.results import Interval, Row
from hn_tournaments.schedule.designs import Paired, duel_schedule
from hn_tournaments.settings import DEFAULT_MATCHES, Execution, Limits, RankBy, TournamentSettings
from hn_tournaments.stats.rows import leaderboard
from hn_tournaments.stats.stopping import Verdict, first_two_are_compared, verdict_on

COMPARE_MATCHES = 200_000
DEFAULT_TOLERANCE = {"margin": 0.05, "wins": 0.002}


@dataclass(frozen=True)
class DuelResult(Row):
    """The hero's row, and what else a reader of it needs. `to_dict` gives the row alone."""

    field: str = ""
    seed: int = 0
    first_fault: Fault | None = None

    def to_dict(self) -> dict[str, Any]:
        return _plain_row(self).to_dict()

    def _repr_html_(self) -> str:
        return notebook.show("duel", self)


@dataclass(frozen=True)
class Comparison:
    """Whether `a` is better than `b`. `difference` is its margin, or win share, less `b`'s."""

    verdict: Verdict
    rank_by: str
    difference: float
    difference_ci: Interval
    """Holds at 95% or more, wherever the test stops."""
    within: float
    """The difference is no larger than this, either way."""
    matches: int
    seed: int
    a: Row
    b: Row

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "a": self.a.to_dict(), "b": self.b.to_dict()}

    def _repr_html_(self) -> str:
        return notebook.show("comparison", self)


def _plain_row(row: Row) -> Row:
    return Row(**{each.name: getattr(row, each.name) for each in fields(Row)})


def duel(
    hero: EntrantLike,
    field: EntrantLike,
    *,
    rules: Rules | None = None,
    matches: int = DEFAULT_MATCHES,
    seed: int | None = None,
    limits: Limits | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    in_process: bool = False,
    progress: Progress | None = None,
) -> DuelResult:
    """The result of `hero` alone among copies of `field`, in every seat, as `hn duel` gives it.

    A hero that is disqualified in play gets a row that says so. One that can't load is an error.
    """
    settings = TournamentSettings(rules or Rules(), "duels", matches, limits=limits or Limits())
    seed = settle_seed(seed)
    with (
        with_progress_bar("Playing", share_played, progress) as progress,
        Workspace(Execution(workers, sandbox, in_process)) as workspace,
    ):
        pair = open_field(workspace, settings, seed, leads={"The hero": hero, "The field": field})
        screened = pair.screen()
        run = study_run(pair, screened)
        work = ScheduledWork(run, lambda alive: duel_schedule(settings) if 0 in alive else None)
        play_through(pair, work, progress, essential=[1] if screened[0].loaded else [0, 1])
        name, rival = run.names
        fault = run.out[0][0] if run.out else run.tally.counts[0].first
        row = vars(_plain_row(run.standings()[name]))
        return DuelResult(**row, field=rival, seed=seed, first_fault=fault)


def compare(
    a: EntrantLike,
    b: EntrantLike,
    *,
    field: Iterable[EntrantLike] = (),
    rank_by: RankBy = "margin",
    tolerance: float | None = None,
    rules: Rules | None = None,
    matches: int = COMPARE_MATCHES,
    seed: int | None = None,
    limits: Limits | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    in_process: bool = False,
    progress: Progress | None = None,
) -> Comparison:
    """Is `a` better than `b`? Both play the same tables, of `field` or else of the built-ins.

    It stops as soon as it knows, or knows that they differ by less than `tolerance`, and at the
    latest after `matches` each.
    """
    settings = TournamentSettings(
        rules or Rules(), "tables", matches, rank_by=rank_by, limits=limits or Limits()
    )
    tolerance = DEFAULT_TOLERANCE[rank_by] if tolerance is None else tolerance
    if not tolerance >= 0:
        raise InputError(f"tolerance must be a number from 0 up, not {tolerance!r}.")
    seed = settle_seed(seed)
    with (
        with_progress_bar("Playing", share_played, progress) as progress,
        Workspace(Execution(workers, sandbox, in_process)) as workspace,
    ):
        rest = rivals(workspace, field)
        opened = open_field(workspace, settings, seed, leads={"A": a, "B": b}, rest=rest)
        run = study_run(opened, opened.screen())
        work = ScheduledWork(run, lambda alive: Paired(settings), first_two_are_compared(tolerance))
        play_through(opened, work, progress, essential=range(len(run.entrants)), whole=False)
    if (out := too_faulty(work, at_end=True)) and out[0] < 2:
        raise disqualified(run.entrants[out[0]], out[1])
    difference, interval = run.stopping.ranking(run.tally).difference(0, 1)
    # Nothing was decided by their own rows, whose intervals are therefore the usual ones.
    rows = {row.name: _plain_row(row) for row in leaderboard(run.tally, run.names, {}, rank_by)}
    one, other = (rows[name] for name in run.names[:2])
    within, verdict = max(map(abs, interval)), verdict_on(interval)
    return Comparison(verdict, rank_by, difference, interval, within, one.matches, seed, one, other)
