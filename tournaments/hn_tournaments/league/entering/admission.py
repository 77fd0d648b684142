"""Checking what was handed in, and storing what passes."""

import logging
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hn_agents.loading.fingerprints import digest_of
from hn_agents.loading.sources import Source, own_files
from hn_env import InputError
from hn_env.seeds import settle_seed
from hn_tournaments.checking import CheckReport, Finding, examine
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.hand_ins import HandIn
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.entrants.submissions import DamagedError, Submission
from hn_tournaments.entrants.working_copies import keep_build
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.faults import CancelledRunError
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.entering import lanes
from hn_tournaments.league.entering.entries import Entry, Version, entries, read_entries
from hn_tournaments.league.entering.forbidden import forbidden_use
from hn_tournaments.league.entering.lanes import Lane
from hn_tournaments.league.entering.uploads import is_waiting
from hn_tournaments.league.entering.verdicts import Verdict
from hn_tournaments.league.people import enrolling, participants
from hn_tournaments.league.state import database, recovery
from hn_tournaments.league.state.folder import League
from hn_tournaments.league.state.terms import own_baselines


@dataclass(frozen=True)
class Arrival:
    """For whom and when a hand-in reached the league."""

    hand_in: HandIn
    name: str
    author: int | None
    """None for a name that is new, which becomes a participant's only if this passes."""
    version: Version
    """What it would be stored as, but for its number and its hash."""


def admit(
    league: League,
    settings: LeagueSettings,
    workspace: Workspace,
    arrivals: Sequence[Arrival],
    lane: Lane = "both",
) -> list[Verdict | None]:
    """A verdict for each, in their order. The caller holds the lane's lock.

    It is None for one that is left to the slow lane, or that another lane has settled meanwhile.
    """
    known = entries(league, settings)
    arrivals = [_with_digest(each) for each in arrivals]
    held = [_entry(known, each, settings) for each in arrivals]
    verdicts = {i: _unchecked(league, held[i], each) for i, each in enumerate(arrivals)}
    waiting = {i: each for i, each in enumerate(arrivals) if not verdicts[i]}
    checked = check_copies(league, settings, workspace, [*waiting.values()], lane)
    for (i, arrival), (copy, report) in zip(waiting.items(), checked, strict=True):
        slow = report.seconds_a_bid > lanes.patience(settings.tournament)
        if not report.passed:
            verdicts[i] = _refused(league, held[i], arrival, report)
        elif not (slow and lane == "quick"):
            league.keep_settings(settings)
            arrival = replace(arrival, version=replace(arrival.version, slow=slow))
            verdicts[i] = _store(league, settings, workspace, arrival, copy, report, lane)
    return list(verdicts.values())


def check_copies(
    league: League,
    settings: LeagueSettings,
    workspace: Workspace,
    arrivals: Sequence[Arrival],
    lane: Lane = "both",
) -> list[tuple[Snapshot, CheckReport]]:
    """For each arrival, which must have a source, a private copy and what its check found."""
    workspace.private += [league.folder, *own_baselines(league.folder, settings)]
    # What is checked is the copy that will be stored, away from the files beside the original.
    copies = [
        replace(workspace.intake.snapshot(each.hand_in.source, each.name), detached=True)
        for each in arrivals
        if each.hand_in.source
    ]
    uses = [e.copy and forbidden_use(workspace.scratch / e.copy, settings.forbid) for e in copies]
    allowed = [copy for copy, use in zip(copies, uses, strict=True) if not use]
    playing = [e for e in entries(league, settings).values() if e.latest and not e.author.withdrawn]
    field = max(len(settings.baselines) + len(playing), 2)
    reports = iter(_reports(workspace, allowed, settings, field, lane) if allowed else [])
    checked = []
    for arrival, copy, use in zip(arrivals, copies, uses, strict=True):
        report = CheckReport("", [use]) if use else _with_advice(next(reports), copy.source)
        checked.append((copy, replace(report, name=arrival.name)))
    return checked


def _entry(known: dict[int, Entry], arrival: Arrival, settings: LeagueSettings) -> Entry:
    return known.get(arrival.author or 0) or Entry.of_a_stranger(arrival.name, settings)


def _with_digest(arrival: Arrival) -> Arrival:
    # Files that can't be read are refused by the check, for their author alone.
    with suppress(InputError, OSError):
        if source := arrival.hand_in.source:
            return replace(arrival, version=identified(arrival.version, source))
    return arrival


