"""Taking up a stored run again."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from hn_tournaments.entrants.finding import EntrantLike
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.launch import claim
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.storage.resume import same_run
from hn_tournaments.storage.sqlite import Store
from hn_tournaments.storage.stored_run import StoredRun


def reopen(
    workspace: Workspace,
    folder: Path,
    entrants: Sequence[EntrantLike],
    chosen: dict[str, Any],
    seed: int | None,
) -> tuple[StoredRun, list[Snapshot]]:
    """The run in `folder` and its entries, if the entrants, settings and seed given are its own."""
    store = workspace.enter_context(closing(Store.open(folder)))
    claim(workspace, folder)
    record = StoredRun(store)
    settings = replace(record.settings, **chosen)
    if record.facts["sandbox"]:
        workspace.execution = replace(workspace.execution, sandbox=True)
        workspace.require_tools()
    if entrants:
        # Its own baselines, whatever built-ins have been added since.
        built_ins = [source.location for source, _ in record.entries if source.kind == "built-in"]
        # A run that took no hand-ins, as the first release's, goes on skipping them.
        unpack = any(source.within for source, _ in record.entries)
        entries = workspace.intake.many(entrants, settings.baselines and built_ins, unpack)
    else:
        entries = workspace.intake.again(record.entries)
    record.entrants = same_run(record, settings, record.seed if seed is None else seed, entries)
    return record, entries
