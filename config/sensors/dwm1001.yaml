# Qorvo DWM1001 behind a PANS gateway. The tag is named only in the topic, and a fix is timed by
# its arrival. A failed fix has "NaN" for its coordinates, and is counted as having no value.
kind: position
topic: dwm/node/+/uplink/location
id: $topic.2
within: position
values:
  x: {path: x, unit: m}
  y: {path: y, unit: m}
