"""Playing the standings, and showing them. The caller holds the lane's lock."""

import json
import logging
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from hn_agents import BUILT_INS
from hn_agents.file_names import RESULTS_FILE
from hn_env import InputError
from hn_env.seeds import settle_seed
from hn_env.support.files import remove_drafts, replacing
from hn_tournaments.execution.incremental import update_standings
from hn_tournaments.execution.launch import Progress, start
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.league import history
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.deadline import now
from hn_tournaments.league.entering.entries import Playing, survey
from hn_tournaments.league.entering.lanes import Lane
from hn_tournaments.league.entering.turns import conclude_uploads
from hn_tournaments.league.fields import field_of, snapshots
from hn_tournaments.league.people.participants import describe_owners
from hn_tournaments.league.state import board, database, recovery, round_files, rounds
from hn_tournaments.league.state.folder import League
from hn_tournaments.league.state.rounds import PlayedVersion, Round
from hn_tournaments.league.state.terms import Terms, played_run, same_game
from hn_tournaments.report.files import remove_files, write_files
from hn_tournaments.results import Result
from hn_tournaments.settings import Execution, TournamentSettings, given

# Where standings are played, so that the old ones stay until the new ones are whole.
_ASIDE = ".playing"
# The slow lane's standings, which its next run builds on.
_SLOW = ".slow"
_EXPORTS = ("report.html", "leaderboard.json", "leaderboard.csv")

_log = logging.getLogger(__name__)


def is_stale(league: League, lane: Lane = "both") -> bool:
    """Whether the standings are of other entries or settings than today's, or are lost.

    The quick lane minds only the entries that are quick.
    """
    settings = league.settings()
    playing, round = survey(league, settings)[0], rounds.standings_round(league)
    slow = {each.author.id for each in playing if each.version.slow and lane == "quick"}
    wanted = _without(field_of(playing), slow)
    if round is None:
        return bool(wanted)
    lost = bool(round.field) and not (league.folder / RESULTS_FILE).exists()
    changed = round.terms != Terms.of(settings, league.folder)
    return lost or changed or _without(round.field, slow) != wanted


def _without(field: Mapping[str, PlayedVersion], authors: set[int]) -> dict[str, PlayedVersion]:
    return {name: each for name, each in field.items() if each.participant not in authors}


