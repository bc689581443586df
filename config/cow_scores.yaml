# Written by scripts/fit_cow_scores.py. docs/cows.md explains the values and credits the data:
# Heatime collars (MIT), INRAE time budgets (Etalab 2.0) and Smartbow ear tags (CC0).
# A weight applies to a sign's z-score in the direction of heat: more activity, less lying.
hourly_heat:
  weights:
    activity: 0.63
    lying: 0.43
  threshold: 2.7
  correlation: 0.76
  supporting_weights:
    feeding: 0.01
    temperature: 0.58
    milk: 0.58
    rumination: 0.58
  herd_ratio: 3.97
  in_calf_ratio: 1.71
daily_heat:
  weights:
    activity: 0.33
    lying: 0.86
  threshold: 4.14
  correlation: 0.26
  supporting_weights:
    feeding: 0.01
    temperature: 0.69
    milk: 0.69
    rumination: 0.69
  herd_ratio: 2.73
  in_calf_ratio: 1.23
illness:
  weights:
    activity: -0.16
    lying: -0.82
    rumination: 0.55
    feeding: 0.55
    temperature: 0.55
    milk: 0.55
  threshold: 3.42
calving:
  weights:
    activity: 0.11
    lying: 0.57
    rumination: 0.81
  threshold: 3.26