def identified(version: Version, source: Source) -> Version:
    """With the hash of these files, whatever a lone file or the folder is called."""
    path = Path(source.location)
    return replace(version, digest=digest_of(path, list(own_files(path))), member=source.member)


def _standing(league: League, entry: Entry) -> Version | None:
    """The latest version, unless it is damaged."""
    with suppress(DamagedError):
        if entry.latest:
            source = entry.source(league, entry.latest.number)
            return entry.latest if entry.latest.digest else identified(entry.latest, source)
    return None


def _unchecked(league: League, entry: Entry, arrival: Arrival) -> Verdict | None:
    """The verdict, if it needs no check."""
    name, new, notes = arrival.name, arrival.version, arrival.hand_in.notes
    if new.upload and (stored := next((v for v in entry.versions if v.upload == new.upload), None)):
        # A worker was killed just after it had stored this very upload.
        return Verdict(name, "accepted", stored.number, entry.is_late(stored), notes=notes)
    stored = _standing(league, entry)
    if stored and new.has_files_of(stored) and not arrival.hand_in.refusal:
        late = entry.is_late(stored)
        # A download may show that files which were first sent late had been in time after all.
        if not late or entry.is_late(new):
            return Verdict(name, "unchanged", stored.number, late)
    if problem := arrival.hand_in.refusal or entry.late_refusal(new):
        return _refused(league, entry, arrival, failed_check(name, problem))
    return None


def failed_check(name: str, problem: str) -> CheckReport:
    return CheckReport(name, [Finding("loads", False, problem)])


def _refused(league: League, entry: Entry, arrival: Arrival, report: CheckReport) -> Verdict:
    stored, notes = _standing(league, entry), (*arrival.hand_in.notes, *report.notes)
    late = entry.is_late(arrival.version)
    return Verdict(arrival.name, "refused", stored.number if stored else None, late, report, notes)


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
    workspace: Workspace, copies: list[Snapshot], settings: LeagueSettings, field: int, lane: Lane
) -> list[CheckReport]:
    tournament = settings.tournament
    try:
        groups = examine(
            *(workspace, copies, tournament.rules, tournament.limits, settle_seed(None)),
            every_size=False,
            field=field,
            forbidden=settings.forbid,
            patience=lanes.patience(tournament) if lane == "quick" else math.inf,
        )
    except (InputError, OSError, CancelledRunError):
        raise
    except Exception as error:
        # A file that breaks the check itself must not block everybody else, time after time.
        if len(copies) > 1:
            return [
                r for each in copies for r in _reports(workspace, [each], settings, field, lane)
            ]
        logging.getLogger(__name__).warning("The check of %s broke: %r", copies[0].name, error)
        return [failed_check("", f"The check broke on it, with a {type(error).__name__}.")]
    return [report for (report,) in groups]


def _store(
    league: League,
    settings: LeagueSettings,
    workspace: Workspace,
    arrival: Arrival,
    copy: Snapshot,
    report: CheckReport,
    lane: Lane,
) -> Verdict | None:
    assert copy.copy
    with database.writing(league.folder) as db:
        id = arrival.author or enrolling.add(db, league, arrival.name)
        folder = participants.select(db, "id = ?", id)[id].folder
    new = arrival.version
    about = (new.at, new.marked_late, new.same_as, copy.digest, new.upload, new.slow)
    draft = league.folder / submissions.FOLDER / folder / f".{'slow.' * (lane == 'slow')}draft"
    files, check = (
        workspace.scratch / copy.copy,
        {"check": report.to_dict(), "sample": report.sample},
    )
    # The copying comes first, so that a bulky entry keeps nobody out of the database.
    with (
        submissions.drafting(draft, Submission(copy.source, *about), files, check),
        database.writing(league.folder) as db,
    ):
        entry = read_entries(db, settings, id)[id]
        stored_already = any(each.upload == new.upload for each in entry.versions)
        if new.upload and (stored_already or not is_waiting(db, new.upload)):
            return None
        number = entry.latest.number + 1 if entry.latest else 1
        submissions.keep(draft, number)
        recovery.take_in_version(db, league.folder, folder, number)
        participants.describe_owners(db, league, id)
        entry = read_entries(db, settings, id)[id]
    keep_build(files, Path(entry.source(league, number).location))
    notes = (*arrival.hand_in.notes, *report.notes)
    if entry.author.withdrawn:
        notes += ("You are withdrawn, so it won't play until the organiser restores you.",)
    late = entry.is_late(entry.latest)
    return Verdict(arrival.name, "accepted", number, late, report, notes, new.same_as)
