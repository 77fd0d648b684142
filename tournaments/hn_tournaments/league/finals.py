"""The final: the entries are frozen, and play on fresh draws until the places are settled."""

import json
import logging
from dataclasses import dataclass, replace
from typing import Any

from hn_agents.file_names import RESULTS_FILE
from hn_env import InputError, Rules
from hn_env.errors import whole_number
from hn_env.seeds import settle_seed
from hn_env.support.files import write_whole
from hn_env.support.formats import Format, NewerFormatError
from hn_tournaments.entrants import submissions
from hn_tournaments.execution.final import play_final
from hn_tournaments.execution.launch import Progress
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.league import standings
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.entering.turns import check_uploads
from hn_tournaments.league.entering.uploads import queue
from hn_tournaments.league.state import ledger
from hn_tournaments.league.state.folder import League, PathText
from hn_tournaments.league.state.history import board_name
from hn_tournaments.report.files import remove_files, write_files
from hn_tournaments.results import Result
from hn_tournaments.settings import MAX_ENTRANTS, MAX_MATCHES, Execution, Limits, given
from hn_tournaments.storage.sqlite import DamagedStoreError
from hn_tournaments.storage.stored_run import load_result

FORMAT = Format[dict[str, Any]]("final")
DEFAULT_PLACES = 3

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Frozen:
    """`final/entries.json`."""

    asked: dict[str, int]
    """The seed, places, matches and budget, as far as they were given."""
    versions: dict[str, int] | None = None
    """By participant. None while the uploads that came in time are still being checked."""

    def save(self, league: League) -> None:
        document = {"version": FORMAT.version, **vars(self)}
        write_whole(league.final_file, json.dumps(document, indent=2) + "\n")


def frozen(league: League) -> Frozen | None:
    if not league.frozen:
        return None
    try:
        document = json.loads(league.final_file.read_bytes())
        document = FORMAT.upgrade(document, document["version"], league.final_file)
        return Frozen(document["asked"], document["versions"])
    except NewerFormatError:
        raise
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{league.final_file} is damaged. hn league final --overwrite plays the final again."
        ) from None


def final_result(league: League) -> Result | None:
    """Finished or not. None if no final has begun to play."""
    folder = league.final_file.parent
    try:
        return load_result(folder) if league.frozen and (folder / RESULTS_FILE).exists() else None
    except DamagedStoreError:
        raise DamagedStoreError(
            f"{folder / RESULTS_FILE} is damaged. Put back a copy of it. Or run the command in "
            f"{folder / 'report.html'}, which plays the same final again."
        ) from None


def final(
    folder: PathText,
    *,
    places: int | None = None,
    matches: int | None = None,
    budget: int | None = None,
    seed: int | None = None,
    overwrite: bool = False,
    rules: Rules | None = None,
    limits: Limits | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Freeze the entries and play the final, as `hn league final` does.

    It plays `matches` each, and doubles that until the first `places` among the participants are
    settled, or each has played `budget`. Called again, it goes on with a final that was stopped,
    or gives the finished one's result. `overwrite` plays a new one in its place. `rules` and
    `limits` must agree with the league's.
    """
    league = League.open(folder, rules=rules, limits=limits)
    asked = _checked(places, matches, budget, seed)
    with league.lock():
        settings = league.settings()
        execution = settings.execution(workers, sandbox, scheduler)
        plan = None if overwrite else frozen(league)
        result = final_result(league) if plan else None
        if plan:
            _require_the_same(asked, plan, result)
        if result and result.finished:
            _log.info("This final was played earlier. --overwrite plays a new one.")
            # A kill may have come between its last match and its report.
            write_files(result, league.final_file.parent)
            return result
        with Workspace(execution) as run:
            plan = plan or _freeze(league, settings, asked, overwrite)
            if plan.versions is None:
                plan = _fix_entries(league, settings, execution, plan)
            return _play(league, settings, run, plan, progress)


def _checked(
    places: int | None, matches: int | None, budget: int | None, seed: int | None
) -> dict[str, int]:
    most = {"places": MAX_ENTRANTS, "matches": MAX_MATCHES, "budget": MAX_MATCHES}
    numbers = given(places=places, matches=matches, budget=budget)
    asked = {key: whole_number(key, value, 1, most[key]) for key, value in numbers.items()}
    if matches and budget and budget < matches:
        raise InputError(f"The budget, {budget:,} matches each, is below --matches.")
    return asked if seed is None else {**asked, "seed": settle_seed(seed)}


def _require_the_same(asked: dict[str, int], plan: Frozen, result: Result | None) -> None:
    """What was left to its default may be spelt out now."""
    began: dict[str, int | None] = {}
    if result and result.final:
        began = {"seed": result.seed, "places": result.final.places, "budget": result.final.budget}
    if changed := [key for key in asked if asked[key] != plan.asked.get(key, began.get(key))]:
        raise InputError(
            f"The final has begun with another --{changed[0]}. Leave that out to go on with it, "
            "or add --overwrite to play a new one."
        )


def _freeze(
    league: League, settings: LeagueSettings, asked: dict[str, int], overwrite: bool
) -> Frozen:
    folder = league.final_file.parent
    sound, damaged = submissions.survey(league.folder)
    if damaged:
        raise InputError(" ".join([*damaged.values(), "Or withdraw its author, before the final."]))
    if not sound and not queue(league):
        raise InputError(f"{league.folder} has no entries to play a final.")
    if (folder / RESULTS_FILE).exists() and not overwrite:
        raise InputError(f"{folder} holds another tournament. Move it away, or add --overwrite.")
    if settings.deadline and not settings.deadline.passed():
        _log.warning("The entries are frozen before the deadline, %s.", settings.deadline)
    league.keep_settings(settings)
    folder.mkdir(exist_ok=True)
    remove_files(folder)
    (folder / RESULTS_FILE).unlink(missing_ok=True)
    # While writing, so that every upload is either in the queue already or is refused.
    with ledger.writing(league.folder):
        (plan := Frozen(asked)).save(league)
    return plan


def _fix_entries(
    league: League, settings: LeagueSettings, execution: Execution, plan: Frozen
) -> Frozen:
    if queue(league):
        while check_uploads(league, settings, execution):
            pass
        standings.play(league, settings, execution)
    plan = replace(plan, versions={s.name: s.version for s in submissions.current(league.folder)})
    plan.save(league)
    return plan


def _play(
    league: League,
    settings: LeagueSettings,
    run: Workspace,
    plan: Frozen,
    progress: Progress | None,
) -> Result:
    played = [submissions.read(league.folder, *each) for each in (plan.versions or {}).items()]
    asked = plan.asked
    budget = asked.get("budget")
    matches = asked.get("matches", min(settings.tournament.matches, budget or MAX_MATCHES))
    # Every place that earns points of its own is worth settling.
    places = asked.get("places", max([DEFAULT_PLACES, *map(int, settings.points.rank)]))
    flags = given(places=places, matches=matches, budget=budget)
    command = ["hn", "league", "final", str(league.folder), "--overwrite"]
    command += [word for key, value in flags.items() for word in (f"--{key}", str(value))]
    return play_final(
        run,
        standings.entries(league, run, played, settings.baselines),
        replace(settings.tournament, matches=matches),
        asked.get("seed"),
        league.final_file.parent,
        places=places,
        budget=budget,
        contenders=[board_name(each.name) for each in played],
        command=command,
        progress=progress,
    )
