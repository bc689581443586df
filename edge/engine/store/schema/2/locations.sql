-- The newest position of each tag, in metres. `zone` is null if the barn has no zones.
CREATE TABLE tag_locations (
    tag TEXT PRIMARY KEY,
    time REAL NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    zone TEXT
) WITHOUT ROWID;
