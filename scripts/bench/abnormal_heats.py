"""The abnormal-heat model on simulated heats, with each of the paper's three weightings.

    python scripts/bench/abnormal_heats.py

A normal heat is drawn uniformly from the ranges of the paper's Table 7. In an abnormal one, one or
two random features lie outside their range by 0.25 to 1 times its width.
"""

import numpy as np
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score

from edge.features.cow.anomaly.detector import FEATURES
from edge.features.cow.anomaly.model import AnomalyModel
from edge.features.knowledge.loader import load_bundled_graph

# In the order of FEATURES.
TABLE_7 = np.array([(3, 5), (0.5, 1.2), (-0.4, -0.2), (-3, -1.5), (-0.15, 0.05), (-2, -0.5)])
TRAINING_COUNT, NORMAL_COUNT, ABNORMAL_COUNT, SEED_COUNT = 700, 200, 100, 20
METRICS = (accuracy_score, precision_score, recall_score, f1_score)


def sample_heats(rng, count, *, abnormal=False):
    quantiles = rng.random((count, len(TABLE_7)))
    for row in quantiles if abnormal else ():
        for feature in rng.choice(len(row), rng.integers(1, 3), replace=False):
            row[feature] = 0.5 + rng.choice([-1, 1]) * rng.uniform(0.75, 1.5)
    low, high = TABLE_7.T
    return low + quantiles * (high - low)


def run_trial(seed, weights):
    rng = np.random.default_rng(seed)
    model = AnomalyModel(sample_heats(rng, TRAINING_COUNT), weights)
    predicted = model.predict_anomalies(
        np.vstack(
            [sample_heats(rng, NORMAL_COUNT), sample_heats(rng, ABNORMAL_COUNT, abnormal=True)]
        )
    )
    truth = np.arange(len(predicted)) >= NORMAL_COUNT
    return [metric(truth, predicted) for metric in METRICS]


def main():
    graph, signs = load_bundled_graph(), [feature.sign for feature in FEATURES.values()]
    weightings = {
        "no weights": ([1 / len(signs)] * len(signs), 0.85),
        "without lift": (graph.compute_weights(signs, use_lift=False), 0.90),
        "equation 5": (graph.compute_weights(signs), 0.92),
    }
    print(
        "simulated       accuracy precision    recall        F1   paper's accuracy, on other data"
    )
    for name, (weights, paper_accuracy) in weightings.items():
        means = np.mean([run_trial(seed, weights) for seed in range(SEED_COUNT)], axis=0)
        print(f"{name:14}" + "".join(f"{mean:10.2f}" for mean in means) + f"{paper_accuracy:7.2f}")


if __name__ == "__main__":
    main()
