"""Keeping entrants for a piece of work, and seeing that whoever is thrown out has earned it."""

import sys
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from hn_env import Rules, Tables
from hn_env.bot import BotSource
from hn_env.play.seating import Seating
from hn_env.seeds import stream
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.entrant_crew import EntrantCrew, EntrantOutError, Spent, blaming
from hn_tournaments.execution.interruption import Interruption
from hn_tournaments.faults import DisqualifiedError, Fault, RetryReason, StoppedError
from hn_tournaments.isolation.loading import Traits, traits_of
from hn_tournaments.isolation.pool import Key, ProcessPool, WorkerSetup
from hn_tournaments.isolation.process import BotProcess
from hn_tournaments.settings import Limits

Answer = TypeVar("Answer")
# From an entrant's number and how many seats it has, its crew.
Hire = Callable[[int, int], EntrantCrew]

# Enough to show a bot's mistakes and its speed, in about a second at the default limit.
TRIAL_BIDS = 600
# A shutdown signals one process after another. This long lets it reach the organiser.
_SHUTDOWN_SECONDS = 1.0
# Whatever its shape, one of our perceptrons in so few bytes keeps well within these limits.
_SMALL_POLICY_BYTES = 2**20
_AMPLE = {
    "load_seconds": 5,
    "hang_seconds": 5,
    "memory_mb": 512,
    "cpu_seconds": 5,
    "cpu_ms_per_bid": 0.25,
}


def _is_surely_within(limits: Limits, policy: Path) -> bool:
    """Such a policy is spared a process, which would cost more than all its bids."""
    small = policy.stat().st_size <= _SMALL_POLICY_BYTES
    return small and all(getattr(limits, name) >= least for name, least in _AMPLE.items())


@dataclass
class Attempt(Generic[Answer]):
    """What came of a piece of work: its result, or the entrant who ended it."""

    played: Answer | None = None
    out: tuple[int, Fault] | None = None
    logs: dict[int, bytes] = field(default_factory=dict)
    crews: dict[int, Spent] = field(default_factory=dict)
    retry_reason: RetryReason | None = None


