"""Telling an author whether a bot is fit to enter."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np

from hn_env import Rules, Tables
from hn_env.play.seating import Seating
from hn_env.rules import DECK, MAX_PLAYERS
from hn_env.seeds import settle_seed, stream
from hn_tournaments.entrants.finding import EntrantLike
from hn_tournaments.entrants.hand_ins import program_in
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.entrant_crew import Spent
from hn_tournaments.execution.launch import start
from hn_tournaments.execution.play_unit import Runner
from hn_tournaments.execution.referee import TRIAL_BIDS, Attempt, Hire
from hn_tournaments.execution.screening import Screening, screen, sparring_job
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.faults import DisqualifiedError, Fault
from hn_tournaments.logs import shown_log
from hn_tournaments.results import RankedRow, Result
from hn_tournaments.schedule.designs import GROUP, UNIT_BLOCKS
from hn_tournaments.settings import Execution, Limits, TournamentSettings

CHECK_MATCHES = 1_000
# A bot that is too slow is tried again, up to this many times, while it keeps getting quicker.
_RETRIALS, _QUICKER = 3, 0.75
# A plain bot gets no more seats at once than it can serve in these seconds.
_PATIENCE = 15


@dataclass(frozen=True)
class Finding:
    """One thing that was checked: `loads`, `legal`, `fast`, `reproducible` or `allowed`."""

    check: str
    passed: bool
    detail: str
    traceback: str = ""
    view: str = ""


@dataclass(frozen=True)
class CheckReport:
    """What was found of one bot. The checks stop at the first that makes the rest pointless."""

    name: str
    findings: list[Finding]
    log: str = ""
    """What it printed, without the middle if that is long."""
    leaderboard: list[RankedRow] = field(default_factory=list)
    """Of a short tournament with the built-ins, if it got that far."""
    notes: list[str] = field(default_factory=list)
    """What is allowed, and probably not what its author meant."""
    sample: dict[str, Any] | None = field(default=None, repr=False, compare=False)
    """A match that it played, as a replay's document."""
    program: str | None = field(default=None, repr=False)
    """Of a notebook, the code that was taken from its cells."""
    seconds_a_bid: float = field(default=0, repr=False, compare=False)
    """How long it keeps a table waiting, at work or asleep."""

    @property
    def passed(self) -> bool:
        return all(finding.passed for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        rows = [row.to_dict() for row in self.leaderboard]
        document = {**asdict(self), "leaderboard": rows, "passed": self.passed}
        del document["sample"], document["seconds_a_bid"]
        return document


def _failure(check: str, fault: Fault, prefix: str = "") -> Finding:
    summary = prefix + fault.summary.removeprefix("can't load: ")
    return Finding(check, False, summary, fault.traceback, fault.view)


def not_allowed(built_in: str, how: str) -> Finding:
    return Finding("allowed", False, f"This league forbids the built-in {built_in}, and {how}.")


def _other_sizes(rules: Rules) -> Iterator[Rules]:
    for players in range(3, MAX_PLAYERS + 1):
        # Four players have no lots unless a card is held back.
        hold_back = max(min(rules.hold_back, DECK // players - 1), DECK % players == 0)
        deals = players if rules.deals == rules.players else rules.deals
        if players != rules.players:
            yield replace(rules, players=players, deals=deals, hold_back=int(hold_back))


def _in_play(fault: Fault, where: str) -> Finding:
    return _failure("fast" if fault.kind == "slow" else "legal", fault, where)


@dataclass(frozen=True)
class _Asked:
    """How thorough an examination is. `examine` says what each means."""

    every_size: bool
    seats: int
    patience: float
    forbidden: Sequence[str]


class _FailedError(Exception):
    """Carries the finding that ends an examination."""


class _Examination:
    """The trials of one bot that has loaded."""

    def __init__(self, runner: Runner, screened: Screening, rules: Rules, seed: int) -> None:
        assert screened.found
        self._runner, self._rules, self._seed = runner, rules, seed
        self._entrant, self._batched = screened.entrant, screened.found.batched
        self._allowed = runner.setup.limits.cpu_ms_per_bid / 1000
        self._decisions = 0
        self.log = screened.log
        self.notes = [screened.found.hint] if screened.found.hint else []
        self.sample: dict[str, Any] | None = None
        self.wait = math.inf
        """The least that a bid has taken, at work or asleep, under the given rules."""

    def findings(self, asked: _Asked) -> list[Finding]:
        rules, patience = self._rules, asked.patience
        try:
            first = self._spar(rules)
            if self.wait > patience:
                # Once more, since the first may have paid for what it does only once.
                self._spar(rules)
            if self.wait > patience:
                return []
            pace = self._settled_pace(first)
            # The first trial is repeated in a process that has played other matches instead, so
            # that both chance and memory show.
            self._runner.pool.end([self._entrant.key])
            sizes = self._other_sizes(asked.every_size)
            again = self._spar(rules)
            self._refuse_use_of(asked.forbidden)
            self._crowd(asked.seats, min(first.lump, again.lump))
        except _FailedError as failed:
            return [failed.args[0]]
        findings = [Finding("legal", True, f"{self._decisions:,} decisions at {sizes} players")]
        if self._runner.isolates(self._entrant.snapshot):
            findings.append(self._speed(min(pace, again.seconds_a_bid)))
        same = first.checksum == again.checksum
        differs = (
            "it bid differently on the same seed. Draw from self.rng, not from the clock or a "
            "generator of its own, and keep nothing from one match to the next"
        )
        repeats = "the same bids on the same seed" if same else differs
        return [*findings, Finding("reproducible", same, repeats)]

    def _judge(self, attempt: Attempt[Any], where: str) -> Spent:
        self.log += attempt.logs.get(0, b"")
        if fault := attempt.out[1] if attempt.out else attempt.crews[0].count.first:
            raise _FailedError(_in_play(fault, where))
        self._decisions += attempt.crews[0].count.decisions
        return attempt.crews[0]

    def _spar(self, rules: Rules, retrial: int = 0) -> Spent:
        # What a batch bot spends on each call is spread over hundreds of rows in a tournament.
        bids = TRIAL_BIDS * 4**retrial if self._batched else TRIAL_BIDS
        seed, first = stream(self._seed, rules.players, retrial), not self._decisions
        outcome = self._runner.play(sparring_job(self._entrant, rules, seed, bids, first))
        if outcome.played and outcome.played.sample:
            self.sample = outcome.played.sample
        spent = self._judge(outcome, f"at {rules.players} players: ")
        if rules == self._rules:
            self.wait = min(self.wait, spent.taken / max(spent.count.decisions, 1))
        return spent

    def _settled_pace(self, first: Spent) -> float:
        """Its seconds a bid, without what it does only once, which its bank is there for."""
        pace, before = first.seconds_a_bid, float("inf")
        for retrial in range(1, _RETRIALS + 1):
            if self._allowed < pace < _QUICKER * before:
                before, pace = pace, self._spar(self._rules, retrial).seconds_a_bid
        if pace > self._allowed:
            raise _FailedError(self._speed(pace))
        return pace

    def _other_sizes(self, required: bool) -> str:
        """Try them, and say which sizes it has played at."""
        # A policy is made for its rules.
        if not self._entrant.snapshot.source.is_code:
            return str(self._rules.players)
        try:
            for rules in _other_sizes(self._rules):
                self._spar(rules)
        except _FailedError as failed:
            if required:
                raise
            self.notes.append(f"It would fail {failed.args[0].detail}")
            return str(self._rules.players)
        return f"3 to {MAX_PLAYERS}"

    def _refuse_use_of(self, forbidden: Sequence[str]) -> None:
        if not (forbidden and self._runner.isolates(self._entrant.snapshot)):
            return
        try:
            process = self._runner.pool.get(self._entrant.key)
            used = process.ask("uses", list(forbidden), answers=len(forbidden))
        except DisqualifiedError as error:
            raise _FailedError(_in_play(error.fault, "")) from None
        for name in compress(forbidden, used):
            raise _FailedError(
                not_allowed(name, "your bot has loaded it, or weights that came from it")
            )

    def _crowd(self, seats: int, lump: float) -> None:
        """Sell one lot at as many tables as a tournament gives it at once."""
        rules = self._rules
        if lump and not self._batched:
            seats = min(seats, int(_PATIENCE / lump))
        matches = max(1, seats // rules.players)

        def one_lot(hire: Hire) -> None:
            tables = Tables(rules, self._seed, np.arange(matches))
            Seating(tables, np.zeros((matches, rules.players), np.int64), hire).step()

        attempt = self._runner.conduct({0: self._entrant}, rules, self._seed, one_lot)
        where = f"with {matches * rules.players:,} seats at once, as in a tournament: "
        if attempt.out and attempt.out[1].kind == "memory" and not self._batched:
            self.notes.append(
                "A bot is built for each seat. Make anything large once, at the top of the file."
            )
        pace = self._judge(attempt, where).seconds_a_bid
        # Only if the larger batch has made each row dearer.
        if self._batched and _QUICKER * pace > lump and pace > self._allowed:
            raise _FailedError(self._speed(pace, where))

    def _speed(self, pace: float, where: str = "") -> Finding:
        # The system counts CPU time in hundredths of a second.
        shown = f"{1000 * pace:.2f}" if pace >= 1e-5 else "under 0.01"
        detail = f"{where}{shown} ms of CPU a bid, of {1000 * self._allowed:g} ms allowed"
        return Finding("fast", pace <= self._allowed, detail)


def _examine(
    runner: Runner, screened: Screening, rules: Rules, seed: int, asked: _Asked
) -> CheckReport:
    name = screened.entrant.name
    if screened.verdict:
        return CheckReport(name, [_failure("loads", screened.verdict)], shown_log(screened.log))
    trials = _Examination(runner, screened, rules, seed)
    findings = [Finding("loads", True, ""), *trials.findings(asked)]
    return CheckReport(
        name,
        findings,
        shown_log(trials.log),
        [],
        trials.notes,
        trials.sample,
        seconds_a_bid=trials.wait,
    )


def examine(
    workspace: Workspace,
    entries: Sequence[Snapshot],
    rules: Rules,
    limits: Limits,
    seed: int,
    every_size: bool = True,
    field: int = 2,
    patience: float = math.inf,
    forbidden: Sequence[str] = (),
) -> list[list[CheckReport]]:
    """A report on each bot of each entry.

    Without `every_size`, a fault at another table size is only a note. `field` is the fewest
    entrants that a bot will play among, which decides how many seats it may have at once. The
    check of a bot that takes over `patience` seconds a bid ends there, unfinished. A bot fails if
    it has loaded any of the `forbidden` built-ins.
    """
    executor = workspace.executor(entries, limits)
    groups = screen(entries, rules, seed, executor, play=False)
    # A group's unit may be twice as long as others.
    seats = UNIT_BLOCKS * rules.players**2 // min(max(field, 2), GROUP // 2)
    asked = _Asked(every_size, seats, patience, forbidden)
    arguments = [(each, rules, seed, asked) for group in groups for each in group]
    reports = iter(list(executor.map(_examine, arguments, len(arguments), ahead=len(arguments))))
    executor.close()
    programs = [program_in(workspace.scratch / e.copy) if e.copy else None for e in entries]
    return [
        [replace(next(reports), program=program) for _ in group]
        for group, program in zip(groups, programs, strict=True)
    ]


def _after_tournament(report: CheckReport, result: Result) -> CheckReport:
    """The tournament meets positions that the trials didn't, and a fault there counts too."""
    findings = report.findings
    for name, fault in result.first_faults.items():
        # It has a longer name there if it shares a built-in's.
        if name == report.name or name.startswith((f"{report.name} (", f"{report.name} #")):
            failure = _in_play(fault, "in the short tournament: ")
            findings = [failure if each.check == failure.check else each for each in findings]
    return replace(report, findings=findings, leaderboard=result.leaderboard)


def check(
    entrant: EntrantLike,
    *,
    rules: Rules | None = None,
    seed: int | None = None,
    limits: Limits | None = None,
    sandbox: bool = False,
    in_process: bool = False,
) -> list[CheckReport]:
    """A report on each bot of an entrant, as `hn check` gives it."""
    settings = TournamentSettings(
        rules or Rules(), matches=CHECK_MATCHES, limits=limits or Limits()
    )
    seed = settle_seed(seed)
    with Workspace(Execution(None, sandbox, in_process)) as workspace:
        entries = workspace.intake.one(entrant)
        groups = examine(workspace, entries, settings.rules, settings.limits, seed)
        reports = [
            replace(report, notes=[*workspace.intake.notes.get(entry.source, ()), *report.notes])
            for entry, group in zip(entries, groups, strict=True)
            for report in group
        ]
        if not all(report.passed for report in reports):
            return reports
        result = start(workspace, workspace.intake.many(entrant, True), settings, seed)
    return [_after_tournament(report, result) for report in reports]
