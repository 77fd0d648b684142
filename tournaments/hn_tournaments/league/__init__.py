"""A standing competition, and all of its rules. Each `hn league` command is a function here."""

from typing import TYPE_CHECKING

from hn_env.support.imports import keep_old_paths, on_demand
from hn_tournaments.old_releases import MOVED_IN_LEAGUE

if TYPE_CHECKING:
    from hn_tournaments.league.backups import backup
    from hn_tournaments.league.changes import extend, remove, rename, restore, withdraw
    from hn_tournaments.league.entering.verdicts import Verdict
    from hn_tournaments.league.finals import final
    from hn_tournaments.league.grading.grades import grades
    from hn_tournaments.league.grading.points import Grade
    from hn_tournaments.league.inviting import invite, revoke
    from hn_tournaments.league.overview import Standing, Status, status
    from hn_tournaments.league.practice.watching import watch
    from hn_tournaments.league.receipts import Changed, Extension, Invitation
    from hn_tournaments.league.starting import init

__all__ = [
    "Changed",
    "Extension",
    "Grade",
    "Invitation",
    "Standing",
    "Status",
    "Verdict",
    "backup",
    "extend",
    "final",
    "grades",
    "init",
    "invite",
    "remove",
    "rename",
    "restore",
    "revoke",
    "status",
    "watch",
    "withdraw",
]

__getattr__ = on_demand(
    __name__,
    {
        "backups": ["backup"],
        "changes": ["extend", "remove", "rename", "restore", "withdraw"],
        "entering.verdicts": ["Verdict"],
        "finals": ["final"],
        "grading.grades": ["grades"],
        "grading.points": ["Grade"],
        "inviting": ["invite", "revoke"],
        "overview": ["Standing", "Status", "status"],
        "practice.watching": ["watch"],
        "receipts": ["Changed", "Extension", "Invitation"],
        "starting": ["init"],
    },
)
keep_old_paths(__name__, MOVED_IN_LEAGUE)
