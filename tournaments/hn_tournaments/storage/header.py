"""What a stored run is, and how far it has got: the table `facts` of `results.sqlite`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from hn_agents.loading.sources import Source
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.schedule.mending import Shape
from hn_tournaments.settings import TournamentSettings

# A `study` is a run that lives only as long as the call that plays it, such as a duel.
RunKind = Literal["tournament", "final", "incremental", "evolution", "study"]


@dataclass(frozen=True)
class FinalTerms:
    """What a final is to decide, and how long it may take."""

    places: int
    budget: int
    contenders: Sequence[str] | None
    """None for everybody."""
    ranks: Sequence[int] = ()
    """For each of these numbers, whether a contender is among so many of the first."""
    beats: Sequence[str] = ()
    """For each of these entrants, whether a contender is above it."""


@dataclass(frozen=True)
class IncrementalState:
    """What the next update of incremental standings needs, in order to keep their blocks."""

    rules_version: int
    labels: Sequence[str]
    """What each entrant is known by from one version to the next."""
    shape: Shape | None
    kept_share: float

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "IncrementalState":
        return cls(**{**values, "shape": values["shape"] and Shape(**values["shape"])})


@dataclass(frozen=True)
class Header:
    """Each field has its default until the run gets that far, or if the run has no use for it."""

    kind: RunKind
    settings: TournamentSettings
    seed: int | None
    """Incremental standings keep none."""
    design: int | None = None
    """The `DESIGN` of its round robin, if it is one."""
    sandbox: bool = False
    in_process: bool = False
    entries: Sequence[Snapshot] = ()
    """The source and the name of each entry that was given."""
    arguments: Sequence[str] | None = None
    """The entrants, as `hn tournament` would be given them."""
    command: Sequence[str] | None = None
    """The words that repeat a run which is no `hn tournament`, but for the seed."""
    final: FinalTerms | None = None
    incremental: IncrementalState | None = None
    laps: Sequence[int] | None = None
    """Of each mix of an evolution, once they are known."""
    entrants: Sequence[Entrant] = ()
    screened_out: int = 0
    same_play: Sequence[dict[str, Any]] = ()
    near_copies: Sequence[dict[str, Any]] = ()
    schedule: str = "screening"
    duels: bool = False
    units: int = 0
    looks: Sequence[int] = ()
    """The numbers of units after which it may stop early."""
    sample: dict[str, Any] | None = None
    finished: bool = False

    @classmethod
    def from_dict(cls, facts: dict[str, Any]) -> "Header":
        values = {each.name: facts[each.name] for each in fields(cls) if each.name in facts}
        for name, read in _READERS.items():
            if values.get(name) is not None:
                values[name] = read(values[name])
        header = cls(**values)
        if header.kind not in get_args(RunKind):
            raise ValueError(f"{header.kind!r} is no kind of run")
        return header


def _entry(values: dict[str, Any]) -> Snapshot:
    return Snapshot(Source(**values["source"]), name=values.get("name"))


_READERS: dict[str, Callable[[Any], Any]] = {
    "settings": TournamentSettings.from_dict,
    "entries": lambda stored: [_entry(each) for each in stored],
    "final": lambda stored: FinalTerms(**stored),
    "incremental": IncrementalState.from_dict,
    "entrants": lambda stored: [Entrant.from_dict(each) for each in stored],
}
