"""What a tournament shows to people: its files, and the parts that every page of ours shares."""

from typing import TYPE_CHECKING

from hn_env.support.imports import on_demand

if TYPE_CHECKING:
    from hn_tournaments.report.files import write_files, write_report

__all__ = ["write_files", "write_report"]

# On demand, so that a page or a sentence can be made without the engine.
__getattr__ = on_demand(__name__, {"files": __all__})
