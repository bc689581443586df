"""Boolean rules with and without mined edges, on simulated cows.

    python scripts/bench/boolean_rules.py

The paper's cases are not published, so these are simulated: the figures show how the rules
behave on this model of a cow, not on real cows. As in the paper, there are 200, 500 or
1,000 cases, of which 70% are for mining and 30% for the test.
"""

import numpy as np
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from edge.common.config.knowledge import KnowledgeSettings
from edge.features.knowledge.completion import mine_edges
from edge.features.knowledge.graph import KnowledgeGraph
from edge.features.knowledge.loader import build_rule_set, load_bundled_graph

SIZES = (200, 500, 1000)
SEED_COUNT = 20

# Signs occur in clusters. Each cluster has a probability, and each sign a conditional one.
ACTIVITY_SIGNS = {"activity": 0.9, "lying": 0.6, "restlessness": 0.4}
MOUNTING_SIGNS = {
    "mounting": 0.7,
    "sniffing": 0.5,
    "chin_resting": 0.4,
    "licking": 0.3,
    "bellowing": 0.3,
}
VULVA_SIGNS = {"swelling": 0.7, "redness": 0.6, "mucus": 0.6}
INTAKE_SIGNS = {"feeding": 0.7, "rumination": 0.8, "milk": 0.5}
TEMPERATURE_SIGNS = {"temperature": 1.0}
STANDING_SIGNS = {"standing": 1.0}

HEAT = [
    (ACTIVITY_SIGNS, 0.8),
    (MOUNTING_SIGNS, 0.6),
    (VULVA_SIGNS, 0.5),
    (INTAKE_SIGNS, 0.4),
    (TEMPERATURE_SIGNS, 0.4),
    (STANDING_SIGNS, 0.3),
]
NOT_HEAT = [
    (0.55, []),
    # Illness; a pen move; interaction with another cow that is in heat.
    (0.15, [(INTAKE_SIGNS, 0.9), (TEMPERATURE_SIGNS, 0.5)]),
    (0.15, [(ACTIVITY_SIGNS, 0.8), (INTAKE_SIGNS, 0.3)]),
    (0.15, [(MOUNTING_SIGNS, 0.7), (ACTIVITY_SIGNS, 0.2)]),
]
# The probability that any one sign is reported without a cause.
SPURIOUS_SIGN_PROBABILITY = 0.02
SIGNS = [sign for cluster, _ in HEAT for sign in cluster]


def sample_signs(rng, in_heat):
    kind = rng.choice(len(NOT_HEAT), p=[fraction for fraction, _ in NOT_HEAT])
    signs = {sign for sign in SIGNS if rng.random() < SPURIOUS_SIGN_PROBABILITY}
    for cluster, probability in HEAT if in_heat else NOT_HEAT[kind][1]:
        if rng.random() < probability:
            signs |= {
                sign
                for sign, sign_probability in cluster.items()
                if rng.random() < sign_probability
            }
    return signs


def build_classifiers(confirmed_heats):
    paper = load_bundled_graph()
    without_edges = KnowledgeGraph(paper.signs.values())
    mined = without_edges.with_edges(mine_edges(confirmed_heats, "heats"))
    return {
        "Any sign of the graph": bool,
        "Default rules, no edges": build_rule_set(
            without_edges, KnowledgeSettings()
        ).find_satisfied_rules,
        "With the paper's 17 edges": build_rule_set(
            paper, KnowledgeSettings()
        ).find_satisfied_rules,
        "With edges mined from the training heats": build_rule_set(
            mined, KnowledgeSettings()
        ).find_satisfied_rules,
    }


def run_trial(size, seed):
    rng = np.random.default_rng([size, seed])
    truth = rng.random(size) < 0.5
    cows = [sample_signs(rng, in_heat) for in_heat in truth]
    split = size * 7 // 10
    for name, classifier in build_classifiers(
        [cows[i] for i in np.flatnonzero(truth[:split])]
    ).items():
        predicted = [bool(classifier(signs)) for signs in cows[split:]]
        scores = precision_recall_fscore_support(truth[split:], predicted, average="binary")
        yield name, (accuracy_score(truth[split:], predicted), *scores[:3])


def main():
    print(f"Simulated; means of {SEED_COUNT} seeds\n")
    print("| Cases | Rules | Accuracy | Precision | Recall | F1 |")
    print("|---" * 6 + "|")
    for size in SIZES:
        trials = [dict(run_trial(size, seed)) for seed in range(SEED_COUNT)]
        for name in trials[0]:
            means = np.mean([scores[name] for scores in trials], axis=0)
            print(f"| {size} | {name} | {' | '.join(f'{mean:.2f}' for mean in means)} |")


if __name__ == "__main__":
    main()
