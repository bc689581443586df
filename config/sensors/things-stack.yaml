# The Things Stack v3 uplinks. Add `kind`, and under `values` the fields of the payload formatter.
# Give a count `default: 0` if it is left out when it is zero. If the same uplink then has none
# of your values, name its port too: `only: {uplink_message.f_port: 2}`.
topic: v3/+/devices/+/up
id: end_device_ids.device_id
time: received_at
within: uplink_message.decoded_payload
port: uplink_message.f_port
