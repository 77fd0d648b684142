"""What a league's earlier standings hand on to the next: verdicts, sums and blocks."""

from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from hn_env.rules import RULES_VERSION
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.schedule.blocks import Blocks
from hn_tournaments.settings import TournamentSettings
from hn_tournaments.stats.tally import Tally
from hn_tournaments.storage.header import Header, IncrementalState
from hn_tournaments.storage.sqlite import FILE_NAME, DamagedStoreError, Store


def label(entry: Snapshot) -> str:
    """What an entry is known by from one version to the next."""
    source, name = entry.source, entry.key or entry.name
    return f"name/{name}" if name else f"{source.kind}/{source.location}:{source.member}"


def _contents(snapshot: Snapshot) -> tuple[Any, ...]:
    return snapshot.source.kind, snapshot.source.member, snapshot.digest


class Kept:
    """Incremental standings, read whole. Their entrants have the numbers that they had there."""

    def __init__(self, store: Store, header: Header, state: IncrementalState) -> None:
        self.entrants, self.out = header.entrants, store.disqualified()
        self.labels, self.shape, self.sample = state.labels, state.shape, header.sample
        self.logs, self.probes = store.logs(), store.probes()
        rules, units = header.settings.rules, list(store.units(len(self.out)))
        if len(units) != header.units:
            raise ValueError("some of its matches are missing")
        self.blocks = Blocks.none(rules.players).join(*(played.blocks for played in units))
        self.sums = Tally(len(self.entrants), rules, header.duels)
        """Of the habits and the faults alone."""
        for played in units:
            self.sums.add_habits_and_faults(played)
        withdrawn = [number for number, (fault, _) in self.out.items() if fault.kind == "withdrawn"]
        self._numbers = defaultdict(list)
        for number, name in enumerate(self.labels):
            if number not in withdrawn:
                self._numbers[name].append(number)

    def unchanged(self, snapshot: Snapshot) -> list[int]:
        """The snapshot's bots, if it is still what it was."""
        return [
            number
            for number in self._numbers[label(snapshot)]
            if snapshot.digest and _contents(self.entrants[number].snapshot) == _contents(snapshot)
        ]


def load_kept(folder: Path, settings: TournamentSettings, sandbox: bool) -> Kept | None:
    """None unless `folder` holds whole incremental standings that were played on these terms.

    Any other run has shown its seed, so none of its draws may stay in use.
    """
    if not (folder / FILE_NAME).exists():
        return None
    try:
        with closing(Store.open(folder)) as store, store.reading():
            header = Header.from_dict(store.facts())
            if not (state := header.incremental) or state.rules_version != RULES_VERSION:
                return None
            # Neither of these changes a match.
            terms = replace(header.settings, rank_by=settings.rank_by, baselines=settings.baselines)
            alike = terms == settings and header.sandbox >= sandbox
            return Kept(store, header, state) if alike else None
    except DamagedStoreError:
        return None
