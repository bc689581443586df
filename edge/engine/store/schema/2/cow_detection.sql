-- The latest illness or calving episode of each cow and each group.
CREATE TABLE cow_episodes (
    kind     TEXT NOT NULL,
    subject  TEXT NOT NULL,
    is_group INTEGER NOT NULL,
    body     BLOB NOT NULL,
    PRIMARY KEY (kind, subject, is_group)
) WITHOUT ROWID;

-- What recognises and unwraps a cow's 8-bit step counter. The columns are those of `CounterState`.
CREATE TABLE cow_counters (
    animal     TEXT PRIMARY KEY,
    last_time  REAL NOT NULL,
    last_value REAL NOT NULL,
    total      REAL NOT NULL,
    score      REAL NOT NULL,
    wrap_count REAL NOT NULL
) WITHOUT ROWID;
