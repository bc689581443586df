"""The processors in the order in which they receive each batch, and the links between them."""

import time
from collections.abc import Callable
from functools import partial

from edge.common.config.schema import Config
from edge.engine.builtin_processors import AlertProcessor, QuotaProcessor
from edge.engine.engine import Engine
from edge.engine.processor import Processor, ProcessorContext
from edge.engine.store.database import Database
from edge.features.climate.processor import ClimateProcessor
from edge.features.cow.processor import CowProcessor
from edge.features.herd.context import HerdContext
from edge.features.herd.events import HerdRecord
from edge.features.herd.processor import HerdProcessor
from edge.features.herd.registry import Herd
from edge.features.knowledge.loader import FarmKnowledge
from edge.features.knowledge.processor import KnowledgeProcessor
from edge.features.mating.processor import MatingProcessor
from edge.features.proximity.locations import LocationProcessor
from edge.features.proximity.processor import ProximityProcessor
from edge.features.sow.processor import SowProcessor

# The features' tables that are copied out of a damaged store, with the type of their `body`.
RECOVERABLE_TABLES = {"herd_records": HerdRecord}


def create_processors(context: ProcessorContext, knowledge: FarmKnowledge) -> list[Processor]:
    """Restore every processor from the store. The engine calls this again after a rollback."""
    herd = Herd()
    herd_context = HerdContext(**vars(context), herd=herd)

    herd_processor = HerdProcessor(herd_context, lambda sign: knowledge.graph.resolve_name(sign))
    # The herd's records can change a heat's advice, for example in the voluntary waiting period.
    context.alerts.apply_advice = herd_processor.heat_alerts.apply_advice

    proximity_processor = ProximityProcessor(herd_context)
    cow_processor = CowProcessor(herd_context, knowledge)
    herd.add_listener(proximity_processor.on_herd_event)
    herd.add_listener(cow_processor.on_herd_event)

    return [
        # First, so that the others know which animal has each tag and each stall.
        herd_processor,
        # Adds activity readings (distance and time in zones), so it precedes `cow_processor`.
        proximity_processor,
        LocationProcessor(context),
        cow_processor,
        SowProcessor(herd_context),
        ClimateProcessor(context),
        MatingProcessor(context),
        KnowledgeProcessor(context, knowledge),
        AlertProcessor(context),
        QuotaProcessor(context),
    ]


def create_engine(
    config: Config,
    db: Database,
    now: Callable[[], float] = time.time,
    is_clock_trusted: Callable[[], bool] = lambda: True,
) -> Engine:
    """Create an engine that runs every feature on the store `db`."""
    processor_factory = partial(create_processors, knowledge=FarmKnowledge(config))
    return Engine(config, db, processor_factory, now, is_clock_trusted)
