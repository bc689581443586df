from datetime import datetime, timezone

from edge.daemon.state import DaemonState


def test_state_returns_defaults_before_the_first_status():
    state = DaemonState()

    assert state.get_stall_animals("row-1") == {}
    assert state.get_position_watermark() == 0


def test_state_exposes_stall_animals_and_watermark_from_the_status():
    state = DaemonState()
    camera = {"state": "ok", "stalls": {"4": {"animal": "S17", "state": "resting"}}}
    position_time = datetime.fromtimestamp(1_800_000_000, timezone.utc)

    state.set_status({"cameras": {"row-1": camera}, "position_time": position_time})

    assert state.get_stall_animals("row-1") == {"4": "S17"}
    assert state.get_position_watermark() == 1_800_000_000
