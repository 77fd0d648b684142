"""Taking uploads through their check to a final status. The caller holds the league's lock.

Each step can be done again after a kill, since a version that is stored already counts as
unchanged.
"""

import json
from dataclasses import replace
from pathlib import Path

from hn_tournaments.entrants import hand_ins, submissions
from hn_tournaments.entrants.submissions import DamagedError
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.entering import uploads
from hn_tournaments.league.entering.admission import Candidate, admit
from hn_tournaments.league.entering.uploads import Upload, advance
from hn_tournaments.league.people.participants import note_refusals
from hn_tournaments.league.state import ledger
from hn_tournaments.league.state.folder import League
from hn_tournaments.settings import Execution


def check_uploads(league: League, settings: LeagueSettings, execution: Execution) -> bool:
    """Check each participant's newest waiting upload. False if none was waiting.

    It supersedes their older ones only if it passes, so that a slip loses no sound version. Those
    wait for the next call, so nobody gets more than one turn at a time.
    """
    waiting = [each for each in uploads.queue(league) if each.status != "playing"]
    newest = list({each.name: each for each in waiting}.values())
    if not newest:
        return False
    with ledger.writing(league.folder) as book:
        for upload in newest:
            advance(book, upload, "checking")
    with Workspace(execution) as run:
        candidates = [_candidate(league, settings, each, run.scratch) for each in newest]
        verdicts = admit(league, settings, run, candidates)
    refusals = {each.name: each.to_dict() for each in verdicts if each.status == "refused"}
    note_refusals(league, {each.name: refusals.get(each.name) for each in verdicts})
    with ledger.writing(league.folder) as book:
        for upload, verdict in zip(newest, verdicts, strict=True):
            told = {key: verdict.to_dict()[key] for key in ("message", "notes", "check")}
            if verdict.status == "refused":
                advance(book, upload, "refused", **told)
            else:
                advance(book, upload, "playing", **told, version=verdict.version)
        chosen = {each.id for each in newest}
        for upload in waiting:
            if upload.id not in chosen and upload.name not in refusals:
                advance(book, upload, "superseded")
    return True


def _candidate(
    league: League, settings: LeagueSettings, upload: Upload, scratch: Path
) -> Candidate:
    name, file = upload.name, uploads.file_of(league, upload)
    candidate = Candidate(name, upload.at, late=upload.late, same_as=upload.same_as)
    lost = replace(candidate, refusal="Its file was lost on the server. Send it again.")
    if upload.same_as:
        try:
            stored = submissions.read(league.folder, name, upload.same_as)
        except DamagedError:
            return lost
        return replace(candidate, source=stored.source)
    if not file.is_file():
        return lost
    read = hand_ins.read_hand_in(file, scratch / upload.id, hand_ins.Author(name, name))
    candidate = replace(candidate, source=read.source, refusal=read.refusal, notes=read.notes)
    latest = submissions.latest(league.folder, name)
    if not read.source or (latest and latest.at == upload.at):
        return candidate
    # Unpacked, it may be far larger than it was when it came.
    size = uploads.size_of(Path(read.source.location))
    return replace(candidate, refusal=uploads.over_quota(league, settings, name, size))


def conclude_uploads(league: League) -> None:
    """Give a final status to each upload that was waiting for the standings, which are current."""
    for upload in uploads.queue(league):
        if upload.status == "playing":
            _conclude(league, upload)
    uploads.clear_finished(league)


def _conclude(league: League, upload: Upload) -> None:
    latest = submissions.latest(league.folder, upload.name)
    told = {key: getattr(upload, key) for key in ("version", "notes", "check")}
    with ledger.writing(league.folder) as book:
        query = "SELECT row FROM outcomes WHERE name = ? AND version = ?"
        played = book.execute(query, (upload.name, upload.version)).fetchone()
        if not latest:
            advance(book, upload, "refused", **told, message="It was damaged. Send it again.")
        elif latest.version != upload.version:
            advance(book, upload, "superseded", **told)
        elif submissions.is_withdrawn(league.folder, upload.name):
            advance(book, upload, "refused", **told, message=uploads.WITHDRAWN)
        elif played and (row := json.loads(played["row"]))["rank"]:
            advance(book, upload, "ranked", **told, message=upload.message, rank=row["rank"])
        elif played:
            message = (
                f"It passed its check as version {upload.version}, but was disqualified in play: "
                f"{row['reason']}. Send another, or go back to an earlier version."
            )
            advance(book, upload, "refused", **told, message=message)
