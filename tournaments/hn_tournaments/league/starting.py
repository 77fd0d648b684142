"""Starting a league."""

import logging
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from hn_agents import ALL_BUILT_INS
from hn_env import InputError, Rules
from hn_env.seeds import settle_seed
from hn_tournaments.isolation.sandbox import require_sandbox
from hn_tournaments.league.baselines import read_baselines, read_forbidden
from hn_tournaments.league.config import Audience, Late, LeagueSettings
from hn_tournaments.league.deadline import Deadline
from hn_tournaments.league.state.folder import League, PathText
from hn_tournaments.league.state.terms import own_baselines
from hn_tournaments.settings import Format, Limits, RankBy, TournamentSettings, given

_log = logging.getLogger(__name__)


def init(
    folder: PathText,
    *,
    title: str | None = None,
    deadline: datetime | str | None = None,
    late: Late = "mark",
    rules: Rules | None = None,
    limits: Limits | None = None,
    baselines: bool | Sequence[PathText] | None = None,
    forbid: Sequence[str] = (),
    board: Audience = "public",
    matches: int | None = None,
    format: Format | None = None,
    rank_by: RankBy | None = None,
    seed: int | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
) -> Path:
    """Start a league, as `hn league init` does, and give the path of its `tournament.toml`.

    `baselines` may list built-ins, and paths of your own bots, from the league's folder or here.
    """
    league = League(Path(folder).expanduser())
    league.require_room()
    if league.exists:
        raise InputError(f"{folder} is a league already. Its settings are {league.settings_file}.")
    chosen = given(rules=rules, limits=limits, matches=matches)
    settings = LeagueSettings.of(
        TournamentSettings(**chosen, **given(format=format, rank_by=rank_by)),
        sandbox=sandbox,
        seed=None if seed is None else settle_seed(seed),
        incremental=True,
        deadline=None if deadline is None else Deadline.parse(deadline),
        late=late,
        title=title,
        workers=workers,
        scheduler=scheduler,
        board=board,
        forbid=read_forbidden(forbid),
    ).with_baselines(_found_from(league, True if baselines is None else baselines))
    if own_baselines(league.folder, settings) and not sandbox:
        _log.warning("Without the sandbox, a participant's bot can read your own baselines.")
    if sandbox and not scheduler:
        require_sandbox()
    if settings.deadline and settings.deadline.passed():
        _log.warning("The deadline, %s, has passed already.", settings.deadline)
    if seed is not None:
        _log.warning(
            "With a fixed seed, each run plays in full, on draws that an author can learn."
        )
    league.folder.mkdir(parents=True, exist_ok=True)
    league.keep_settings(settings)
    return league.settings_file


def _found_from(league: League, baselines: object) -> list[str]:
    """The settings' paths lead from the league's folder, and a caller's from the current one."""

    def found(text: str) -> str:
        here = text not in ALL_BUILT_INS and Path(text).exists()
        return str(Path(text).absolute()) if here and not (league.folder / text).exists() else text

    return list(map(found, read_baselines(baselines)))