class Referee:
    """A worker's bots. Nothing that it holds changes what a piece of work comes to."""

    def __init__(self, setup: WorkerSetup, interruption: Interruption | None = None) -> None:
        self.setup = setup
        self._interruption = interruption or Interruption()
        self.pool = ProcessPool(setup, self._interruption.is_due)
        self._here: dict[Snapshot, list[BotSource]] = {}
        # Of the bots that think in lumps, the seconds that the longest call takes for a row.
        self._lumps: dict[Key, float] = {}

    def close(self) -> None:
        self.pool.close()

    def isolates(self, snapshot: Snapshot) -> bool:
        """Whether it plays in a process of its own, where it is held to the limits."""
        setup = self.setup
        if setup.in_process:
            return snapshot.program
        if snapshot.copy and not snapshot.source.is_code:
            return not _is_surely_within(setup.limits, setup.copy_of(snapshot))
        return snapshot.source.is_code

    def load_here(self, entrant: Entrant) -> list[BotSource]:
        snapshot = entrant.snapshot
        if snapshot not in self._here:
            with self._keeping_stdout_clean():
                self._here[snapshot] = self.setup.loader(snapshot, apart=False)()
            if snapshot.source.kind == "policy":
                # Its warnings would name it after the folder of its private copy.
                vars(self._here[snapshot][0])["name"] = entrant.name
        return self._here[snapshot]

    def discover(self, entrant: Entrant, rules: Rules) -> Attempt[list[Traits]]:
        """The bots in an entrant's source."""

        def find(hire: Hire) -> list[Traits]:
            with blaming(0):
                if problem := entrant.snapshot.problem:
                    raise DisqualifiedError(Fault.cant_load(problem))
                if entrant.snapshot.source.is_code and self.isolates(entrant.snapshot):
                    return self.pool.get(entrant.key).found
                return traits_of(self.load_here(entrant))

        return self.conduct({0: entrant}, rules, 0, find, trial=True)

    def conduct(
        self,
        entrants: Mapping[int, Entrant],
        rules: Rules,
        seed: int,
        play: Callable[[Hire], Answer],
        trial: bool = False,
    ) -> Attempt[Answer]:
        """What `play` gives, with these entrants held to their limits.

        Where a verdict is in doubt, `play` is called again with fresh processes. A `trial` is a
        few matches, in which each call is timed and a bot has its whole allowance from the start.
        """
        retried: set[tuple[int, RetryReason]] = set()
        while (attempt := self._attempt(entrants, rules, seed, play, trial)).out:
            number, retry_reason = attempt.out[0], attempt.retry_reason
            if retry_reason is None or (number, retry_reason) in retried:
                return attempt
            if retry_reason is RetryReason.LUMPY and (
                trial or not self._is_lumpy(entrants[number], rules, seed)
            ):
                return attempt
            if retry_reason is RetryReason.SHUTDOWN:
                time.sleep(_SHUTDOWN_SECONDS)
            retried.add((number, retry_reason))
            # The others too, since they have seen some of the draws.
            self.pool.end([entrant.key for entrant in entrants.values()])
        for number, retry_reason in retried:
            if retry_reason is RetryReason.SHUTDOWN:
                raise StoppedError(
                    f"The process of {entrants[number].name} was told to end, as at a shutdown."
                )
        return attempt

    def _is_lumpy(self, entrant: Entrant, rules: Rules, seed: int) -> bool:
        """Whether it keeps to its allowance over a match, but takes more in some of the calls.

        Each call holds all of its seats, so in a large unit such a bot runs far ahead of its bank.
        """
        if entrant.key in self._lumps:
            return False
        matches = max(1, TRIAL_BIDS // (rules.players * rules.deals * rules.lots))

        def among_itself(hire: Hire) -> None:
            tables = Tables(rules, stream(seed, "pace"), np.arange(matches))
            seating = Seating(tables, np.zeros((matches, rules.players), np.int64), hire)
            while not tables.over:
                seating.step()

        # The first time, it may have tables to build or functions to compile.
        for _ in range(2):
            if (attempt := self.conduct({0: entrant}, rules, seed, among_itself, trial=True)).out:
                return False
        spent = attempt.crews[0]
        if lumpy := spent.seconds_a_bid <= self.setup.limits.cpu_ms_per_bid / 1000 < spent.lump:
            self._lumps[entrant.key] = spent.lump
        return lumpy

    def _attempt(
        self,
        entrants: Mapping[int, Entrant],
        rules: Rules,
        seed: int,
        play: Callable[[Hire], Answer],
        trial: bool,
    ) -> Attempt[Answer]:
        isolated = {n: e.key for n, e in entrants.items() if self.isolates(e.snapshot)}
        self.pool.make_room(set(isolated.values()))
        veterans = {n for n, key in isolated.items() if self.pool.has_played(key)}
        crews: list[EntrantCrew] = []

        def hire(number: int, seats: int) -> EntrantCrew:
            self._interruption.heed()
            key = entrants[number].key
            with blaming(number):
                bot = self._bot(entrants[number])
            if isinstance(bot, tuple):
                whole = rules.deals * rules.lots
                lump = whole * self.setup.limits.cpu_ms_per_bid / 1000 if trial else None
                lump = self._lumps.get(key, lump)
                bot[0].begin(0 if lump is None else seats * whole, lump or 0.0)
            crews.append(EntrantCrew(number, bot, rules, seats, stream(seed, "bot", number), trial))
            crews[-1].before_asking = self._interruption.heed
            return crews[-1]

        attempt: Attempt[Answer] = Attempt()
        try:
            with self._keeping_stdout_clean():
                played = play(hire)
            attempt.crews = {crew.entrant: crew.finish() for crew in crews}
            attempt.played = played
        except EntrantOutError as error:
            culprit = entrants[error.entrant]
            attempt.out = error.entrant, self.setup.tidy(error.fault, culprit.snapshot)
            if error.retry_reason is not RetryReason.LEFTOVERS or error.entrant in veterans:
                attempt.retry_reason = error.retry_reason
            self.pool.end([culprit.key])
        for crew in crews:
            crew.count.reword(partial(self.setup.tidy, snapshot=entrants[crew.entrant].snapshot))
        attempt.logs = {n: log for n, key in isolated.items() if (log := self.pool.take_log(key))}
        return attempt

    def _bot(self, entrant: Entrant) -> BotSource | tuple[BotProcess, int]:
        process = self.pool.get(entrant.key) if self.isolates(entrant.snapshot) else None
        bots = process.found if process else self.load_here(entrant)
        if entrant.index >= len(bots):
            raise DisqualifiedError(Fault.cant_load("its file no longer defines it"))
        return (process, entrant.index) if process else self.load_here(entrant)[entrant.index]

    def _keeping_stdout_clean(self) -> AbstractContextManager[object]:
        """What a bot in this process prints must not end up in a command's JSON."""
        return redirect_stdout(sys.stderr) if self.setup.in_process else nullcontext()
