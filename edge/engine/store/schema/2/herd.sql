-- What the latest imported list said of each animal, as a JSON `Listing`.
CREATE TABLE herd_listings (
    animal TEXT PRIMARY KEY,
    body   BLOB NOT NULL
) WITHOUT ROWID;
