# An omlox hub's locations in the local coordinates of a zone, in metres.
kind: position
topic: /omlox/json/location_updates/local/+
id: provider_id
time: timestamp_generated
within: position
values:
  x: {path: coordinates.0, unit: m}
  y: {path: coordinates.1, unit: m}
