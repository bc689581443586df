"""Simulated sows, from pixels through the real models and the real engine to alerts.

    python scripts/bench/sow_trial.py [--sows 200] [--seed 100000]

The figures say how Penside does on rendered sows, and nothing about real ones. No model has seen
these sows: training draws its own from another range of seeds.
"""

import argparse
import multiprocessing
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sow_filming import CAMERA, NEGATIVE_CONTROLS, WEANED, load_models, record_ordinary_sow

from edge.common.config.calibration import load_default_curves
from edge.common.config.schema import Config
from edge.common.config.sow import SowSettings
from edge.common.types.alerts import SOW_SWELLING
from edge.common.types.readings import Batch
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.engine.store.alerts import load_alerts_by_subject
from edge.engine.store.database import open_for_writing
from edge.features.herd.commands import RecordEvents
from edge.features.herd.events import Weaning
from edge.features.pipeline import create_engine
from edge.features.sow.calibration_report import compute_curve_factors
from edge.features.sow.store import load_forecasts
from edge.simulator.renderer.scene import CameraView

DAYS = 8


@dataclass
class Outcome:
    # Seconds after weaning.
    flagged: float | None
    # The heat probability at 08:00 on each day after weaning.
    probabilities: list[float]


def run_engine(recording, recorded):
    with (
        tempfile.TemporaryDirectory() as directory,
        closing(open_for_writing(Path(directory))) as db,
    ):
        engine = create_engine(
            Config(farm="trial", device="box", data_dir=directory, cameras=[CAMERA]), db
        )
        if recorded:
            engine.apply_command(
                RecordEvents(events=(Weaning(animal=CAMERA.name, time=to_datetime(WEANED)),))
            )
        probabilities = []
        for day in range(DAYS):
            engine.process_batches(
                Batch(
                    frame_result
                    for frame_result in recording.frame_results
                    if _get_day_index(frame_result) == day
                )
            )
            probabilities.append(load_forecasts(db)[0].probability)
        alerts = [
            alert for alert in load_alerts_by_subject(db, CAMERA.name) if alert.kind == SOW_SWELLING
        ]
    return Outcome(
        min((a.detected.timestamp() - WEANED for a in alerts), default=None), probabilities
    )


def _get_day_index(frame_result):
    """Return the index of the frame's day. A day ends with the frame at 08:00."""
    return (frame_result.time - WEANED - 1) // DAY if frame_result.time > WEANED else 0


def fit_paper_method():
    """Pixel sizes against the six curves, with k = 3. It is given the sizes as seen face on."""
    focal, distances = CameraView().fx, np.linspace(2, 3, 400)
    factors = compute_curve_factors(load_default_curves(), focal)
    curves = [np.outer(1 / distances, list(factors[state].values())) for state in factors]
    knn = KNeighborsClassifier(3).fit(np.vstack(curves), np.repeat([0, 1], len(distances)))

    def predict_estrus_fraction(recording, day):
        observations = (
            each
            for frame_result in recording.frame_results
            if _get_day_index(frame_result) == day
            for each in frame_result.observations
        )
        pixels = [
            np.array([s.width_cm, s.length_cm, s.perimeter_cm]) * focal / 100 / s.distance_m
            for observation in observations
            if (s := observation.sizes)
        ]
        return knn.predict(pixels).mean() if pixels else 0.5

    return predict_estrus_fraction


def report_sizes(recordings):
    outcomes = Counter(
        frame_result.problem or frame_result.observations[0].outcome
        for recording in recordings
        for frame_result in recording.frame_results
    )
    print(
        f"{outcomes.total():,} pictures:",
        ", ".join(f"{n} {c:,}" for n, c in outcomes.most_common()),
    )
    print("Median error in one picture, width and length:")
    for name, is_outer in (("middle stall", False), ("outer stalls", True)):
        sows = [
            recording
            for recording in recordings
            if recording.is_outer == is_outer and recording.errors
        ]
        ways = {
            "in cm": [np.array(recording.errors) for recording in sows],
            "if her height were known": [_correct_for_height(recording) for recording in sows],
            # What the decision sees, as a constant factor cancels against her baseline.
            "on her own scale": [
                recording.errors - np.median(recording.errors, axis=0) for recording in sows
            ],
        }
        for way, errors in ways.items():
            width, length = np.median(np.abs(np.vstack(errors)), axis=0)
            print(f"  {name}, {way}: {width:.1%} and {length:.1%}")


