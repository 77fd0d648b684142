"""What a league's earlier standings hand on to the next: verdicts, sums and blocks."""

from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from hn_env.rules import RULES_VERSION
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.schedule.blocks import Blocks
from hn_tournaments.schedule.mending import Shape
from hn_tournaments.settings import TournamentSettings
from hn_tournaments.storage.sqlite import FILE_NAME, DamagedStoreError, Store
from hn_tournaments.storage.stored_run import StoredRun


def label(entry: Snapshot) -> str:
    """What an entry is known by from one version to the next."""
    source = entry.source
    return (
        f"name/{entry.name}" if entry.name else f"{source.kind}/{source.location}:{source.member}"
    )


def _contents(snapshot: Snapshot) -> tuple[Any, ...]:
    return snapshot.source.kind, snapshot.source.member, snapshot.digest


class Kept:
    """Standings in parts, read whole. Its entrants have the numbers that they had there."""

    def __init__(self, record: StoredRun) -> None:
        parts = record.facts["parts"]
        self.entrants, self.out, self.tally = record.entrants, record.out, record.tally
        self.labels: list[str] = parts["labels"]
        self.shape = Shape(**parts["shape"]) if parts["shape"] else None
        self.sample = record.facts["sample"]
        self.logs, self.probes = record.store.logs(), record.store.probes()
        self.blocks = Blocks.none(record.settings.rules.players).join(*record.blocks())
        self._numbers = defaultdict(list)
        for number, name in enumerate(self.labels):
            self._numbers[name].append(number)

    def unchanged(self, snapshot: Snapshot) -> list[int]:
        """The snapshot's bots, if it is still what it was."""
        return [
            number
            for number in self._numbers[label(snapshot)]
            if snapshot.digest and _contents(self.entrants[number].snapshot) == _contents(snapshot)
        ]


def load_kept(folder: Path, settings: TournamentSettings, sandbox: bool) -> Kept | None:
    """None unless `folder` holds whole standings in parts that were played on these terms.

    Any other run has shown its seed, so none of its draws may stay in use.
    """
    if not (folder / FILE_NAME).exists():
        return None
    try:
        with closing(Store.open(folder)) as store, store.reading():
            parts = store.facts().get("parts")
            if not parts or parts["rules_version"] != RULES_VERSION:
                return None
            record = StoredRun(store)
            # Neither of these changes a match.
            terms = replace(record.settings, rank_by=settings.rank_by, baselines=settings.baselines)
            alike = terms == settings and record.facts["sandbox"] >= sandbox
            return Kept(record) if alike else None
    except DamagedStoreError:
        return None
