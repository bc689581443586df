import numpy as np

from edge.features.cow.bins import MAX_CACHED_DAYS, BinCache


def test_unsaved_readings_survive_eviction_of_their_day():
    bins = BinCache(load_bins=lambda _first_hour, _end_hour: [])
    rows = np.array([bins.get_or_add_row("101")])
    bins.add_readings(0, "steps", rows, np.array([0.0]), np.array([40.0]))

    bins.list_measures(range(1, MAX_CACHED_DAYS + 1))
    bins.add_readings(0, "steps", rows, np.array([900.0]), np.array([2.0]))

    assert bins.get_hourly_bins("steps", [0]).total[0, 0] == 42
    assert bins.drain_unsaved()[-1].total == 42
