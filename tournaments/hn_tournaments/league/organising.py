"""What an organiser does to a league: start it, invite people, and take entries out or back."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hn_env import InputError, Rules
from hn_env.seeds import settle_seed
from hn_tournaments.entrants import submissions
from hn_tournaments.isolation.sandbox import require_sandbox
from hn_tournaments.league.config import Late, LeagueSettings
from hn_tournaments.league.deadline import Deadline
from hn_tournaments.league.people import participants
from hn_tournaments.league.people.matching import Person
from hn_tournaments.league.people.participants import Participant
from hn_tournaments.league.people.roster import read_roster
from hn_tournaments.league.state.folder import League, PathText
from hn_tournaments.settings import Format, Limits, RankBy, TournamentSettings, given

if TYPE_CHECKING:
    from hn_tournaments.execution.launch import Progress
    from hn_tournaments.results import Result

Names = Iterable[str] | str

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Invitation:
    """A participant's new token, with what a mail merge needs to send it."""

    name: str
    token: str
    """Shown this once. The league keeps only its hash."""
    id: str | None
    email: str | None


@dataclass(frozen=True)
class Changed:
    """Who was withdrawn or restored, and the standings after it."""

    names: list[str]
    result: "Result | None"
    """None if there was nothing to play."""
    ranks_before: dict[str, int]

    def to_dict(self) -> dict[str, Any]:
        standings = self.result.to_dict() if self.result else {}
        return {**standings, "names": self.names, "ranks_before": self.ranks_before}


def init(
    folder: PathText,
    *,
    title: str | None = None,
    deadline: datetime | str | None = None,
    late: Late = "mark",
    rules: Rules | None = None,
    limits: Limits | None = None,
    baselines: bool | None = None,
    matches: int | None = None,
    format: Format | None = None,
    rank_by: RankBy | None = None,
    seed: int | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
) -> Path:
    """Start a league, as `hn league init` does, and give the path of its `tournament.toml`."""
    league = League(Path(folder).expanduser())
    league.require_room()
    if league.exists:
        raise InputError(f"{folder} is a league already. Its settings are {league.settings_file}.")
    chosen = given(rules=rules, limits=limits, baselines=baselines, matches=matches)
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
    )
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


def invite(
    folder: PathText, names: Names = (), *, roster: PathText | None = None, renew: bool = False
) -> list[Invitation]:
    """Add participants, and give each a token, as `hn league invite` does.

    One who is named gets a new token, which ends the old. One on the `roster` who has a token
    keeps it, unless `renew` is set.
    """
    league = League.open(folder)
    names = [" ".join(name.split()) for name in _listed(names)]
    if not names and roster is None:
        raise InputError("Name whom to invite, or give a --roster.")
    if not all(names):
        raise InputError("A participant's name is empty.")
    listed = [] if roster is None else read_roster(Path(roster).expanduser()).people
    on_roster = participants.enrol(league, listed) if listed else []
    known = participants.everyone(league)
    found = {name: participants.look_up(league, name, known) for name in names}
    strangers = {name.casefold(): Person(name) for name, who in found.items() if not who}
    named = [*filter(None, found.values()), *participants.enrol(league, list(strangers.values()))]
    chosen = {each.name: each for each in on_roster if renew or not each.invited}
    chosen |= {each.name: each for each in named}
    if kept := sum(each.name not in chosen for each in on_roster):
        _log.info("%s on the roster keep the tokens that they have. --renew replaces them.", kept)
    if ended := [name for name, each in chosen.items() if each.invited]:
        _log.warning("The earlier tokens of these no longer work: %s.", ", ".join(ended))
    tokens = participants.issue_tokens(league, chosen)
    return [
        Invitation(name, tokens[name], who.id, who.person.email) for name, who in chosen.items()
    ]


def revoke(folder: PathText, names: Names) -> list[str]:
    """End these participants' tokens, as `hn league revoke` does. Their entries stay."""
    league = League.open(folder)
    chosen = [each.name for each in _chosen(league, names)]
    participants.revoke_tokens(league, chosen)
    return chosen


def withdraw(
    folder: PathText,
    names: Names,
    *,
    rules: Rules | None = None,
    limits: Limits | None = None,
    matches: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
    progress: "Progress | None" = None,
) -> Changed:
    """Take participants out of the standings, as `hn league withdraw` does. Nothing is deleted.

    `rules` and `limits` must agree with the league's, and the other keywords hold for this run.
    """
    league = League.open(folder, rules=rules, limits=limits)
    running = given(workers=workers, sandbox=sandbox, scheduler=scheduler, progress=progress)
    return _set_withdrawn(league, names, True, matches, seed, running)


def restore(
    folder: PathText,
    names: Names,
    *,
    rules: Rules | None = None,
    limits: Limits | None = None,
    matches: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
    progress: "Progress | None" = None,
) -> Changed:
    """Put withdrawn participants back, with their latest versions, as `hn league restore` does."""
    league = League.open(folder, rules=rules, limits=limits)
    running = given(workers=workers, sandbox=sandbox, scheduler=scheduler, progress=progress)
    return _set_withdrawn(league, names, False, matches, seed, running)


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _chosen(league: League, names: Names) -> list[Participant]:
    if not (names := _listed(names)):
        raise InputError("Name a participant.")
    return participants.find(league, names)


def _set_withdrawn(
    league: League,
    names: Names,
    withdrawn: bool,
    matches: int | None,
    seed: int | None,
    running: dict[str, Any],
) -> Changed:
    from hn_tournaments.league import standings

    chosen, for_this_run = _chosen(league, names), standings.checked(matches, seed)
    for each in chosen:
        if each.withdrawn == withdrawn:
            _log.info("%s is %s.", each.name, "withdrawn already" if withdrawn else "not withdrawn")
        submissions.set_withdrawn(league.folder, each.name, withdrawn)
    if league.frozen:
        _log.warning(
            "The final stays as it was played. hn league final --overwrite plays it again."
        )
    before = standings.ranks(league)
    standings.settle(league, **for_this_run, **running)
    return Changed([each.name for each in chosen], league.result(), before)
