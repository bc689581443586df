-- Every cow whose sensors have reported, with its event-time watermark.
CREATE TABLE cows (
    animal TEXT PRIMARY KEY,
    first  REAL NOT NULL,
    last   REAL NOT NULL,
    heard  REAL NOT NULL
) WITHOUT ROWID;

-- The hour comes first in the key, so that a commit touches the same few pages for every cow.
CREATE TABLE activity_bins (
    hour    INTEGER NOT NULL,
    animal  TEXT NOT NULL,
    measure TEXT NOT NULL,
    total   REAL NOT NULL,
    minutes INTEGER NOT NULL,
    PRIMARY KEY (hour, animal, measure)
) WITHOUT ROWID;

-- The detector's state for each heat, including heats in imported history that raised no alert.
CREATE TABLE cow_heats (
    animal TEXT NOT NULL,
    onset  REAL NOT NULL,
    body   BLOB NOT NULL,
    PRIMARY KEY (animal, onset)
) WITHOUT ROWID;
