import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs
from scipy.stats import ks_2samp

from edge.features.proximity.analysis.network import analyze_network
from edge.features.proximity.network.day import StudyOptions, analyze_day
from edge.features.proximity.network.null_models import NULL_MODELS
from edge.features.proximity.network.similarity import compute_ks_test, compute_overlapping_nmi
from tests.support.positions import build_contacts_from_matrix

OPTIONS = StudyOptions(edge_above_s=1800)


def make_random_matrix(seed, cow_count=25, scale=1100):
    return np.triu(np.random.default_rng(seed).exponential(scale, (cow_count, cow_count)), 1)


def make_pen_matrix(seed):
    """Return contact seconds for four pens of ten cows, with weak contact between pens."""
    pen = np.arange(40) // 10
    return make_random_matrix(seed, 40, 500) * np.where(pen[:, None] == pen, 10, 1)


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_metrics_match_networkx(seed):
    nx = pytest.importorskip("networkx")
    seconds = make_random_matrix(seed)
    above = np.maximum(seconds + seconds.T - 1800, 0)
    graph = nx.from_numpy_array(above / above.max())

    day = analyze_day(build_contacts_from_matrix(seconds), OPTIONS)

    groups = [set(np.flatnonzero(np.equal(day.louvain.labels, n))) for n in set(day.louvain.labels)]
    assert day.louvain.modularity == pytest.approx(nx.community.modularity(graph, groups))
    assert day.metrics.transitivity == pytest.approx(nx.transitivity(graph))
    assert day.metrics.connectivity == nx.edge_connectivity(graph)
    assert day.metrics.fiedler == pytest.approx(nx.laplacian_spectrum(graph, None)[1], abs=1e-9)
    assert day.centrality.betweenness == pytest.approx([*nx.betweenness_centrality(graph).values()])
    assert set(map(frozenset, day.cliques)) == set(nx.community.k_clique_communities(graph, 3))
    if nx.is_connected(graph):
        expected = nx.eigenvector_centrality_numpy(graph).values()
        assert day.centrality.eigenvector == pytest.approx([*expected])
        assert day.metrics.mean_path == pytest.approx(nx.average_shortest_path_length(graph))


def test_planted_communities_are_significant_and_random_networks_are_not():
    options = StudyOptions(1800, draw_count=39, girvan_newman=4)

    def compute_p_values(make_matrix):
        days = [build_contacts_from_matrix(make_matrix(seed), f"day {seed}") for seed in (1, 2)]
        study = analyze_network(days, options, 0.5)
        first, (comparison,) = study.days[0], study.consecutive_days
        null_summaries = [comparison.overlapping_nmi_by_chance, *comparison.nmi_by_chance.values()]
        null_summaries += [*map(first.compare_modularity_to_null, NULL_MODELS)]
        null_summaries += [*map(first.compare_transitivity_to_null, NULL_MODELS)]
        return [null_summary.p_value for null_summary in null_summaries], comparison

    grouped, comparison = compute_p_values(make_pen_matrix)
    assert set(grouped) == {1 / 40}
    assert comparison.nmi == comparison.girvan_newman_nmi == pytest.approx(1)
    assert np.median(compute_p_values(lambda seed: make_random_matrix(seed, 40))[0]) > 0.2


def test_edge_swap_model_preserves_degrees():
    graph = analyze_day(build_contacts_from_matrix(make_pen_matrix(1)), OPTIONS).network.graph
    null_graph = NULL_MODELS["same_degrees"](graph)

    assert null_graph.degree() == graph.degree()
    assert null_graph.is_simple()
    assert len({*null_graph.get_edgelist()} & {*graph.get_edgelist()}) < graph.ecount() / 3


def test_animals_are_matched_by_id_regardless_of_row_order():
    seconds = make_pen_matrix(1)
    seconds[0, 1:] = 5000
    first = build_contacts_from_matrix(seconds, "monday")
    order = np.random.default_rng(0).permutation(40)
    reordered = np.pad((seconds + seconds.T)[np.ix_(order, order)], (0, 1))
    second = structs.replace(
        build_contacts_from_matrix(reordered, "tuesday"), animals=[*map(str, order), "new"]
    )

    study = analyze_network([first, second], OPTIONS, 0.5)

    (comparison,), (pair,), (newcomer,) = study.consecutive_days, study.day_pairs, study.newcomers
    assert (comparison.animals, comparison.shared_edges, comparison.overlapping_nmi) == (
        40,
        1,
        pytest.approx(1),
    )
    assert (pair.degrees_differ, pair.spectral_distance) == (False, pytest.approx(0))
    assert (study.centrality_summaries[0].animal, study.centrality_summaries[0].stays_central) == (
        "0",
        True,
    )
    assert (newcomer.animal, newcomer.arrived, newcomer.community_size) == ("new", "tuesday", 1)


def test_degree_distributions_are_corrected_for_the_number_of_pairs():
    days = [
        build_contacts_from_matrix(make_random_matrix(n, 60, scale), str(n))
        for n, scale in enumerate((900, 1300))
    ]
    (only_pair,) = analyze_network(days, OPTIONS, 0.5).day_pairs

    three_pairs = analyze_network(
        [*days, structs.replace(days[0], date="2")], OPTIONS, 0.5
    ).day_pairs

    assert [pair.degrees_differ for pair in three_pairs] == [True, False, True]
    assert three_pairs[0].ks_p_value == pytest.approx(3 * only_pair.ks_p_value, abs=0)


def test_kolmogorov_smirnov_agrees_with_scipy():
    rng = np.random.default_rng(0)
    left, right = rng.poisson(10, 210), rng.poisson(11, 205)

    statistic, p_value = compute_ks_test(left, right)

    assert statistic == pytest.approx(ks_2samp(left, right).statistic)
    assert p_value == pytest.approx(ks_2samp(left, right).pvalue, rel=0.15)


def test_overlapping_nmi_is_half_for_half_cover_and_zero_for_complement():
    quarters = np.repeat(np.eye(4, dtype=bool), 5, axis=1)

    assert compute_overlapping_nmi(quarters, quarters[:2]) == pytest.approx(0.5, abs=0.1)
    assert compute_overlapping_nmi(quarters[:1], ~quarters[:1]) == pytest.approx(0)


def test_null_samples_are_independent_of_core_count(monkeypatch):
    days = [build_contacts_from_matrix(make_pen_matrix(seed), f"day {seed}") for seed in range(6)]

    def sample_with_cores(cores):
        monkeypatch.setattr("os.cpu_count", lambda: cores)
        return [
            day.null_samples
            for day in analyze_network(days, StudyOptions(1800, draw_count=3), 0.5).days
        ]

    assert sample_with_cores(2) == sample_with_cores(1)
