"""The graph mapping of daily contact networks."""

import numpy as np

from edge.adapters.graph.schema import ChangeSet, EdgeType, NodeType
from edge.features.proximity.pairs import PairTimes
from edge.features.proximity.types import DayNetwork
from edge.sync.mappings.base import ANIMAL, RecordMapping, RecordOrigin, add_animal_node

_BOX_DAY_PROPERTIES = {"date": str, "device": str}
_CENTRALITIES = dict.fromkeys(("degree_centrality", "eigenvector", "betweenness"), float)

# `min_seconds` is the day's total when its box lost history. A smaller total lacks the lost hours.
DAY = NodeType(
    "Day", {**_BOX_DAY_PROPERTIES, "complete": bool, "modularity": float, "min_seconds": int}
)
NEAR = EdgeType("NEAR", ANIMAL, ANIMAL, {**_BOX_DAY_PROPERTIES, "seconds": int}, identity=("date",))
# An animal's centrality and community in one day's network.
SEEN_ON = EdgeType(
    "SEEN_ON",
    ANIMAL,
    DAY,
    {**_BOX_DAY_PROPERTIES, **_CENTRALITIES, "degree": int, "community": int},
)


def _add_day_network(changes: ChangeSet, origin: RecordOrigin, day: DayNetwork) -> None:
    if sum(seconds for _, _, seconds in day.edges) < (origin.stored.get("min_seconds") or 0):
        if day.complete:
            changes.upsert_node(DAY, origin.key, complete=True)
        return
    animals = [add_animal_node(changes, name) for name in day.animals]
    box_day = {"date": day.date, "device": origin.device}
    changes.upsert_node(DAY, origin.key, complete=day.complete, **box_day)
    changes.delete_edges(NEAR, None, **box_day)
    for a, b, seconds in day.edges:
        changes.upsert_edge(NEAR, animals[a], animals[b], seconds=seconds, **box_day)
    changes.delete_edges(SEEN_ON, None, **box_day)
    _add_centralities(changes, origin, day, animals)


def _add_centralities(
    changes: ChangeSet, origin: RecordOrigin, day: DayNetwork, animals: list[str]
) -> None:
    # Imported here, so that building the graph schema does not load igraph.
    from edge.features.proximity.network.communities import run_louvain
    from edge.features.proximity.network.graph import ContactNetwork, compute_centrality

    a, b, seconds = np.array(day.edges, np.int64).reshape(-1, 3).T
    edges = PairTimes(a, b, seconds.astype(float))
    network = ContactNetwork(day.date, day.animals, edges, day.edge_above_s)
    centralities, partition = compute_centrality(network), run_louvain(network)
    node = changes.upsert_node(DAY, origin.key, modularity=partition.modularity)
    for index, animal in enumerate(animals):
        changes.upsert_edge(
            SEEN_ON,
            animal,
            node,
            date=day.date,
            device=origin.device,
            degree=network.degrees.item(index),
            degree_centrality=centralities.degree.item(index),
            eigenvector=centralities.eigenvector.item(index),
            betweenness=centralities.betweenness.item(index),
            community=partition.labels[index],
        )


MAPPING = RecordMapping(
    "proximity",
    DayNetwork,
    DAY,
    _add_day_network,
    edges=(NEAR, SEEN_ON),
    stored_properties=("min_seconds",),
)
