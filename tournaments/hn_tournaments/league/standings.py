"""Bringing the standings up to date with the entries, the queue and the settings."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from hn_agents import BUILT_INS
from hn_agents.file_names import RESULTS_FILE
from hn_env.seeds import settle_seed
from hn_env.support.files import remove_drafts
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.entrants.submissions import Submission
from hn_tournaments.execution.incremental import update_standings
from hn_tournaments.execution.launch import Progress, start
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.entering.turns import check_uploads, conclude_uploads
from hn_tournaments.league.entering.uploads import queue
from hn_tournaments.league.state import history
from hn_tournaments.league.state.folder import League
from hn_tournaments.league.state.public import stored_document
from hn_tournaments.report.files import remove_files, write_files
from hn_tournaments.results import Result
from hn_tournaments.settings import Execution, TournamentSettings, given


def entries(
    league: League, run: Workspace, played: Iterable[Submission], baselines: Sequence[str]
) -> list[Snapshot]:
    run.private.append(league.folder)
    own = [run.intake.snapshot(each.source, history.board_name(each.name)) for each in played]
    return [*own, *run.intake.many((), baselines)]


def _field(settings: LeagueSettings, played: Iterable[Submission]) -> str:
    """Stands for all that the standings depend on."""
    terms = {**settings.terms(), "sandbox": None}
    # Stored leagues hold a hash that was made before builds had limits.
    terms = {key: value for key, value in terms.items() if "build_" not in key}
    versions = [(each.name, each.version) for each in played]
    return hashlib.sha256(json.dumps([terms, versions]).encode()).hexdigest()


def is_stale(league: League) -> bool:
    """Whether the standings are of other entries or settings than today's, or are lost."""
    played, last = submissions.survey(league.folder)[0], history.last_field(league)
    if last is None:
        return bool(played) and not _first_release_played(league, played)
    lost = not (league.folder / RESULTS_FILE).exists() or not stored_document(league.folder)
    return last != _field(league.settings(), played) or (lost and bool(played))


def _first_release_played(league: League, played: Iterable[Submission]) -> bool:
    """It kept no history, but its results name the versions and the rules."""
    facts, shown = league.played_facts(), stored_document(league.folder)
    if not (facts and shown and shown["seed"] == facts.get("seed")):
        return False
    then = {PurePath(each["source"]["location"]).parts[-4:-2] for each in facts["entries"]} - {()}
    same_rules = (
        TournamentSettings.from_dict(facts["settings"]).rules == league.settings().tournament.rules
    )
    return same_rules and then == {(each.name, f"v{each.version}") for each in played}


def _announce_new_built_ins(league: League) -> None:
    if league.written_settings().get("baselines", True) is not True:
        return
    sources = [each["source"] for each in league.played_facts().get("entries", ())]
    before = {source["location"] for source in sources if source["kind"] == "built-in"}
    if before and (new := [name for name in BUILT_INS if name not in before]):
        logging.getLogger(__name__).warning(
            "baselines = true means all the built-ins, so these now play too: %s. To keep the "
            "field as it was, list the baselines in %s.",
            ", ".join(new),
            league.settings_file,
        )


def checked(matches: int | None, seed: int | None) -> dict[str, Any]:
    """Keywords for `play`. One that is wrong must show before anything is stored."""
    TournamentSettings(**given(matches=matches))
    return {"matches": matches, "seed": None if seed is None else settle_seed(seed)}


def play(
    league: League,
    settings: LeagueSettings,
    execution: Execution,
    *,
    in_full: bool = False,
    matches: int | None = None,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Result | None:
    """None if there is nobody to play. The caller holds the lock."""
    remove_drafts(league.folder)
    league.keep_settings(settings)
    _announce_new_built_ins(league)
    folder, played = league.folder, submissions.current(league.folder)
    tournament = replace(settings.tournament, **given(matches=matches))
    seed = settings.seed if seed is None else seed
    if not played and not settings.baselines:
        (folder / RESULTS_FILE).unlink(missing_ok=True)
        remove_files(folder)
        history.record_nobody(league, _field(settings, played))
        conclude_uploads(league)
        return None
    with Workspace(execution) as run:
        field = entries(league, run, played, settings.baselines)
        if settings.incremental and seed is None:
            earlier = None if in_full or not (folder / RESULTS_FILE).exists() else folder
            result = update_standings(run, field, tournament, earlier, folder, progress)
        else:
            # Played aside, so that the old standings stay until the new ones are whole.
            aside = folder / ".playing"
            arguments = [str(folder), *(() if tournament.baselines else settings.baselines)]
            result = start(run, field, tournament, seed, aside, arguments, progress, True)
            run.close()
            # A journal left by a killed run would be rolled back into the new file.
            (folder / f"{RESULTS_FILE}-journal").unlink(missing_ok=True)
            (aside / RESULTS_FILE).replace(folder / RESULTS_FILE)
            shutil.rmtree(aside)
    write_files(result, folder)
    history.record(league, result, played, _field(settings, played))
    conclude_uploads(league)
    return result


def ranks(league: League) -> dict[str, int]:
    """As they stand now."""
    rows = (stored_document(league.folder) or {}).get("leaderboard", ())
    return {row["name"]: row["rank"] for row in rows if row["rank"]}


def needs_settling(league: League) -> bool:
    return bool(queue(league)) or is_stale(league)


def settle(
    league: League,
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
    if not needs_settling(league):
        return False
    with league.lock():
        settings = league.settings()
        execution = settings.execution(workers, sandbox, scheduler)
        check_uploads(league, settings, execution)
        unrecorded = history.last_field(league) is None and submissions.survey(league.folder)[0]
        if unrecorded or is_stale(league):
            play(league, settings, execution, matches=matches, seed=seed, progress=progress)
        else:
            conclude_uploads(league)
    return True
