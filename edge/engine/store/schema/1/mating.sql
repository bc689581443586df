-- Each cow's best sires, from the last run of `penside mating`.
CREATE TABLE mating_plan (
    cow  TEXT PRIMARY KEY,
    body BLOB NOT NULL
);
