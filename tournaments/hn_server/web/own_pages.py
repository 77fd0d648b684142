"""What only a participant sees: their own page, and a page on each of their rivals."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fastapi import HTTPException

from hn_server.web.showing import common
from hn_tournaments.league import serving
from hn_tournaments.league.serving import Board, Entry, League, Upload, VersionRecord
from hn_tournaments.report import figures

RECENT_UPLOADS = 20


def _version_in(board: Board, author: int) -> int | None:
    return dict(board.round.field.values()).get(author) if board.round else None


def _common(league: League, shown: Board, author: int) -> dict[str, Any]:
    name = shown.names.get(author)
    return common(league, shown) | {
        "entry": serving.entry_of(league, author),
        "row": next((row for row in shown.result.leaderboard if row.name == name), None),
        "played": _version_in(shown, author),
    }


def own(league: League, person: int, author: int) -> dict[str, Any]:
    shown = serving.current_board(league)
    page, versions = _common(league, shown, author), serving.versions(league, author)
    entry, uploads = page["entry"], serving.uploads_of(league, author, with_trials=True)
    recent = uploads[:RECENT_UPLOADS]
    return page | {
        "person": person,
        "closed": serving.closed_to(league, entry),
        "takes_trials": serving.closed_to(league, entry, trial=True) is None,
        "uploads": recent,
        "enterable": [each.id for each in recent if serving.can_enter(league, each)],
        "versions": versions,
        "filenames": _filenames(entry, versions, uploads),
        "sample": versions[0].sample if versions else None,
        "rivals": serving.rivals_of(shown, author),
        "grade": serving.released_to(league, person),
    }


def _filenames(
    entry: Entry, versions: Sequence[VersionRecord], uploads: Sequence[Upload]
) -> Mapping[int | None, str]:
    """By version, what its file was called when it was first sent."""
    sent = {each.id: each.filename for each in uploads if not each.same_as}
    names: dict[int | None, str] = {e.version: Path(e.source.location).name for e in versions}
    for each in entry.versions:
        if name := sent.get(each.upload or "") or names.get(each.same_as):
            names[each.number] = name
    return names


def rival(league: League, author: int, name: str, match: int) -> dict[str, Any]:
    shown = serving.current_board(league)
    found = [each for each in serving.rivals_of(shown, author) if each.name == name]
    if not found:
        raise HTTPException(404, "Your bot has no rival of that name on the leaderboard.")
    viewing = serving.latest_viewing(league, author, found[0].key)
    matches = viewing.matches if viewing else []
    number = min(max(match, 1), len(matches))
    return _common(league, shown, author) | {
        "rival": found[0],
        "bidding": figures.bidding(shown.result, [shown.names[author], name]),
        "viewing": viewing,
        "number": number,
        "replay": matches[number - 1].named(shown) if matches else None,
    }
