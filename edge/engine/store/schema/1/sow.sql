-- Each stall's occupant and detector state, as JSON.
CREATE TABLE sow_stays (
    stall TEXT PRIMARY KEY,
    body  BLOB NOT NULL
) WITHOUT ROWID;

-- One row for each frame in which a vulva was measured.
CREATE TABLE sow_sizes (
    stall        TEXT NOT NULL,
    time         REAL NOT NULL,
    width_cm     REAL NOT NULL,
    length_cm    REAL NOT NULL,
    perimeter_cm REAL NOT NULL,
    distance_m   REAL NOT NULL,
    PRIMARY KEY (stall, time)
) WITHOUT ROWID;

-- Frame counts by stall and hour since the epoch. `outcome` is 'measured' or a rejection reason.
CREATE TABLE sow_counts (
    stall    TEXT NOT NULL,
    hour     INTEGER NOT NULL,
    posture  TEXT NOT NULL,
    outcome  TEXT NOT NULL,
    pictures INTEGER NOT NULL,
    PRIMARY KEY (stall, hour, posture, outcome)
) WITHOUT ROWID;

-- The rump pattern from the first measured frame of each half hour since the epoch.
CREATE TABLE sow_markings (
    stall   TEXT NOT NULL,
    slot    INTEGER NOT NULL,
    time    REAL NOT NULL,
    pattern BLOB NOT NULL,
    UNIQUE (stall, slot)
);

-- Size increases in percent, twice a day. Later boar checks label them as KNN samples.
CREATE TABLE sow_rises (
    animal    TEXT NOT NULL,
    half_day  INTEGER NOT NULL,
    time      REAL NOT NULL,
    width     REAL NOT NULL,
    length    REAL NOT NULL,
    perimeter REAL NOT NULL,
    PRIMARY KEY (animal, half_day)
) WITHOUT ROWID;
CREATE INDEX sow_rises_by_time ON sow_rises (time);

-- A few JPEGs per day. Images never leave the box.
CREATE TABLE sow_pictures (
    stall TEXT NOT NULL,
    block INTEGER NOT NULL,
    time  REAL NOT NULL,
    jpeg  BLOB NOT NULL,
    UNIQUE (stall, block)
);

CREATE TABLE sow_alert_pictures (
    alert       TEXT NOT NULL PRIMARY KEY,
    stall       TEXT NOT NULL,
    before_time REAL NOT NULL,
    before      BLOB NOT NULL,
    after_time  REAL NOT NULL,
    after       BLOB NOT NULL
);
