"""A round as anyone may see it: under aliases, with no seed, no flags and no word of a bot's."""

import json
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, is_dataclass
from functools import cache
from typing import Any, get_args, get_type_hints

from hn_env import InputError, Rules
from hn_tournaments.league.state import database
from hn_tournaments.league.state.database import Database
from hn_tournaments.league.state.folder import League
from hn_tournaments.league.state.rounds import Round, final_round, standings_round
from hn_tournaments.league.state.terms import played_run
from hn_tournaments.results import Final, Habit, Placing, RankedRow, Result

# A reason can quote a bot's error, so only one of these fixed texts is ever shown.
_REASONS = {
    "load": "can't load",
    "rules": "can't play",
    "hung": "hung",
    "slow": "too slow",
    "exit": "exited",
    "faulty": "faulted",
    "memory": "ran out of memory",
}


@dataclass(frozen=True)
class Board:
    round: Round | None
    """None before the league has played."""
    result: Result
    """The leaderboard, how each one bids and a final's verdict, and nothing else."""
    document: dict[str, Any]
    """What `/api/leaderboard` serves."""
    names: dict[int, str]
    """By id, what each participant who played is called on it."""

    @property
    def is_final(self) -> bool:
        return bool(self.round and self.round.is_final)


def publish(db: Database, round: int, result: Result | None) -> None:
    text = result and json.dumps(_public(result))
    db.execute("UPDATE rounds SET board = ? WHERE number = ?", (text, round))


def current_board(league: League) -> Board:
    """The final once it has finished, and until then the standings."""
    try:
        final = final_round(league)
    except InputError:
        final = None
    return (final and board_of(league, final)) or standings_board(league)


def standings_board(league: League) -> Board:
    round = standings_round(league)
    if board := round and board_of(league, round):
        return board
    tournament = league.settings().tournament
    result = Result(
        tournament.rules, None, 0, [], tournament.format, tournament.rank_by, "", 1, True
    )
    document = {"rules": tournament.rules.to_dict(), "bids": 0, "leaderboard": [], "seed": None}
    return Board(None, result, document, {})


def board_of(league: League, round: Round) -> Board | None:
    """None unless the round has finished. Everybody has today's name on it."""
    with database.reading(league.folder) as db:
        stored = db.execute("SELECT board FROM rounds WHERE number = ?", (round.number,)).fetchone()
        query = "SELECT id, p.entrant, f.entrant FROM fields f JOIN participants p"
        names = db.execute(
            f"{query} ON id = participant WHERE round = ?", (round.number,)
        ).fetchall()
    if not (kept := json.loads(stored[0]) if stored and stored[0] else _from_results(round)):
        return None
    kept = _renamed(kept, {then: now for _, now, then in names})
    document = kept["document"]
    result = Result(
        Rules(**document["rules"]),
        None,
        document["bids"],
        _built(list[RankedRow], document["leaderboard"]),
        kept["format"],
        kept["rank_by"],
        schedule="",
        progress=1.0,
        finished=True,
        habits=[Habit(*each) for each in kept["habits"]],
        final=_built(Final, document.get("final")),
        placings=_built(list[Placing], kept["placings"]),
    )
    return Board(round, result, document, {id: now for id, now, _ in names})


def _from_results(round: Round) -> dict[str, Any] | None:
    """For a round that the database knows only from its folder."""
    run = played_run(round.folder)
    try:
        result = round.result() if run and run.finished else None
    except InputError:
        return None
    return json.loads(json.dumps(_public(result))) if result else None


def _public(result: Result) -> dict[str, Any]:
    document: dict[str, Any] = {**result.to_dict(), "seed": None}
    del document["flags"]
    for row in document["leaderboard"]:
        if "reason" in row:
            fault = result.first_faults.get(row["name"])
            row["reason"] = _REASONS.get(fault.kind if fault else "", "misbehaved")
    placings = [asdict(each) for each in result.placings]
    about = {"format": result.format, "rank_by": result.rank_by, "placings": placings}
    return {**about, "habits": list(map(astuple, result.habits)), "document": document}


# These hold words of ours, which somebody may also have for a name.
_NO_NAMES = ("rules", "format", "rank_by", "status", "reason", "kind")


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    """Wherever a name stands, so that a field that results gain later can't give one away."""
    if isinstance(value, str):
        return names.get(value, value)
    if isinstance(value, list):
        return [_renamed(each, names) for each in value]
    if not isinstance(value, dict):
        return value
    renamed = {k: v if k in _NO_NAMES else _renamed(v, names) for k, v in value.items()}
    if isinstance(beats := renamed.get("beats"), dict):
        renamed["beats"] = {names.get(name, name): beaten for name, beaten in beats.items()}
    return renamed


_kinds = cache(get_type_hints)


def _built(kind: Any, value: Any) -> Any:
    """JSON as the dataclass of this kind, or as a list of those."""
    inner = next((each for each in (kind, *get_args(kind)) if is_dataclass(each)), None)
    if value is None or not isinstance(inner, type):
        return value
    if isinstance(value, list):
        return [_built(inner, each) for each in value]
    kinds = _kinds(inner)
    return inner(**{key: _built(kinds[key], each) for key, each in value.items()})
