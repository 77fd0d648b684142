"""When a league takes an entry, and when that entry is late."""

from datetime import datetime

from hn_tournaments.league.config import LeagueSettings

FROZEN = "The final has begun, so the entries are frozen."


def is_late(league_settings: LeagueSettings, at: datetime) -> bool:
    return league_settings.deadline is not None and league_settings.deadline.passed(at)


def late_refusal(league_settings: LeagueSettings, late: bool) -> str | None:
    """Why the league won't take an entry for being late, if it won't."""
    if not late or league_settings.late != "refuse":
        return None
    when = f" The deadline was {league_settings.deadline}." if league_settings.deadline else ""
    return f"It is late, and this league takes no late entries.{when}"
