"""Opening a field: from what the user named to screened entrants, and workers to play them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from hn_tournaments.entrants.finding import EntrantLike
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.executors import Executor
from hn_tournaments.execution.screening import Screening, only_bot, screen
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.settings import TournamentSettings


@dataclass(frozen=True)
class Field:
    """The entrants of one run. None has been loaded until `screen` is called."""

    workspace: Workspace
    executor: Executor
    settings: TournamentSettings
    seed: int
    leads: Mapping[str, Sequence[Snapshot]]
    rest: Sequence[Snapshot]

    def screen(
        self,
        probing: bool = False,
        known: Mapping[Snapshot, list[Screening]] | None = None,
        apart: bool = False,
    ) -> list[Screening]:
        """The leads, and then the bots of the rest, in the order in which they were given.

        Those in `known` are not loaded again. Screened `apart`, a lead keeps its name even where
        one of the rest has it too.
        """
        leads, rules = [*chain.from_iterable(self.leads.values())], self.settings.rules
        groups = chain.from_iterable(
            screen(snapshots, rules, self.seed, self.executor, probing=probing, known=known)
            for snapshots in ([leads, self.rest] if apart else [[*leads, *self.rest]])
        )
        first = [
            only_bot([*chain.from_iterable(islice(groups, len(snapshots)))], role)
            for role, snapshots in self.leads.items()
        ]
        return [*first, *chain.from_iterable(groups)]


def open_field(
    workspace: Workspace,
    settings: TournamentSettings,
    seed: int,
    *,
    leads: Mapping[str, EntrantLike | Snapshot] | None = None,
    rest: Sequence[Snapshot] = (),
) -> Field:
    """Each of the `leads` must be one bot. Their keys are what an error calls them."""
    own = {
        role: [lead] if isinstance(lead, Snapshot) else workspace.intake.one(lead)
        for role, lead in (leads or {}).items()
    }
    executor = workspace.executor([*chain.from_iterable(own.values()), *rest], settings.limits)
    return Field(workspace, executor, settings, seed, own, rest)


def rivals(workspace: Workspace, given: Iterable[EntrantLike] | EntrantLike) -> list[Snapshot]:
    """Those given, or else the built-ins."""
    intake = workspace.intake
    return intake.many(given, baselines=False) or intake.many((), baselines=True)


def by_name(screened: Iterable[Screening]) -> list[Screening]:
    """So that the order in which the entrants were given changes nothing."""
    return sorted(screened, key=lambda each: each.entrant.name)
