"""One bot alone among copies of another, and two bots against the same field."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from hn_env import InputError, Rules
from hn_env.seeds import settle_seed
from hn_tournaments.entrants.finding import EntrantLike
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.launch import Progress, prepare
from hn_tournaments.execution.main_loop import Contest
from hn_tournaments.execution.screening import Screening, only_bot, screen
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.faults import Fault
from hn_tournaments.results import Interval, Row
from hn_tournaments.schedule.designs import Paired, Schedule, duel_schedule
from hn_tournaments.settings import DEFAULT_MATCHES, Execution, Limits, RankBy, TournamentSettings
from hn_tournaments.stats.intervals import ALPHA, TIE, half_width
from hn_tournaments.stats.rows import RANKED_BY
from hn_tournaments.stats.tally import Tally
from hn_tournaments.storage.stored_run import StoredRun

COMPARE_MATCHES = 200_000
DEFAULT_TOLERANCE = {"margin": 0.05, "wins": 0.002}

Verdict = Literal["better", "worse", "no difference"]


@dataclass(frozen=True)
class DuelResult(Row):
    """The hero's row, and what else a reader of it needs. `to_dict` gives the row alone."""

    field: str = ""
    seed: int = 0
    first_fault: Fault | None = None

    def to_dict(self) -> dict[str, Any]:
        return _plain_row(self).to_dict()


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


def _plain_row(row: Row) -> Row:
    return Row(**{each.name: getattr(row, each.name) for each in fields(Row)})


def _prepare(
    workspace: Workspace,
    leads: dict[str, EntrantLike],
    rest: Sequence[Snapshot],
    settings: TournamentSettings,
    seed: int,
    schedule: Schedule,
) -> tuple[Contest, list[Screening]]:
    """A contest in which the `leads`, one bot each, are the first entrants."""
    given = [workspace.intake.one(entrant) for entrant in leads.values()]
    entries = [*(entry for group in given for entry in group), *rest]
    executor = workspace.executor(entries, settings.limits)
    groups = iter(screen(entries, settings.rules, seed, executor))
    screened = [
        only_bot([each for _ in group for each in next(groups)], role)
        for role, group in zip(leads, given, strict=True)
    ]
    screened += [each for group in groups for each in group]
    return prepare(workspace, screened, settings, seed, executor, lambda alive: schedule), screened


def _until_anyone_is_out(contest: Contest, progress: Progress | None) -> Iterator[None]:
    for _ in () if contest.record.out else contest.steps():
        if contest.record.out:
            return
        if progress:
            progress(contest.record.standings)
        yield


def _refuse_if_out(record: StoredRun, spared: int | None = None) -> None:
    for number, (fault, _) in record.out.items():
        if number != spared:
            entrant = record.entrants[number]
            source = entrant.snapshot.source
            place = "" if source.kind == "object" else f", from {source.location},"
            raise InputError(f"{entrant.name}{place} is disqualified: {fault.summary}")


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
    with Workspace(Execution(workers, sandbox, in_process)) as workspace:
        leads = {"The hero": hero, "The field": field}
        contest, screened = _prepare(workspace, leads, (), settings, seed, duel_schedule(settings))
        for _ in _until_anyone_is_out(contest, progress):
            pass
        record = contest.record
        _refuse_if_out(record, spared=0 if screened[0].loaded else None)
        name, rival = (entrant.name for entrant in record.entrants)
        fault = record.out[0][0] if record.out else record.tally.counts[0].first
        row = vars(_plain_row(record.standings()[name]))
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
    schedule = Paired(settings)
    test = SequentialTest(list(schedule.sizes()), RANKED_BY[rank_by], tolerance)
    with Workspace(Execution(workers, sandbox, in_process)) as workspace:
        rest = workspace.intake.many(field, baselines=False) or workspace.intake.many(
            (), baselines=True
        )
        contest, _ = _prepare(workspace, {"A": a, "B": b}, rest, settings, seed, schedule)
        record = contest.record
        for _ in _until_anyone_is_out(contest, progress):
            if test.has_ended(record.tally):
                break
        _refuse_if_out(record)
        standings = record.standings()
        one, other = (_plain_row(standings[entrant.name]) for entrant in record.entrants[:2])
        for row, count in zip((one, other), record.tally.counts, strict=False):
            if settings.limits.too_faulty(count.faults, count.decisions):
                raise InputError(f"{row.name} is disqualified: {count.as_reason().summary}")
        within = max(map(abs, test.interval))
        return Comparison(
            test.verdict,
            rank_by,
            test.difference,
            test.interval,
            within,
            one.matches,
            seed,
            one,
            other,
        )


class SequentialTest:
    """Looks each time that the sample has doubled, and splits its error rate among the looks.

    All its intervals then hold together at 95%, so it may stop at any of them.
    """

    def __init__(self, sizes: Sequence[int], measure: int, tolerance: float) -> None:
        self._measure, self._tolerance = measure, tolerance
        self._looks = {len(sizes)}
        done = looked = 0
        for units, size in enumerate(sizes, 1):
            done += size
            if done >= 2 * looked:
                self._looks.add(units)
                looked = done
        self.verdict: Verdict = "no difference"
        self.difference, self.interval = 0.0, (0.0, 0.0)

    def has_ended(self, tally: Tally) -> bool:
        if tally.units not in self._looks:
            return False
        measure = self._measure
        one, other = tally.seats.mean[:2, measure].tolist()
        error, freedom = (
            tally.difference_errors(measure)[0, 1],
            tally.seats.freedom[:2, measure].min(),
        )
        half = float(half_width(error, freedom, ALPHA / len(self._looks)))
        self.difference = round(one - other, 12) + 0.0
        low, high = self.interval = (self.difference - half, self.difference + half)
        self.verdict = "better" if low > TIE else "worse" if high < -TIE else "no difference"
        return self.verdict != "no difference" or max(-low, high) <= self._tolerance
