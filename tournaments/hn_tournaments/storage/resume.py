"""Checking that a run being resumed is the run that was stored."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from hn_env import InputError
from hn_tournaments.entrants.intake import Entrant, Entry
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.settings import Settings
from hn_tournaments.storage.stored_run import Record


def _flat(settings: Settings, seed: int) -> dict[str, Any]:
    values = asdict(settings)
    return {**values.pop("rules"), **values.pop("limits"), **values, "seed": seed}


def _changed_settings(record: Record, settings: Settings, seed: int) -> Iterator[str]:
    before = _flat(record.settings, record.seed)
    for name, value in _flat(settings, seed).items():
        if value != before[name]:
            # The seed of an unfinished run is not shown.
            was = "another" if name == "seed" else before[name]
            yield f"{name} was {was}, and is now {value}"


def _identity(snapshot: Snapshot) -> tuple[Any, ...]:
    """The same for an entrant whose folder has been moved."""
    source = snapshot.source
    return source.kind, source.trail[-1], source.member, snapshot.digest


def same_run(
    record: Record, settings: Settings, seed: int, entries: Sequence[Entry]
) -> list[Entrant]:
    """The stored entrants, on this run's snapshots. Raises if anything has changed."""
    changes = list(_changed_settings(record, settings, seed))
    unclaimed = [entry.snapshot for entry in entries]
    now: dict[Snapshot, Snapshot] = {}
    for before in dict.fromkeys(entrant.snapshot for entrant in record.entrants):
        alike = [each for each in unclaimed if _identity(each) == _identity(before)]
        in_place = [each for each in unclaimed if each.source == before.source]
        if found := [each for each in in_place if each in alike] or in_place or alike:
            unclaimed.remove(now.setdefault(before, found[0]))
        if not found or found[0] not in alike:
            changes.append(f"{before.source.location} {'has changed' if found else 'is missing'}")
    if record.entrants:
        changes += [f"{snapshot.source.location} is new" for snapshot in unclaimed]
    if changes:
        listed = "".join(f"\n  {change}" for change in changes)
        raise InputError(f"Can't resume, because this is not the run that was stored:{listed}")
    return [replace(entrant, snapshot=now[entrant.snapshot]) for entrant in record.entrants]
