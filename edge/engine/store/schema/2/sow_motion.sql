-- Frame counts by stall and hour since the epoch: all compared frames, and those with motion.
CREATE TABLE sow_motion (
    stall        TEXT NOT NULL,
    hour         INTEGER NOT NULL,
    frame_count  INTEGER NOT NULL,
    motion_count INTEGER NOT NULL,
    PRIMARY KEY (stall, hour)
) WITHOUT ROWID;
