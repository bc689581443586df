"""`penside rules` beside mlxtend, as whole processes, and its search beside pyfim's.

    python scripts/bench/rules.py [--seed N] [--itemsets DIRECTORY]

mlxtend uses its fastest method for the same result: its FP-Growth, then a plain loop for the rules.
Its own `association_rules` also makes every rule with several consequents, and is far slower.

pyfim is Christian Borgelt's FP-Growth in C. It has no wheels, so it is timed only if installed
(`pip install pyfim`). Both searches start from lists of items in memory, and CPU time is compared.
"""

import argparse
import csv
import secrets
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from targets import report_speedup
from whole_process import PENSIDE, run_command

from edge.features.mining.basket_files import read_transactions
from edge.features.mining.baskets import Baskets
from edge.features.mining.search import SearchOptions, mine_frequent_itemsets

CONFIDENCE = 0.7001
REPEATS = 3
PUBLISHED_SUPPORTS = {"groceries": 0.001, "chess": 0.8, "mushroom": 0.2}

MLXTEND = """
import csv, json, sys
import pandas as pd
from mlxtend.frequent_patterns import fpgrowth
from mlxtend.preprocessing import TransactionEncoder

rows = [[item.strip() for item in row] for row in csv.reader(open(sys.argv[1]))]
encoder = TransactionEncoder()
table = pd.DataFrame(encoder.fit_transform(rows), columns=encoder.columns_)
itemsets = fpgrowth(table, float(sys.argv[2]), use_colnames=True)
support = dict(zip(itemsets.itemsets, itemsets.support.tolist()))
min_confidence = float(sys.argv[3])
rules = [
    {"if": sorted(left), "then": item, "support": joint_support, "confidence": confidence,
     "lift": confidence / support[frozenset([item])]}
    for items, joint_support in support.items() if len(items) > 1
    for item in items
    if (confidence := joint_support / support[left := items - {item}]) >= min_confidence
]
print(json.dumps({"itemsets": len(itemsets), "rules": rules}))
"""


def generate_sparse_baskets(rng, size):
    """Shopping: 300 items of very unequal popularity, and some that are bought together."""
    popularity = 1 / np.arange(5, 305)
    bundles = [rng.choice(300, rng.integers(2, 6)) for _ in range(60)]
    for _ in range(size):
        single_items = rng.choice(300, 1 + rng.poisson(3), p=popularity / popularity.sum())
        bundle = bundles[rng.integers(len(bundles))]
        yield sorted({*single_items, *bundle[rng.random(len(bundle)) < 0.7]})


def generate_dense_baskets(rng, size):
    """A survey: every row answers 24 questions, mostly as others of its kind do."""
    kinds = np.where(rng.random((6, 24)) < 0.6, 0, rng.integers(0, 4, (6, 24)))
    answers = kinds[rng.integers(0, len(kinds), size)]
    answers = np.where(rng.random(answers.shape) < 0.1, 3, answers)
    return answers + 4 * np.arange(24)


def write_cases(directory, seed, published_directory):
    rng = np.random.default_rng(seed)
    for name, generate_baskets, support in (
        ("sparse", generate_sparse_baskets, 0.001),
        ("dense", generate_dense_baskets, 0.2),
    ):
        for size in (10_000, 100_000):
            path = directory / f"{name}-{size}.csv"
            with path.open("w", newline="") as file:
                csv.writer(file).writerows(generate_baskets(rng, size))
            yield f"{size:,} {name} baskets", path, support
    if published_directory:
        yield from (
            (name, published_directory / f"{name}.csv", support)
            for name, support in PUBLISHED_SUPPORTS.items()
        )


def time_command(*command):
    """Return the minimum wall time of `REPEATS` runs, the itemset count and the rules."""
    result = run_command(*command, repeats=REPEATS)
    output = result.json_output
    rules = {(*rule["if"], rule["then"]): rule["lift"] for rule in output["rules"]}
    return result.wall_s, output["itemsets"], rules


def measure_cpu_s(call):
    """Return the minimum CPU time of `REPEATS` calls, and the result."""
    seconds = []
    for _ in range(REPEATS):
        before = time.process_time()
        result = call()
        seconds.append(time.process_time() - before)
    return min(seconds), result


def compare_with_pyfim(name, path, support):
    import fim

    rows = read_transactions(path).baskets
    search = SearchOptions(min_support=support, min_confidence=CONFIDENCE)
    penside_s, itemsets = measure_cpu_s(
        lambda: mine_frequent_itemsets(Baskets.from_transactions(rows), search)
    )
    min_count = search.compute_min_count(len(rows))
    peer_s, expected = measure_cpu_s(lambda: fim.fpgrowth(rows, supp=-min_count))
    if len(itemsets) != len(expected):
        sys.exit(f"{name}: {len(itemsets)} itemsets, but pyfim finds {len(expected)}")
    work, check = f"`rules`, the search alone, {name}", "the itemset count is equal"
    report_speedup(work, penside_s, "pyfim, in C", peer_s, None, check)


def compare_with_mlxtend(name, path, support):
    options = ["--min-support", support, "--min-confidence", CONFIDENCE, "--json"]
    penside_s, itemsets, rules = time_command(PENSIDE, "rules", path, *options)
    peer_s, expected_itemsets, expected = time_command(
        sys.executable, "-c", MLXTEND, path, support, CONFIDENCE
    )
    is_same = itemsets == expected_itemsets and rules.keys() == expected.keys()
    if not (is_same and np.allclose([rules[key] for key in expected], list(expected.values()))):
        sys.exit(f"{path.name}: the results differ")
    print(f"{itemsets:,} itemsets, {len(rules):,} rules")
    check = "every rule and lift is equal"
    report_speedup(f"`rules`, {name}", penside_s, "mlxtend", peer_s, 3, check)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--itemsets", type=Path, help="holds groceries, chess and mushroom.csv")
    arguments = parser.parse_args()
    print(f"Seed {arguments.seed}; minimum of {REPEATS} runs\n")
    with tempfile.TemporaryDirectory() as directory:
        cases = list(write_cases(Path(directory), arguments.seed, arguments.itemsets))
        for case in cases:
            compare_with_mlxtend(*case)
        if not find_spec("fim"):
            print("pyfim is not installed, so the search alone is not timed.")
            return
        for case in cases:
            compare_with_pyfim(*case)


if __name__ == "__main__":
    main()
