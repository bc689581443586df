# The KNN's references until a farm has its own: rises of [width, length, perimeter] above a sow's
# own baseline, in percent.
format: 1
resting:
  # No change, and one point of measuring error on either size.
  - [0, 0, 0]
  - [1, 0, 0.3]
  - [0, 1, 0.7]
  - [1, 1, 1]
  # Shrinking, as after a heat: the mean swelling in reverse, and half of it.
  - [-9.4, -7.5, -7.9]
  - [-4.7, -3.8, -3.9]
  # Longer but no wider: that is her stance, not swelling.
  - [0, 4, 2.8]
  - [0, 8, 5.6]
swollen:
  # The mean swelling in curves.yaml, at a half, three quarters, once, twice and three times.
  - [5.2, 4.1, 4.3]
  - [7.8, 6.1, 6.4]
  - [10.3, 8.1, 8.5]
  - [20.7, 16.2, 17.1]
  - [31.0, 24.3, 25.6]
  # The same in width alone, as in older sows (doi:10.1111/rda.14178).
  - [5.2, 0, 1.6]
  - [7.8, 0, 2.3]
  - [10.3, 0, 3.1]
  - [20.7, 0, 6.2]
  # Between the two.
  - [5.2, 2.0, 3.0]
