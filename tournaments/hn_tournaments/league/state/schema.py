"""The tables of `league.sqlite`. Times are ISO 8601 text, and a `participant` is an id."""

import sqlite3

_TABLES = """
-- Rises with every write, so that a server can tell cheaply whether anything has changed.
CREATE TABLE revision (number INTEGER NOT NULL);
INSERT INTO revision VALUES (0);

-- People and teams. A member has no entry of their own: their team is its author.
CREATE TABLE participants (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    alias TEXT,
    entrant TEXT NOT NULL,  -- On the leaderboard: the alias or the name, made distinct.
    folder TEXT NOT NULL UNIQUE,  -- Under submissions/. It outlasts a change of name.
    person TEXT NOT NULL,  -- JSON: what a roster or a course says of them.
    on_roster INTEGER NOT NULL DEFAULT 0,
    is_team INTEGER NOT NULL DEFAULT 0,
    team INTEGER REFERENCES participants,
    extension TEXT,
    withdrawn INTEGER NOT NULL DEFAULT 0,
    removed INTEGER NOT NULL DEFAULT 0,  -- The row stays, since earlier rounds name it.
    token_hash TEXT UNIQUE,
    refusal TEXT  -- JSON: the verdict on the last hand-in, if that was refused.
);

CREATE TABLE versions (
    participant INTEGER NOT NULL REFERENCES participants,
    number INTEGER NOT NULL,
    at TEXT,
    marked_late INTEGER,  -- What a course says, where `at` is only the time of the download.
    same_as INTEGER,
    digest TEXT,
    member TEXT,
    upload TEXT,
    slow INTEGER NOT NULL DEFAULT 0,
    disqualified INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (participant, number)
) WITHOUT ROWID;

CREATE TABLE uploads (
    turn INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    participant INTEGER NOT NULL REFERENCES participants,
    filename TEXT NOT NULL,
    digest TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    at TEXT NOT NULL,
    same_as INTEGER,
    trial INTEGER NOT NULL DEFAULT 0,
    slow INTEGER NOT NULL DEFAULT 0,
    status TEXT NOT NULL DEFAULT 'queued',
    outcome TEXT NOT NULL DEFAULT '{}'
);
CREATE INDEX uploads_by_participant ON uploads (participant);
CREATE INDEX unfinished_uploads ON uploads (status);

-- The last hour's tries to upload.
CREATE TABLE attempts (
    participant INTEGER NOT NULL REFERENCES participants,
    seconds REAL NOT NULL,
    trial INTEGER NOT NULL DEFAULT 0
);

-- Matches that an author has asked to watch. The rival is a participant's id or a baseline's name.
CREATE TABLE viewings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    participant INTEGER NOT NULL REFERENCES participants,
    rival NOT NULL,
    at TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'queued',
    outcome TEXT NOT NULL DEFAULT '{}'
);

-- The standings under one set of rules, or a final.
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY,
    folder TEXT NOT NULL UNIQUE,  -- Of its results: '.', 'final' or 'rounds/N'.
    terms TEXT NOT NULL,  -- JSON: what it is played under.
    began TEXT,
    final TEXT,  -- JSON: what a final was asked to settle. NULL for standings.
    has_field INTEGER NOT NULL DEFAULT 1,  -- A final has none until the queue is empty.
    record TEXT,  -- A hash of the entries.json that the row was made from.
    board TEXT  -- JSON: its results as anyone may see them, under the names that played.
);
CREATE TABLE fields (
    round INTEGER NOT NULL REFERENCES rounds ON DELETE CASCADE,
    participant INTEGER NOT NULL REFERENCES participants,
    version INTEGER NOT NULL,
    entrant TEXT NOT NULL,  -- The name that it played under.
    PRIMARY KEY (round, participant)
) WITHOUT ROWID;

-- How each version last did in each round.
CREATE TABLE outcomes (
    participant INTEGER NOT NULL REFERENCES participants,
    version INTEGER NOT NULL,
    round INTEGER NOT NULL,
    row TEXT NOT NULL,
    log TEXT NOT NULL,
    fault TEXT,
    PRIMARY KEY (participant, version, round)
);

-- The standings after each run. A row is a participant's, or else a baseline's.
CREATE TABLE updates (id INTEGER PRIMARY KEY, round INTEGER NOT NULL, at TEXT NOT NULL);
CREATE TABLE ranks (
    update_id INTEGER NOT NULL REFERENCES updates,
    participant INTEGER REFERENCES participants,
    version INTEGER,
    baseline TEXT,
    rank INTEGER NOT NULL,
    margin REAL NOT NULL,
    win_share REAL NOT NULL
);
CREATE INDEX ranks_by_update ON ranks (update_id);

-- The grades that the organiser has let each person see.
CREATE TABLE released_grades (
    participant INTEGER PRIMARY KEY REFERENCES participants,
    at TEXT NOT NULL,
    grade TEXT NOT NULL,
    page TEXT NOT NULL
)
"""


def create_tables(db: sqlite3.Connection) -> None:
    # One by one, since `executescript` would end the caller's transaction.
    for statement in _TABLES.split(";"):
        db.execute(statement)
