# Pozyx's local MQTT stream: a list of tag updates in each message, in millimetres.
kind: position
topic: tags
id: tagId
time: timestamp
within: data.coordinates
values:
  x: {path: x, unit: mm}
  y: {path: y, unit: mm}
valid:
  success: true
