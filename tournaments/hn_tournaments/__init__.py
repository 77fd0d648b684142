"""Tournaments: schedules, isolated bots, stored results, statistics and the report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hn_tournaments.checking import CheckReport, Finding, check
    from hn_tournaments.competition import Submitted, submit
    from hn_tournaments.duels import Comparison, DuelResult, compare, duel
    from hn_tournaments.faults import Fault
    from hn_tournaments.record import load_result
    from hn_tournaments.report import write_report
    from hn_tournaments.results import Habit, Luck, Meeting, RankedRow, Result, Row
    from hn_tournaments.settings import Limits
    from hn_tournaments.tournament import run_tournament

__all__ = [
    "CheckReport",
    "Comparison",
    "DuelResult",
    "Fault",
    "Finding",
    "Habit",
    "Limits",
    "Luck",
    "Meeting",
    "RankedRow",
    "Result",
    "Row",
    "Submitted",
    "check",
    "compare",
    "duel",
    "load_result",
    "run_tournament",
    "submit",
    "write_report",
]

# On demand, because every bot's process imports this package and needs none of them.
_MODULES = {
    "checking": ("CheckReport", "Finding", "check"),
    "competition": ("Submitted", "submit"),
    "duels": ("Comparison", "DuelResult", "compare", "duel"),
    "faults": ("Fault",),
    "record": ("load_result",),
    "report": ("write_report",),
    "results": ("Habit", "Luck", "Meeting", "RankedRow", "Result", "Row"),
    "settings": ("Limits",),
    "tournament": ("run_tournament",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
