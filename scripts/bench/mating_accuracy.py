"""The mating model beside a linear one, on all herds of a data set and on random thirds of them.

    python scripts/bench/mating_accuracy.py DIRECTORY [--test-from DATE] [--thirds 20] [--seed N]

DIRECTORY holds test-days.csv and pedigree.csv; docs/mating.md credits the set. Errors are ratios
to the herd mean's, on daughters that the fit did not see.
"""

import argparse
import secrets
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np

from edge.adapters.tables.columns import ReadOptions
from edge.common.config.mating import MatingSettings
from edge.features.mating.files.inputs import read_records
from edge.features.mating.study import run_study

LACTATION_COLUMNS = ("herd", "animal", "parity", "calving", "kg", "end_day")


def sample_third(records, rng):
    lactations = records.lactations
    herd_count = len(lactations.herds)
    is_selected = np.isin(lactations.herd, rng.permutation(herd_count)[: herd_count // 3])
    columns = {name: getattr(lactations, name)[is_selected] for name in LACTATION_COLUMNS}
    return replace(records, lactations=replace(lactations, **columns))


def score_model(records, test_from):
    """Return the model's and the linear model's RMSE ratios, and the tree's loss in points."""
    scores = run_study(records, test_from).scores
    return (
        scores.rmse_kg / scores.herd_mean_rmse_kg,
        scores.linear_rmse_kg / scores.herd_mean_rmse_kg,
        100 * (scores.accuracy - scores.tree_accuracy),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--test-from", type=date.fromisoformat, default=date(2008, 9, 1))
    parser.add_argument("--thirds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    arguments = parser.parse_args()
    files = (arguments.directory / name for name in ("test-days.csv", "pedigree.csv"))
    records, *_ = read_records(*files, ReadOptions(), MatingSettings())
    rng = np.random.default_rng(arguments.seed)
    thirds = [
        score_model(sample_third(records, rng), arguments.test_from)
        for _ in range(arguments.thirds)
    ]
    print(f"Seed {arguments.seed}\n\n| Herds | Model | Linear | Tree's loss, points |")
    print("|---" * 4 + "|")
    for name, row in (
        ("all", score_model(records, arguments.test_from)),
        ("thirds, mean", np.mean(thirds, axis=0)),
        ("thirds, worst", np.max(thirds, axis=0)),
    ):
        print("| {} | {:.3f} | {:.3f} | {:.1f} |".format(name, *row))


if __name__ == "__main__":
    main()
