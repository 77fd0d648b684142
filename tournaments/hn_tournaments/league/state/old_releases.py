"""Allowances for the leagues that earlier releases left."""

import json
import sqlite3
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hn_tournaments.league.state import recovery
from hn_tournaments.league.state.schema import create_tables

if TYPE_CHECKING:
    from hn_tournaments.storage.header import Header

_BY_NAME = ("revision", "participants", "attempts", "uploads", "rounds", "places", "outcomes")


def under_ids(db: sqlite3.Connection, folder: Path) -> sqlite3.Connection:
    """From version 1 of `league.sqlite`, which knew people by name, to version 2."""
    for table in _BY_NAME:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    create_tables(db)
    db.execute("UPDATE revision SET number = (SELECT number + 1 FROM old_revision)")
    for row in db.execute("SELECT * FROM old_participants ORDER BY name").fetchall():
        person = json.loads(row["person"])
        on_roster = bool(person["id"] or person["email"] or row["token_hash"])
        id = recovery.add_owner(db, folder, row["name"], {"person": person, "on_roster": on_roster})
        query = "UPDATE participants SET token_hash = ?, refusal = ? WHERE id = ?"
        db.execute(query, (row["token_hash"], row["refusal"], id))
    for (name,) in db.execute("SELECT name FROM old_uploads").fetchall():
        recovery.add_owner(db, folder, name)
    recovery.rebuild(db, folder, played=bool(db.execute("SELECT 1 FROM old_rounds").fetchone()))
    _copy_history(db)
    for table in _BY_NAME:
        db.execute(f"DROP TABLE old_{table}")
    return db


def _copy_history(db: sqlite3.Connection) -> None:
    """What version 1 called a round is an update, and all of those go to the one round."""
    standings = "(SELECT number FROM rounds WHERE folder = '.')"
    for statement in (
        """INSERT INTO attempts (participant, seconds)
        SELECT p.id, seconds FROM old_attempts o JOIN participants p ON p.folder = o.name""",
        """INSERT INTO uploads
        (turn, id, participant, filename, digest, bytes, at, same_as, status, outcome)
        SELECT turn, o.id, p.id, filename, digest, bytes, at, same_as, status, outcome
        FROM old_uploads o JOIN participants p ON p.folder = o.name""",
        f"INSERT INTO updates SELECT round, {standings}, at FROM old_rounds",
        """INSERT INTO ranks
        SELECT round, p.id, version, CASE WHEN p.id IS NULL THEN o.name END, rank, margin, win_share
        FROM old_places o LEFT JOIN participants p ON p.entrant = o.name AND version IS NOT NULL""",
        f"""INSERT INTO outcomes SELECT p.id, version, {standings}, row, log, fault
        FROM old_outcomes o JOIN participants p ON p.folder = o.name""",
        """UPDATE versions SET disqualified = 1 WHERE (participant, number) IN
        (SELECT participant, version FROM outcomes WHERE json_extract(row, '$.rank') IS NULL)""",
        # So that a version which was stored just before a kill is known to be its upload's.
        """UPDATE versions SET upload = (SELECT id FROM uploads u
        WHERE u.participant = versions.participant AND u.at = versions.at)""",
    ):
        db.execute(statement)


def as_it_began(plan: dict[str, Any], run: "Header | None") -> dict[str, Any]:
    """An earlier release's final left its numbers to its results, and settled no thresholds."""
    if not (run and run.final):
        return plan
    began = {"places": run.final.places, "budget": run.final.budget, "ranks": [], "beats": []}
    return plan | began | {"seed": run.seed, "matches": run.settings.matches}
