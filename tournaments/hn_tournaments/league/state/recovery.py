"""Filling the database from the league's folders.

A version or a frozen round is first written to its folder, whole, and then taken in here. So the
one path serves every day, after a kill, after a lost database, and for an earlier release's league.
"""

import json
import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

from hn_agents import ALL_BUILT_INS
from hn_agents.file_names import KEPT_SETTINGS
from hn_agents.loading.fingerprints import digest_of
from hn_agents.loading.sources import own_files
from hn_env import InputError
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.hand_ins.courses import author_of
from hn_tournaments.entrants.naming import clean_name
from hn_tournaments.entrants.submissions import DamagedError
from hn_tournaments.league import config
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.state import round_files
from hn_tournaments.league.state.round_files import STANDINGS, DamagedRoundError
from hn_tournaments.league.state.terms import Terms, played_run
from hn_tournaments.settings import TournamentSettings

if TYPE_CHECKING:
    from hn_tournaments.storage.header import Header

Database = sqlite3.Connection


def rebuild(db: Database, league: Path, played: bool = False) -> None:
    """Into new tables. `played` says that there were standings, even if their results are lost."""
    _take_in_versions(db, league)
    if (run := played_run(league)) or played:
        number = _free_number(league)
        terms = json.dumps(_terms_of(league, run).to_dict())
        query = "INSERT INTO rounds (number, folder, terms) VALUES (?, ?, ?)"
        db.execute(query, (number, STANDINGS, terms))
        for home, (version, name) in _who_played(run).items():
            _put_in_field(db, number, home, version, name)
    take_in_rounds(db, league)


def _who_played(run: "Header | None") -> dict[str, tuple[int, str]]:
    """By participant's folder, the version and the name that it played under."""
    found = {}
    for each in run.entrants if run else ():
        # As Windows reads it, so that both kinds of slash part the folders.
        path = PureWindowsPath(each.snapshot.source.location)
        *_, home, version, files, _ = ("", "", "", *path.parts)
        if files == submissions.FILES and version[1:].isdecimal():
            found[home] = int(version[1:]), each.name
    return found


def is_behind(db: Database, league: Path) -> bool:
    known = dict(db.execute("SELECT folder, record FROM rounds WHERE record IS NOT NULL"))
    return bool(_new_versions(db, league)) or known != _round_hashes(db, league)


def take_in(db: Database, league: Path) -> None:
    _take_in_versions(db, league)
    take_in_rounds(db, league)


def free_entrant(db: Database, wanted: str, own: int | None = None) -> str:
    """A name on the leaderboard that nobody else has, and that can't pass for a built-in's."""
    name = f"{wanted} (participant)" if wanted in ALL_BUILT_INS else wanted
    query = "SELECT 1 FROM participants WHERE entrant = ? AND id IS NOT ?"
    query += " AND NOT removed AND team IS NULL"
    names = (clean_name(name, ending) for ending in chain([""], (f" #{n}" for n in count(2))))
    return next(each for each in names if not db.execute(query, (each, own)).fetchone())


def add_owner(
    db: Database, league: Path, folder: str, about: Mapping[str, Any] | None = None
) -> int:
    """The id of the participant whose folder this is, who is added if they are new."""
    if row := db.execute("SELECT id FROM participants WHERE folder = ?", (folder,)).fetchone():
        return int(row[0])
    about = about or submissions.read_owner(league, folder)
    name, alias = about.get("name", folder), about.get("alias")
    cells = {
        "name": name,
        "alias": alias,
        "entrant": free_entrant(db, alias or name),
        "folder": folder,
        "person": json.dumps(about.get("person") or _person_called(folder)),
        "extension": about.get("extension"),
        "withdrawn": submissions.is_withdrawn(league, folder),
        **{key: about.get(key, False) for key in ("on_roster", "is_team", "removed")},
    }
    query = f"INSERT INTO participants ({', '.join(cells)}) VALUES ({', '.join('?' * len(cells))})"
    id = db.execute(query, [*cells.values()]).lastrowid
    assert id
    joining = "UPDATE participants SET team = ? WHERE id = ?"
    if team := about.get("team"):
        db.execute(joining, (add_owner(db, league, team["folder"], team), id))
    for member in about.get("members", ()):
        db.execute(joining, (id, add_owner(db, league, member["folder"], member)))
    return id


def _person_called(folder: str) -> dict[str, Any]:
    """The first release stored a course's folder or file under the whole of its name."""
    if who := author_of(folder):
        return {"full_name": who.name, "course": who.course, "course_id": who.id}
    return {"full_name": folder}


