-- Position fixes, from which a day is recounted when a late one arrives. `number` is the
-- quarter hour's index * 1024 + a sequence number, so that no index page has to be written.
-- `position_journal` and the checkpoints 'live' and 'history' are no longer written.
CREATE TABLE position_chunks (
    number INTEGER PRIMARY KEY,
    body   BLOB NOT NULL
);
