"""Checking that a run being resumed is the run that was stored."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from hn_agents.loading.sources import Source
from hn_env import InputError
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.old_releases import same_surroundings, todays_digest
from hn_tournaments.settings import TournamentSettings
from hn_tournaments.storage.stored_run import StoredRun


def _flat(settings: TournamentSettings, seed: int) -> dict[str, Any]:
    values = asdict(settings)
    return {**values.pop("rules"), **values.pop("limits"), **values, "seed": seed}


def _changed_settings(run: StoredRun, settings: TournamentSettings, seed: int) -> Iterator[str]:
    before = _flat(run.settings, run.seed)
    for name, value in _flat(settings, seed).items():
        if value != before[name]:
            # The seed of an unfinished run is not shown.
            was = "another" if name == "seed" else before[name]
            yield f"{name} was {was}, and is now {value}"


def _called(source: Source) -> tuple[Any, ...]:
    return source.kind, source.trail[-1], source.member


def _changed_field(run: StoredRun, snapshots: Sequence[Snapshot]) -> Iterator[str]:
    """A run that stopped while it was screening has stored only who was named."""
    before, now = ([each.source for each in field] for field in (run.header.entries, snapshots))
    for these, others, change in ((before, now, "is missing"), (now, before, "is new")):
        known = set(map(_called, others))
        yield from (f"{each.location} {change}" for each in these if _called(each) not in known)


def _identity(snapshot: Snapshot) -> tuple[Any, ...]:
    """The same for an entrant whose folder has been moved."""
    return *_called(snapshot.source), todays_digest(snapshot.digest)


def _is_same(before: Snapshot, now: Snapshot) -> bool:
    alike = _identity(before) == _identity(now)
    return alike and same_surroundings(before.surroundings, now.surroundings)


def _change(before: Snapshot, now: Snapshot) -> str:
    if _identity(before) != _identity(now):
        return "has changed"
    if before.source.kind == "object":
        return "has changed, or a global or a closure that it uses has"
    return "uses a module or data beside it that has changed"


def _roles(snapshot: Snapshot) -> dict[str, Any]:
    """What is not to be found from its files alone."""
    return {"family": snapshot.family, "baseline": snapshot.baseline}


def take_up(
    run: StoredRun, settings: TournamentSettings, seed: int, entries: Sequence[Snapshot]
) -> None:
    """Put the stored entrants on today's snapshots. Raises if anything has changed."""
    changes = list(_changed_settings(run, settings, seed))
    unclaimed = list(entries)
    now: dict[Snapshot, Snapshot] = {}
    for before in dict.fromkeys(entrant.snapshot for entrant in run.entrants):
        alike = [each for each in unclaimed if _is_same(before, each)]
        in_place = [each for each in unclaimed if each.source == before.source]
        if found := [each for each in in_place if each in alike] or in_place or alike:
            unclaimed.remove(now.setdefault(before, found[0]))
        if not found or found[0] not in alike:
            change = _change(before, found[0]) if found else "is missing"
            changes.append(f"{before.source.location} {change}")
    if run.entrants:
        changes += [f"{snapshot.source.location} is new" for snapshot in unclaimed]
    else:
        changes += _changed_field(run, unclaimed)
    if changes:
        listed = "".join(f"\n  {change}" for change in changes)
        raise InputError(f"Can't resume, because this is not the run that was stored:{listed}")
    entrants = [
        replace(entrant, snapshot=replace(now[entrant.snapshot], **_roles(entrant.snapshot)))
        for entrant in run.entrants
    ]
    run.header = replace(run.header, entrants=entrants)
