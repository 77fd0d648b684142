"""Checking what was handed in, and storing what passes. The caller holds the league's lock."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from hn_agents.loading.sources import Source
from hn_env import InputError
from hn_env.seeds import settle_seed
from hn_tournaments.checking import CheckReport, Finding, examine
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.hand_ins import fingerprint
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.entrants.submissions import Submission
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.entering.closing import late_refusal
from hn_tournaments.league.entering.verdicts import Verdict
from hn_tournaments.league.state import history
from hn_tournaments.league.state.folder import League


@dataclass(frozen=True)
class Candidate:
    """One participant's hand-in. It has a `source`, or else a `refusal`."""

    name: str
    at: datetime
    source: Source | None = None
    refusal: str | None = None
    late: bool = False
    notes: tuple[str, ...] = ()
    same_as: int | None = None


def admit(
    league: League, settings: LeagueSettings, run: Workspace, candidates: Sequence[Candidate]
) -> list[Verdict]:
    """A verdict for each candidate, in their order."""
    run.private.append(league.folder)
    verdicts = {i: _unchecked(league, settings, each) for i, each in enumerate(candidates)}
    # What is checked is the copy that will be stored, away from the files beside the original.
    entries = {
        i: replace(run.intake.snapshot(each.source, each.name), detached=True)
        for i, each in enumerate(candidates)
        if each.source and not verdicts[i]
    }
    field = len(settings.baselines) + len(submissions.survey(league.folder)[0])
    reports = _reports(run, list(entries.values()), settings, max(field, 2)) if entries else []
    for (i, entry), report in zip(entries.items(), reports, strict=True):
        candidate, report = candidates[i], replace(report, name=candidates[i].name)
        if report.passed:
            league.keep_settings(settings)
            verdicts[i] = _store(league, run, candidate, entry, report)
        else:
            verdicts[i] = _refused(league, candidate, _with_advice(report, entry.source))
    return [verdict for verdict in verdicts.values() if verdict]


def _unchecked(league: League, settings: LeagueSettings, candidate: Candidate) -> Verdict | None:
    """The verdict, if it needs no check."""
    name = candidate.name
    if stored := _same_as_latest(league, candidate):
        # With the same time too, it is this very upload, which a killed worker had stored.
        if stored.at == candidate.at:
            return Verdict(name, "accepted", stored.version, stored.late, notes=candidate.notes)
        return Verdict(name, "unchanged", stored.version, stored.late)
    if problem := candidate.refusal or late_refusal(settings, candidate.late):
        return _refused(league, candidate, _failed(name, problem))
    return None


def _same_as_latest(league: League, candidate: Candidate) -> Submission | None:
    if candidate.refusal or not (stored := submissions.latest(league.folder, candidate.name)):
        return None
    # Files that can't be read are refused by the check, for their author alone.
    with suppress(InputError, OSError):
        if candidate.source and fingerprint(candidate.source) == fingerprint(stored.source):
            return stored
    return None


def _failed(name: str, problem: str) -> CheckReport:
    return CheckReport(name, [Finding("loads", False, problem)])


def _refused(league: League, candidate: Candidate, report: CheckReport) -> Verdict:
    stored = submissions.latest(league.folder, candidate.name)
    version, notes = stored.version if stored else None, (*candidate.notes, *report.notes)
    return Verdict(candidate.name, "refused", version, candidate.late, report, notes)


def _with_advice(report: CheckReport, source: Source) -> CheckReport:
    """Where the missing module lies beside the original, there is nothing to install."""
    *earlier, last = report.findings
    missing = re.match(r".*No module named '(\w+)[\w.]*'( \(.*?, line \d+\))?", last.detail)
    if source.kind != "file" or not missing:
        return report
    beside = {each.name for each in Path(source.location).parent.iterdir()}
    if beside.isdisjoint((missing[1], f"{missing[1]}.py")):
        return report
    advice = ". A file is submitted alone. To include others, submit a folder with a bot.py."
    return replace(report, findings=[*earlier, replace(last, detail=missing[0] + advice)])


def _reports(
    run: Workspace, entries: list[Snapshot], settings: LeagueSettings, field: int
) -> list[CheckReport]:
    rules, limits = settings.tournament.rules, settings.tournament.limits
    try:
        groups = examine(
            run, entries, rules, limits, settle_seed(None), every_size=False, field=field
        )
    except (InputError, OSError):
        raise
    except Exception as error:
        # A file that breaks the check itself must not block everybody else, time after time.
        if len(entries) > 1:
            return [report for each in entries for report in _reports(run, [each], settings, field)]
        logging.getLogger(__name__).warning("The check of %s broke: %r", entries[0].name, error)
        return [_failed("", f"The check broke on it, with a {type(error).__name__}.")]
    return [report for (report,) in groups]


def _store(
    league: League, run: Workspace, candidate: Candidate, snapshot: Snapshot, report: CheckReport
) -> Verdict:
    name = candidate.name
    assert snapshot.copy
    version = max(submissions.numbers(league.folder, name), default=0) + 1
    late, same_as = candidate.late, candidate.same_as
    new = Submission(name, version, snapshot.source, candidate.at, late, same_as)
    checked = history.check_text(report)
    submissions.store(
        league.folder, new, run.scratch / snapshot.copy, {history.CHECK_FILE: checked}
    )
    notes = (*candidate.notes, *report.notes)
    if submissions.is_withdrawn(league.folder, name):
        notes += ("You are withdrawn, so it won't play until the organiser restores you.",)
    return Verdict(name, "accepted", version, late, report, notes, same_as)
