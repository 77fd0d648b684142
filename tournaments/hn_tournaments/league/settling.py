"""Bringing the standings up to date with the entries, the queue and the settings."""

import logging
from contextlib import suppress
from typing import Any

from hn_tournaments.execution.launch import Progress
from hn_tournaments.faults import CancelledRunError
from hn_tournaments.league import standings
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.entering.entries import survey
from hn_tournaments.league.entering.lanes import Lane, slow_lane
from hn_tournaments.league.entering.turns import (
    before_a_deadline,
    check_uploads,
    conclude_uploads,
    next_turns,
)
from hn_tournaments.league.entering.uploads import queue
from hn_tournaments.league.standings import is_stale
from hn_tournaments.league.state.folder import League
from hn_tournaments.results import Result
from hn_tournaments.settings import Execution

_log = logging.getLogger(__name__)


def needs_settling(league: League) -> bool:
    return bool(queue(league)) or is_stale(league)


def play_to_the_end(
    league: League, settings: LeagueSettings, execution: Execution, lane: Lane, **keywords: Any
) -> Result | None:
    """Begun again whenever a withdrawal cuts it short. The caller holds the league's lock."""
    while True:
        with suppress(CancelledRunError):
            return standings.play(league, settings, execution, lane, **keywords)


def settle(
    league: League,
    lane: Lane = "both",
    *,
    matches: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> bool:
    """Check the waiting uploads, and play once for all of them. False if there was nothing to do.

    An error is the machine's or the organiser's. Nothing is lost by it, and a later call goes on.
    """
    league.catch_up(create=True)
    if not needs_settling(league):
        return False
    keywords: dict[str, Any] = {"matches": matches, "seed": seed, "progress": progress}
    running = workers, sandbox, scheduler
    if lane != "slow":
        _settle_quickly(league, running, keywords)
    if lane != "quick":
        settle_slowly(league, league.settings().execution(*running), **keywords)
    # An upload that was only bulky is checked in the slow lane, and then plays in the quick one.
    if lane == "both" and is_stale(league, "quick"):
        settle(league, workers=workers, sandbox=sandbox, scheduler=scheduler, **keywords)
    return True


def _settle_quickly(
    league: League, running: tuple[int | None, bool, str | None], keywords: dict[str, Any]
) -> None:
    with league.lock():
        settings = league.settings()
        execution = settings.execution(*running)
        kept = {each.id for each in before_a_deadline(league, queue(league))}
        check_uploads(league, settings, execution, "quick")
        # Each of these becomes a version, and the standings are played once for all of them.
        while kept.intersection(each.id for each in next_turns(league, "quick")):
            check_uploads(league, settings, execution, "quick")
        if is_stale(league, "quick"):
            play_to_the_end(league, settings, execution, "quick", **keywords)
        else:
            conclude_uploads(league)


def _slow_entries_to_play(league: League) -> list[str]:
    """None while the quick lane has yet to play, since the slow one builds on it."""
    slow = [each.author.name for each in survey(league)[0] if each.version.slow]
    return slow if slow and is_stale(league) and not is_stale(league, "quick") else []


def settle_slowly(league: League, execution: Execution, **keywords: Any) -> Result | None:
    """Do the slow lane's work, unless another process does. Gives the new standings, if any."""
    result = None
    if not (next_turns(league, "slow") or _slow_entries_to_play(league)):
        return None
    with slow_lane(league) as ours:
        if not ours:
            _log.info("Slow entries are being played elsewhere, and will join the standings.")
            return None
        while check_uploads(league, league.settings(), execution, "slow"):
            pass
        while slow := _slow_entries_to_play(league):
            _log.info(
                "The standings are up to date but for these slow entries: %s.", ", ".join(slow)
            )
            with suppress(CancelledRunError):
                result = standings.play(league, league.settings(), execution, "slow", **keywords)
    return result
