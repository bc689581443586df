"""Fit the heat, illness and calving scores, and write config/cow_scores.yaml.

    python -m scripts.fit_cow_scores [DATA_DIRECTORY]

The weights are those of a logistic regression on the detector's own z-scores. Each threshold is
the lowest that holds a false-alert rate. scripts/bench/heat_accuracy.py cross-validates this fit.
"""

import sys
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from math import hypot, sqrt
from pathlib import Path

import msgspec
import numpy as np
from sklearn.linear_model import LogisticRegression

from edge.common.config.cow import DEFAULT_WATCH_SCORE
from edge.common.types.times import DAY, HOUR
from edge.features.cow.calibration import HERD_QUANTILE, IN_CALF_QUANTILE
from edge.features.cow.evidence import MIN_SIGN_SCORE, average_by_sign
from edge.features.cow.group_correction import subtract_group_median
from edge.features.cow.health.scores import compute_calving_score, compute_illness_score
from edge.features.cow.health.tracker import MAX_EVIDENCE_GAP_S
from edge.features.cow.heat_tracker import NEW_HEAT_SCORE_MARGIN
from edge.features.cow.score_models import (
    SUPPORTING_Z_RANGE,
    ScoreModel,
    ScoreModels,
    scale_to_score,
)
from scripts.bench.cow_datasets import (
    DAILY_DATASET,
    DEFAULT_DATA_DIRECTORY,
    HOURLY_DATASETS,
    Labels,
    read_recordings,
)

OUTPUT_PATH = Path(__file__).parents[1] / "config" / "cow_scores.yaml"
HEADER = """\
# Written by scripts/fit_cow_scores.py. docs/cows.md explains the values and credits the data:
# Heatime collars (MIT), INRAE time budgets (Etalab 2.0) and Smartbow ear tags (CC0).
# A weight applies to a sign's z-score in the direction of heat: more activity, less lying.
"""
# The pedometer set is too small to fit on, and stays a test set.
TRAINING_DATASETS = ("heatime-collars", "inrae-time-budgets", DAILY_DATASET)
LEADING_SIGNS = ("activity", "lying")
# No training set has temperature or milk, and none has feeding with diagnoses.
SIGNS_WEIGHTED_AS_RUMINATION = ("feeding", "temperature", "milk")
# False alerts in 1,000 negative cow-days.
FALSE_ALERT_RATES = {"heat": 5.5, "illness": 9, "calving": 30}
# The calibration leaves a herd alone unless its scores vary more than this times the fitted herds'.
CALIBRATION_TOLERANCE = 1.1
MAX_ABS_Z = 6
# The lower bound guards a herd that is too small to calibrate itself.
THRESHOLDS = np.arange(2.7, 10, 0.02)


@dataclass(frozen=True)
class Examples:
    """One data set's z-scores by sign, with a row per animal and `columns_per_day` columns."""

    sign_scores: dict[str, np.ndarray]
    # Without the weighting by effect size.
    raw_sign_scores: dict[str, np.ndarray]
    labels: Labels
    columns_per_day: int

    def select_rows(self, is_selected):
        """Return the examples with no labels outside the rows of the mask `is_selected`."""
        cases = [case for case in self.labels.cases if is_selected[case[0]]]
        return replace(self, labels=Labels(cases, self.labels.is_negative & is_selected[:, None]))


