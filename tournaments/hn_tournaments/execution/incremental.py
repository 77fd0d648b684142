"""Standings that are built up in parts: only the blocks that a change calls for are played.

Each update has a fresh seed, which is neither stored nor shown, so no draw is used twice.
"""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from hn_env import InputError, Rules
from hn_env.rules import RULES_VERSION
from hn_env.seeds import settle_seed, stream
from hn_env.view import Ints
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.executors import Executor
from hn_tournaments.execution.launch import Progress, by_name, opening_facts
from hn_tournaments.execution.main_loop import compile_engine, enrol, too_faulty
from hn_tournaments.execution.play_unit import Job, Runner
from hn_tournaments.execution.screening import Screening, screen
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.faults import Fault, FaultCount
from hn_tournaments.results import Result
from hn_tournaments.schedule.blocks import Blocks, Played
from hn_tournaments.schedule.designs import blocks_needed
from hn_tournaments.schedule.mending import Shape, mend
from hn_tournaments.schedule.units import GivenUnit
from hn_tournaments.settings import MAX_LOG, TournamentSettings
from hn_tournaments.stats.habits import no_habits
from hn_tournaments.stats.rows import leaderboard
from hn_tournaments.stats.tally import Tally
from hn_tournaments.storage.kept import Kept, label, load_kept
from hn_tournaments.storage.sqlite import FILE_NAME, Facts, Store
from hn_tournaments.storage.stored_run import StoredRun

# They are all in memory, at about a kilobyte each with their copies.
MAX_BLOCKS = 2_000_000


def update_standings(
    workspace: Workspace,
    entries: Sequence[Snapshot],
    settings: TournamentSettings,
    earlier: Path | None,
    out: Path,
    progress: Progress | None = None,
) -> Result:
    """Rank `entries`, keeping what can be kept of the standings in `earlier`.

    The store in `out`, which may be the same folder, is replaced only when the new one is whole.
    """
    _refuse_too_many_blocks(len(entries), settings)
    workspace.private += [out, earlier or out]
    kept = load_kept(earlier, settings, workspace.execution.sandbox) if earlier else None
    executor = workspace.executor(entries, settings.limits)
    update = _Update(entries, settings, kept, executor)
    for _ in update.steps():
        if progress:
            progress(update.standings)
    out.mkdir(parents=True, exist_ok=True)
    with Store.drafting(out / FILE_NAME) as store:
        update.write(store, opening_facts(workspace, entries, settings))
        return StoredRun(store).result()


def _refuse_too_many_blocks(entrants: int, settings: TournamentSettings) -> None:
    if settings.format == "duels":
        blocks = entrants * max(blocks_needed(settings), 2 * entrants)
    else:
        blocks = entrants * blocks_needed(settings) // settings.rules.players
    if blocks > MAX_BLOCKS:
        raise InputError(
            f"These standings would hold {blocks:,} blocks, and ones that are built up in parts "
            f"may hold {MAX_BLOCKS:,}. Ask for fewer matches, or set incremental = false."
        )


def _known(entries: Sequence[Snapshot], kept: Kept) -> dict[Snapshot, list[Screening]]:
    """The unchanged entries, with the verdicts that they had."""

    def as_before(entry: Snapshot, number: int) -> Screening:
        before = kept.entrants[number]
        entrant = replace(before, name=entry.name or before.name, snapshot=entry)
        verdict, faults = kept.out.get(number, (None, 0))
        log, probe = kept.logs.get(number, b""), kept.probes.get(number)
        return Screening(entrant, verdict, faults, log, probe=probe)

    numbers = {entry: kept.unchanged(entry) for entry in entries}
    return {e: [as_before(e, number) for number in own] for e, own in numbers.items() if own}


def _without_sums(blocks: Blocks, rules: Rules) -> Played:
    members = np.unique(blocks.lineups)
    return Played(members, blocks, no_habits(len(members), rules), [FaultCount() for _ in members])


def _keys(labels: Sequence[str], entrants: Sequence[Entrant]) -> list[str]:
    return [f"{name}/{entrant.index}" for name, entrant in zip(labels, entrants, strict=True)]


