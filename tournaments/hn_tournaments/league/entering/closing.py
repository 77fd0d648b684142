"""When a league takes an entry, and when that entry is late."""

from datetime import datetime

from hn_tournaments.league.config import LeagueSettings

FROZEN = "The final has begun, so the entries are frozen."


def is_late(settings: LeagueSettings, at: datetime) -> bool:
    return settings.deadline is not None and settings.deadline.passed(at)


def late_refusal(settings: LeagueSettings, late: bool) -> str | None:
    """Why the league won't take an entry for being late, if it won't."""
    if not late or settings.late != "refuse":
        return None
    when = f" The deadline was {settings.deadline}." if settings.deadline else ""
    return f"It is late, and this league takes no late entries.{when}"
