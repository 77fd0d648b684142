"""A page for each person, with their own results and nothing of any other's."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hn_env import InputError
from hn_tournaments.entrants.hand_ins import program_in
from hn_tournaments.faults import StoppedError
from hn_tournaments.league.entering.entries import entry_of
from hn_tournaments.league.grading.points import Grade
from hn_tournaments.league.history import versions
from hn_tournaments.league.overview import Standing
from hn_tournaments.league.people.participants import People
from hn_tournaments.league.state.folder import League
from hn_tournaments.league.state.rounds import Round, all_rounds
from hn_tournaments.league.state.terms import same_game
from hn_tournaments.report import figures
from hn_tournaments.report.rendering import Pages
from hn_tournaments.results import RankedRow, Result
from hn_tournaments.settings import Execution

# Of what a bot printed: the lines from each end, and the letters of each line.
_LOG_LINES, _LOG_WIDTH = 15, 200

_log = logging.getLogger(__name__)


def reviews(
    league: League, round: Round, execution: Execution, listed: Sequence[Standing]
) -> dict[int, list[str]]:
    """By author, the sentences of a review among the baselines, under the round's own rules."""
    from hn_tournaments.analysis.review.search import review

    tournament, sentences = round.terms.tournament, {}
    ranked = {each.author: each for each in listed if each.status == "ranked"}
    for number, (author, each) in enumerate(ranked.items(), 1):
        _log.info("Reviewing %s, %s of %s.", each.team or each.name, number, len(ranked))
        source = entry_of(league, author).source(league, each.version or 0)
        try:
            sentences[author] = review(
                source.argument,
                field=round.terms.arguments(league.folder),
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
            _log.warning("%s has no review: %s", each.team or each.name, error)
    return sentences


class FeedbackPages:
    def __init__(
        self, league: League, round: Round | None, result: Result | None, people: People
    ) -> None:
        self._league, self._result, self._people = league, result, people
        self._pages, settings = Pages(__package__), league.settings()
        tournament = round.terms.tournament if round else settings.tournament
        ranked = [row for row in result.leaderboard if row.rank] if result else []
        self._baselines = [row for row in ranked if round and row.name in round.baselines]
        basis = "the final" if round and round.is_final else "the standings"
        self._shared: dict[str, Any] = {
            "title": league.title,
            "rules": tournament.rules,
            "rank_by": tournament.rank_by,
            "basis": f"{basis} of round {round.number}" if round and not round.current else basis,
            "rounds": [each.number for each in all_rounds(league) if _compares(each, round)],
            "late_penalty": settings.points.late_penalty,
            "baselines": self._baselines,
            "field": len(ranked),
            "placed": len(result.placings) if result else 0,
        }
        # Worked out once, since the field's mean takes every entrant's habits.
        names = [row.name for row in ranked]
        self._bidding = figures.bidding(result, names) if result and ranked else {}

    def render(self, grade: Grade, tips: list[str] | None) -> str:
        who, row, result = grade.standing, grade.standing.row, self._result
        records = versions(self._league, who.author)
        played = next((each for each in records if each.version == who.version), None)
        shown = [row, *self._baselines] if row and row.rank else []
        return self._pages.render(
            "feedback.html",
            **self._shared,
            grade=grade,
            who=who,
            rows=sorted(map(self._without_others, shown), key=lambda each: each.rank or 0),
            bidding=_only(self._bidding, [each.name for each in shown[:2]]) if shown else None,
            fault=result.first_faults.get(row.name) if result and row else None,
            log=_both_ends(result.logs.get(row.name, "")) if result and row else None,
            refusal=self._people[who.author].refusal,
            tips=tips,
            versions=records,
            sample=played.sample if played else None,
            program=program_in(Path(played.source.location)) if played else None,
        )

    def _without_others(self, row: RankedRow) -> RankedRow:
        """In duels, a row names its worst rival."""
        worst = row.worst_case
        if not worst or worst.rival in (each.name for each in self._baselines):
            return row
        return replace(row, worst_case=replace(worst, rival="a participant’s entry"))


def _compares(one: Round, other: Round | None) -> bool:
    return bool(other and same_game(one.terms.tournament, other.terms.tournament))


def _only(bidding: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    habits = [bidding["habits"][bidding["names"].index(name)] for name in names]
    return {**bidding, "names": names, "habits": habits}


def _both_ends(log: str) -> str:
    lines = [line[:_LOG_WIDTH] + "…" * (len(line) > _LOG_WIDTH) for line in log.splitlines()]
    if (left_out := len(lines) - 2 * _LOG_LINES) > 1:
        lines[_LOG_LINES:-_LOG_LINES] = [f"[{left_out:,} lines are left out here.]"]
    return "\n".join(lines)
