-- See AnimalWatermark. `confirmation` holds its `candidates` and `previous_run` as JSON.
ALTER TABLE cows ADD COLUMN run_start REAL;
ALTER TABLE cows ADD COLUMN confirmation BLOB NOT NULL DEFAULT '[[],null]';

-- In version 1, one stray reading could set `first` or `last`. A range of over two years is taken
-- for that, and its run starts at the cow's first bin in the two years before `last`.
UPDATE cows SET run_start = CASE WHEN last - first < 730 * 86400 THEN first ELSE coalesce((
    SELECT min(hour) * 3600 FROM activity_bins
    WHERE hour > (cows.last - 730 * 86400) / 3600 AND activity_bins.animal = cows.animal
), last) END;

-- Bins are stored under the id that was reported, and are attributed to cows when they are loaded,
-- so that a tag record applies to earlier readings too. `animal` is a tag's id if `is_tag` is set.
CREATE TABLE source_bins (
    hour    INTEGER NOT NULL,
    animal  TEXT NOT NULL,
    is_tag  INTEGER NOT NULL,
    measure TEXT NOT NULL,
    total   REAL NOT NULL,
    minutes INTEGER NOT NULL,
    PRIMARY KEY (hour, animal, is_tag, measure)
) WITHOUT ROWID;

-- Version 1 stored a tag's readings under its cow, or under its own id if it had none.
INSERT INTO source_bins
SELECT hour, animal, animal NOT IN (SELECT animal FROM herd_records), measure, total, minutes
FROM activity_bins;
DROP TABLE activity_bins;
ALTER TABLE source_bins RENAME TO activity_bins;

-- See ActivityStream. `owners` is JSON.
CREATE TABLE activity_streams (
    source_id         TEXT NOT NULL,
    is_tag            INTEGER NOT NULL,
    measure           TEXT NOT NULL,
    first_hour        INTEGER NOT NULL,
    last_hour         INTEGER NOT NULL,
    first_active_hour INTEGER,
    last_active_hour  INTEGER,
    owners            TEXT NOT NULL,
    PRIMARY KEY (source_id, is_tag, measure)
) WITHOUT ROWID;

INSERT INTO activity_streams
SELECT
    animal, is_tag, measure, min(hour), max(hour),
    min(CASE WHEN total != 0 THEN hour END), max(CASE WHEN total != 0 THEN hour END),
    json_array(json_array(0, animal))
FROM activity_bins GROUP BY animal, is_tag, measure;
