"""Edges a second into the embedded graph: sync's writes beside one MERGE per edge.

    python scripts/bench/sync.py [--seed N]

The peer is a naive query of our own, not another product, so the ratio shows only what batching
gains. It writes each day in one transaction too, so the difference is not the disk.
"""

import argparse
import random
import secrets
import sys
import tempfile
import time
from contextlib import closing
from itertools import combinations
from pathlib import Path

from targets import report_speedup

from edge.adapters.graph import cypher
from edge.adapters.graph.embedded import EmbeddedGraph
from edge.adapters.graph.schema import ChangeSet
from edge.sync.graph_writer import build_graph_schema
from edge.sync.mappings.base import add_animal_node
from edge.sync.mappings.proximity import NEAR

# Animals, and days of five edges for each.
SIZES = ((200, 7), (2000, 3))
ONE_EDGE = (
    "MERGE (a:Animal {key: $a}) MERGE (b:Animal {key: $b}) "
    "MERGE (a)-[near:NEAR {date: $date}]->(b) SET near.seconds = $seconds"
)
ALL_EDGES = "MATCH (a)-[near:NEAR]->(b) RETURN a.key, b.key, near.date, near.seconds"


def build_batched_statements(date, edges):
    changes = ChangeSet("farm")
    changes.delete_edges(NEAR, date=date)
    for a, b, seconds in edges:
        ends = add_animal_node(changes, a), add_animal_node(changes, b)
        changes.upsert_edge(NEAR, *ends, date=date, seconds=seconds)
    return cypher.build_write_statements(changes)


def build_single_statements(date, edges):
    for a, b, seconds in edges:
        yield ONE_EDGE, {"a": f"farm/{a}", "b": f"farm/{b}", "date": date, "seconds": seconds}


def time_writes(build_statements, days):
    with (
        tempfile.TemporaryDirectory() as directory,
        closing(EmbeddedGraph(Path(directory, "graph"), build_graph_schema())) as graph,
    ):
        start = time.perf_counter()
        for date, edges in days.items():
            graph.execute_write(build_statements(date, edges))
        seconds = time.perf_counter() - start
        stored = sorted(tuple(row.values()) for row in graph.execute_read((ALL_EDGES, {})))
    return seconds, stored


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    seed = parser.parse_args().seed
    rng = random.Random(seed)
    print(f"Seed {seed}\n")
    for animals, count in SIZES:
        pairs = list(combinations(map(str, range(animals)), 2))
        days = {
            f"2020-01-{day:02}": [
                (*pair, rng.randrange(1810, 9000)) for pair in rng.sample(pairs, 5 * animals)
            ]
            for day in range(1, count + 1)
        }
        (penside_s, stored), (peer_s, expected) = (
            time_writes(build_batched_statements, days),
            time_writes(build_single_statements, days),
        )
        if stored != expected:
            sys.exit(f"{animals} animals: the graphs differ")
        work = f"Sync, {len(stored):,} edges of {animals:,} animals into the embedded graph"
        peer = "our own naive query, one `MERGE` for each edge"
        report_speedup(work, penside_s, peer, peer_s, 10, "every edge is equal")


if __name__ == "__main__":
    main()
