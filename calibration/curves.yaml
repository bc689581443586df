# Mean vulva sizes out of estrus and in it, as quoted by the paper that docs/sows.md names.
# Each gives one of the six curves: pixels = focal length in pixels × size ÷ distance.
format: 1
resting: {width_cm: 3.77, length_cm: 5.67, perimeter_cm: 16.06}
swollen: {width_cm: 4.16, length_cm: 6.13, perimeter_cm: 17.43}