def _correct_for_height(recording):
    lens = CameraView().position[2]
    return (1 + np.array(recording.errors)) * (lens - recording.life.height) / (
        lens - SowSettings().vulva_height_m
    ) - 1


def report_alerts(recordings, outcomes):
    pairs = [
        (recording.life, outcome.flagged)
        for recording, outcome in zip(recordings, outcomes, strict=True)
    ]
    clear = [flagged for life, flagged in pairs if life.swelling >= 0.06]
    leads = [
        life.heat_onset - at if life.heat_onset else np.inf for life, at in pairs if at is not None
    ]
    print(
        "  swell by 6% or more, and flagged before standing:",
        format_fraction(f is not None for f in clear),
    )
    print("  flagged, and stood within 72 h:", format_fraction(lead <= 72 * HOUR for lead in leads))
    print(f"  median warning: {np.median(leads) / HOUR:.0f} h")


def report_ranking(recordings, recorded, unrecorded):
    """Each morning, of the sows that have not stood yet: who will within 48 hours?"""
    cases = [
        (
            index,
            day,
            recording.life.heat_onset is not None and recording.life.heat_onset <= (day + 3) * DAY,
        )
        for index, recording in enumerate(recordings)
        for day in range(DAYS - 1)
        if (recording.life.heat_onset or np.inf) > (day + 1) * DAY
    ]
    _, days, stands = map(np.array, zip(*cases, strict=True))
    paper = fit_paper_method()
    methods = {
        "Penside": [recorded[index].probabilities[day] for index, day, _ in cases],
        "Penside, no records": [unrecorded[index].probabilities[day] for index, day, _ in cases],
        # The best that any calendar could do, as it is fitted to these very sows.
        "the calendar alone": [stands[days == day].mean() for day in days],
        "the paper's method": [paper(recordings[index], day) for index, day, _ in cases],
    }
    print(f"Who stands within 48 h ({len(cases)} sow-days, {stands.mean():.0%} do):")
    for name, scores in methods.items():
        area, precision = roc_auc_score(stands, scores), average_precision_score(stands, scores)
        print(f"  {name}: ROC area {area:.3f}, average precision {precision:.3f}")


def format_fraction(results):
    results = list(results)
    return f"{sum(results)} of {len(results)} ({np.mean(results):.1%})"


def record_all_sows(sows, seed):
    print(f"{sows} simulated sows from seed {seed}, model {load_models().id}", flush=True)
    others = range(seed + sows, seed + sows + sows // 5)
    with multiprocessing.get_context("spawn").Pool() as pool:
        recordings = pool.map(record_ordinary_sow, range(seed, seed + sows), chunksize=5)
        return recordings, {
            name: pool.map(recording, others) for name, recording in NEGATIVE_CONTROLS.items()
        }


def report_results(recordings, negative_controls):
    report_sizes(recordings)
    recorded, unrecorded = (
        [run_engine(recording, known) for recording in recordings] for known in (True, False)
    )
    for title, outcomes in (
        ("With her weaning recorded:", recorded),
        ("With no records:", unrecorded),
    ):
        print(title)
        report_alerts(recordings, outcomes)
    report_ranking(recordings, recorded, unrecorded)
    print("Wrongly flagged, on the days when the calendar expects a heat:")
    for name, some in negative_controls.items():
        print(
            f"  {name}:",
            format_fraction(
                run_engine(recording, recorded=True).flagged is not None for recording in some
            ),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sows", type=int, default=200)
    parser.add_argument("--seed", type=int, default=100_000)
    arguments = parser.parse_args()
    report_results(*record_all_sows(arguments.sows, arguments.seed))
