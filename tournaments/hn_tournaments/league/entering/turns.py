"""Taking uploads through their check to a final status. The caller holds the lane's lock.

Each step can be done again after a kill, since a stored version knows which upload it came as.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from hn_env import InputError
from hn_tournaments.entrants.hand_ins import Author, HandIn, read_hand_in
from hn_tournaments.entrants.submissions import DamagedError
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.faults import CancelledRunError
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.entering import uploads
from hn_tournaments.league.entering.admission import Arrival, admit
from hn_tournaments.league.entering.entries import Entry, Version, entries, entry_of
from hn_tournaments.league.entering.lanes import Lane
from hn_tournaments.league.entering.uploads import Upload, advance, is_waiting
from hn_tournaments.league.entering.verdicts import Verdict
from hn_tournaments.league.people.participants import note_refusals
from hn_tournaments.league.state import database
from hn_tournaments.league.state.database import Database
from hn_tournaments.league.state.folder import League
from hn_tournaments.settings import Execution


def next_turns(league: League, lane: Lane) -> list[Upload]:
    """Each author's newest waiting upload, if it is this lane's.

    But those that came before a deadline go first, in their order. Their author may need to go
    back to any of them, and can't send it again in time.
    """
    waiting = [each for each in uploads.queue(league) if each.status != "playing"]
    turns = {each.author: each for each in waiting}
    turns |= {each.author: each for each in reversed(before_a_deadline(league, waiting))}
    return [each for each in turns.values() if lane == "both" or each.slow == (lane == "slow")]


def before_a_deadline(league: League, sent: Sequence[Upload]) -> list[Upload]:
    known = entries(league) if sent else {}
    return [
        each
        for each in sent
        if (entry := known.get(each.author)) and entry.deadline and not entry.came_late(each.at)
    ]


def check_uploads(
    league: League, settings: LeagueSettings, execution: Execution, lane: Lane = "both"
) -> bool:
    """Give each author one turn. False if nobody was waiting.

    An upload supersedes its author's older ones only if it passes, so that a slip loses no sound
    version. After a refusal, they wait for the next call.
    """
    if not (turns := next_turns(league, lane)):
        return False
    known = entries(league, settings)
    with database.writing(league.folder) as db:
        for upload in turns:
            if _is_unwanted(db, upload):
                advance(db, upload, "refused", message=uploads.WITHDRAWN)
            elif is_waiting(db, upload.id):
                advance(db, upload, "checking")
        turns = [each for each in turns if is_waiting(db, each.id)]
    with suppress(CancelledRunError), Workspace(execution) as workspace:
        workspace.watch(partial(_stop_if_unwanted, league, workspace, turns))
        scratch = workspace.scratch
        arrivals = [arrival_of(league, settings, known[e.author], e, scratch) for e in turns]
        verdicts = admit(league, settings, workspace, arrivals, lane)
        with database.writing(league.folder) as db:
            for upload, verdict in zip(turns, verdicts, strict=True):
                if is_waiting(db, upload.id):
                    _tell(db, upload, verdict)
    return True


def _is_unwanted(db: Database, upload: Upload) -> bool:
    """A quick upload is kept even after a withdrawal, since its author may be restored."""
    query = "SELECT removed OR team OR (withdrawn AND ?) FROM participants WHERE id = ?"
    return bool(db.execute(query, (upload.slow, upload.author)).fetchone()[0])


def _stop_if_unwanted(league: League, workspace: Workspace, turns: Sequence[Upload]) -> None:
    """Or if any of these is superseded. The others then begin again."""
    with suppress(InputError, OSError), database.reading(league.folder) as db:
        if any(_is_unwanted(db, each) or not is_waiting(db, each.id) for each in turns):
            workspace.stop()


def _tell(db: Database, upload: Upload, verdict: Verdict | None) -> None:
    if not verdict:
        db.execute("UPDATE uploads SET slow = 1 WHERE id = ?", (upload.id,))
        return
    document, refused = verdict.to_dict(), verdict.status == "refused"
    note_refusals(db, {upload.author: document if refused else None})
    told = {key: document[key] for key in ("message", "notes", "check")}
    if refused:
        advance(db, upload, "refused", **told)
        return
    advance(db, upload, "playing", **told, version=verdict.version)
    db.execute(
        "UPDATE uploads SET status = 'superseded', outcome = '{}' WHERE participant = ? AND NOT "
        "trial AND status IN ('queued', 'checking') AND "
        "turn < (SELECT turn FROM uploads WHERE id = ?)",
        (upload.author, upload.id),
    )


def arrival_of(
    league: League, settings: LeagueSettings, entry: Entry, upload: Upload, scratch: Path
) -> Arrival:
    who, file = Author(upload.name, upload.name), uploads.file_of(league, upload)
    hand_in = HandIn(who, upload.filename, None, "Its file was lost on the server. Send it again.")
    if upload.same_as:
        with suppress(DamagedError):
            hand_in = HandIn(who, upload.filename, entry.source(league, upload.same_as))
    elif file.is_file():
        hand_in = read_hand_in(file, scratch / upload.id, who)
        if hand_in.source:
            # Unpacked, it may be far larger than it was when it came.
            size = uploads.size_of(Path(hand_in.source.location))
            hand_in = replace(hand_in, refusal=uploads.over_quota(league, settings, entry, size))
    same_as = uploads.version_repeated(league, entry, upload)
    version = Version(0, upload.at, same_as=same_as, upload=upload.id)
    return Arrival(hand_in, upload.name, upload.author, version)


def conclude_uploads(league: League) -> None:
    """Give a final status to each upload that was waiting for the standings, if they have it."""
    for upload in uploads.queue(league):
        if upload.status == "playing" and (ending := _ending(league, upload)):
            status, outcome = ending
            told = {key: getattr(upload, key) for key in ("version", "notes", "check")}
            with database.writing(league.folder) as db:
                advance(db, upload, status, **told, **outcome)
    uploads.clear_finished(league)


def _ending(
    league: League, upload: Upload
) -> tuple[uploads.UploadStatus, dict[str, object]] | None:
    entry = entry_of(league, upload.author)
    if not entry.latest or entry.latest.number != upload.version:
        return "superseded", {}
    if entry.author.withdrawn or entry.author.removed or entry.author.team:
        return "refused", {"message": uploads.WITHDRAWN}
    try:
        entry.source(league, entry.latest.number)
    except DamagedError:
        return "refused", {"message": "It was damaged. Send it again."}
    with database.reading(league.folder) as db:
        played = db.execute(
            "SELECT row FROM outcomes JOIN rounds ON round = number "
            "WHERE participant = ? AND version = ? AND folder = '.'",
            (upload.author, upload.version),
        ).fetchone()
    if not played:
        return None
    if (row := json.loads(played["row"]))["rank"]:
        return "ranked", {"message": upload.message, "rank": row["rank"]}
    closed = entry.refuses_late and entry.late_warning()
    advice = (
        "Ask the organiser for more time"
        if closed
        else "Send another, or go back to an earlier version"
    )
    message = (
        f"It passed its check as version {upload.version}, but was disqualified in play: "
        f"{row['reason']}.{entry.way_back() or f' {advice}.'}"
    )
    return "refused", {"message": message}