def _announce_new_built_ins(league: League) -> None:
    if league.written_settings().get("baselines", True) is not True:
        return
    run = played_run(league.folder)
    before = {e.source.location for e in run.entries if e.source.kind == "built-in"} if run else ()
    if before and (new := [name for name in BUILT_INS if name not in before]):
        _log.warning(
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
    lane: Lane = "both",
    *,
    in_full: bool = False,
    matches: int | None = None,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Result | None:
    """None if there is nobody to play, or the slow lane's standings are out of date already.

    An entry that is withdrawn meanwhile is dropped, which may raise a `CancelledRunError`.
    """
    folder, terms = league.folder, Terms.of(settings, league.folder)
    playing, damaged = survey(league, settings)
    for problem in damaged:
        _log.warning(problem)
    playing = [each for each in playing if not (each.version.slow and lane == "quick")]
    if lane != "slow":
        remove_drafts(folder)
        league.keep_settings(settings)
        _announce_new_built_ins(league)
    if not playing and not terms.baselines:
        _show(league, terms, {}, None, None)
        return None
    tournament = replace(settings.tournament, **given(matches=matches))
    seed = settings.seed if seed is None else seed
    out = folder / (_SLOW if lane == "slow" else _ASIDE)
    with Workspace(execution) as workspace:
        entrants = snapshots(league, workspace, playing, terms)
        builds_on = settings.incremental and seed is None
        _follow_changes(league, workspace, playing, terms, lane == "slow", builds_on)
        if builds_on:
            stores = [out, folder] if lane == "slow" else [folder]
            earlier = next((f for f in stores if (f / RESULTS_FILE).exists() and not in_full), None)
            result = update_standings(workspace, entrants, tournament, earlier, out, progress)
        else:
            listed = [] if tournament.baselines else terms.arguments(folder)
            arguments = [str(folder), *listed]
            result = start(workspace, entrants, tournament, seed, out, arguments, progress, True)
    played = {row.name for row in result.leaderboard}
    field = {name: each for name, each in field_of(playing).items() if name in played}
    with ExitStack() as held:
        if lane == "slow":
            held.enter_context(league.lock())
            today = field_of(survey(league)[0]), Terms.of(league.settings(), folder)
            if (field, terms) != today:
                return None
        _show(league, terms, field, result, out / RESULTS_FILE)
    if lane != "slow":
        shutil.rmtree(out, ignore_errors=True)
    return result


def _follow_changes(
    league: League,
    workspace: Workspace,
    playing: Sequence[Playing],
    terms: Terms,
    slow_lane: bool,
    builds_on: bool,
) -> None:
    """End the matches of an entry that is withdrawn, and a long run that can be of no more use."""
    seen = None

    def look() -> None:
        nonlocal seen
        try:
            if seen == (seen := league.revision()):
                return
            today = {each.author.id: each.version.number for each in survey(league)[0]}
            other_terms = Terms.of(league.settings(), league.folder) != terms
        except (InputError, OSError):
            return
        then = {each.author.id: each.version.number for each in playing}
        if slow_lane and (other_terms or (today != then and not builds_on)):
            workspace.stop()
        for each in playing:
            replaced = each.version.slow and today.get(each.author.id) != each.version.number
            if replaced or each.author.id not in today:
                workspace.drop(each.author.entrant)

    workspace.watch(look)


def _show(
    league: League,
    terms: Terms,
    field: Mapping[str, PlayedVersion],
    result: Result | None,
    store: Path | None,
) -> None:
    """Put new standings in place of the old, which are kept if they were of another game."""
    folder, before = league.folder, rounds.standings_round(league)
    ended = before and _keep_if_ended(league, before, terms)
    # A journal left by a killed run would be rolled back into the new file.
    (folder / f"{RESULTS_FILE}-journal").unlink(missing_ok=True)
    if result and store:
        _copy(store, folder)
        write_files(result, folder)
    else:
        (folder / RESULTS_FILE).unlink(missing_ok=True)
        remove_files(folder)
    with database.writing(folder) as db:
        number = before.number if before and not ended else recovery.next_round(db)
        if before and ended:
            record = round_files.hashes(folder)[place := ended.relative_to(folder).as_posix()]
            query = "UPDATE rounds SET folder = ?, record = ? WHERE number = ?"
            db.execute(query, (place, record, before.number))
        db.execute(
            "INSERT INTO rounds (number, folder, terms, began) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (number) DO UPDATE SET terms = excluded.terms",
            (number, round_files.STANDINGS, json.dumps(terms.to_dict()), now().isoformat()),
        )
        db.execute("DELETE FROM fields WHERE round = ?", (number,))
        rows = [(number, *played, name) for name, played in field.items()]
        db.executemany("INSERT INTO fields VALUES (?, ?, ?, ?)", rows)
        board.publish(db, number, result)
        # For those of an earlier release's league, which have none beside their code yet.
        describe_owners(db, league)
        if result:
            history.record(db, number, result, field)
    if before and ended:
        _log.warning(
            "The rules have changed, so the earlier standings are kept as round %s, in %s. "
            "hn league status and hn league grades take --round %s.",
            *(before.number, ended, before.number),
        )
    conclude_uploads(league)


def _keep_if_ended(league: League, round: Round, terms: Terms) -> Path | None:
    """Copy the standings to a folder of their own, if the new terms begin another round."""
    kept, game = rounds.earlier_folder(league, round), round.terms.tournament
    run = played_run(league.folder)
    if same_game(game, terms.tournament) or not round.field:
        return None
    # After a kill, the results may be the new ones already, and the copy is then there.
    if run and same_game(game, run.settings):
        kept.mkdir(parents=True, exist_ok=True)
        for name in (RESULTS_FILE, *_EXPORTS):
            if (league.folder / name).exists():
                _copy(league.folder / name, kept)
        with database.writing(league.folder) as db:
            rounds.freeze(db, league, round, kept)
    return kept if (kept / round_files.FILE_NAME).exists() else None


def _copy(file: Path, folder: Path) -> None:
    with replacing(folder / file.name) as draft:
        shutil.copyfile(file, draft)


def ranks(league: League) -> dict[str, int]:
    """As they stand now."""
    rows = board.standings_board(league).result.leaderboard
    return {row.name: row.rank for row in rows if row.rank}
