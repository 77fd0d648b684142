"""A standing competition, and all of its rules. Each `hn league` command is a function here."""

from typing import TYPE_CHECKING

from hn_env.support.imports import on_demand

if TYPE_CHECKING:
    from hn_tournaments.league.entering.verdicts import Verdict
    from hn_tournaments.league.finals import final
    from hn_tournaments.league.grading.points import grades
    from hn_tournaments.league.grading.sheets import Grade
    from hn_tournaments.league.organising import (
        Changed,
        Invitation,
        init,
        invite,
        restore,
        revoke,
        withdraw,
    )
    from hn_tournaments.league.overview import Standing, Status, status

__all__ = [
    "Changed",
    "Grade",
    "Invitation",
    "Standing",
    "Status",
    "Verdict",
    "final",
    "grades",
    "init",
    "invite",
    "restore",
    "revoke",
    "status",
    "withdraw",
]

__getattr__ = on_demand(
    __name__,
    {
        "entering.verdicts": ["Verdict"],
        "finals": ["final"],
        "grading.points": ["grades"],
        "grading.sheets": ["Grade"],
        "organising": ["Changed", "Invitation", "init", "invite", "restore", "revoke", "withdraw"],
        "overview": ["Standing", "Status", "status"],
    },
)