def _new_versions(db: Database, league: Path) -> list[tuple[str, int]]:
    query = "SELECT folder, number FROM versions JOIN participants ON id = participant"
    return sorted(submissions.stored(league) - set(map(tuple, db.execute(query))))


def _take_in_versions(db: Database, league: Path) -> None:
    for folder, number in _new_versions(db, league):
        take_in_version(db, league, folder, number)


def take_in_version(db: Database, league: Path, folder: str, number: int) -> None:
    id = add_owner(db, league, folder)
    db.execute("INSERT OR IGNORE INTO versions (participant, number) VALUES (?, ?)", (id, number))
    try:
        stored = submissions.read(league, folder, number)
    except DamagedError:
        return
    digest, marked_late = stored.digest, stored.marked_late
    if not digest:
        # An earlier release's, which kept no hash, and marked a version late once and for all.
        query = "SELECT json_extract(person, '$.course') FROM participants WHERE id = ?"
        if marked_late and db.execute(query, (id,)).fetchone()[0] != "canvas":
            marked_late = None
        if db.execute("PRAGMA database_list").fetchone()["file"]:
            path = Path(stored.source.location)
            digest = digest_of(path, list(own_files(path)))
    at = stored.at and stored.at.isoformat()
    about = (at, marked_late, stored.same_as, digest, stored.source.member, stored.upload)
    db.execute(
        "UPDATE versions SET (at, marked_late, same_as, digest, member, upload, slow) = "
        "(?, ?, ?, ?, ?, ?, ?) WHERE participant = ? AND number = ?",
        (*about, stored.slow, id, number),
    )


def _round_hashes(db: Database, league: Path) -> dict[str, str]:
    """Without a copy of the standings that was made for a round that has not ended yet."""
    hashes = round_files.hashes(league)
    for (number,) in db.execute("SELECT number FROM rounds WHERE folder = ?", (STANDINGS,)):
        hashes.pop(f"{round_files.EARLIER}/{number}", None)
    return hashes


def take_in_rounds(db: Database, league: Path) -> None:
    hashes = _round_hashes(db, league)
    known = dict(db.execute("SELECT folder, record FROM rounds WHERE folder != ?", (STANDINGS,)))
    for folder in [folder for folder, record in known.items() if hashes.get(folder) != record]:
        db.execute("DELETE FROM rounds WHERE folder = ?", (folder,))
    for folder, record in hashes.items():
        if known.get(folder) != record:
            # The commands that need a damaged one say so.
            with suppress(DamagedRoundError):
                _take_in_round(db, league, folder, record)


def _take_in_round(db: Database, league: Path, folder: str, record: str) -> None:
    document = round_files.read(league / folder)
    number, versions = document["round"], document["versions"]
    if not number or db.execute("SELECT 1 FROM rounds WHERE number = ?", (number,)).fetchone():
        number = next_round(db)
    terms = document["terms"] or _terms_of(league, played_run(league / folder)).to_dict()
    final = document["final"] and json.dumps(document["final"])
    db.execute(
        "INSERT INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
        (number, folder, json.dumps(terms), document["began"], final, versions is not None, record),
    )
    # An earlier release left the names to the results, and anybody may have an alias by now.
    names = document["names"] or {
        home: name for home, (_, name) in _who_played(played_run(league / folder)).items()
    }
    for home, version in (versions or {}).items():
        add_owner(db, league, home)
        _put_in_field(db, number, home, version, names.get(home))


def next_round(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(number), 0) + 1 FROM rounds").fetchone()[0])


def _free_number(league: Path) -> int:
    """For the standings: the first that no final and no earlier round has."""
    taken = set()
    for folder in round_files.hashes(league):
        with suppress(DamagedRoundError):
            taken.add(round_files.read(league / folder)["round"])
    return next(number for number in count(1) if number not in taken)


def _put_in_field(db: Database, round: int, folder: str, version: int, name: str | None) -> None:
    query = "REPLACE INTO fields SELECT ?, id, ?, coalesce(?, entrant) FROM participants"
    db.execute(f"{query} WHERE folder = ?", (round, version, name, folder))


def _terms_of(league: Path, run: "Header | None") -> Terms:
    """The settings as they were last used, corrected by what the results say."""
    terms = Terms(run.settings if run else TournamentSettings(), {})
    for file in (config.FILE_NAME, KEPT_SETTINGS):
        with suppress(InputError):
            terms = Terms.of(LeagueSettings.load(league / file), league)
    if not run:
        return terms
    # A command may have chosen the number of matches for that run alone.
    ours = {key: getattr(terms.tournament, key) for key in ("matches", "baselines")}
    return replace(terms, tournament=replace(run.settings, **ours))
