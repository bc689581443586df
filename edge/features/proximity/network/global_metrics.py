"""Graph-level metrics of one day's unweighted network."""

from dataclasses import dataclass

import numpy as np

from edge.common.types.arrays import FloatArray
from edge.features.proximity.network.graph import ContactNetwork


@dataclass(frozen=True)
class GlobalMetrics:
    """Graph-level metrics. Field names are JSON keys and CSV columns."""

    nodes: int
    edges: int
    density: float
    mean_degree: float
    spectral_radius: float
    transitivity: float
    components: int
    # Edge connectivity: the minimum number of edges whose removal disconnects the graph.
    connectivity: int
    fiedler: float
    # Over connected pairs only. None if there are no edges.
    mean_path: float | None
    diameter: int | None
    # Eigenvalues of the adjacency matrix and of the Laplacian, in descending order.
    spectrum: FloatArray
    laplacian_spectrum: FloatArray


def compute_global_metrics(network: ContactNetwork) -> GlobalMetrics:
    graph, nodes = network.graph, len(network.animals)
    edges, components = graph.ecount(), len(graph.connected_components())
    spectrum, laplacian = _compute_spectra(network)
    is_connected = components == 1 and nodes > 1
    return GlobalMetrics(
        nodes=nodes,
        edges=edges,
        density=graph.density() if edges else 0.0,
        mean_degree=2 * edges / max(nodes, 1),
        spectral_radius=float(spectrum.max(initial=0)),
        transitivity=graph.transitivity_undirected(mode="zero"),
        components=components,
        connectivity=graph.edge_connectivity() if is_connected else 0,
        fiedler=float(laplacian[-2]) if is_connected else 0.0,
        mean_path=graph.average_path_length() if edges else None,
        diameter=graph.diameter() if edges else None,
        # Adding zero converts a rounded −0.0 to 0.0.
        spectrum=spectrum.round(6) + 0,
        laplacian_spectrum=laplacian.round(6) + 0,
    )


def _compute_spectra(network: ContactNetwork) -> tuple[FloatArray, FloatArray]:
    """Return the adjacency and Laplacian spectra.

    One matrix is reused for both, because it dominates memory use for a large herd.
    """
    matrix = np.zeros((len(network.animals),) * 2)
    a, b, _ = network.edges
    matrix[a, b] = matrix[b, a] = 1
    adjacency_spectrum = _compute_eigenvalues(matrix)
    matrix[a, b] = matrix[b, a] = -1
    np.fill_diagonal(matrix, network.degrees)
    return adjacency_spectrum, _compute_eigenvalues(matrix)


def _compute_eigenvalues(matrix: FloatArray) -> FloatArray:
    return np.asarray(np.linalg.eigvalsh(matrix), float)[::-1]
