"""The final: the entries are frozen, and play on fresh draws until the places are settled."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from hn_agents.file_names import RESULTS_FILE
from hn_env import InputError, Rules
from hn_env.errors import whole_number
from hn_env.seeds import settle_seed
from hn_env.support.notebook import with_progress_bar
from hn_tournaments.execution.final import BUDGET_FACTOR, play_final
from hn_tournaments.execution.launch import Progress, share_played
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.deadline import now
from hn_tournaments.league.entering.entries import Playing, Version, entries, entry_of, survey
from hn_tournaments.league.entering.turns import check_uploads
from hn_tournaments.league.entering.uploads import queue
from hn_tournaments.league.fields import field_of, snapshots
from hn_tournaments.league.people.mismatches import warn_of_mismatches
from hn_tournaments.league.settling import play_to_the_end
from hn_tournaments.league.state import board, database, old_releases, recovery, rounds
from hn_tournaments.league.state.folder import League, PathText
from hn_tournaments.league.state.rounds import Round, final_round
from hn_tournaments.league.state.terms import Terms, played_run
from hn_tournaments.report.files import remove_files, write_files
from hn_tournaments.results import Result
from hn_tournaments.settings import MAX_ENTRANTS, MAX_MATCHES, Execution, Limits, given
from hn_tournaments.storage.sqlite import DamagedStoreError

DEFAULT_PLACES = 3
REPEAT_FOLDER = "final-repeat"

_log = logging.getLogger(__name__)


def final_result(round: Round) -> Result | None:
    """Finished or not. None if it has not begun to play."""
    try:
        return round.result()
    except DamagedStoreError:
        remedy = f"run the command in {round.folder / 'report.html'}, which"
        if round.current and "seed" in (round.final or ()):
            remedy = "delete it, and hn league final"
        raise DamagedStoreError(
            f"{round.folder / RESULTS_FILE} is damaged. Put back a copy of it. Or {remedy} plays "
            "the same final again."
        ) from None


def final(
    folder: PathText,
    *,
    places: int | None = None,
    matches: int | None = None,
    budget: int | None = None,
    seed: int | None = None,
    overwrite: bool = False,
    repeat: bool = False,
    rules: Rules | None = None,
    limits: Limits | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Freeze the entries and play the final, as `hn league final` does.

    It plays `matches` each, and doubles that until the first `places` among the participants and
    the thresholds of the grades are settled, or each has played `budget`. Called again, it goes on
    with a final that was stopped, or gives the finished one's result. `overwrite` plays a new one,
    and keeps the old as an earlier round. `repeat` plays a final's own field and rules again, in
    the folder `final-repeat`. `rules` and `limits` must agree with the league's.
    """
    league = League.open(folder, rules=rules, limits=limits)
    asked, settings = _checked(places, matches, budget, seed), league.settings()
    execution = settings.execution(workers, sandbox, scheduler)
    if repeat and overwrite:
        raise InputError("--repeat changes nothing, and --overwrite replaces a final. Give one.")
    if repeat or (overwrite and _is_an_old_repeat(league, asked)):
        return _repeat(league, execution, asked, progress)
    if not league.frozen:
        # Before the lock, so that the entries close now and not when a long run has ended.
        _close(league, settings, execution, asked, overwrite)
        overwrite = False
    with league.lock():
        if overwrite:
            _close(league, league.settings(), execution, asked, overwrite)
        round = final_round(league)
        if not round:
            raise InputError(f"{league.final_file.parent} was moved away. Run this again.")
        result, plan = final_result(round), _plan(league, round)
        _require_the_same(asked, plan | plan["asked"])
        if result and result.finished:
            _log.info("This final was played earlier. --overwrite plays a new one.")
            # A kill may have come between its last match and its report.
            write_files(result, round.folder)
        else:
            round = round if round.has_field else _fix_the_field(league, execution, round)
            result = _play(league, execution, round, plan, round.folder, progress)
        with database.writing(league.folder) as db:
            board.publish(db, round.number, result)
        return result


def _checked(
    places: int | None, matches: int | None, budget: int | None, seed: int | None
) -> dict[str, int]:
    most = {"places": MAX_ENTRANTS, "matches": MAX_MATCHES, "budget": MAX_MATCHES}
    numbers = given(places=places, matches=matches, budget=budget)
    asked = {key: whole_number(key, value, 1, most[key]) for key, value in numbers.items()}
    if matches and budget and budget < matches:
        raise InputError(f"The budget, {budget:,} matches each, is below --matches.")
    return asked if seed is None else {**asked, "seed": settle_seed(seed)}


def _require_the_same(asked: dict[str, int], began: dict[str, Any]) -> None:
    """What was left to its default may be spelt out now."""
    if changed := [key for key in asked if asked[key] != began.get(key)]:
        raise InputError(
            f"The final has begun with another --{changed[0]}. Leave that out to go on with it, "
            "or add --overwrite to play a new one."
        )


def _new_plan(settings: LeagueSettings, asked: dict[str, int]) -> dict[str, Any]:
    ranks = sorted(map(int, settings.points.rank))
    matches = asked.get(
        "matches", min(settings.tournament.matches, asked.get("budget", MAX_MATCHES))
    )
    return {
        "seed": settle_seed(None),
        "matches": matches,
        "budget": min(BUDGET_FACTOR * matches, MAX_MATCHES),
        # Every place that earns points of its own is worth settling.
        "places": max([DEFAULT_PLACES, *ranks]),
        "ranks": ranks,
        "beats": [name for name in settings.points.beats if name in settings.named_baselines],
        **asked,
        "asked": asked,
    }


