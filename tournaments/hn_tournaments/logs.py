"""Keeping what a bot prints within bounds. A log that is too long loses its middle."""

from hn_tournaments.settings import MAX_LOG

_CUT = b"\n[The middle of this log is left out.]\n"
_SHOWN = 4_000


def cut_log(log: bytes, most: int = MAX_LOG) -> bytes:
    """Its start and its end. Cutting again, after more has been added, keeps the same start."""
    half = (most - len(_CUT)) // 2
    return log if len(log) <= most else log[:half] + _CUT + log[-half:]


def shown_log(log: bytes) -> str:
    """Short enough for a verdict or a page."""
    return cut_log(log, _SHOWN).decode(errors="replace")
