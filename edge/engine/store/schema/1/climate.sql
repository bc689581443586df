-- Each pen's readings, aggregated by sensor and 15-minute interval (numbered from the epoch).
CREATE TABLE climate_quarters (
    pen      TEXT NOT NULL,
    quarter  INTEGER NOT NULL,
    sensor   TEXT NOT NULL,
    total    REAL NOT NULL,
    count    INTEGER NOT NULL,
    last     REAL NOT NULL,
    first_at REAL NOT NULL,
    last_at  REAL NOT NULL,
    PRIMARY KEY (pen, quarter, sensor)
) WITHOUT ROWID;

-- The latest interval in which each sensor reported.
CREATE TABLE climate_sensors (
    pen     TEXT NOT NULL,
    sensor  TEXT NOT NULL,
    quarter INTEGER NOT NULL,
    PRIMARY KEY (pen, sensor)
) WITHOUT ROWID;

CREATE TABLE pen_rules (
    id   TEXT PRIMARY KEY,
    body BLOB NOT NULL
);
