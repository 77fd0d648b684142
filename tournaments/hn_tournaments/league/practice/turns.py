"""Playing trials and viewings, one at a time, and only while no real entry waits."""

import logging
import time
from contextlib import suppress
from dataclasses import replace

from hn_env import InputError
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.faults import CancelledRunError
from hn_tournaments.league.entering import uploads
from hn_tournaments.league.entering.turns import next_turns
from hn_tournaments.league.entering.uploads import Upload
from hn_tournaments.league.practice import trials, viewings
from hn_tournaments.league.practice.viewings import Viewing
from hn_tournaments.league.practice.watching import play_viewing
from hn_tournaments.league.standings import is_stale
from hn_tournaments.league.state.folder import League

# So that one bot can't keep everybody else's trials waiting.
MOST_SECONDS = 300


def practise(
    league: League,
    *,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
) -> bool:
    """Play the trial or viewing that has waited longest. False if it is the turn of none.

    One that a real entry interrupts keeps its place, and begins again later.
    """
    waiting: list[Upload | Viewing] = [*uploads.waiting_trials(league)[:1]]
    waiting += filter(None, [viewings.next_viewing(league)])
    if not waiting or _entries_wait(league):
        return False
    turn = min(waiting, key=lambda each: each.at)
    execution = league.settings().execution(workers, sandbox, scheduler)
    ends = time.monotonic() + MOST_SECONDS
    try:
        is_trial = isinstance(turn, Upload)
        with Workspace(execution if is_trial else replace(execution, workers=1)) as workspace:
            _give_way(league, workspace, ends)
            if isinstance(turn, Upload):
                trials.play_trial(league, workspace, turn)
            else:
                play_viewing(league, workspace, turn)
    except CancelledRunError:
        if time.monotonic() >= ends:
            _fail(league, turn, f"It was stopped after {MOST_SECONDS // 60} minutes.")
        elif isinstance(turn, Upload):
            trials.tell(league, turn, "queued")
    except Exception as error:
        # Whatever it is, it must not come round again and again in front of the others.
        logging.getLogger(__name__).warning("A trial or a viewing failed: %r", error)
        _fail(league, turn, "The server could not play it. Try again, or tell the organiser.")
    uploads.clear_finished(league)
    return True


def _entries_wait(league: League) -> bool:
    return bool(next_turns(league, "quick")) or is_stale(league, "quick")


def _give_way(league: League, workspace: Workspace, ends: float) -> None:
    seen = None

    def look() -> None:
        nonlocal seen
        if time.monotonic() >= ends:
            workspace.stop()
        with suppress(InputError, OSError):
            if seen != (seen := league.revision()) and _entries_wait(league):
                workspace.stop()

    workspace.watch(look)


def _fail(league: League, turn: Upload | Viewing, message: str) -> None:
    if isinstance(turn, Upload):
        trials.tell(league, turn, "refused", message=message)
    else:
        viewings.conclude(league, turn, "failed", message=message)
