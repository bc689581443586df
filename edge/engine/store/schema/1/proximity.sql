-- The last checkpoint (watermark and totals) of each position source: 'live' or 'history'.
CREATE TABLE position_checkpoints (
    source TEXT PRIMARY KEY,
    body   BLOB NOT NULL
);

-- The fixes received since the checkpoint, one batch per row.
CREATE TABLE position_journal (
    number INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    body   BLOB NOT NULL
);

-- Each day's totals as last published, with that summary's version and number of parts.
CREATE TABLE proximity_days (
    date     TEXT PRIMARY KEY,
    version  INTEGER NOT NULL,
    parts    INTEGER NOT NULL,
    complete INTEGER NOT NULL,
    seen_s   INTEGER NOT NULL,
    totals   BLOB NOT NULL
);
