"""Sensitivity and false-positive rate of `causes` for a known cold-pen effect in simulated barns.

python scripts/bench/causes_trials.py [--barns 10] [--first-seed 0] [NAME ...]
"""

import argparse
import tempfile
from datetime import timezone
from pathlib import Path

from edge.adapters.tables.columns import ReadOptions
from edge.common.config.climate import CausesSettings, ClimateSettings
from edge.features.climate.analysis.assessments import read_assessments
from edge.features.climate.analysis.readings import build_samples, read_readings
from edge.features.climate.analysis.study import run_study
from tests.support.pens import RearingBarn

SCENARIOS = {
    "cold pens": {},
    "cold weeks": {"cold_unit": "week", "cold_effect": 1.0},
    "cold batches, 20 of them": {"cold_unit": "batch", "batches": 20, "weeks": 2},
    "one visit, 16 batches": {"batches": 16, "weeks": 1},
    "no effect": {"cold_effect": 0, "pen_effect_std": 1.0},
    "no effect, batch effects": {"cold_effect": 0, "cold_unit": "batch", "batch_effect_std": 0.7},
}


def find_confirmed_rules(barn):
    with tempfile.TemporaryDirectory() as directory:
        readings, assessments = barn.write_files(Path(directory))
        table = read_assessments(assessments, ReadOptions())
        pen_readings = read_readings(readings, ReadOptions(), table, ClimateSettings())
    result = run_study(
        build_samples(table, pen_readings, timezone.utc, ClimateSettings()),
        ClimateSettings(),
        CausesSettings(),
    )
    return [rule for rule in result.rules if rule.confirmed]


def is_cold_rule(rule):
    return any(
        c.factor == "air_temp" and c.statistic != "change" and c.high is not None
        for c in rule.conditions
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=" | ".join(SCENARIOS))
    parser.add_argument("--barns", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.barns)
    print(f"{'simulated barns':28}{'cold in the top three':>24}{'any rule confirmed':>22}")
    for name in options.names or SCENARIOS:
        results = [find_confirmed_rules(RearingBarn(seed, **SCENARIOS[name])) for seed in seeds]
        cold_rule_count = sum(any(map(is_cold_rule, rules[:3])) for rules in results)
        any_rule_count = sum(map(bool, results))
        print(
            f"{name:28}{f'{cold_rule_count} of {len(seeds)}':>24}"
            f"{f'{any_rule_count} of {len(seeds)}':>22}",
            flush=True,
        )


if __name__ == "__main__":
    main()
