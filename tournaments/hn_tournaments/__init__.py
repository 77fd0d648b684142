"""Tournaments: schedules, isolated bots, stored results, statistics and the report."""

from typing import TYPE_CHECKING

from hn_env.support.imports import keep_old_paths, on_demand
from hn_tournaments.old_releases import MOVED_MODULES

if TYPE_CHECKING:
    from hn_tournaments.analysis.data.columns import Columns
    from hn_tournaments.analysis.data.lineups import collect, play_lineup
    from hn_tournaments.analysis.data.stored_blocks import load_blocks
    from hn_tournaments.analysis.evolution.outcome import Evolution, Invasion
    from hn_tournaments.analysis.evolution.run import evolve
    from hn_tournaments.analysis.review.search import Review, Tip, review
    from hn_tournaments.checking import CheckReport, Finding, check
    from hn_tournaments.duels import Comparison, DuelResult, compare, duel
    from hn_tournaments.faults import Fault
    from hn_tournaments.league.kit import new
    from hn_tournaments.league.submit import Submitted, submit
    from hn_tournaments.report import write_report
    from hn_tournaments.results import (
        FamilyRow,
        Final,
        Flag,
        Habit,
        Luck,
        Meeting,
        Placing,
        RankedRow,
        Result,
        Row,
        Tie,
        Undecided,
    )
    from hn_tournaments.round_robin import run_tournament
    from hn_tournaments.settings import Limits
    from hn_tournaments.storage.stored_run import load_result

    Family = FamilyRow
    """The earlier name of `FamilyRow`."""

__all__ = [
    "CheckReport",
    "Columns",
    "Comparison",
    "DuelResult",
    "Evolution",
    "Family",
    "FamilyRow",
    "Fault",
    "Final",
    "Finding",
    "Flag",
    "Habit",
    "Invasion",
    "Limits",
    "Luck",
    "Meeting",
    "Placing",
    "RankedRow",
    "Result",
    "Review",
    "Row",
    "Submitted",
    "Tie",
    "Tip",
    "Undecided",
    "check",
    "collect",
    "compare",
    "duel",
    "evolve",
    "load_blocks",
    "load_result",
    "new",
    "play_lineup",
    "review",
    "run_tournament",
    "submit",
    "write_report",
]

# On demand, because every bot's process imports this package and needs none of them.
__getattr__ = on_demand(
    __name__,
    {
        "analysis.data.columns": ["Columns"],
        "analysis.data.lineups": ["collect", "play_lineup"],
        "analysis.data.stored_blocks": ["load_blocks"],
        "analysis.evolution.outcome": ["Evolution", "Invasion"],
        "analysis.evolution.run": ["evolve"],
        "analysis.review.search": ["Review", "Tip", "review"],
        "checking": ["CheckReport", "Finding", "check"],
        "duels": ["Comparison", "DuelResult", "compare", "duel"],
        "faults": ["Fault"],
        "league.kit": ["new"],
        "league.submit": ["Submitted", "submit"],
        "report": ["write_report"],
        "results": [
            "Family",
            "FamilyRow",
            "Final",
            "Flag",
            "Habit",
            "Luck",
            "Meeting",
            "Placing",
            "RankedRow",
            "Result",
            "Row",
            "Tie",
            "Undecided",
        ],
        "round_robin": ["run_tournament"],
        "settings": ["Limits"],
        "storage.stored_run": ["load_result"],
    },
)
keep_old_paths(__name__, MOVED_MODULES)
