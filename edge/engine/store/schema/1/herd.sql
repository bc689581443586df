-- Append-only. An event's versions are in ascending order, since a lower one is discarded.
CREATE TABLE herd_records (
    number  INTEGER PRIMARY KEY,
    id      TEXT NOT NULL,
    version INTEGER NOT NULL,
    animal  TEXT NOT NULL,
    body    BLOB NOT NULL,
    UNIQUE (id, version)
);
CREATE INDEX herd_records_by_animal ON herd_records (animal);

-- Each animal's latest heat finding before advice, to recompute the advice when records change.
CREATE TABLE unadvised_heats (
    animal TEXT NOT NULL,
    kind   TEXT NOT NULL,
    body   BLOB NOT NULL,
    PRIMARY KEY (animal, kind)
) WITHOUT ROWID;
