"""`penside network` on 14 simulated days with null models, beside NetworkX.

    python scripts/bench/network.py [--seed N] [--draws N]

Both run as whole processes, and compute the same metrics with the same three null models.
"""

import argparse
import secrets
import sys
import tempfile
from pathlib import Path

import numpy as np
from targets import report_speedup
from whole_process import PENSIDE, run_command

DAYS = 14
COWS = 210
EXACT_KEYS = ("nodes", "edges", "spectral_radius", "transitivity", "fiedler", "connectivity")
# Louvain and the null models are stochastic, and the two use different generators.
RANDOM_TOLERANCE = 0.04

NETWORKX = """
import json, sys
from itertools import combinations, pairwise
import networkx as nx, numpy as np
from scipy.stats import ks_2samp
from sklearn.metrics import normalized_mutual_info_score as nmi

draws, random = int(sys.argv[1]), np.random.default_rng(0)

def run_louvain(graph, weight="weight"):
    groups = nx.community.louvain_communities(graph, weight)
    label = {cow: n for n, group in enumerate(groups) for cow in group}
    return nx.community.modularity(graph, groups, weight), [label[cow] for cow in sorted(graph)]

def swap_edges(graph):
    edges = graph.number_of_edges()
    return nx.double_edge_swap(nx.Graph(graph), 4 * edges, 100 * edges)

def match_stubs(graph):
    null_graph = nx.Graph(nx.configuration_model([degree for _, degree in graph.degree]))
    null_graph.remove_edges_from(list(nx.selfloop_edges(null_graph)))
    return null_graph

def sample_edges(graph):
    return nx.gnm_random_graph(len(graph), graph.number_of_edges())

def sample_null(model, graph, weights):
    null_graph = model(graph)
    shuffled_weights = dict(zip(null_graph.edges, random.permutation(weights).tolist()))
    nx.set_edge_attributes(null_graph, shuffled_weights, "weight")
    return nx.transitivity(null_graph), *run_louvain(null_graph)

days, partitions, degrees = [], [], []
for path in sys.argv[2:]:
    above = np.maximum(np.loadtxt(path, delimiter=",") - 1800, 0)
    graph = nx.from_numpy_array(above / above.max())
    weights = [weight for *_, weight in graph.edges(data="weight")]
    lengths = [n for _, to in nx.all_pairs_shortest_path_length(graph) for n in to.values() if n]
    modularity, labels = run_louvain(graph)
    models = sample_edges, match_stubs, swap_edges
    samples = [[sample_null(model, graph, weights) for _ in range(draws)] for model in models]
    nx.betweenness_centrality(graph), nx.eigenvector_centrality(graph, 1000)
    run_louvain(graph, None)
    list(nx.community.k_clique_communities(graph, 3))
    days.append({
        "nodes": len(graph), "edges": graph.number_of_edges(), "modularity": modularity,
        "spectral_radius": nx.adjacency_spectrum(graph, None).real.max(),
        "fiedler": nx.laplacian_spectrum(graph, None)[1], "transitivity": nx.transitivity(graph),
        "connectivity": nx.edge_connectivity(graph), "mean_path": np.mean(lengths),
        "by_chance": np.mean([sample[0] for sample in samples[-1]]),
    })
    partitions.append([labels, *(sample[2] for model in samples for sample in model)])
    degrees.append([degree for _, degree in graph.degree])
similarity = [list(map(nmi, *pair)) for pair in pairwise(partitions)]
differences = [ks_2samp(*pair).pvalue for pair in combinations(degrees, 2)]
print(json.dumps({"days": days}))
"""


def write_days(directory, seed):
    """About a thousand edges a day, among cows that differ in how sociable they are."""
    rng = np.random.default_rng(seed)
    sociability = rng.lognormal(0, 0.15, COWS)
    np.savetxt(directory / "tags.csv", 2_200_000 + np.arange(COWS), "%f")
    paths = [directory / f"2020-10-{day + 1:02}.csv" for day in range(DAYS)]
    for path in paths:
        seconds = rng.lognormal(5.4, 1.2, (COWS, COWS)) * np.outer(sociability, sociability)
        seconds = np.triu(seconds.clip(0, 20_000).round(-1), 1)
        np.savetxt(path, seconds + seconds.T, delimiter=",")
    return paths


def assert_same_results(penside_result, peer_result):
    for actual, expected in zip(penside_result["days"], peer_result["days"], strict=True):
        null_transitivity = actual["transitivity_by_chance"]["same_degrees"]["mean"]
        exact = all(
            abs(actual[name] - expected[name]) < 1e-6 for name in (*EXACT_KEYS, "mean_path")
        )
        differences = (
            actual["modularity"] - expected["modularity"],
            4 * (null_transitivity - expected["by_chance"]),
        )
        if not exact or max(map(abs, differences)) > RANDOM_TOLERANCE:
            sys.exit(f"{actual['date']}: the results differ")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--draws", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        paths = write_days(Path(directory), arguments.seed)
        options = ("--tags", Path(directory, "tags.csv"), "--draws", arguments.draws, "--json")
        penside_result = run_command(PENSIDE, "network", *paths, *options)
        peer_result = run_command(sys.executable, "-c", NETWORKX, arguments.draws, *paths)
    assert_same_results(penside_result.json_output, peer_result.json_output)
    print(f"Seed {arguments.seed}; {DAYS} days of {COWS} cows; {arguments.draws} draws a model\n")
    print(f"CPU time: {penside_result.cpu_s:.2f} s, against {peer_result.cpu_s:.2f} s")
    work = f"`network`, {DAYS} days of {COWS} cows with null models"
    check = f"7 metrics are equal, and 2 stochastic ones within {RANDOM_TOLERANCE}"
    report_speedup(work, penside_result.wall_s, "NetworkX", peer_result.wall_s, 10, check)


if __name__ == "__main__":
    main()
