"""From the standings to each participant's points."""

import logging
from collections.abc import Sequence
from pathlib import Path

from hn_env import InputError
from hn_env.support.files import write_whole
from hn_tournaments.league.config import Points
from hn_tournaments.league.grading.feedback import reviews, write_feedback
from hn_tournaments.league.grading.sheets import Grade, canvas_sheet, grade_sheet
from hn_tournaments.league.overview import Standing, standings_of, to_grade
from hn_tournaments.league.people.participants import everyone
from hn_tournaments.league.state.folder import League, PathText
from hn_tournaments.results import Result

GRADES_FILE = "grades.csv"
CANVAS_FILE = "canvas-import.csv"

_log = logging.getLogger(__name__)


def grades(
    folder: PathText,
    *,
    out: PathText | None = None,
    review: bool = False,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
) -> list[Grade]:
    """Write `grades.csv` and the feedback pages, as `hn league grades` does.

    They are of the final, or of the standings if there has been none. `review` adds to each page
    the changes that would gain most, which takes as long as `hn review` for each entry.
    """
    league = League.open(folder)
    settings, people = league.settings(), everyone(league)
    if not people:
        raise InputError(f"{folder} has no participants to grade.")
    graded_round, result = to_grade(league)
    listed = standings_of(league, graded_round, result)
    _check_thresholds(league, settings.points, result)
    places = {each.name: each.place for each in result.placings} if result else {}
    home = league.folder if out is None else Path(out).expanduser()
    graded = []
    for each in listed:
        beats = result.beats.get(each.row.name, []) if result and each.row else []
        place = places.get(each.row.name) if each.row else None
        points = _points(settings.points, each, beats, place)
        graded.append(Grade(each, points, place, beats, home / "feedback" / f"{each.name}.html"))
    execution = settings.execution(workers, sandbox, scheduler)
    tips = reviews(league, settings, execution, listed) if review else {}
    write_feedback(league, settings, result, graded, people, tips)
    write_whole(home / GRADES_FILE, grade_sheet(graded))
    if sheet := canvas_sheet(league.title, graded, people):
        write_whole(home / CANVAS_FILE, sheet)
    return graded


def _check_thresholds(league: League, points: Points, result: Result | None) -> None:
    if not points.given:
        _log.warning("There are no points, since %s has no [grades].", league.settings_file)
    played = {row.name for row in result.leaderboard} if result else set(points.beats)
    if absent := [name for name in points.beats if name not in played]:
        raise InputError(
            f"[grades] gives points for beating {absent[0]}, which didn't play. In "
            f"{league.settings_file}, remove that, or add it to the baselines and play again."
        )


def _points(points: Points, who: Standing, beats: Sequence[str], place: int | None) -> float | None:
    """None where it is for the organiser to decide."""
    if not points.given or who.status in ("withdrawn", "damaged", "unplayed"):
        return None
    if not place:
        return 0
    earned = [points.entered or 0, *(points.beats.get(name, 0) for name in beats)]
    earned += [value for top, value in points.rank.items() if place <= int(top)]
    return max(round(max(earned) - points.late_penalty * who.late, 9), 0)
