"""The tokens with which people sign in. Only their hashes are kept."""

import hashlib
import secrets
from collections.abc import Iterable

from hn_tournaments.league.people.participants import Participant, change, select
from hn_tournaments.league.state import database
from hn_tournaments.league.state.folder import League


def _hash(token: str) -> str:
    # A token has 160 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()


def issue_tokens(league: League, ids: Iterable[int]) -> dict[int, str]:
    """A new token for each, which ends any earlier one."""
    tokens = {id: f"hn_{secrets.token_hex(20)}" for id in ids}
    with database.writing(league.folder) as db:
        for id, token in tokens.items():
            change(db, id, token_hash=_hash(token))
    return tokens


def revoke_tokens(league: League, ids: Iterable[int]) -> None:
    with database.writing(league.folder) as db:
        for id in ids:
            change(db, id, token_hash=None)


def sign_in(league: League, token: str) -> Participant | None:
    with database.reading(league.folder) as db:
        return next(iter(select(db, "token_hash = ?", _hash(token)).values()), None)
