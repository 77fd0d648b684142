"""Loading every entrant and playing it briefly, so that a broken one costs seconds, once."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hn_agents.loading.sources import Source
from hn_env import InputError, Rules
from hn_env.seeds import stream
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.entrants.naming import distinct_names
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.executors import Executor
from hn_tournaments.execution.play_unit import Job, Runner, UnitBatch
from hn_tournaments.execution.probe import probe
from hn_tournaments.execution.referee import TRIAL_BIDS
from hn_tournaments.faults import Fault
from hn_tournaments.isolation.loading import Traits, check_rules
from hn_tournaments.schedule.blocks import Played
from hn_tournaments.schedule.units import ListedUnit
from hn_tournaments.settings import MAX_ENTRANTS
from hn_tournaments.stats.same_play import Probe

_SPARRING = ("random", "all-in", "pass", "half", "pacer")


@dataclass(frozen=True)
class Screening:
    """An entrant, and the reason why it can't play, if there is one."""

    entrant: Entrant
    verdict: Fault | None = None
    faults: int = 0
    log: bytes = b""
    loaded: bool = True
    found: Traits | None = None
    probe: Probe | None = field(default=None, compare=False, repr=False)


def sparring_job(
    entrant: Entrant, rules: Rules, seed: int, bids: int = TRIAL_BIDS, sample: bool = False
) -> Job[Played]:
    """About `bids` decisions for entrant 0, in every seat, among varied heuristics."""
    partners = [Entrant(name, Snapshot(Source("built-in", name))) for name in _SPARRING]
    blocks = max(1, bids // (rules.players * rules.deals * rules.lots))
    tables = np.random.default_rng(seed).integers(1, len(partners) + 1, (blocks, rules.players))
    tables[:, 0] = 0
    unit = ListedUnit("sparring", tables, repeats=1, duels=True)
    entrants = dict(enumerate([entrant, *partners]))
    names = [each.name for each in entrants.values()] if sample else None
    return Job(UnitBatch(unit, seed, True, names=names), entrants, rules, trial=True)


def _screen(
    runner: Runner,
    entrant: Entrant,
    named: bool,
    rules: Rules,
    seed: int,
    play: bool,
    probing: bool,
) -> list[Screening]:
    """The bots in an entrant's source. If it is `named`, there must be one, which has that name."""
    found = runner.discover(entrant, rules)
    log, bots = found.logs.get(0, b""), found.played or []
    verdict = found.out[1] if found.out else _refusal(runner, entrant, rules)
    if named and len(bots) > 1:
        names = ", ".join(bot.member for bot in bots[:8])
        advice = "Keep one, or start the other classes' names with _"
        verdict = Fault.cant_load(f"it holds {len(bots)} bots: {names}. {advice}")
    if verdict:
        runner.pool.end([entrant.key])
        return [Screening(entrant, verdict, log=log, loaded=False)]
    _refuse_a_crowd(len(bots))
    results = []
    for index, bot in enumerate(bots):
        each = replace(entrant, name=entrant.name if named else bot.name, index=index)
        screened = Screening(each, log=b"" if index else log, found=bot)
        if bot.flaw:
            screened = replace(screened, verdict=Fault.cant_load(bot.flaw), loaded=False)
        elif play and (each.snapshot.source.is_code or runner.isolates(each.snapshot)):
            screened = _spar(runner, screened, rules, seed)
        if probing and not screened.verdict:
            screened = replace(screened, probe=probe(runner, each, rules))
        results.append(screened)
    return results


def _refusal(runner: Runner, entrant: Entrant, rules: Rules) -> Fault | None:
    """Why a trained policy can't play under these rules, if it can't."""
    try:
        if not entrant.snapshot.source.is_code:
            check_rules(runner.load_here(entrant)[0], rules)
    except InputError as error:
        return Fault(f"can't play: {error}", kind="rules")
    return None


def _spar(runner: Runner, screened: Screening, rules: Rules, seed: int) -> Screening:
    outcome = runner.play(sparring_job(screened.entrant, rules, seed))
    screened = replace(screened, log=screened.log + outcome.logs.get(0, b""))
    if outcome.out:
        return replace(screened, verdict=outcome.out[1])
    assert outcome.played
    count = outcome.played.counts[0]
    if runner.setup.limits.clearly_too_faulty(count.faults, count.decisions):
        return replace(screened, verdict=count.as_reason(), faults=count.faults)
    return screened


def _unloaded(entry: Snapshot) -> Entrant:
    """Under the name that it has until its bots are known."""
    source = entry.source
    return Entrant(entry.name or source.member or source.trail[-1], entry)


def _refuse_a_crowd(entrants: int) -> None:
    if entrants > MAX_ENTRANTS:
        raise InputError(
            f"A tournament may have at most {MAX_ENTRANTS:,} entrants, built-ins included, and "
            f"this one has {entrants:,} or more."
        )


def screen(
    entries: Sequence[Snapshot],
    rules: Rules,
    seed: int,
    executor: Executor,
    play: bool = True,
    probing: bool = False,
    known: Mapping[Snapshot, list[Screening]] | None = None,
) -> list[list[Screening]]:
    """The bots of each entry, under names that are distinct across them all.

    The entries in `known` were screened before, and are not loaded again.
    """
    _refuse_a_crowd(len(entries))
    known, terms = known or {}, (rules, stream(seed, "screening"), play, probing)

    def task(entry: Snapshot) -> tuple[Any, ...]:
        return _unloaded(entry), entry.name is not None, *terms

    code = [task(e) for e in entries if e.source.is_code and e not in known]
    isolated: deque[list[Screening]] = deque()
    fewest = len(entries)
    for group in executor.map(_screen, code, len(code), ahead=len(code)):
        isolated.append(group)
        _refuse_a_crowd(fewest := fewest + len(group) - 1)

    def bots_of(entry: Snapshot) -> list[Screening]:
        if entry in known:
            return known[entry]
        if entry.source.is_code:
            return isolated.popleft()
        # What holds no user's code is looked at here, where its notices reach the user.
        return executor.here(_screen, *task(entry))

    groups = [bots_of(entry) for entry in entries]
    flat = [screened.entrant for group in groups for screened in group]
    _refuse_a_crowd(len(flat))
    sources = [entrant.snapshot.source for entrant in flat]
    trails = [() if source.kind in ("built-in", "object") else source.trail for source in sources]
    names = iter(distinct_names([entrant.name for entrant in flat], trails))
    return [
        [replace(each, entrant=replace(each.entrant, name=next(names))) for each in group]
        for group in groups
    ]


def only_bot(group: Sequence[Screening], role: str) -> Screening:
    """The one bot that an entrant was meant to be."""
    if len(group) > 1:
        names = ", ".join(screened.entrant.name for screened in group[:8])
        raise InputError(
            f"{role} must be one bot, and this holds {len(group)}: {names}. "
            "Name one, as in file.py:Class."
        )
    return group[0]
