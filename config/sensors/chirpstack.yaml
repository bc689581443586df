# ChirpStack v4 uplinks as JSON. Add `kind`, and under `values` the fields of the device's codec.
topic: application/+/device/+/event/up
id: deviceInfo.devEui
time: time
within: object
port: fPort
