from edge.features.herd.commands import Answer
from edge.features.herd.events import Calving, SeenHeat
from tests.support.herd import make_event_days_ago, record_events


def test_withdrawn_seen_heat_leaves_no_alert_rate_or_gap_in_worklist(panel):
    panel.record_events(make_event_days_ago(100, Calving))
    panel.run_on_engine_thread(panel.box.engine.apply_command, Answer(answer="seen", animal="7"))
    assert "Inseminate" in panel.get_page_text()
    assert "Have her examined" not in panel.get_page_text()

    seen = [event for event in panel.get_events("7") if isinstance(event, SeenHeat)]
    panel.run_on_engine_thread(record_events, panel.box, withdraw=seen)

    today = panel.get_page_text()
    assert "Have her examined" in today
    assert "Inseminate" not in today
    assert "Cow alerts that were right" not in today
    assert "Alert" not in panel.get_page_text("/animal", name="7")
