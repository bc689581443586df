import json
from types import SimpleNamespace

import pytest

from edge.daemon.publishing.outbox_replicator import OutboxReplicator
from edge.engine.store.epochs import Epochs
from edge.engine.store.outbox import Outbox
from edge.features.herd.events import DryOff, Insemination
from tests.support.herd import make_event_days_ago, record_events


@pytest.mark.parametrize(
    ("kind", "fields", "record_kind", "expected_format"),
    [
        (Insemination, {}, "herd_event", 1),
        (Insemination, {"outcome": "open"}, "herd_event", 2),
        (DryOff, {}, "herd_event", 2),
        (Insemination, {}, "animal", 2),
    ],
)
def test_shipment_has_format_2_only_with_new_record_types(
    box, kind, fields, record_kind, expected_format
):
    harness, payloads = box(), []
    record_events(harness, make_event_days_ago(1, kind, **fields))
    replicator = OutboxReplicator(Outbox(harness.db, record_kind), Epochs("e", {}), "records")
    replicator.handle_ack(b"{}")

    replicator.send_pending(
        SimpleNamespace(publish=lambda _topic, payload, qos: payloads.append(payload))
    )

    assert json.loads(payloads[0])["format"] == expected_format
