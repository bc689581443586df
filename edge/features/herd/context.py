"""The processor context with access to the herd records."""

from dataclasses import dataclass

from edge.engine.processor import ProcessorContext
from edge.features.herd.registry import Herd


@dataclass(frozen=True)
class HerdContext(ProcessorContext):
    """The context of a processor that needs the herd's records."""

    herd: Herd
