"""Handing bots in from the organiser's machine: they are checked, stored and ranked."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from hn_env import InputError, Rules
from hn_env.support.notebook import with_progress_bar
from hn_tournaments.checking import CheckReport
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.intake import as_list
from hn_tournaments.execution.launch import Progress, share_played
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.league import settling, standings
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.deadline import now
from hn_tournaments.league.entering import by_hand, typed_paths
from hn_tournaments.league.entering.entries import FROZEN
from hn_tournaments.league.entering.turns import check_uploads
from hn_tournaments.league.entering.uploads import queue
from hn_tournaments.league.entering.verdicts import Verdict
from hn_tournaments.league.people.mismatches import warn_of_mismatches
from hn_tournaments.league.state.folder import League, PathText
from hn_tournaments.league.state.rounds import final_round
from hn_tournaments.report import notebook
from hn_tournaments.results import Result
from hn_tournaments.settings import Execution, Limits, TournamentSettings, given


@dataclass(frozen=True)
class Submitted:
    """What came of handing bots in."""

    accepted: dict[str, int]
    """By participant, the version that is now stored. An unchanged one keeps its number."""
    refused: list[CheckReport]
    result: Result | None
    """None if everything was refused, and so nothing was played."""
    ranks_before: dict[str, int]
    verdicts: Sequence[Verdict] = field(default=(), repr=False)
    """One for each participant."""

    def to_dict(self) -> dict[str, Any]:
        return {
            **(self.result.to_dict() if self.result else {}),
            "accepted": self.accepted,
            "refused": [report.to_dict() for report in self.refused],
            "ranks_before": self.ranks_before,
            "verdicts": [verdict.to_dict() for verdict in self.verdicts],
        }

    def _repr_html_(self) -> str:
        return notebook.show("submitted", self)


def _log_warnings(verdicts: Sequence[Verdict]) -> None:
    for warning in filter(None, (verdict.warning for verdict in verdicts)):
        logging.getLogger(__name__).warning(warning)


def submit(
    entrants: Iterable[PathText] | PathText,
    to: PathText,
    *,
    name: str | None = None,
    rules: Rules | None = None,
    limits: Limits | None = None,
    baselines: bool | Sequence[PathText] | None = None,
    matches: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
    judged: Callable[[Sequence[Verdict]], None] = _log_warnings,
) -> Submitted:
    """Check each entrant, store those that pass, and play the league, as `hn submit` does.

    A new league takes its settings from the keywords. In an existing one, `rules`, `limits` and
    `baselines` must agree with its `tournament.toml`, and the others hold for this run. `judged`
    is given the verdicts before any match is played.
    """
    if "://" in str(to):
        raise InputError(f"{to} is a server's address. Send to it with hn_server.Connection.")
    league, paths, at = League(Path(to).expanduser()), _paths(entrants), now()
    if not (paths or submissions.stored(league.folder) or queue(league)):
        raise InputError(f"Name a bot to submit: {league.folder} has none yet.")
    fixed = given(rules=rules, limits=limits, baselines=baselines)
    _settings_for(league, fixed, matches, sandbox)
    for_this_run = standings.checked(matches, seed)
    league.catch_up()
    with with_progress_bar("Playing", share_played, progress) as progress, ExitStack() as held:
        with Workspace(Execution(workers)) as workspace:
            handed = typed_paths.read(league, paths, name, workspace.scratch / "handed-in")
            league.folder.mkdir(parents=True, exist_ok=True)
            if paths:
                _require_open(league, at)
            held.enter_context(league.lock())
            if paths:
                _require_open(league, at)
            # Read again, since another submission may have set the league up meanwhile.
            settings = _settings_for(league, fixed, matches, sandbox)
            workspace.execution = execution = settings.execution(workers, sandbox, scheduler)
            workspace.require_tools()
            # What a stopped server left waiting came first.
            while check_uploads(league, settings, execution, "quick"):
                pass
            verdicts = by_hand.judge(league, settings, workspace, handed, at)
        judged(verdicts)
        warn_of_mismatches(league)
        accepted = {v.name: v.version or 0 for v in verdicts if v.status != "refused"}
        refused = [v.check for v in verdicts if v.status == "refused" and v.check]
        if paths and not accepted:
            return Submitted(accepted, refused, None, {}, verdicts)
        before = standings.ranks(league)
        keywords = {**for_this_run, "in_full": not paths, "progress": progress}
        result = settling.play_to_the_end(league, settings, execution, "quick", **keywords)
        held.close()
        result = settling.settle_slowly(league, execution, **keywords) or result
    return Submitted(accepted, refused, result, before, verdicts)


def _require_open(league: League, at: datetime) -> None:
    """What was handed in before the final was called counts, until that begins to play."""
    final = final_round(league)
    if final and (final.has_field or not final.began or at > final.began):
        raise InputError(f"{FROZEN} To open the league again, move {final.folder} away.")


def _paths(entrants: Iterable[PathText] | PathText) -> list[str]:
    paths = []
    for path in as_list(entrants):
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"A submission is a file or a folder, not {path!r}.")
        paths.append(os.fspath(path))
    return paths


def _settings_for(
    league: League, fixed: dict[str, Any], matches: int | None, sandbox: bool
) -> LeagueSettings:
    league.require_room()
    if not league.written_settings():
        others = {key: value for key, value in fixed.items() if key != "baselines"}
        tournament = TournamentSettings(**others, **given(matches=matches))
        settings = LeagueSettings.of(tournament, sandbox=sandbox)
        return league.settings(settings.with_baselines(fixed.get("baselines", True)))
    return league.agreed_settings(**fixed)
