"""A final: a round robin on fresh draws that goes on until what matters is decided."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from hn_env import InputError
from hn_env.errors import whole_number
from hn_env.seeds import settle_seed
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.field import open_field
from hn_tournaments.execution.launch import Progress, claim, new_run, play_round_robin
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.results import Result
from hn_tournaments.schedule.designs import DESIGN
from hn_tournaments.settings import MAX_ENTRANTS, MAX_MATCHES, TournamentSettings
from hn_tournaments.storage.header import FinalTerms
from hn_tournaments.storage.resume import take_up
from hn_tournaments.storage.sqlite import Store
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
    ranks: Iterable[int] = (),
    beats: Iterable[str] = (),
    command: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Result:
    """Play until all is decided among `contenders`, or until each has played `budget` matches.

    That is who holds each of the first `places`, who is among the first n for each n of `ranks`,
    and who is above each entrant of `beats`.

    If this same final was interrupted in `folder`, it goes on, with the `ranks` and `beats` that it
    began with. Anything else there is replaced. `command` has the words that repeat it, but for
    the seed.
    """
    if budget is None:
        budget = min(BUDGET_FACTOR * settings.matches, MAX_MATCHES)
    terms = FinalTerms(
        whole_number("places", places, 1, MAX_ENTRANTS),
        whole_number("budget", budget, 1, MAX_MATCHES),
        None if contenders is None else sorted(contenders),
        sorted({whole_number("A rank", rank, 1, MAX_ENTRANTS) for rank in ranks}),
        sorted(set(beats)),
    )
    settings = replace(settings, matches=min(settings.matches, terms.budget))
    claim(workspace, folder)
    run = _interrupted(workspace, folder, terms, entries, settings, seed)
    field = open_field(workspace, settings, run.seed if run else settle_seed(seed), rest=entries)
    run = run or new_run(field, "final", folder, design=DESIGN, command=command, final=terms)
    return play_round_robin(field, run, folder, progress)


def _interrupted(
    workspace: Workspace,
    folder: Path,
    terms: FinalTerms,
    entries: Sequence[Snapshot],
    settings: TournamentSettings,
    seed: int | None,
) -> StoredRun | None:
    with suppress(InputError), ExitStack() as opened:
        run = StoredRun(opened.enter_context(closing(Store.open(folder))))
        header = run.header
        alike = (
            header.final and replace(header.final, ranks=terms.ranks, beats=terms.beats) == terms
        )
        if alike and header.sandbox == workspace.execution.sandbox and not header.finished:
            take_up(run, settings, run.seed if seed is None else seed, entries)
            workspace.enter_context(opened.pop_all())
            return run
    return None
