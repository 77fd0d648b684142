"""`hn league grades`: the points, the gradebook's files and the feedback pages."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from hn_env import InputError
from hn_env.support.files import write_whole
from hn_tournaments.league.grading.feedback import FeedbackPages, reviews
from hn_tournaments.league.grading.gradebook import Gradebook, filled_gradebook
from hn_tournaments.league.grading.points import Grade, Marking
from hn_tournaments.league.grading.sheets import (
    MOST_NAMED,
    default_heading,
    gradebook_ids,
    own_sheets,
)
from hn_tournaments.league.overview import standings_of, to_grade
from hn_tournaments.league.people.mismatches import warn_of_mismatches
from hn_tournaments.league.people.participants import People, everyone
from hn_tournaments.league.sections import Points
from hn_tournaments.league.state import releases
from hn_tournaments.league.state.folder import League, PathText
from hn_tournaments.report.wording import listed
from hn_tournaments.results import Result

GRADEBOOK = "gradebook"
# What a person is not shown of their own row, since it tells of others or of the organiser's disk.
_ORGANISERS_OWN = ("flags", "feedback")

_log = logging.getLogger(__name__)


def grades(
    folder: PathText,
    *,
    out: PathText | None = None,
    into: PathText | None = None,
    heading: str | None = None,
    round: int | None = None,
    release: bool | None = None,
    review: bool = False,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
) -> list[Grade]:
    """Write `grades.csv` and the feedback pages, as `hn league grades` does.

    They are of the `round` with that number, or else of the final, or else of the standings.
    `into` is an export of a gradebook, of which a copy gets the points under `heading`. `release`
    lets each person see their grade and their page on the server, and False takes those back.
    `review` adds to each page the changes that would gain most, which takes as long as
    `hn review` for each entry.
    """
    league = League.open(folder)
    settings, people = league.settings(), everyone(league)
    if not people:
        raise InputError(f"{folder} has no participants to grade.")
    if heading is not None and (into is None or not heading.strip()):
        raise InputError("--heading names a column of the gradebook that --into gives.")
    graded_round, result = to_grade(league, round)
    _check_thresholds(league, settings.points, result, needed=into is not None)
    home = graded_round.folder if graded_round and not graded_round.current else league.folder
    home = home if out is None else Path(out).expanduser()
    standings = standings_of(league, graded_round, result)
    marking, ids = Marking(settings.points, result), gradebook_ids(people)
    graded = [
        marking.grade(each, ids[each.participant], home / "feedback" / f"{each.name}.html")
        for each in standings
    ]
    # First, so that a file that can't be filled in is refused before anything is written.
    gradebook = None if into is None else _gradebook(league, into, heading, home, graded, people)
    tips = {}
    if review and graded_round:
        execution = settings.execution(workers, sandbox, scheduler)
        tips = reviews(league, graded_round, execution, standings)
    pages, released = FeedbackPages(league, graded_round, result, people), {}
    (home / "feedback").mkdir(parents=True, exist_ok=True)
    for each in graded:
        write_whole(each.feedback, page := pages.render(each, tips.get(each.standing.author)))
        if release:
            cells = {k: cell for k, cell in each.to_dict().items() if k not in _ORGANISERS_OWN}
            released[each.standing.participant] = cells, page
    for name, text in own_sheets(league.title, graded, people).items():
        _write(home / name, text)
    if gradebook:
        _write(gradebook[0], gradebook[1].contents)
        _log.info("%s", gradebook[1].understood)
        for warning in gradebook[1].warnings:
            _log.warning("%s", warning)
    if release is not None:
        releases.release(league, released)
        whom = "Each person can now" if release else "Nobody can now"
        _log.info("%s see their grade and their feedback on the server.", whom)
    _warn_of_doubts(graded)
    warn_of_mismatches(league)
    return graded


def _check_thresholds(league: League, points: Points, result: Result | None, needed: bool) -> None:
    if not points.given:
        problem = f"There are no points, since {league.settings_file} has no [grades]."
        if needed:
            raise InputError(problem)
        _log.warning("%s", problem)
    ranked = [row.name for row in result.leaderboard if row.rank] if result else [*points.beats]
    if absent := [name for name in points.beats if name not in ranked]:
        raise InputError(
            f"[grades] gives points for beating {absent[0]}, which didn't play, or was "
            f"disqualified. In {league.settings_file}, remove that, or list it among the "
            "baselines and play again."
        )


def _gradebook(
    league: League,
    into: PathText,
    heading: str | None,
    home: Path,
    graded: Sequence[Grade],
    people: People,
) -> tuple[Path, Gradebook]:
    export = Path(into).expanduser()
    copy = home / f"{GRADEBOOK}{export.suffix or '.csv'}"
    if export.resolve() in (copy.resolve(), (home / "grades.csv").resolve()):
        raise InputError(f"{export} would be written over. Rename it, or give another --out.")
    persons = [people[each.standing.participant].person for each in graded]
    return copy, filled_gradebook(export, heading, default_heading(league.title), graded, persons)


def _write(path: Path, contents: str | bytes) -> None:
    try:
        write_whole(path, contents)
    except PermissionError:
        raise InputError(f"Can't write {path}. If a spreadsheet has it open, close it.") from None
    _log.info("Wrote %s", path)


def _warn_of_doubts(graded: Sequence[Grade]) -> None:
    doubts: dict[tuple[str, bool], dict[str, None]] = defaultdict(dict)
    for each in graded:
        for threshold in each.undecided:
            doubts[str(threshold), threshold.met][each.standing.team or each.standing.name] = None
    for (threshold_text, met), names in doubts.items():
        given = "They get its points" if met else "They don't get its points"
        whom = listed(list(names), MOST_NAMED)
        _log.warning("Too close to call for %s: %s. %s.", threshold_text, whom, given)
    standings = [each.standing for each in graded]
    if unplayed := [who.name for who in standings if who.status in ("unplayed", "damaged")]:
        whom = listed(unplayed, MOST_NAMED)
        _log.warning("These have an entry with no result, and so no points yet: %s.", whom)
    alone = [who.name for who in standings if who.status == "nothing" and not who.team]
    if alone and any(who.team for who in standings):
        # A download by group need not name every member.
        _log.warning("These are in no team, and have no entry: %s.", listed(alone, MOST_NAMED))
    if flagged := {each.standing.team or each.standing.name: None for each in graded if each.flags}:
        _log.warning("These have flags, which change no points: %s.", listed(list(flagged), 20))
