# The mounting that docs/sows.md recommends, with an ideal lens. Your own file comes from
# `penside calibrate`, and also holds `view`: a small picture, by which a knock is noticed.
format: 1
camera: row1
mode: network
lens:
  size: [1920, 1080]
  fx: 2600.0
  fy: 2600.0
  cx: 959.5
  cy: 539.5
  distortion: [0.0, 0.0, 0.0, 0.0, 0.0]
pose: {height_m: 2.4, pitch_deg: 46.0, yaw_deg: 0.0, roll_deg: 0.0}
