"""What the organiser's commands give back."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hn_tournaments.results import Result


@dataclass(frozen=True)
class Invitation:
    """A participant's new token, with what a mail merge needs to send it."""

    name: str
    token: str
    """Shown this once. The league keeps only its hash."""
    id: str | None
    email: str | None
    team: str | None = None
    alias: str | None = None


@dataclass(frozen=True)
class Changed:
    """Who was withdrawn, restored, renamed or removed, and the standings after it."""

    names: list[str]
    result: "Result | None"
    """None if there was nothing to play."""
    ranks_before: dict[str, int]

    def to_dict(self) -> dict[str, Any]:
        standings = self.result.to_dict() if self.result else {}
        return {**standings, "names": self.names, "ranks_before": self.ranks_before}


@dataclass(frozen=True)
class Extension:
    """More time for one person, or for a team."""

    name: str
    until: datetime
    late: bool
    """Whether their latest version is late even so."""

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "until": self.until.isoformat()}
