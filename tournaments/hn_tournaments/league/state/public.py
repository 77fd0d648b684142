"""The standings as anyone may see them: no seed, no flags, and no word of a bot's own."""

import json
from pathlib import Path
from typing import Any

from hn_tournaments.league.state.folder import League

LEADERBOARD = "leaderboard.json"
# A reason can quote a bot's error, so only one of these fixed texts is ever shown.
_KINDS = {
    **{
        kind: kind for kind in ("can't load", "can't play", "hung", "too slow", "exited", "faulted")
    },
    **dict.fromkeys(("ran out of memory", "used more than"), "ran out of memory"),
}


def stored_document(folder: Path) -> dict[str, Any] | None:
    """What a run wrote for `--json`, or None if that is missing or damaged."""
    try:
        document = json.loads((folder / LEADERBOARD).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return document if isinstance(document, dict) and "leaderboard" in document else None


def public_leaderboard(league: League) -> dict[str, Any]:
    rules = league.settings().tournament.rules.to_dict()
    return _public(stored_document(league.folder) or {"rules": rules, "bids": 0, "leaderboard": []})


def public_final(league: League) -> dict[str, Any] | None:
    """None until a final has finished."""
    document = stored_document(league.final_file.parent) if league.frozen else None
    return _public(document) if document and document["seed"] is not None else None


def _public(document: dict[str, Any]) -> dict[str, Any]:
    for row in document["leaderboard"]:
        if "reason" in row:
            kinds = (kind for start, kind in _KINDS.items() if row["reason"].startswith(start))
            row["reason"] = next(kinds, "misbehaved")
    document.pop("flags", None)
    return {**document, "seed": None}
