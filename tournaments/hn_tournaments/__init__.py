"""Tournaments: schedules, isolated bots, stored results, statistics and the report."""

from typing import TYPE_CHECKING

from hn_env.support.imports import keep_old_paths, on_demand

if TYPE_CHECKING:
    from hn_tournaments.checking import CheckReport, Finding, check
    from hn_tournaments.duels import Comparison, DuelResult, compare, duel
    from hn_tournaments.faults import Fault
    from hn_tournaments.league.submit import Submitted, submit
    from hn_tournaments.report import write_report
    from hn_tournaments.results import Habit, Luck, Meeting, RankedRow, Result, Row
    from hn_tournaments.round_robin import run_tournament
    from hn_tournaments.settings import Limits
    from hn_tournaments.storage.stored_run import load_result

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
__getattr__ = on_demand(
    __name__,
    {
        "checking": ["CheckReport", "Finding", "check"],
        "duels": ["Comparison", "DuelResult", "compare", "duel"],
        "faults": ["Fault"],
        "league.submit": ["Submitted", "submit"],
        "report": ["write_report"],
        "results": ["Habit", "Luck", "Meeting", "RankedRow", "Result", "Row"],
        "round_robin": ["run_tournament"],
        "settings": ["Limits"],
        "storage.stored_run": ["load_result"],
    },
)
keep_old_paths(
    __name__,
    {"competition": "league.submit", "record": "storage.stored_run", "tournament": "round_robin"},
)
