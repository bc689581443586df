"""The figures of `penside herd rates`."""

from collections import Counter
from typing import NamedTuple

from edge.features.herd.rates.fertility import iter_fertility_samples
from edge.features.herd.rates.metrics import DAY_METRICS, Metric, Rate, RateWindow, aggregate_rates
from edge.features.herd.registry import Herd

# The key in `--json`, the label, and the metrics that are summed.
_FIGURES: tuple[tuple[str, str, tuple[Metric, ...]], ...] = (
    ("conception_rate", "Conception rate", ("cow_conception", "heifer_conception")),
    ("conception_rate_cows", "Conception rate, cows", ("cow_conception",)),
    ("conception_rate_heifers", "Conception rate, heifers", ("heifer_conception",)),
    ("service_rate_21d", "21-day service rate", ("service_21d",)),
    ("pregnancy_rate_21d", "21-day pregnancy rate", ("pregnancy_21d",)),
    ("days_open", "Days open", ("days_open",)),
    ("conception_rate_sows", "Conception rate, sows", ("sow_conception",)),
    ("farrowing_rate", "Farrowing rate", ("farrowing",)),
    ("weaning_to_service_days", "Weaning to service", ("wean_to_service",)),
)


class Figure(NamedTuple):
    key: str
    label: str
    rate: Rate
    is_days: bool

    def format_value(self) -> str:
        if (mean := self.rate.mean) is None:
            return "not enough history"
        return f"{mean:.1f} days" if self.is_days else f"{mean:.1%}"


def compute_figures(herd: Herd, window: RateWindow) -> list[Figure]:
    rates = aggregate_rates(
        Counter(
            sample
            for animal in herd.get_animals()
            for sample in iter_fertility_samples(
                herd.get_events(animal), herd.incomplete_events, window
            )
        )
    )
    return [
        Figure(
            key,
            label,
            sum((rates.get(m, Rate()) for m in metrics), Rate()),
            metrics[0] in DAY_METRICS,
        )
        for key, label, metrics in _FIGURES
    ]
