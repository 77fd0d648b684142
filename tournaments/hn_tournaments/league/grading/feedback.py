"""A page for each participant, with their own results and nothing of any other's."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from hn_env import InputError
from hn_env.support.files import write_whole
from hn_tournaments.faults import StoppedError
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.entering.entries import entry_of
from hn_tournaments.league.grading.sheets import Grade
from hn_tournaments.league.history import versions
from hn_tournaments.league.overview import Standing
from hn_tournaments.league.people.participants import Participant
from hn_tournaments.league.state.folder import League
from hn_tournaments.report import figures
from hn_tournaments.report.rendering import Pages
from hn_tournaments.results import Result
from hn_tournaments.settings import Execution

_log = logging.getLogger(__name__)


def reviews(
    league: League,
    settings: LeagueSettings,
    execution: Execution,
    listed: Sequence[Standing],
) -> dict[str, list[str]]:
    """By participant, the sentences of a review among the baselines."""
    from hn_tournaments.analysis.review.search import review

    tournament, sentences = settings.tournament, {}
    ranked = [each for each in listed if each.status == "ranked"]
    for number, each in enumerate(ranked, 1):
        _log.info("Reviewing %s, %s of %s.", each.name, number, len(ranked))
        source = entry_of(league, each.author).source(league, each.version or 0)
        try:
            sentences[each.name] = review(
                source.location + (f":{source.member}" if source.member else ""),
                field=settings.baselines,
                rank_by=tournament.rank_by,
                rules=tournament.rules,
                matches=tournament.matches,
                limits=tournament.limits,
                workers=execution.workers,
                sandbox=execution.sandbox,
                scheduler=execution.scheduler,
            ).sentences()
        except StoppedError:
            raise
        except InputError as error:
            _log.warning("%s has no review: %s", each.name, error)
    return sentences


def write_feedback(
    league: League,
    settings: LeagueSettings,
    result: Result | None,
    grades: Sequence[Grade],
    people: Mapping[int, Participant],
    tips: Mapping[str, list[str]],
) -> None:
    pages = Pages(__package__)
    ranked = [row for row in result.leaderboard if row.rank] if result else []
    baselines = [row for row in ranked if row.name in settings.baselines]
    shared: dict[str, Any] = {
        "title": league.title,
        "rules": result.rules if result else settings.tournament.rules,
        "rank_by": result.rank_by if result else settings.tournament.rank_by,
        "of_final": bool(result and result.final),
        "thresholds": settings.points,
        "baselines": baselines,
        "field": len(ranked),
        "placed": sum(each.place is not None for each in grades),
    }
    # Worked out once, since the field's mean takes every entrant's habits.
    bidding = figures.bidding(result, [row.name for row in ranked]) if result and ranked else {}
    for grade in grades:
        who, row = grade.standing, grade.standing.row
        records = versions(league, who.author)
        played = next((each for each in records if each.version == who.version), None)
        shown = [row, *baselines] if row and row.rank else []
        page = pages.render(
            "feedback.html",
            **shared,
            grade=grade,
            who=who,
            rows=sorted(shown, key=lambda each: each.rank or 0),
            bidding=_only(bidding, [each.name for each in shown[:2]]) if shown else None,
            fault=result.first_faults.get(row.name) if result and row else None,
            log=result.logs.get(row.name) if result and row else None,
            refusal=people[who.author].refusal,
            tips=tips.get(who.name),
            versions=records,
            sample=played.sample if played else None,
        )
        grade.feedback.parent.mkdir(parents=True, exist_ok=True)
        write_whole(grade.feedback, page)


def _only(bidding: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    habits = [bidding["habits"][bidding["names"].index(name)] for name in names]
    return {**bidding, "names": names, "habits": habits}
