"""An in-process engine with every feature, for tests that need no broker."""

import json
import time

from edge.common.config.schema import Config
from edge.common.types.readings import Batch
from edge.engine.engine import Engine
from edge.engine.store.database import open_for_writing
from edge.engine.store.message_queue import MessageQueue
from edge.engine.store.outbox import Outbox
from edge.features.knowledge.loader import FarmKnowledge
from edge.features.pipeline import create_processors


class EngineHarness:
    """The engine on a real store. Assign `now` to set its wall clock."""

    def __init__(self, data_dir, **settings):
        data_dir.mkdir(parents=True, exist_ok=True)
        self.config = Config(
            **{"farm": "oakfield", "device": "barn1", "data_dir": data_dir, **settings}
        )
        self.now = time.time()
        self.is_clock_trusted = True
        self._start_engine()

    def _start_engine(self):
        self.db = open_for_writing(self.config.data_dir)
        self.knowledge = FarmKnowledge(self.config)
        self.engine = Engine(
            self.config,
            self.db,
            self._create_processors,
            lambda: self.now,
            lambda: self.is_clock_trusted,
        )

    def _create_processors(self, context):
        processors = create_processors(context, self.knowledge)
        self.herd = processors[0].context.herd
        return processors

    def restart(self):
        self.db.close()
        self._start_engine()

    def process_readings(self, readings, history=False):
        self.engine.process_batches(Batch(readings, history=history))

    def get_records(self, kind):
        """Return the bodies of the outbox records of `kind`."""
        records = Outbox(self.db).read_after(0, max_bytes=2**40)
        return [json.loads(bytes(record.body)) for record in records if record.kind == kind]

    def get_alerts(self, kind=None):
        return [alert for alert in self.get_records("alert") if kind in (None, alert["kind"])]

    def get_queued_messages(self):
        """Return the latest queued payload for each public topic."""
        return {
            n.topic: json.loads(n.payload) for n in MessageQueue(self.db).read_after(0, limit=10**6)
        }
