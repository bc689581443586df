-- The open alerts of the farm's other boxes, which the broker may forget while such a box is off.
CREATE TABLE peer_alerts (
    id     TEXT NOT NULL,
    device TEXT NOT NULL,
    body   BLOB NOT NULL,
    PRIMARY KEY (id, device)
);

-- Commands about those alerts, until the box that raised the alert has responded.
CREATE TABLE peer_commands (
    id     TEXT PRIMARY KEY,
    device TEXT NOT NULL,
    body   BLOB NOT NULL
);
