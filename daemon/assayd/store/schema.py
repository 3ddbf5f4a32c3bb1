"""The tables. `PRAGMA user_version` counts the migrations applied: append, and never edit one.

A semicolon must only end a statement.
"""

MIGRATIONS = (
    """
    CREATE TABLE station (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

    CREATE TABLE instruments (
        name TEXT PRIMARY KEY,
        scanned_folder TEXT,  -- the folder whose first scan was completed
        model_signature TEXT  -- of the file at the model path that was last dealt with
    ) WITHOUT ROWID;

    CREATE TABLE ledger (
        instrument TEXT NOT NULL,
        path BLOB NOT NULL,  -- bytes, since a name need not be valid UTF-8
        signature TEXT,
        file_hash TEXT,
        result_ids TEXT NOT NULL DEFAULT '',  -- so that old rows of a table outlive retention
        attempts INTEGER NOT NULL DEFAULT 0,
        seen_day INTEGER NOT NULL,
        PRIMARY KEY (instrument, path)
    ) WITHOUT ROWID;

    CREATE TABLE results (
        position INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        instrument TEXT NOT NULL,
        topic TEXT NOT NULL,  -- its last level: result or sample
        seq INTEGER NOT NULL,
        backlog INTEGER NOT NULL,
        classified_at TEXT NOT NULL,
        payload TEXT NOT NULL
    );
    CREATE INDEX results_by_instrument ON results (instrument, topic, backlog);

    CREATE TABLE outbox (
        position INTEGER PRIMARY KEY REFERENCES results,
        request INTEGER NOT NULL DEFAULT 0,  -- new each time that the result is put back
        set_aside TEXT  -- why it can never be sent
    );

    CREATE TABLE backgrounds (
        instrument TEXT NOT NULL,
        measured REAL NOT NULL,
        file TEXT NOT NULL,
        role TEXT NOT NULL,
        x_unit TEXT,
        x BLOB NOT NULL,  -- little-endian float64, like y
        y BLOB NOT NULL,
        UNIQUE (instrument, measured, file)
    );

    CREATE TABLE deployments (
        position INTEGER PRIMARY KEY,
        instrument TEXT NOT NULL,
        at TEXT NOT NULL,
        action TEXT NOT NULL,
        name TEXT NOT NULL,
        version TEXT NOT NULL,
        sha256 TEXT NOT NULL,
        previous INTEGER REFERENCES deployments  -- where a rollback leads
    );
    """,
)
