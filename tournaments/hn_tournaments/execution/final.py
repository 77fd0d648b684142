"""A final: a round robin on fresh draws that goes on until its first places are settled."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from hn_env import InputError
from hn_env.errors import whole_number
from hn_env.seeds import settle_seed
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.launch import Progress, claim, new_store, opening_facts, play_out
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.results import Result
from hn_tournaments.settings import MAX_ENTRANTS, MAX_MATCHES, TournamentSettings
from hn_tournaments.storage.resume import same_run
from hn_tournaments.storage.sqlite import Facts, Store
from hn_tournaments.storage.stored_run import StoredRun

# The usual budget, as a multiple of `matches`. It makes five looks.
BUDGET_FACTOR = 16


def play_final(
    workspace: Workspace,
    entries: Sequence[Snapshot],
    settings: TournamentSettings,
    seed: int | None,
    folder: Path,
    *,
    places: int = 3,
    budget: int | None = None,
    contenders: Collection[str] | None = None,
    command: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Result:
    """Play until the first `places` among `contenders` are settled, or `budget` matches each.

    If this same final was interrupted in `folder`, it goes on. Anything else there is replaced.
    `command` has the words that repeat it, but for the seed.
    """
    if budget is None:
        budget = min(BUDGET_FACTOR * settings.matches, MAX_MATCHES)
    budget = whole_number("budget", budget, 1, MAX_MATCHES)
    settings = replace(settings, matches=min(settings.matches, budget))
    facts = opening_facts(workspace, entries, settings)
    facts["command"] = command
    facts["final"] = {
        "places": whole_number("places", places, 1, MAX_ENTRANTS),
        "budget": budget,
        "contenders": None if contenders is None else sorted(contenders),
    }
    claim(workspace, folder)
    executor = workspace.executor(entries, settings.limits)
    record = _interrupted(workspace, folder, facts, entries, settings, seed)
    record = record or StoredRun(new_store(workspace, folder, facts | {"seed": settle_seed(seed)}))
    return play_out(record, entries, executor, folder, progress)


def _interrupted(
    workspace: Workspace,
    folder: Path,
    facts: Facts,
    entries: Sequence[Snapshot],
    settings: TournamentSettings,
    seed: int | None,
) -> StoredRun | None:
    with suppress(InputError), ExitStack() as opened:
        record = StoredRun(opened.enter_context(closing(Store.open(folder))))
        alike = all(record.facts[name] == facts[name] for name in ("final", "sandbox"))
        if alike and not record.facts["finished"]:
            seed = record.seed if seed is None else seed
            record.entrants = same_run(record, settings, seed, entries)
            workspace.enter_context(opened.pop_all())
            return record
    return None
