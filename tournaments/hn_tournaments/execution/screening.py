"""Loading every entrant and playing it briefly, so that a broken one costs seconds, once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hn_agents.loading.sources import Source
from hn_env import InputError, Rules
from hn_env.seeds import stream
from hn_tournaments.entrants.intake import Entrant, Entry, distinct_names
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.executors import Executor
from hn_tournaments.execution.play_unit import Job, Runner
from hn_tournaments.faults import DisqualifiedError, Fault
from hn_tournaments.isolation.order import check_rules
from hn_tournaments.schedule.blocks import Blocks
from hn_tournaments.schedule.units import ListedUnit
from hn_tournaments.settings import MAX_ENTRANTS

SCREENING_BIDS = 600
_SPARRING = ("random", "all-in", "pass", "half", "pacer")


@dataclass(frozen=True)
class Screened:
    """An entrant, and the reason why it can't play, if there is one."""

    entrant: Entrant
    verdict: Fault | None = None
    faults: int = 0
    log: bytes = b""
    loaded: bool = True


def sparring_job(entrant: Entrant, rules: Rules, seed: int, bids: int) -> Job:
    """About `bids` decisions for entrant 0, in every seat, among varied heuristics."""
    partners = [Entrant(name, Snapshot(Source("built-in", name))) for name in _SPARRING]
    blocks = max(1, bids // (rules.players * rules.deals * rules.lots))
    tables = np.random.default_rng(seed).integers(1, len(partners) + 1, (blocks, rules.players))
    tables[:, 0] = 0
    unit = ListedUnit("sparring", tables, repeats=1, duels=True)
    entrants = dict(enumerate([entrant, *partners]))
    return Job(unit, entrants, rules, seed, True, Blocks.none(rules.players))


def _screen(runner: Runner, entry: Entry, rules: Rules, seed: int, play: bool) -> list[Screened]:
    snapshot = entry.snapshot
    source = snapshot.source
    try:
        bots = runner.discover(snapshot)
        if not source.is_code:
            check_rules(runner.load_here(snapshot)[0], rules)
    except (DisqualifiedError, InputError) as error:
        if isinstance(error, InputError) and source.is_code:
            raise
        runner.pool.end([(snapshot, 0)])
        fault = (
            error.fault if isinstance(error, DisqualifiedError) else Fault(f"can't play: {error}")
        )
        entrant = Entrant(entry.name or source.member or source.trail[-1], snapshot)
        return [Screened(entrant, fault, log=runner.pool.take_log(entrant.key), loaded=False)]
    results = []
    for index, bot in enumerate(bots):
        screened = Screened(Entrant(entry.name or bot.name, snapshot, index))
        if bot.flaw:
            screened = replace(screened, verdict=Fault(f"can't load: {bot.flaw}"), loaded=False)
        elif play and source.is_code:
            screened = _spar(runner, screened, rules, seed)
        results.append(screened)
    return results


def _spar(runner: Runner, screened: Screened, rules: Rules, seed: int) -> Screened:
    outcome = runner.play(sparring_job(screened.entrant, rules, seed, SCREENING_BIDS))
    screened = replace(screened, log=outcome.logs.get(0, b""))
    if outcome.out:
        return replace(screened, verdict=outcome.out[1])
    assert outcome.played
    count = outcome.played.counts[0]
    if runner.venue.limits.clearly_too_faulty(count.faults, count.decisions):
        return replace(screened, verdict=count.as_reason(), faults=count.faults)
    return screened


def screen(
    entries: Sequence[Entry], rules: Rules, seed: int, executor: Executor, play: bool = True
) -> list[list[Screened]]:
    """The bots of each entry, under names that are distinct across them all."""
    arguments = [(entry, rules, stream(seed, "screening"), play) for entry in entries]
    code = [each for each in arguments if each[0].snapshot.source.is_code]
    isolated = iter(list(executor.map(_screen, code, len(code), ahead=len(code))))
    # What holds no user's code is looked at here, where its notices reach the user.
    groups = [
        next(isolated) if each[0].snapshot.source.is_code else _screen(executor.local, *each)
        for each in arguments
    ]
    flat = [screened.entrant for group in groups for screened in group]
    if len(flat) > MAX_ENTRANTS:
        raise InputError(f"A tournament may have at most {MAX_ENTRANTS:,} entrants.")
    sources = [entrant.snapshot.source for entrant in flat]
    trails = [() if source.kind in ("built-in", "object") else source.trail for source in sources]
    names = iter(distinct_names([entrant.name for entrant in flat], trails))
    return [
        [replace(each, entrant=replace(each.entrant, name=next(names))) for each in group]
        for group in groups
    ]


def only_bot(group: Sequence[Screened], role: str) -> Screened:
    """The one bot that an entrant was meant to be."""
    if len(group) > 1:
        names = ", ".join(screened.entrant.name for screened in group[:8])
        raise InputError(
            f"{role} must be one bot, and this holds {len(group)}: {names}. "
            "Name one, as in file.py:Class."
        )
    return group[0]