def _plan(league: League, round: Round) -> dict[str, Any]:
    """All that the final's matches depend on, beside its terms and its field."""
    assert round.final
    if "seed" in round.final:
        return round.final
    plan = _new_plan(league.settings(), round.final["asked"])
    return old_releases.as_it_began(plan, played_run(round.folder))


def _close(
    league: League,
    settings: LeagueSettings,
    execution: Execution,
    asked: dict[str, int],
    overwrite: bool,
) -> None:
    # A machine that can't play the final must not close the entries.
    Workspace(execution).close()
    folder = league.final_file.parent
    _require_sound_entries(league)
    if (folder / RESULTS_FILE).exists() and not overwrite:
        raise InputError(f"{folder} holds another tournament. Move it away, or add --overwrite.")
    if settings.deadline and not settings.deadline.passed():
        _log.warning("The entries are frozen before the deadline, %s.", settings.deadline)
    for entry in entries(league, settings).values():
        if entry.more_time and not entry.more_time.passed():
            _log.warning("%s had until %s, and is frozen too.", entry.author.name, entry.more_time)
    warn_of_mismatches(league)
    league.keep_settings(settings)
    terms = replace(Terms.of(settings, league.folder), seed=None).frozen(league.folder)
    earlier = [each for each in rounds.all_rounds(league) if each.is_final and each.current]
    # While writing, so that every upload is either in the queue already or is refused.
    with database.writing(league.folder) as db:
        if league.frozen and not overwrite:
            return
        if earlier and (run := played_run(folder)) and run.finished:
            rounds.freeze(db, league, earlier[0], folder)
            kept = rounds.earlier_folder(league, earlier[0])
            kept.parent.mkdir(exist_ok=True)
            folder.rename(kept)
            _log.warning("The earlier final is kept as round %s, in %s.", earlier[0].number, kept)
        else:
            remove_files(folder)
            (folder / RESULTS_FILE).unlink(missing_ok=True)
        plan = _new_plan(settings, asked)
        round = Round(recovery.next_round(db), folder, True, terms, now(), plan, False, {})
        rounds.freeze(db, league, round, folder)


def _require_sound_entries(league: League) -> list[Playing]:
    sound, damaged = survey(league)
    if damaged:
        raise InputError(" ".join([*damaged, "Or withdraw its author, before the final."]))
    if not sound and not queue(league):
        raise InputError(f"{league.folder} has no entries to play a final.")
    return sound


def _fix_the_field(league: League, execution: Execution, round: Round) -> Round:
    """Once the uploads that came before the final have had their turn."""
    if queue(league):
        settings = league.settings()
        while check_uploads(league, settings, execution):
            pass
        play_to_the_end(league, settings, execution, "both")
    round = replace(round, has_field=True, field=field_of(_require_sound_entries(league)))
    with database.writing(league.folder) as db:
        rounds.freeze(db, league, round, round.folder)
    return round


def _is_an_old_repeat(league: League, asked: dict[str, int]) -> bool:
    """An earlier release's report repeats its final by `--overwrite`, with every number given."""
    finals = [each for each in rounds.all_rounds(league) if each.is_final and each.current]
    if not finals or "seed" in (finals[0].final or ()):
        return False
    run = played_run(finals[0].folder)
    return {"seed", "places", "matches"} <= asked.keys() and (not run or run.seed == asked["seed"])


def _repeat(
    league: League, execution: Execution, asked: dict[str, int], progress: Progress | None
) -> Result:
    """The final that had this seed, or else the latest."""
    finals = [each for each in rounds.all_rounds(league) if each.is_final and each.has_field]
    if not finals:
        raise InputError(f"{league.folder} has played no final that could be repeated.")
    seeded = [each for each in finals if _plan(league, each)["seed"] == asked.get("seed")]
    round = (seeded or finals)[-1]
    plan, out = _plan(league, round) | asked, league.folder / REPEAT_FOLDER
    if "seed" not in (round.final or ()) and not played_run(round.folder):
        # Only its report still knew the seed, so this is how such a final is mended.
        out = round.folder
    _log.info("Playing round %s again, with its own field and rules, in %s.", round.number, out)
    return _play(league, execution, round, plan, out, progress)


def _play(
    league: League,
    execution: Execution,
    round: Round,
    plan: dict[str, Any],
    out: Path,
    progress: Progress | None,
) -> Result:
    playing = []
    for name, (author, number) in round.field.items():
        entry = entry_of(league, author)
        version = entry.version(number) or Version(number)
        as_then = replace(entry.author, entrant=name)
        playing.append(Playing(as_then, version, entry.source(league, number)))
    with (
        Workspace(execution) as workspace,
        with_progress_bar("Playing", share_played, progress) as progress,
    ):
        return play_final(
            workspace,
            snapshots(league, workspace, playing, round.terms),
            replace(round.terms.tournament, matches=plan["matches"]),
            plan["seed"],
            out,
            places=plan["places"],
            budget=plan["budget"],
            contenders=list(round.field),
            ranks=plan["ranks"],
            beats=plan["beats"],
            command=["hn", "league", "final", str(league.folder), "--repeat"],
            progress=progress,
        )
