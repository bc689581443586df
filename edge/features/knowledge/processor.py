"""Replicates the knowledge graph to the graph store."""

from hashlib import blake2b

from msgspec import convert, json

from edge.engine.processor import Processor, ProcessorContext
from edge.engine.store.key_value import get_value, set_value
from edge.features.knowledge.graph import KnowledgeGraph
from edge.features.knowledge.loader import FarmKnowledge
from edge.features.knowledge.types import GraphRecord

_DIGEST_KEY = "knowledge_digest"


class KnowledgeProcessor(Processor):
    """Writes the knowledge graph to the outbox whenever its digest changes."""

    def __init__(self, context: ProcessorContext, knowledge: FarmKnowledge) -> None:
        super().__init__(context)
        self._knowledge = knowledge
        self._enqueue_if_changed(knowledge.graph)

    def run_maintenance(self) -> None:
        self._knowledge.reload_if_changed()
        if self._knowledge.graph is not self._graph:
            self._enqueue_if_changed(self._knowledge.graph)

    def _enqueue_if_changed(self, graph: KnowledgeGraph) -> None:
        self._graph = graph
        fields = {"signs": list(graph.signs.values()), "edges": graph.edges}
        record = convert(fields, GraphRecord, from_attributes=True)
        digest = blake2b(json.encode(record), digest_size=16).hexdigest()
        context = self.context
        if digest != get_value(context.db, _DIGEST_KEY, str):
            context.outbox.put_timestamped_record(
                "knowledge", context.config.device, record, context.now()
            )
            set_value(context.db, _DIGEST_KEY, digest)
