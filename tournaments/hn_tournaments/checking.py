"""Telling an author whether a bot is fit to enter."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from hn_env import Rules
from hn_env.rules import DECK, MAX_PLAYERS
from hn_env.seeds import settle_seed, stream
from hn_tournaments.entrants.intake import Entrant, EntrantLike, Entry
from hn_tournaments.execution.launch import start
from hn_tournaments.execution.play_unit import Outcome, Runner
from hn_tournaments.execution.screening import Screened, screen, sparring_job
from hn_tournaments.execution.session import Run
from hn_tournaments.faults import Fault
from hn_tournaments.results import RankedRow
from hn_tournaments.settings import Execution, Limits, Settings

CHECK_BIDS = 600
CHECK_MATCHES = 1_000
_SHOWN_LOG = 2_000
# A bot that is too slow, and took this many seconds at one table size, is spared the others.
_PATIENCE = 3


@dataclass(frozen=True)
class Finding:
    """One thing that was checked: `loads`, `legal`, `fast` or `reproducible`."""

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
    """The start of what it printed."""
    leaderboard: list[RankedRow] = field(default_factory=list)
    """Of a short tournament with the built-ins, if it passed."""

    @property
    def passed(self) -> bool:
        return all(finding.passed for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        rows = [row.to_dict() for row in self.leaderboard]
        return {**asdict(self), "leaderboard": rows, "passed": self.passed}


def _failure(check: str, fault: Fault, prefix: str = "") -> Finding:
    summary = prefix + fault.summary.removeprefix("can't load: ")
    return Finding(check, False, summary, fault.traceback, fault.view)


def _other_sizes(rules: Rules) -> Iterator[Rules]:
    for players in range(3, MAX_PLAYERS + 1):
        # Four players have no lots unless a card is held back.
        hold_back = max(min(rules.hold_back, DECK // players - 1), DECK % players == 0)
        deals = players if rules.deals == rules.players else rules.deals
        if players != rules.players:
            yield replace(rules, players=players, deals=deals, hold_back=int(hold_back))


def _problem(outcome: Outcome, rules: Rules) -> Finding | None:
    at = f"at {rules.players} players: "
    if outcome.out:
        fault = outcome.out[1]
        return _failure("fast" if fault.summary.startswith("too slow") else "legal", fault, at)
    assert outcome.played
    first = outcome.played.counts[0].first
    return _failure("legal", first, at) if first else None


def _examine(runner: Runner, screened: Screened, rules: Rules, seed: int) -> CheckReport:
    log = [screened.log]
    findings = (
        list(_findings(runner, screened.entrant, rules, seed, log)) if screened.loaded else []
    )
    loads = _failure("loads", screened.verdict) if screened.verdict else Finding("loads", True, "")
    printed = b"".join(log)[:_SHOWN_LOG].decode(errors="replace")
    return CheckReport(screened.entrant.name, [loads, *findings], printed)


def _findings(
    runner: Runner, entrant: Entrant, rules: Rules, seed: int, log: list[bytes]
) -> Iterator[Finding]:
    # A policy is made for its rules. The last run repeats the first, in a process that has played
    # other matches in between, so that both chance and memory show.
    others = list(_other_sizes(rules)) if entrant.snapshot.source.is_code else []
    outcomes = []
    for turn, each in enumerate([rules, *others, rules]):
        outcome = runner.play(sparring_job(entrant, each, stream(seed, each.players), CHECK_BIDS))
        log.append(outcome.logs.get(0, b""))
        if problem := _problem(outcome, each):
            yield problem
            return
        outcomes.append(outcome)
        if turn == 0:
            runner.pool.end([entrant.key])
            if outcome.cpu_seconds[0] > _PATIENCE and not (fast := _speed(outcomes, runner)).passed:
                yield fast
                return
    sizes = f"3 to {MAX_PLAYERS}" if others else rules.players
    yield Finding("legal", True, f"{_decisions(outcomes):,} decisions at {sizes} players")
    if runner.isolates(entrant.snapshot):
        yield _speed(outcomes, runner)
    same = outcomes[0].checksums[0] == outcomes[-1].checksums[0]
    differs = (
        "it bid differently on the same seed. Draw from self.rng, not from the clock or a "
        "generator of its own, and keep nothing from one match to the next"
    )
    yield Finding("reproducible", same, "the same bids on the same seed" if same else differs)


def _decisions(outcomes: Sequence[Outcome]) -> int:
    return sum(outcome.played.counts[0].decisions for outcome in outcomes if outcome.played)


def _seconds_a_bid(outcomes: Sequence[Outcome]) -> float:
    return sum(outcome.cpu_seconds[0] for outcome in outcomes) / _decisions(outcomes)


def _speed(outcomes: Sequence[Outcome], runner: Runner) -> Finding:
    used, allowed = 1000 * _seconds_a_bid(outcomes), runner.venue.limits.cpu_ms_per_bid
    # The system counts CPU time in hundredths of a second.
    shown = f"{used:.2f}" if used >= 0.01 else "under 0.01"
    return Finding("fast", used <= allowed, f"{shown} ms of CPU a bid, of {allowed:g} ms allowed")


def examine(
    run: Run, entries: Sequence[Entry], rules: Rules, limits: Limits, seed: int
) -> list[list[CheckReport]]:
    """A report on each bot of each entry."""
    executor = run.executor(entries, limits)
    groups = screen(entries, rules, seed, executor, play=False)
    arguments = [(screened, rules, seed) for group in groups for screened in group]
    reports = iter(list(executor.map(_examine, arguments, len(arguments), ahead=len(arguments))))
    executor.close()
    return [[next(reports) for _ in group] for group in groups]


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
    settings = Settings(rules or Rules(), matches=CHECK_MATCHES, limits=limits or Limits())
    seed = settle_seed(seed)
    with Run(Execution(None, sandbox, in_process)) as run:
        entries = run.intake.one(entrant)
        groups = examine(run, entries, settings.rules, settings.limits, seed)
        reports = [report for group in groups for report in group]
        if not all(report.passed for report in reports):
            return reports
        result = start(run, run.intake.many(entrant, True), settings, seed)
    return [replace(report, leaderboard=result.leaderboard) for report in reports]
