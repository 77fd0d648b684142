"""Rounds: the standings under one set of rules, or a final, each with its own terms and field."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hn_agents.file_names import RESULTS_FILE
from hn_env import InputError
from hn_tournaments.league.state import database, recovery, round_files
from hn_tournaments.league.state.database import Database
from hn_tournaments.league.state.folder import League
from hn_tournaments.league.state.round_files import EARLIER, FINAL, STANDINGS
from hn_tournaments.league.state.terms import Terms

if TYPE_CHECKING:
    from hn_tournaments.results import Result


class PlayedVersion(NamedTuple):
    participant: int
    version: int


@dataclass(frozen=True)
class Round:
    number: int
    folder: Path
    """Of its results."""
    current: bool
    """False for standings under earlier rules, and for a final that another has replaced."""
    terms: Terms
    began: datetime | None
    final: dict[str, Any] | None
    """What a final was `asked`, and the seed, the budget and the thresholds that came of that."""
    has_field: bool
    """False for a final that still waits for the uploads that came in time."""
    field: dict[str, PlayedVersion]
    """The participants' entries, by the names that they played under."""

    @property
    def is_final(self) -> bool:
        return self.final is not None

    @property
    def baselines(self) -> dict[str, str]:
        return dict(self.terms.baselines)

    def result(self) -> "Result | None":
        """Finished or not. None if it has not begun to play."""
        from hn_tournaments.storage.stored_run import load_result

        return load_result(self.folder) if (self.folder / RESULTS_FILE).exists() else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "round": self.number,
            "final": self.is_final,
            "current": self.current,
            "began": self.began and self.began.isoformat(),
            "rules": self.terms.tournament.rules.to_dict(),
        }


def _round(db: Database, league: League, row: sqlite3.Row) -> Round:
    query = "SELECT entrant, participant, version FROM fields WHERE round = ? ORDER BY entrant"
    return Round(
        row["number"],
        league.folder / row["folder"],
        row["folder"] in (STANDINGS, FINAL),
        Terms.from_dict(json.loads(row["terms"])),
        row["began"] and datetime.fromisoformat(row["began"]),
        json.loads(row["final"] or "null"),
        bool(row["has_field"]),
        {name: PlayedVersion(*played) for name, *played in db.execute(query, (row["number"],))},
    )


def _select(league: League, condition: str = "1", *values: object) -> list[Round]:
    columns = "number, folder, terms, began, final, has_field"
    with database.reading(league.folder) as db:
        rows = db.execute(f"SELECT {columns} FROM rounds WHERE {condition} ORDER BY number", values)
        return [_round(db, league, row) for row in rows.fetchall()]


def all_rounds(league: League) -> list[Round]:
    return _select(league)


def standings_round(league: League) -> Round | None:
    """None until the league has played."""
    return next(iter(_select(league, "folder = ?", STANDINGS)), None)


def final_round(league: League) -> Round | None:
    """None until `hn league final` is typed, and once its folder is moved away."""
    if not league.frozen:
        return None
    if found := _select(league, "folder = ?", FINAL):
        return found[0]
    raise InputError(
        f"{league.final_file} is damaged. hn league final --overwrite plays the final again."
    )


def find_round(league: League, number: int) -> Round:
    rounds = {each.number: each for each in all_rounds(league)}
    if number not in rounds:
        known = f"It has {', '.join(map(str, rounds))}." if rounds else "It has not played yet."
        raise InputError(f"This league has no round {number}. {known}")
    return rounds[number]


def earlier_folder(league: League, round: Round) -> Path:
    """Where a round is kept once another has taken its place."""
    return league.folder / EARLIER / str(round.number)


def freeze(db: Database, league: League, round: Round, folder: Path) -> None:
    """Write the round's terms and field beside its results, and take them in."""
    homes = dict(db.execute("SELECT id, folder FROM participants"))
    versions = {homes[each.participant]: each.version for each in round.field.values()}
    document = {
        "round": round.number,
        "began": round.began and round.began.isoformat(),
        "terms": round.terms.to_dict(),
        "final": round.final,
        "versions": versions if round.has_field else None,
        "names": {homes[each.participant]: name for name, each in round.field.items()},
    }
    round_files.write(folder, document)
    recovery.take_in_rounds(db, league.folder)
