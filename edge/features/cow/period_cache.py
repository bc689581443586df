"""A small LRU cache of values that are derived from the bins of a day or an hour."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class PeriodCache(Generic[T]):
    """Maps a period, in days or hours since the epoch, to a value."""

    def __init__(self, max_size: int) -> None:
        self._max_size = max_size
        self._values: OrderedDict[int, T] = OrderedDict()

    def get_or_build(self, period: int, build_value: Callable[[int], T]) -> T:
        if period not in self._values:
            self._values[period] = build_value(period)
            if len(self._values) > self._max_size:
                self._values.popitem(last=False)
        self._values.move_to_end(period)
        return self._values[period]

    def invalidate_range(self, first_period: int, end_period: int) -> None:
        for period in [key for key in self._values if first_period <= key < end_period]:
            del self._values[period]

    def clear(self) -> None:
        self._values.clear()