class _Update:
    """Today's entrants are numbered first, and then those of the kept blocks who have left."""

    def __init__(
        self,
        entries: Sequence[Snapshot],
        settings: TournamentSettings,
        kept: Kept | None,
        executor: Executor,
    ) -> None:
        self._settings, self._executor = settings, executor
        seed, rules = settle_seed(None), settings.rules
        self._seeds = (stream(seed, number) for number in count())
        known = _known(entries, kept) if kept else {}
        groups = screen(entries, rules, next(self._seeds), executor, probing=True, known=known)
        self._screened = by_name(groups)
        self._entrants = [each.entrant for each in self._screened]
        own = [entrant.snapshot for entrant in self._entrants]
        self._labels = [label(entry) for entry in own]
        self._keys = _keys(self._labels, self._entrants)
        self._counts = [FaultCount() for _ in own]
        self._habits = no_habits(len(own), rules)
        self._sample: dict[str, Any] | None = None
        blocks = Blocks.none(rules.players)
        if kept:
            blocks = self._inherit(kept, [entry in known for entry in own])
        self._inherited = ~np.isnan(blocks.outcomes[:, 0, 0])
        self._mend(blocks, kept.shape if kept else None)

    def _inherit(self, kept: Kept, unchanged: Sequence[bool]) -> Blocks:
        """Take the unchanged entrants' sums over. A changed one's blocks are to be played again."""
        keys_before = _keys(kept.labels, kept.entrants)
        self._keys = list(dict.fromkeys([*self._keys, *keys_before]))
        number_of = {key: number for number, key in enumerate(self._keys)}
        now = np.array([number_of[key] for key in keys_before], np.int64)
        same = np.isin(now, np.flatnonzero(unchanged))
        self._habits[now[same]] = kept.tally.habits[same]
        for before in np.flatnonzero(same).tolist():
            self._counts[now[before]] = kept.tally.counts[before]
        if same.all():
            self._sample = kept.sample
        kept.blocks.outcomes[~same[kept.blocks.lineups].all(axis=1)] = np.nan
        return replace(kept.blocks, lineups=now[kept.blocks.lineups])

    @property
    def _alive(self) -> Ints:
        return np.flatnonzero([each.verdict is None for each in self._screened])

    def _mend(self, blocks: Blocks, shape: Shape | None) -> None:
        plan = mend(blocks, shape, self._alive, self._keys, self._settings, next(self._seeds))
        self._plan, self._inherited = plan, np.append(self._inherited, False)[plan.origins]
        self._to_play = len(plan.unplayed)
        self._so_far = Tally(len(self._entrants), self._settings.rules, plan.duels)

    def steps(self) -> Iterator[None]:
        """Play what is missing, pausing after each unit of work."""
        limits = self._settings.limits
        while len(self._alive):
            out = yield from self._play_missing()
            if not (out := out or too_faulty(self._counts, limits, at_end=True)):
                return
            number, fault = out
            faults, self._counts[number] = self._counts[number].faults, FaultCount()
            self._screened[number] = replace(self._screened[number], verdict=fault, faults=faults)
            self._sample = None
            self._mend(self._plan.blocks, self._plan.shape)

    def _play_missing(self) -> Generator[None, None, tuple[int, Fault] | None]:
        """Returns who is to be disqualified and why, if anyone is."""
        plan = self._plan
        batches = plan.batches()
        tasks = len(batches)
        if not tasks and self._sample:
            return None
        compile_engine(self._settings.rules)
        # The sample match shows its draw, so it is played apart and doesn't count.
        shown = batches[0][:1] if batches else np.arange(1)
        jobs = chain(map(self._job, batches), [replace(self._job(shown), sample=True)])
        outcomes = self._executor.map(Runner.play, ((job,) for job in jobs), tasks)
        for rows, outcome in zip([*batches, None], outcomes, strict=True):
            for number, log in outcome.logs.items():
                each = self._screened[number]
                self._screened[number] = replace(each, log=(each.log + log)[: MAX_LOG + 1])
            if not (played := outcome.played):
                return outcome.out
            if rows is None:
                self._sample = played.sample
                break
            plan.blocks.outcomes[rows] = played.blocks.outcomes
            self._habits[played.members] += played.habits
            for number, faults in zip(played.members.tolist(), played.counts, strict=True):
                self._counts[number].add(faults)
            if out := too_faulty(self._counts, self._settings.limits, at_end=False):
                return out
            yield
        return None

    def _job(self, rows: Ints) -> Job:
        rules, seed = self._settings.rules, next(self._seeds)
        unit = GivenUnit(str(rows[0]), self._plan.blocks.lineups[rows])
        entrants = {number: self._entrants[number] for number in unit.members.tolist()}
        return Job(unit, entrants, rules, seed, self._plan.duels, Blocks.none(rules.players))

    @property
    def _kept_share(self) -> float:
        return float(self._inherited.sum() / max(len(self._inherited), 1))

    def standings(self) -> Result:
        """From the rounds that are complete."""
        plan, settings, tally = self._plan, self._settings, self._so_far
        unplayed = plan.unplayed
        for rows in plan.glimpses[tally.units :]:
            if len(unplayed) and unplayed[0] <= rows[-1]:
                break
            tally.add(_without_sums(plan.blocks.take(rows), settings.rules))
        tally.counts = self._counts
        names = [entrant.name for entrant in self._entrants]
        out = {n: (e.verdict, e.faults) for n, e in enumerate(self._screened) if e.verdict}
        return Result(
            settings.rules,
            None,
            tally.bids,
            leaderboard(tally, names, out, settings.rank_by),
            settings.format,
            settings.rank_by,
            plan.kind,
            1 - len(unplayed) / max(self._to_play, 1),
            finished=False,
            kept_share=self._kept_share,
        )

    def write(self, store: Store, facts: Facts) -> None:
        plan, alive, rules = self._plan, self._alive, self._settings.rules
        parts = {
            "rules_version": RULES_VERSION,
            "labels": self._labels,
            "shape": plan.shape and asdict(plan.shape),
            "kept_share": self._kept_share,
        }
        ending = {"units": len(plan.units), "sample": self._sample, "finished": True}
        store.set_facts(facts | {"parts": parts, "schedule": plan.kind, "duels": plan.duels})
        store.set_facts(ending)
        enrol(store, self._screened)
        for number, each in enumerate(self._screened):
            if each.probe is not None:
                store.put_probe(number, each.probe)
        for position, rows in enumerate(plan.units):
            played = _without_sums(plan.blocks.take(rows), rules)
            if not position:
                # Habits and faults are sums over all that a version has played.
                counts = [self._counts[number] for number in alive.tolist()]
                played = Played(alive, played.blocks, self._habits[alive], counts)
            store.put_unit(str(position), len(self._entrants) - len(alive), position, played)
