"""All that a server needs of a league, so that it holds no rule of its own.

Only `settle`, `needs_settling` and `practise` load the engine, and wait for matches.
"""

# mypy: implicit-reexport
# ruff: noqa: F401
from typing import TYPE_CHECKING

from hn_env.support.imports import on_demand
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.entering.entries import Entry, entries, entry_of
from hn_tournaments.league.entering.lanes import Lane
from hn_tournaments.league.entering.permits import (
    Permit,
    can_enter,
    closed_to,
    enter_trial,
    go_back,
    permit_upload,
)
from hn_tournaments.league.entering.uploads import (
    Upload,
    UploadRefused,
    find_upload,
    queue,
    refusing_when_full,
    uploads_of,
    waiting_trials,
)
from hn_tournaments.league.history import (
    BestOfUpdate,
    PastRank,
    Update,
    VersionRecord,
    best_over_time,
    history,
    ranks_before,
    versions,
)
from hn_tournaments.league.kit import kit_archive
from hn_tournaments.league.people.participants import Participant
from hn_tournaments.league.people.tokens import sign_in
from hn_tournaments.league.practice.rivals import Rival, rivals_of
from hn_tournaments.league.practice.viewings import Viewing, ask_to_watch, latest_viewing
from hn_tournaments.league.state.board import Board, board_of, current_board, standings_board
from hn_tournaments.league.state.folder import League
from hn_tournaments.league.state.releases import released_to
from hn_tournaments.league.state.rounds import Round, all_rounds

if TYPE_CHECKING:
    from hn_tournaments.league.practice.turns import practise
    from hn_tournaments.league.settling import needs_settling, settle

__getattr__ = on_demand(
    "hn_tournaments.league",
    {"settling": ["needs_settling", "settle"], "practice.turns": ["practise"]},
)
