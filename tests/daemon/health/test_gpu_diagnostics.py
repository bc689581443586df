from itertools import takewhile

import pytest

from edge.common.types.camera import FrameResult
from edge.daemon.health.diagnostics import check_box
from tests.support.sows import CAMERAS, START

FALLBACK = "CPU (Tensorrt and CUDA failed to start)"


@pytest.mark.parametrize(("provider", "warning_count"), [(FALLBACK, 1), ("CPU", 0), ("CUDA", 0)])
def test_check_warns_when_the_service_ran_on_a_fallback_provider(box, provider, warning_count):
    service = box(cameras=CAMERAS)
    service.process_readings([FrameResult(START, "row", (), provider=provider)])
    checks = check_box(service.config, 0)

    # The camera checks follow, and are not needed.
    checks = takewhile(lambda check: check.name != "sow model", checks)
    warnings = [check.text for check in checks if (check.name, check.result) == ("GPU", "warning")]

    assert [provider in text for text in warnings] == [True] * warning_count
    assert service.engine.get_status()["cameras"]["row"]["provider"] == provider
