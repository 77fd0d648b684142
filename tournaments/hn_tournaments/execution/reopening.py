"""Taking up a stored run again."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from hn_tournaments.entrants.finding import EntrantLike
from hn_tournaments.execution.field import Field, open_field
from hn_tournaments.execution.launch import claim
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.storage.resume import take_up
from hn_tournaments.storage.sqlite import Store
from hn_tournaments.storage.stored_run import StoredRun


def reopen(
    workspace: Workspace,
    folder: Path,
    entrants: Sequence[EntrantLike],
    chosen: dict[str, Any],
    seed: int | None,
) -> tuple[Field, StoredRun]:
    """The run in `folder` and its field, if the entrants, settings and seed given are its own."""
    store = workspace.enter_context(closing(Store.open(folder)))
    claim(workspace, folder)
    run = StoredRun(store)
    settings, stored = replace(run.settings, **chosen), run.header.entries
    if run.header.sandbox:
        workspace.execution = replace(workspace.execution, sandbox=True)
        workspace.require_tools()
    if entrants:
        # Its own baselines, whatever built-ins have been added since.
        built_ins = [each.source.location for each in stored if each.source.kind == "built-in"]
        # A run that took no hand-ins, as the first release's, goes on skipping them.
        unpack = any(each.source.within for each in stored)
        entries = workspace.intake.many(entrants, settings.baselines and built_ins, unpack)
    else:
        entries = workspace.intake.again([(each.source, each.name) for each in stored])
    take_up(run, settings, run.seed if seed is None else seed, entries)
    return open_field(workspace, settings, run.seed, rest=entries), run
