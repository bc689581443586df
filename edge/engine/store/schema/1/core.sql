-- The key-value store, with JSON values: epochs, input counters, each processor's watermark.
CREATE TABLE facts (
    name  TEXT PRIMARY KEY,
    value BLOB NOT NULL
) WITHOUT ROWID;

CREATE TABLE alerts (
    id      TEXT PRIMARY KEY,
    kind    TEXT NOT NULL,
    subject TEXT NOT NULL,
    is_open INTEGER NOT NULL,
    onset   REAL NOT NULL,
    body    BLOB NOT NULL
);
CREATE INDEX open_alerts ON alerts (kind) WHERE is_open;
CREATE INDEX alerts_by_subject ON alerts (subject, onset);
CREATE INDEX alerts_by_onset ON alerts (onset);

-- The ids of commands that have been applied.
CREATE TABLE commands (
    id TEXT PRIMARY KEY
);

-- The latest version of each record for the graph. An update gets a new sequence number.
CREATE TABLE outbox (
    number  INTEGER PRIMARY KEY AUTOINCREMENT,
    kind    TEXT NOT NULL,
    key     TEXT NOT NULL,
    version INTEGER NOT NULL,
    body    BLOB NOT NULL,
    UNIQUE (kind, key)
);

-- The latest message for each public topic. Deleted after delivery, unless it is retained.
CREATE TABLE notices (
    number  INTEGER PRIMARY KEY AUTOINCREMENT,
    topic   TEXT NOT NULL UNIQUE,
    life    TEXT NOT NULL CHECK (life IN ('once', 'retained', 'last')),
    payload BLOB NOT NULL
);
