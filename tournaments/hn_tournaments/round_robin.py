"""The round robin."""

import os
from collections.abc import Iterable
from pathlib import Path

from hn_env import InputError, Rules
from hn_env.support.notebook import with_progress_bar
from hn_tournaments.entrants.finding import EntrantLike
from hn_tournaments.entrants.intake import as_list
from hn_tournaments.execution.launch import Progress, play_round_robin, share_played, start
from hn_tournaments.execution.reopening import reopen
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.league.state.folder import League
from hn_tournaments.results import Result
from hn_tournaments.settings import Execution, Format, Limits, RankBy, TournamentSettings, given


def run_tournament(
    entrants: Iterable[EntrantLike] | EntrantLike = (),
    *,
    rules: Rules | None = None,
    matches: int | None = None,
    seed: int | None = None,
    baselines: bool | None = None,
    format: Format | None = None,
    rank_by: RankBy | None = None,
    limits: Limits | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    sandbox: bool = False,
    in_process: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Play a round robin, as `hn tournament` does.

    An entrant is anything that the command takes, or a subclass of `Bot`, or an instance of one.
    What is left as None has its default: `Rules()`, 20,000 matches each, a fresh seed, with the
    built-ins, `"tables"`, `"margin"` and `Limits()`. With `resume` it is as it was stored instead,
    and so are the entrants if none is given.
    """
    entrants = as_list(entrants)
    chosen = given(
        rules=rules,
        matches=matches,
        baselines=baselines,
        format=format,
        rank_by=rank_by,
        limits=limits,
    )
    if resume and (out is None or overwrite):
        raise InputError("--resume needs the --out folder of the run, and no --overwrite.")
    folder = None if out is None else Path(out).expanduser()
    with (
        with_progress_bar("Playing", share_played, progress) as progress,
        Workspace(Execution(workers, sandbox, in_process, scheduler)) as workspace,
    ):
        if folder and resume:
            field, run = reopen(workspace, folder, entrants, chosen, seed)
            return play_round_robin(field, run, folder, progress)
        settings = TournamentSettings(**chosen)
        paths = [os.fspath(each) for each in entrants if isinstance(each, str | os.PathLike)]
        for league in filter(None, map(League.at, paths)):
            league.enter_tournament(settings)
        entries = workspace.intake.many(entrants, settings.baselines)
        if not entries:
            raise InputError("There is nobody to play. Name some entrants, or keep the baselines.")
        arguments = paths if len(paths) == len(entrants) else None
        return start(workspace, entries, settings, seed, folder, arguments, progress, overwrite)
