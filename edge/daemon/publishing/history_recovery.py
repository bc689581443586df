"""The box's side of `edge.sync.recovery`."""

import logging

import msgspec

from edge.common.types.replication import RecoveryPage, RecoveryRequest
from edge.engine.engine import Engine
from edge.engine.store.database import open_transaction
from edge.engine.store.outbox import Outbox
from edge.features.herd.commands import ShareRecords
from edge.features.herd.events import HerdRecord

log = logging.getLogger(__name__)


class HistoryRecovery:
    """Fetches this box's herd records from the graph, page by page, at most once per start.

    It needs no stored state: no record is shipped meanwhile, so after a crash the graph's cursor
    still shows that history was lost.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._last_key = ""
        self.is_complete = False

    def build_request(self) -> RecoveryRequest:
        open_alerts = [] if self._last_key else self._engine.context.alerts.list_open_alerts()
        return RecoveryRequest(self._last_key, [alert.id for alert in open_alerts])

    def apply_page(self, page: RecoveryPage) -> None:
        if page.after != self._last_key:
            return
        if not page.records:
            self.is_complete = True
            return
        records = []
        for record in page.records:
            try:
                records.append(msgspec.json.decode(record.body, type=HerdRecord))
            except msgspec.ValidationError as error:
                log.warning("cannot recover herd record %.80r: %s", record.key, error)
        response = self._engine.apply_command(ShareRecords(records=tuple(records)))
        if not response.ok:
            log.warning("cannot recover herd records after %.80r: %s", page.after, response.error)
        outbox = Outbox(db := self._engine.context.db)
        with open_transaction(db):
            for herd_record in records:
                if herd_record.version > outbox.get_version("herd_event", herd_record.id):
                    outbox.put_record(
                        "herd_event", herd_record.id, herd_record.version, herd_record
                    )
        self._last_key = page.records[-1].key
