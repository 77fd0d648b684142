"""Slow entries are checked and played in a lane of their own, so that they hold up nobody else.

The quick lane has the league's lock. The slow lane has another, and takes the league's only to
show its standings. Work that does `both` has the league's lock, and waits for every entry.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from filelock import FileLock, Timeout

from hn_tournaments.league.state.folder import League
from hn_tournaments.settings import TournamentSettings

Lane = Literal["quick", "slow", "both"]

# An entry is slow if it takes more than both, asleep or awake. A plain bot's bid takes 0.01 ms.
_SECONDS_A_BID, _SECONDS_A_RUN = 0.0005, 5


def patience(tournament: TournamentSettings) -> float:
    """The seconds a bid above which an entry is slow."""
    bids = tournament.matches * tournament.rules.deals * tournament.rules.lots
    return max(_SECONDS_A_BID, _SECONDS_A_RUN / bids)


@contextmanager
def slow_lane(league: League) -> Iterator[bool]:
    """Whether it was free, and is now the caller's. Nobody ever waits for it."""
    lock = FileLock(league.folder / ".running-slowly")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()
