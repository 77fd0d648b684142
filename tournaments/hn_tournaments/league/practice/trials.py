"""Trials: a bot plays the current field in place of its author's entry, and nothing is stored."""

from dataclasses import asdict, replace
from typing import Any

from hn_tournaments.checking import CheckReport
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.incremental import update_standings
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.entering import uploads
from hn_tournaments.league.entering.admission import check_copies, failed_check
from hn_tournaments.league.entering.entries import Entry, entry_of, survey
from hn_tournaments.league.entering.turns import arrival_of
from hn_tournaments.league.entering.uploads import Upload, UploadStatus
from hn_tournaments.league.entering.verdicts import Verdict
from hn_tournaments.league.fields import snapshots
from hn_tournaments.league.state import database
from hn_tournaments.league.state.board import standings_board
from hn_tournaments.league.state.folder import League
from hn_tournaments.league.state.terms import Terms
from hn_tournaments.logs import shown_log
from hn_tournaments.report.wording import counted
from hn_tournaments.results import Result

# Where the standings can't be built on, each trial builds on the one before, which lies here.
_LAST_TRIAL = ".trying"
# A bot that would think for longer than the first gets as many matches as take it the second.
_MOST_SECONDS, _SECONDS_IF_SLOW, _FEWEST_MATCHES = 60, 15, 30


def tell(league: League, trial: Upload, status: UploadStatus, /, **outcome: Any) -> None:
    with database.writing(league.folder) as db:
        uploads.advance(db, trial, status, **outcome)


def play_trial(league: League, workspace: Workspace, trial: Upload) -> None:
    settings, entry = league.settings(), entry_of(league, trial.author)
    tell(league, trial, "checking")
    arrival = arrival_of(league, settings, entry, trial, workspace.scratch)
    if refusal := arrival.hand_in.refusal:
        copy, report = None, failed_check(trial.name, refusal)
    else:
        ((copy, report),) = check_copies(league, settings, workspace, [arrival])
    notes = [*arrival.hand_in.notes, *report.notes]
    told: dict[str, Any] = {"notes": notes, "check": report.to_dict()}
    if not (copy and report.passed):
        cause = Verdict(trial.name, "refused", check=report).cause
        tell(league, trial, "refused", **told, message=f"It failed its check. {cause}")
        return
    tell(league, trial, "playing", **told)
    result = _play(league, settings, workspace, entry, copy, report, notes)
    row = result[entry.author.entrant]
    fault = result.first_faults.get(row.name)
    told |= {
        "log": shown_log(result.logs.get(row.name, "").encode()),
        "fault": fault and asdict(fault),
    }
    if not row.rank:
        message = f"It passed its check, but was disqualified in play: {row.reason}."
        tell(league, trial, "refused", **told, message=message)
        return
    entrants = sum(bool(each.rank) for each in result.leaderboard)
    tell(
        league,
        trial,
        "tried",
        **told,
        message=f"It would rank {row.rank} of {entrants}.",
        trial=row.to_dict(),
        entrants=entrants,
        standing=_standing(league, entry),
    )


def _play(
    league: League,
    settings: LeagueSettings,
    workspace: Workspace,
    entry: Entry,
    copy: Snapshot,
    report: CheckReport,
    notes: list[str],
) -> Result:
    """Standings that nobody else sees. Where they depart from the real ones, `notes` gains that."""
    author, tournament = entry.author, settings.tournament
    others = [each for each in survey(league, settings)[0] if each.author.id != author.id]
    if slow := sum(each.version.slow for each in others):
        notes.append(f"The trial leaves out {counted(slow, 'slow entry', 'slow entries')}.")
    quick = [each for each in others if not each.version.slow]
    field = snapshots(league, workspace, quick, Terms.of(settings, league.folder))
    field.append(replace(copy, name=author.entrant, key=author.folder))
    out, earlier = workspace.scratch / "trial", league.folder
    if not settings.incremental or settings.seed is not None:
        out = earlier = league.folder / _LAST_TRIAL
    seconds = report.seconds_a_bid * tournament.rules.deals * tournament.rules.lots
    if seconds * tournament.matches > _MOST_SECONDS:
        fewer = max(int(_SECONDS_IF_SLOW / seconds), min(_FEWEST_MATCHES, tournament.matches))
        out, tournament = workspace.scratch / "trial", replace(tournament, matches=fewer)
        notes.append("Your bot is slow, so the trial has fewer matches than the standings.")
    return update_standings(workspace, field, tournament, earlier, out)


def _standing(league: League, entry: Entry) -> dict[str, Any] | None:
    board = standings_board(league)
    versions = dict(board.round.field.values()) if board.round else {}
    if (author := entry.author.id) not in versions:
        return None
    return {**board.result[board.names[author]].to_dict(), "version": versions[author]}
