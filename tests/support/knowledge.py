"""The bundled knowledge graph, for tests."""

from pathlib import Path

from edge.common.config.schema import Config
from edge.features.knowledge.loader import FarmKnowledge


def load_bundled_knowledge():
    """Return the bundled knowledge graph and rules, with no farm extensions."""
    return FarmKnowledge(Config(farm="oakfield", device="barn1", data_dir=Path(__file__).parent))
