"""All that a server needs of a league, so that it holds no rule of its own.

Only `settle` and `needs_settling` load the engine, and only `settle` waits for matches.
"""

# mypy: implicit-reexport
# ruff: noqa: F401
from typing import TYPE_CHECKING

from hn_env.support.imports import on_demand
from hn_tournaments.league.entering.uploads import (
    Permit,
    Upload,
    UploadRefused,
    find_upload,
    go_back,
    permit_upload,
    queue,
    refusing_when_full,
    uploads_of,
)
from hn_tournaments.league.kit import kit_archive
from hn_tournaments.league.people.participants import Participant, sign_in
from hn_tournaments.league.state.folder import League
from hn_tournaments.league.state.history import (
    Place,
    Round,
    VersionRecord,
    board_name,
    history,
    ranks_before,
    versions,
)
from hn_tournaments.league.state.public import public_final, public_leaderboard

if TYPE_CHECKING:
    from hn_tournaments.league.standings import needs_settling, settle

__getattr__ = on_demand("hn_tournaments.league", {"standings": ["needs_settling", "settle"]})
