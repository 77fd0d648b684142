"""When a league takes an entry, and when that entry is late."""

from datetime import datetime

from hn_tournaments.league.config import Charter

FROZEN = "The final has begun, so the entries are frozen."


def is_late(charter: Charter, at: datetime) -> bool:
    return charter.deadline is not None and charter.deadline.passed(at)


def late_refusal(charter: Charter, late: bool) -> str | None:
    """Why the league won't take an entry for being late, if it won't."""
    if not late or charter.late != "refuse":
        return None
    when = f" The deadline was {charter.deadline}." if charter.deadline else ""
    return f"It is late, and this league takes no late entries.{when}"
