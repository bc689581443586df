from tests.support.fault_run import run_with_and_without_faults


def test_graph_after_injected_faults_equals_fault_free_graph(new_mosquitto, tmp_path):
    expected_graph, actual_graph, fault_counts = run_with_and_without_faults(
        tmp_path, fault_count=20, days=12, seed=1
    )

    assert all(expected_graph.values())
    assert fault_counts["connections dropped"] == fault_counts["disconnect"] > 0
    assert actual_graph == expected_graph
