# Penside's config, for `penside run` and `penside sync`. Test it with `penside check`.
# Every setting is listed in docs/config.md. Paths are relative to this file.

# These two are part of every topic. Each box of a farm needs a device name of its own.
farm: $farm
device: $device
# Days and the times in alerts follow this zone.
timezone: $timezone
data_dir: $data_dir

# Without a broker, Penside starts its own on 127.0.0.1:1883, and runs sync too.
# With one, start `penside sync` yourself, here or on a farm PC.
#broker:
#  host: 127.0.0.1
#  port: 1883
#  username: barn1
#  password_file: broker-password

# Without a graph server, the graph is kept in data_dir.
#graph:
#  uri: bolt://127.0.0.1:7687
#  username: neo4j
#  password_file: graph-password

# Sensors publish to penside/<farm>/in/position, in/activity and in/climate.
# For a vendor's own messages or files, see docs/inputs.md.

# The panel is for this machine only. With host 0.0.0.0, phones and PCs reach it with the password.
#panel:
#  host: 0.0.0.0
#  port: 8080

# For a sow camera, follow docs/sows.md.
