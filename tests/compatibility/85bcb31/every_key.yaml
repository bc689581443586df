# A config that sets every key of release 85bcb31.
farm: oakfield
device: barn1
timezone: UTC
data_dir: data
topic_prefix: penside
broker:
  username: u
  password: null
  password_file: secret
  password_env: null
  host: 127.0.0.1
  port: 1883
  tls: {ca_file: ca.pem, cert_file: c.pem, key_file: k.pem}
  mqtt5: true
embedded_broker: {username: null, password: null, password_file: null, password_env: null, host: 127.0.0.1,
  port: 1883}
graph: {username: u, password: null, password_file: secret, password_env: null,
  uri: 'bolt://127.0.0.1', database: null}
sync:
  other_farms: []
  login: {username: u, password: null, password_file: secret, password_env: null}
panel:
  host: 127.0.0.1
  port: 8080
  names: []
  words: null
  stale_after_hours: 14.0
home_assistant: {enabled: true, prefix: homeassistant}
notify:
  urls_file: u
  least_urgency: medium
  quiet_hours: {start: '22:00:00', end: '05:00:00'}
metrics: {host: 127.0.0.1, port: 9100}
inputs:
  farm_wide: true
  sensors:
  - preset: pozyx
    kind: position
    topic: tags
    broker:
      username: u
      password: null
      password_file: secret
      password_env: null
      host: 127.0.0.1
      port: 1883
      tls: {ca_file: ca.pem, cert_file: c.pem, key_file: k.pem}
      mqtt5: true
    id: tagId
    names: {}
    time: timestamp
    interval_s: 0.0
    within: data.coordinates
    values:
      x: {path: x, scale: 0.001, offset: 0.0, default: null}
      y: {path: y, scale: 0.001, offset: 0.0, default: null}
    only:
      q: {equals: null, min: 1.0, max: 2.0}
    valid:
      success: {equals: true, min: null, max: null}
      q: {equals: null, min: 1.0, max: 2.0}
  folder:
    path: inbox
    quiet_s: 60.0
    history_after_h: 36.0
    columns: {}
    date_order: null
    decimal: null
cameras:
- username: null
  password: null
  password_file: null
  password_env: null
  name: row
  source: usb
  stalls: {}
  calibration: null
  every_s: 30.0
  size: null
  focus: null
  start: null
  distance: height
  simulated: false
zones:
  areas:
  - zone: feed
    corners:
    - [0.0, 0.0]
    - [1.0, 0.0]
    - [1.0, 1.0]
  layout: null
  walls: []
herd: {waiting_days: 50, cow_no_heat_days: 30, cow_pregnancy_check_day: 32, boar_from_day: 3,
  sow_no_heat_day: 10, sow_pregnancy_check_day: 28, return_from_day: 18, return_to_day: 24,
  old_after_days: 7}
cows: {watch_score: 3.0, inseminate_score: 5.0, inseminate_from_hour: 7, inseminate_to_hour: 24,
  silent_after_hours: 18, keep_days: 60}
sows: {vulva_height_m: 0.68, learning_hours: 6.0, clearness: 3.25, step_percent: 4.0, empty_minutes: 5.0,
  heat_after_weaning_days: 4.4, cycle_days: 21.0, own_references: 20, pictures_to_collect: 300,
  keep_days: 120}
proximity: {interval_s: 10, max_age_s: 300.0, distance_m: 1.5, static_span_m: 5.0, edge_above_s: 1800.0,
  late_s: 60.0, close_after_s: 600.0, keep_days: 60, still_hours: 6.0, withdrawn_share: 0.5}
knowledge:
  folder: null
  rules: [standing, (temperature and activity) or swelling]
  mined_rules: true
climate:
  sensors:
    air: {limits: null, bins: null, amount: null}
  flow: null
  return_flow: null
  fill_minutes: 120
  keep_days: 730
  silent_hours: 6.0
causes: {test_share: 0.4, features: 40, min_support: 0.05, min_confidence: 0.55, most_conditions: 2,
  most_rules: 10, chance: 0.04}
mating: {proofs: null, index: null, inbreeding_limit: 0.0625, heritability: 0.3, repeatability: 0.5,
  most_rules: 12}