def extract_sign_scores(recording, get_evidence, columns_per_day):
    """Run the detector, and collect the weighted and the raw z-scores of each day's evidence."""
    animal_count, day_count = recording.has_readings.shape
    shape = (animal_count, day_count * columns_per_day)
    weighted, raw = (defaultdict(lambda: np.full(shape, np.nan)) for _ in range(2))
    run = recording.create_run()
    for readings in recording.days:
        run.process_day(readings)
        day = int(readings.time[0] // DAY)
        evidence = get_evidence(run.detector, day)
        corrected = {
            name: subtract_group_median(deviation.score, evidence.group_scores[name])
            for name, deviation in evidence.deviations.items()
        }
        start = (day - recording.first_day) * columns_per_day
        for grids, scores in ((weighted, evidence.sign_scores), (raw, average_by_sign(corrected))):
            for sign, values in scores.items():
                grids[sign][:, start : start + columns_per_day] = values[
                    :animal_count, -columns_per_day:
                ]
    return dict(weighted), dict(raw)


def build_hourly_examples(name, recording):
    scores = extract_sign_scores(
        recording, lambda detector, day: detector.hourly_evidence.get_evidence(day), 24
    )
    read_heats, (first_hour, last_hour) = HOURLY_DATASETS[name]
    is_negative, cases = ~np.isnan(scores[0]["activity"]), []
    for animal, time in read_heats(recording.directory):
        row, column = recording.row_by_animal[animal], int(time // HOUR) - recording.first_day * 24
        # A window's score peaks some hours after the onset.
        columns = slice(max(column + first_hour, 0), column + last_hour + 12)
        if not np.isnan(scores[0]["activity"][row, columns]).all():
            cases.append((row, columns))
        is_negative[row, max(columns.start - 24, 0) : columns.stop + 24] = False
    return Examples(*scores, Labels(cases, is_negative), 24)


def build_examples(recordings):
    """Return the examples by task and data set."""
    herd = recordings[DAILY_DATASET]
    scores = extract_sign_scores(
        herd, lambda detector, day: detector.daily.evidence.build_evidence(day * 24).evidence, 1
    )
    heat_examples = {
        name: build_hourly_examples(name, recordings[name])
        for name in TRAINING_DATASETS
        if name in HOURLY_DATASETS
    }
    return {
        "heat": heat_examples | {DAILY_DATASET: Examples(*scores, herd.heat_labels, 1)},
        "illness": {DAILY_DATASET: Examples(*scores, herd.illness_labels, 1)},
        "calving": {DAILY_DATASET: Examples(*scores, herd.calving_labels, 1)},
    }


def build_design_matrix(examples, signs, initial_weights):
    """Return a row of z-scores for each negative cell and each case, and their labels.

    A case is dated only to a range, so it takes the cell that `initial_weights` scores highest.
    """
    is_negative = examples.labels.is_negative
    missing = np.zeros(is_negative.shape)
    grid = np.stack([examples.sign_scores.get(sign, missing) for sign in signs], axis=-1)
    grid = np.nan_to_num(grid).clip(-MAX_ABS_Z, MAX_ABS_Z)
    positives = [
        grid[case][np.argmax(grid[case] @ initial_weights)] for case in examples.labels.cases
    ]
    negatives = grid[is_negative][:: max(examples.columns_per_day // 4, 1)]
    return np.vstack([*positives, negatives]), np.arange(len(positives) + len(negatives)) < len(
        positives
    )


def fit_heat_weights(examples_by_name):
    """Fit all sets together. Return the weights by sign for hourly and for daily windows.

    The two share their weights, apart from a difference that the regularisation keeps small.
    """
    signs, matrices, labels = (*LEADING_SIGNS, "rumination", "feeding"), [], []
    for index, examples in enumerate(examples_by_name.values()):
        matrix, is_positive = build_design_matrix(examples, signs, [1, 1, 0.5, 0])
        matrix[:, 2:] = matrix[:, 2:].clip(*SUPPORTING_Z_RANGE)
        # Scaled up, so that each set's intercept is hardly regularised.
        intercepts = np.tile(10 * np.eye(len(examples_by_name))[index], (len(matrix), 1))
        # A set with no lying time says nothing about the balance of activity and lying.
        activity_alone = matrix[:, :1] * ("lying" not in examples.sign_scores)
        is_hourly = examples.columns_per_day > 1
        matrices.append(np.hstack([matrix, matrix * is_hourly, 10 * activity_alone, intercepts]))
        labels.append(is_positive)
    coefficients = fit_coefficients(np.vstack(matrices), np.concatenate(labels))
    shared, difference = coefficients[: 2 * len(signs)].reshape(2, -1)
    return [dict(zip(signs, each, strict=True)) for each in (shared + difference, shared)]


def fit_coefficients(matrix, is_positive):
    return LogisticRegression(C=0.1, max_iter=1000).fit(matrix, is_positive).coef_[0]


def mark_onsets(scores, columns_per_day, task):
    """Return a mask of the cells at which the detector's trackers would open an alert."""
    max_gap = columns_per_day * (1 if task == "heat" else MAX_EVIDENCE_GAP_S // DAY)
    is_onset, last_column, last_score = np.zeros(scores.shape, bool), {}, {}
    min_score = DEFAULT_WATCH_SCORE if task == "heat" else MIN_SIGN_SCORE
    for row, column in np.argwhere(scores >= min_score).tolist():
        score = scores[row, column]
        is_continuation = column - last_column.get(row, -np.inf) <= max_gap
        if is_continuation and task == "heat" and columns_per_day == 1:
            is_continuation = score < last_score[row] + NEW_HEAT_SCORE_MARGIN
        if is_continuation or score >= DEFAULT_WATCH_SCORE:
            is_onset[row, column] = not is_continuation
            last_column[row], last_score[row] = column, score
    return is_onset


def find_threshold(task, examples_list, compute_scores):
    """Return the lowest threshold that holds the false-alert rate of `task`.

    `compute_scores(examples, threshold)` returns a grid of scores.
    """

    def is_rate_held(threshold):
        alert_count = day_count = 0
        for examples in examples_list:
            scores, is_negative = compute_scores(examples, threshold), examples.labels.is_negative
            alert_count += mark_onsets(scores, examples.columns_per_day, task)[is_negative].sum()
            day_count += is_negative.sum() / examples.columns_per_day
        return 1000 * alert_count / day_count <= FALSE_ALERT_RATES[task]

    return round(float(THRESHOLDS[bisect_left(THRESHOLDS, True, key=is_rate_held)]), 2)


def compute_sign_correlation(examples_list):
    """Return the correlation of the leading signs in negative cells, or 0 if no set has both."""
    pairs = [np.zeros((2, 0))] + [
        [examples.raw_sign_scores[sign][examples.labels.is_negative] for sign in LEADING_SIGNS]
        for examples in examples_list
        if "lying" in examples.raw_sign_scores
    ]
    values = np.hstack(pairs)
    values = values[:, ~np.isnan(values).any(axis=0)]
    return round(float(np.corrcoef(values)[0, 1]), 2) if values.size else 0


def fit_heat_model(weights, examples_list):
    examples_list = [examples for examples in examples_list if examples.labels.cases]
    correlation = compute_sign_correlation(examples_list)
    activity, lying = (weights[sign] for sign in LEADING_SIGNS)
    std = sqrt(activity**2 + lying**2 + 2 * correlation * activity * lying)
    # A sign keeps a small weight, so that a sensor with no other sign still finds heats.
    weights = {sign: round(max(float(weight) / std, 0.01), 2) for sign, weight in weights.items()}
    weights = dict.fromkeys(SIGNS_WEIGHTED_AS_RUMINATION, weights["rumination"]) | weights
    model = ScoreModel(
        weights={sign: weights.pop(sign) for sign in LEADING_SIGNS},
        threshold=1,
        correlation=correlation,
        supporting_weights=weights,
    )

    def find_heat_threshold(selected_examples, field):
        z_scores = {id(each): model.combine_signs(getattr(each, field)) for each in examples_list}
        return find_threshold(
            "heat",
            selected_examples,
            lambda examples, threshold: scale_to_score(z_scores[id(examples)], threshold),
        )

    negative_scores = np.concatenate(
        [
            model.combine_signs(examples.raw_sign_scores)[examples.labels.is_negative]
            for examples in examples_list
        ]
    )
    herd_ratio, in_calf_ratio = find_heat_threshold(examples_list, "raw_sign_scores") / (
        CALIBRATION_TOLERANCE * np.nanquantile(negative_scores, [HERD_QUANTILE, IN_CALF_QUANTILE])
    )
    return msgspec.structs.replace(
        model,
        # That of the quietest herd, because the calibration only raises it.
        threshold=min(find_heat_threshold([each], "sign_scores") for each in examples_list),
        herd_ratio=round(float(herd_ratio), 2),
        in_calf_ratio=round(float(in_calf_ratio), 2),
    )


def fit_health_model(task, examples, initial_weights, compute_score):
    signs = (*LEADING_SIGNS, "rumination")
    coefficients = fit_coefficients(*build_design_matrix(examples, signs, initial_weights))
    coefficients = (coefficients / hypot(*coefficients)).round(2).tolist()
    weights = dict(zip(signs, coefficients, strict=True))
    if task == "illness":
        weights |= dict.fromkeys(SIGNS_WEIGHTED_AS_RUMINATION, weights["rumination"])
    threshold = find_threshold(
        task,
        [examples],
        lambda each, threshold: compute_score(ScoreModel(weights, threshold), each.sign_scores),
    )
    return ScoreModel(weights, threshold)


def fit_models(examples):
    """Fit all models to `examples`, which maps each task to its examples by data set."""
    hourly_weights, daily_weights = fit_heat_weights(examples["heat"])
    hourly_examples = [each for name, each in examples["heat"].items() if name in HOURLY_DATASETS]
    daily_heat = fit_heat_model(daily_weights, [examples["heat"][DAILY_DATASET]])
    illness_examples = examples["illness"][DAILY_DATASET]
    heat_score = daily_heat.compute_score(illness_examples.sign_scores)
    return ScoreModels(
        fit_heat_model(hourly_weights, hourly_examples),
        daily_heat,
        fit_health_model(
            "illness",
            illness_examples,
            [-1, -1, 1],
            partial(compute_illness_score, heat_score=heat_score),
        ),
        fit_health_model(
            "calving", examples["calving"][DAILY_DATASET], [1, 1, 1], compute_calving_score
        ),
    )


def main():
    recordings = read_recordings(Path(sys.argv[1]) if sys.argv[1:] else DEFAULT_DATA_DIRECTORY)
    models = fit_models(build_examples(recordings))
    OUTPUT_PATH.write_text(HEADER + msgspec.yaml.encode(models).decode())
    print(OUTPUT_PATH.read_text())


if __name__ == "__main__":
    main()
