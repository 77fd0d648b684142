"""Incremental standings: only the blocks that a change calls for are played.

Each update has a fresh seed, which is neither stored nor shown, so no draw is used twice.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from hn_env import InputError, Rules
from hn_env.rules import RULES_VERSION
from hn_env.seeds import settle_seed, stream
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.field import by_name, open_field
from hn_tournaments.execution.launch import Progress, enrol, new_run
from hn_tournaments.execution.main_loop import Work, play
from hn_tournaments.execution.play_unit import UnitBatch
from hn_tournaments.execution.referee import Attempt
from hn_tournaments.execution.screening import Screening
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.faults import Fault, FaultCount
from hn_tournaments.results import Result
from hn_tournaments.schedule.blocks import Blocks, Played
from hn_tournaments.schedule.designs import blocks_needed
from hn_tournaments.schedule.mending import Shape, mend
from hn_tournaments.settings import TournamentSettings
from hn_tournaments.stats.habits import no_habits
from hn_tournaments.storage.header import IncrementalState
from hn_tournaments.storage.kept import Kept, label, load_kept
from hn_tournaments.storage.sqlite import FILE_NAME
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
    field = open_field(workspace, settings, settle_seed(None), rest=entries)
    known = _known(entries, kept) if kept else {}
    screened = by_name(field.screen(probing=True, known=known))
    enrol(run := new_run(field, "incremental"), screened)
    unchanged = [entrant.snapshot in known for entrant in run.entrants]
    work = _MendingWork(run, field.seed, kept, unchanged)
    for _ in play(work, field.executor):
        if progress:
            progress(work.standings)
    with run.store.transaction():
        for number, each in enumerate(screened):
            if each.probe is not None:
                run.store.put_probe(number, each.probe)
        work.finish()
    out.mkdir(parents=True, exist_ok=True)
    run.store.copy_to(out / FILE_NAME)
    return run.result()


def _refuse_too_many_blocks(entrants: int, settings: TournamentSettings) -> None:
    if settings.format == "duels":
        blocks = entrants * max(blocks_needed(settings), 2 * entrants)
    else:
        blocks = entrants * blocks_needed(settings) // settings.rules.players
    if blocks > MAX_BLOCKS:
        raise InputError(
            f"These standings would hold {blocks:,} blocks, and incremental ones "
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


class _MendingWork(Work[Played]):
    """A mended schedule's blocks are held in memory, since a round is tallied only as a whole.

    Today's entrants are numbered first, and then those of the kept blocks who have left.
    """

    def __init__(
        self, run: StoredRun, seed: int, kept: Kept | None, unchanged: Sequence[bool]
    ) -> None:
        self._run = run
        self.settings, self.entrants, self.out = run.settings, run.entrants, run.out
        self._seeds = (stream(seed, number) for number in count())
        self._labels = [label(entrant.snapshot) for entrant in run.entrants]
        self._keys = _keys(self._labels, run.entrants)
        self._counts = [FaultCount() for _ in run.entrants]
        self._habits = no_habits(len(run.entrants), run.settings.rules)
        blocks = self._inherit(kept, unchanged) if kept else Blocks.none(run.settings.rules.players)
        self._inherited = ~np.isnan(blocks.outcomes[:, 0, 0])
        self._mend(blocks, kept.shape if kept else None)

    def _inherit(self, kept: Kept, unchanged: Sequence[bool]) -> Blocks:
        """Take the unchanged entrants' sums over. A changed one's blocks are to be played again."""
        keys_before = _keys(kept.labels, kept.entrants)
        self._keys = list(dict.fromkeys([*self._keys, *keys_before]))
        number_of = {key: number for number, key in enumerate(self._keys)}
        now = np.array([number_of[key] for key in keys_before], np.int64)
        same = np.isin(now, np.flatnonzero(unchanged))
        self._habits[now[same]] = kept.sums.habits[same]
        for before in np.flatnonzero(same).tolist():
            self._counts[now[before]] = kept.sums.counts[before]
        if same.all() and [self._run.names[n] for n in now] == [e.name for e in kept.entrants]:
            self._run.update(sample=kept.sample)
        kept.blocks.outcomes[~same[kept.blocks.lineups].all(axis=1)] = np.nan
        return replace(kept.blocks, lineups=now[kept.blocks.lineups])

    def _mend(self, blocks: Blocks, shape: Shape | None) -> None:
        run = self._run
        schedule = mend(blocks, shape, run.alive(), self._keys, self.settings, next(self._seeds))
        self._schedule, self._to_play = schedule, len(schedule.unplayed)
        self._inherited = np.append(self._inherited, False)[schedule.origins]
        kept_share = float(self._inherited.sum() / max(len(self._inherited), 1))
        state = IncrementalState(RULES_VERSION, self._labels, schedule.shape, kept_share)
        run.update(schedule=schedule.kind, duels=schedule.duels, incremental=state)
        run.tally = run.empty_tally()

    @property
    def counts(self) -> Sequence[FaultCount]:
        return self._counts

    def batches(self) -> tuple[list[UnitBatch], int]:
        run, schedule = self._run, self._schedule
        units = list(schedule.units(run.alive()))
        batches = [UnitBatch(unit, next(self._seeds), schedule.duels) for unit in units]
        if len(run.alive()) and (units or not run.header.sample):
            # The sample match shows its draw, so it is played apart and doesn't count.
            shown = schedule.unit(units[0].rows[:1] if units else np.arange(1))
            batches.append(UnitBatch(shown, next(self._seeds), schedule.duels, names=run.names))
        self._awaited = len(units)
        return batches, len(units)

    def take(self, attempt: Attempt[Played]) -> None:
        with self._run.store.transaction():
            self._run.store.add_logs(attempt.logs)
        if not (played := attempt.played):
            return
        if not self._awaited:
            self._run.update(sample=played.sample)
            return
        self._awaited -= 1
        self._schedule.fill(played.blocks)
        self._habits[played.members] += played.habits
        for number, faults in zip(played.members.tolist(), played.counts, strict=True):
            self._counts[number].add(faults)

    def leave_out(self, entrant: int, fault: Fault) -> None:
        self._run.disqualify(entrant, fault, self._counts[entrant].faults)
        self._run.update(sample=None)
        self._counts[entrant] = FaultCount()
        self._mend(self._schedule.blocks, self._schedule.shape)

    def standings(self) -> Result:
        """From the rounds that are complete."""
        schedule, tally, unplayed = self._schedule, self._run.tally, self._schedule.unplayed
        for rows in schedule.glimpses[tally.units :]:
            if len(unplayed) and unplayed[0] <= rows[-1]:
                break
            tally.add(_without_sums(schedule.blocks.take(rows), self.settings.rules))
        tally.counts = self._counts
        return replace(self._run.standings(), progress=1 - len(unplayed) / max(self._to_play, 1))

    def finish(self) -> None:
        """Store the blocks."""
        run, schedule, alive = self._run, self._schedule, self._run.alive()
        run.tally = run.empty_tally()
        for position, rows in enumerate(schedule.stored):
            played = _without_sums(schedule.blocks.take(rows), self.settings.rules)
            if not position:
                # Habits and faults are sums over all that a version has played.
                counts = [self._counts[number] for number in alive.tolist()]
                played = Played(alive, played.blocks, self._habits[alive], counts)
            run.store.put_unit(str(position), run.epoch, position, played)
            run.tally.add(played)
        run.update(units=len(schedule.stored), finished=True)
