"""Cross-validate `penside heats` on four public data sets, which docs/cows.md credits.

    python -m scripts.bench.heat_accuracy [DATA_DIRECTORY]

The scores are fitted without a fold of each set's animals. The whole detector then runs on the
whole set, and only that fold is scored.
"""

import sys
from pathlib import Path

import numpy as np

from edge.common.types.alerts import COW_CALVING, COW_ILLNESS
from edge.features.cow.evaluation import score_alerts
from scripts.bench.cow_datasets import (
    DAILY_DATASET,
    DEFAULT_DATA_DIRECTORY,
    HOURLY_DATASETS,
    read_recordings,
    read_series,
)
from scripts.fit_cow_scores import build_examples, fit_models

FOLD_COUNT = 3
LUTEAL_PROGESTERONE = 10


def count_hourly_outcomes(recording, run, is_selected):
    """Return the counts of heats found, heats and alerts, then two counts for "inseminate"."""
    read_heats, within_hours = HOURLY_DATASETS[recording.directory.name]
    known_heats, heats = read_heats(recording.directory), list(run.describe_heats())
    watermarks = {
        animal: watermark
        for animal, watermark in run.detector.watermarks.to_dict().items()
        if is_selected[recording.row_by_animal[animal]]
    }
    total, urgent = (
        score_alerts(
            [
                (heat["animal"], heat["onset"].timestamp())
                for heat in heats
                if heat["action"] in actions
            ],
            known_heats,
            watermarks,
            within_hours,
        )
        for actions in (("watch", "inseminate"), ("inseminate",))
    )
    return np.array([total.found, total.heats, total.alerts, urgent.found, urgent.alerts])


def count_luteal_alerts(recording, run):
    """Count the alerts between two milk samples that both show a corpus luteum."""
    samples = read_series(recording.directory / "progesterone.csv", "progesterone")

    def is_luteal(heat):
        before = [value for time, value in samples[heat.animal] if time <= heat.onset][-1:]
        after = [value for time, value in samples[heat.animal] if time > heat.onset][:1]
        return bool(before and after) and min(before + after) >= LUTEAL_PROGESTERONE

    return sum(map(is_luteal, run.list_heats()))


def count_daily_outcomes(herd, models, is_selected):
    """Return `Labels.count_outcomes` for heats and illness, and with records for calving."""
    run, run_with_events = herd.run_detector(models), herd.run_detector(models, with_events=True)
    tasks = (
        (herd.heat_labels, run.describe_heats()),
        (herd.illness_labels, run.describe_episodes(COW_ILLNESS)),
        (herd.calving_labels, run_with_events.describe_episodes(COW_CALVING)),
    )
    return np.array(
        [labels.count_outcomes(herd.mark_onsets(found), is_selected) for labels, found in tasks]
    )


def fit_without(examples, is_held_out_by_name):
    return fit_models(
        {
            task: {
                name: each.select_rows(~is_held_out_by_name[name]) for name, each in sets.items()
            }
            for task, sets in examples.items()
        }
    )


def print_hourly_outcomes(label, outcomes):
    found, heats, alerts, urgent_found, urgent_alerts = outcomes
    print(
        f"{label:42}{found} of {heats} heats, {alerts} alerts, F1 "
        f"{2 * found / (heats + alerts):.2f}; inseminate right in {urgent_found} of {urgent_alerts}"
    )


def main():
    recordings = read_recordings(Path(sys.argv[1]) if sys.argv[1:] else DEFAULT_DATA_DIRECTORY)
    examples = build_examples(recordings)
    rows = {name: np.arange(len(recording.animals)) for name, recording in recordings.items()}

    totals = dict.fromkeys(examples["heat"], 0)
    for fold in range(FOLD_COUNT):
        is_held_out = {name: indices % FOLD_COUNT == fold for name, indices in rows.items()}
        models = fit_without(examples, is_held_out)
        for name in totals:
            recording = recordings[name]
            if name == DAILY_DATASET:
                totals[name] += count_daily_outcomes(recording, models, is_held_out[name])
            else:
                run = recording.run_detector(models)
                totals[name] += count_hourly_outcomes(recording, run, is_held_out[name])
    for task, (found, cases, false_alerts, days) in zip(
        ("heats", "illness", "calving"), totals.pop(DAILY_DATASET), strict=True
    ):
        print(
            f"{f'{DAILY_DATASET}, {task}':42}{found} of {cases} ({found / cases:.0%}), "
            f"{1000 * false_alerts / days:.1f} false in 1,000 of {days:,} days"
        )
    for name, outcomes in totals.items():
        print_hourly_outcomes(name, outcomes)

    for held_out_name in HOURLY_DATASETS:
        is_held_out = {name: np.full(len(rows[name]), name == held_out_name) for name in rows}
        recording = recordings[held_out_name]
        run = recording.run_detector(fit_without(examples, is_held_out))
        outcomes = count_hourly_outcomes(recording, run, is_held_out[held_out_name])
        print_hourly_outcomes(f"{held_out_name}, fitted on other sets", outcomes)
        if (recording.directory / "progesterone.csv").exists():
            print(f"  false by progesterone: {count_luteal_alerts(recording, run)}")


if __name__ == "__main__":
    main()
