"""Detects a sudden drop in a cow's contact time, which is often the first sign of illness."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from statistics import median

import numpy as np

from edge.common.types.alerts import Finding
from edge.common.types.messages import make_message
from edge.common.types.times import DAY, HOUR, compute_day_start, to_datetime
from edge.features.proximity.pairs import compute_contact_seconds, select_social_rows
from edge.features.proximity.types import Contacts

COW_WITHDRAWN = "cow_withdrawn"
BASELINE_DAYS = 14
MIN_BASELINE_DAYS = 5
MIN_SEEN_S = 18 * HOUR
# Required drop in the cow's own standard deviations, so that a variable cow is not flagged.
MIN_DROP_SIGMAS = 3.5
_MAD_TO_STD = 1.4826


@dataclass(frozen=True)
class Withdrawal:
    animal: str
    date: str
    # The day's sociability divided by the cow's baseline.
    share: float


def compute_sociability(day: Contacts) -> dict[str, float]:
    """Return each cow's contact rate outside the beds, divided by the herd's median.

    This cancels herd-wide effects, such as a day at pasture or a positioning fault.
    """
    seen_s = np.full(len(day.animals), DAY) if day.seen_s is None else day.seen_s
    eligible = np.flatnonzero(seen_s >= MIN_SEEN_S)
    rates = (
        compute_contact_seconds(select_social_rows(day), len(day.animals))[eligible]
        / seen_s[eligible]
    )
    herd_median = np.median(rates) if len(rates) else 0
    if not herd_median:
        return {}
    return {
        day.animals[index]: float(rate / herd_median)
        for index, rate in zip(eligible, rates, strict=True)
    }


def detect_withdrawals(
    day: Contacts, baseline_days: Iterable[Contacts], threshold_fraction: float
) -> list[Withdrawal]:
    """Return the cows whose sociability on `day` is far below that of `baseline_days`."""
    return _compare_to_baselines(
        day.date,
        compute_sociability(day),
        list(map(compute_sociability, baseline_days)),
        threshold_fraction,
    )


def detect_withdrawals_per_day(
    days: Sequence[Contacts], threshold_fraction: float
) -> list[Withdrawal]:
    """Test each of `days` against up to `BASELINE_DAYS` preceding days."""
    scores = list(map(compute_sociability, days))
    return [
        withdrawal
        for index, day in enumerate(days)
        for withdrawal in _compare_to_baselines(
            day.date, scores[index], scores[:index][-BASELINE_DAYS:], threshold_fraction
        )
    ]


def _compare_to_baselines(
    day: str, today: dict[str, float], earlier: list[dict[str, float]], threshold_fraction: float
) -> list[Withdrawal]:
    baselines = {cow: [entry[cow] for entry in earlier if cow in entry] for cow in today}
    medians = {
        cow: median(history)
        for cow, history in baselines.items()
        if len(history) >= MIN_BASELINE_DAYS
    }
    withdrawals = []
    for cow, baseline in medians.items():
        # Cap the baseline at 1: a very sociable cow that drops to the herd median is not withdrawn.
        if today[cow] < threshold_fraction * min(baseline, 1):
            std = _MAD_TO_STD * median(abs(entry - baseline) for entry in baselines[cow])
            if today[cow] < baseline - MIN_DROP_SIGMAS * std:
                withdrawals.append(Withdrawal(cow, day, today[cow] / baseline))
    return sorted(withdrawals, key=lambda withdrawal: withdrawal.share)


def build_withdrawal_finding(withdrawal: Withdrawal, zone: tzinfo) -> Finding:
    day = date.fromisoformat(withdrawal.date)
    start, end = compute_day_start(day, zone), compute_day_start(day + timedelta(days=1), zone)
    return Finding(
        kind=COW_WITHDRAWN,
        subject=withdrawal.animal,
        episode=start,
        onset=start,
        at=end,
        text=make_message(
            "Look at {animal} today: she may be ill or lame. On {day:%a} she spent "
            "{share:.0%} of her usual time with other cows.",
            animal=withdrawal.animal,
            day=to_datetime(start, zone),
            share=withdrawal.share,
        ),
        urgency="low",
        due=end + DAY,
        details={"date": withdrawal.date, "share_of_usual": round(withdrawal.share, 2)},
    )
