"""From a result to each person's points."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from hn_tournaments import old_releases
from hn_tournaments.league.overview import Standing
from hn_tournaments.league.sections import Points
from hn_tournaments.results import Placing, RankedRow, Result
from hn_tournaments.stats import places


@dataclass(frozen=True)
class Threshold:
    """One way to earn points, and how an entry stands on it."""

    kind: Literal["entered", "beats", "rank"]
    of: str | int | None
    """The baseline to beat, or the last place that counts."""
    points: float
    met: bool
    undecided: bool = False
    """Whether more matches could have put the entry on the other side of it."""

    def __str__(self) -> str:
        if self.kind == "rank":
            return f"place {self.of}{' or better' * (self.of != 1)}"
        return f"surely beating {self.of}" if self.kind == "beats" else "being ranked"


@dataclass(frozen=True)
class Grade:
    """One person's grade. The members of a team have the same."""

    standing: Standing
    points: float | None
    """None without a `[grades]` section, and for an entry that is withdrawn or damaged."""
    place: int | None
    """Among the participants' entries, without the baselines."""
    beats: list[str]
    """The baselines that it surely beats."""
    feedback: Path
    """Their page."""
    id: str | None = None
    """What a gradebook knows them by, which the number in a download's names may not be."""
    placing: Placing | None = None
    thresholds: tuple[Threshold, ...] = ()
    flags: tuple[str, ...] = ()
    """Each flag on the entry, as its kind and its headline."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(old_releases.with_grade_id(state))

    @property
    def earned_by(self) -> Threshold | None:
        return max((t for t in self.thresholds if t.met), key=lambda t: t.points, default=None)

    @property
    def undecided(self) -> list[Threshold]:
        """The thresholds that were too close to call, where that could change the points."""
        sure = [each.points for each in self.thresholds if each.met and not each.undecided]
        return [t for t in self.thresholds if t.undecided and t.points > max(sure, default=0)]

    def to_dict(self) -> dict[str, Any]:
        """Its row of `grades.csv`."""
        who, placing = self.standing, self.placing
        row = who.row or RankedRow(who.entrant or who.name)
        cells: dict[str, Any] = {
            "id": self.id,
            "name": who.full_name,
            "email": who.email,
            "points": self.points,
            "status": who.status,
            "late": who.late,
            "version": who.version,
            "place": self.place,
            "rank": row.rank,
            "matches": row.matches,
        }
        for measure in ("margin", "win_share"):
            values = (getattr(row, measure), *(getattr(row, f"{measure}_ci") or (None, None)))
            for suffix, value in zip(("", "_low", "_high"), values, strict=True):
                cells[measure + suffix] = value and round(value, 5)
        return cells | {
            "beats": self.beats,
            "entrant": who.entrant or who.name,
            "feedback": str(self.feedback),
            "username": who.username,
            "team": who.team,
            "tied": bool(placing and placing.tied),
            "place_best": placing and placing.best,
            "place_worst": placing and placing.worst,
            "earned_by": self.earned_by and str(self.earned_by),
            "undecided": list(map(str, self.undecided)),
            "flags": list(self.flags),
        }


class Marking:
    """The `[grades]` section, applied to one result."""

    def __init__(self, points: Points, result: Result | None) -> None:
        self._points, self._result = points, result
        self._placings = {each.name: each for each in result.placings} if result else {}
        undecided = result.final.undecided if result and result.final else ()
        self._close = {e.threshold: set(e.names) for e in undecided if e.kind == "beats"}

    def grade(self, who: Standing, id: str | None, feedback: Path) -> Grade:
        name, result = who.row.name if who.row else "", self._result
        placing = self._placings.get(name)
        beats = result.beats.get(name, []) if result else []
        thresholds = self._thresholds(placing, beats)
        flags = [flag for flag in result.flags if name in flag.entrants] if result else []
        return Grade(
            who,
            self._total(who, thresholds),
            placing.place if placing else None,
            beats,
            feedback,
            id,
            placing,
            thresholds,
            tuple(f"{flag.kind}: {flag.headline}" for flag in flags),
        )

    def _thresholds(self, placing: Placing | None, beats: list[str]) -> tuple[Threshold, ...]:
        points, found = self._points, []
        if points.entered is not None:
            found.append(Threshold("entered", None, points.entered, placing is not None))
        for name, value in points.beats.items():
            close = bool(placing and placing.name in self._close.get(name, ()))
            found.append(Threshold("beats", name, value, name in beats, close))
        for top, value in ((int(top), value) for top, value in points.rank.items()):
            met = bool(placing and placing.place <= top)
            close = bool(placing and places.undecided([placing], top))
            found.append(Threshold("rank", top, value, met, close))
        return tuple(found)

    def _total(self, who: Standing, thresholds: tuple[Threshold, ...]) -> float | None:
        """None where it is for the organiser to decide."""
        if not self._points.given or who.status in ("withdrawn", "damaged", "unplayed"):
            return None
        earned = max((each.points for each in thresholds if each.met), default=0)
        return max(round(earned - self._points.late_penalty * who.late, 9), 0)
