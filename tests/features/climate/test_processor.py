import pytest

from edge.common.types.readings import Climate
from edge.common.types.times import DAY, HOUR
from edge.features.climate.types import AdoptRules, Condition, MarkRule, Measures, PenRule

START = 20_000 * DAY
RULE_METRICS = Measures(0.2, 0.6, 2.4, 4, 12)
COLD_RULE = PenRule(
    id="cold",
    conditions=(Condition(factor="Air Temp", statistic="mean", before=1, high=21),),
    interval="daily",
    text="it is cold",
    confirmed=True,
    p_value=0.01,
    train=RULE_METRICS,
    test=RULE_METRICS,
    merged=0,
)


def make_day_readings(day_index, air_temp, pen="P1"):
    """Return hourly readings from 01:00 to the following midnight."""
    times = (START + day_index * DAY + hour * HOUR for hour in range(1, 25))
    return [Climate(time, pen, {"air_temp": air_temp, "water_l": 2}) for time in times]


@pytest.fixture
def harness(box):
    harness = box()
    assert harness.engine.apply_command(AdoptRules(rules=(COLD_RULE,))).ok
    return harness


def list_alert_states(harness, kind="pen_climate"):
    return [(alert["subject"], alert["state"]) for alert in harness.get_alerts(kind)]


def query_water_intervals(harness, expression):
    query = f"SELECT {expression} FROM climate_quarters WHERE sensor = 'water_l'"
    return harness.db.execute(query).fetchone()[0]


def test_consecutive_cold_days_raise_one_alert_across_restart(harness):
    harness.process_readings(make_day_readings(0, 25) + make_day_readings(0, 25, "P2"))
    assert list_alert_states(harness) == []
    harness.process_readings(make_day_readings(1, 18) + make_day_readings(1, 25, "P2"))
    harness.restart()
    harness.process_readings(make_day_readings(2, 18))
    assert list_alert_states(harness) == [("P1", "open")]
    assert "it is cold (measured: 18)" in harness.get_alerts()[0]["text"]
    harness.process_readings(make_day_readings(3, 25))
    harness.process_readings(make_day_readings(4, 18))
    assert list_alert_states(harness) == [("P1", "closed"), ("P1", "open")]


def test_late_readings_trigger_reevaluation_on_flush(harness):
    *late, last = make_day_readings(0, 18)
    harness.process_readings([last])
    assert list_alert_states(harness) == []
    harness.process_readings(late)
    harness.engine.flush()
    assert list_alert_states(harness) == [("P1", "open")]


def test_historical_readings_are_stored_without_alerts(harness):
    harness.process_readings(make_day_readings(0, 18), history=True)
    harness.engine.apply_command(MarkRule(rule="cold", plausible=True))
    harness.now += DAY
    harness.engine.run_maintenance()
    assert harness.get_alerts() == []
    assert query_water_intervals(harness, "count(*)") == 24


def test_implausible_mark_closes_alert_and_persists_across_adoption(harness):
    harness.process_readings(make_day_readings(0, 18))
    harness.engine.apply_command(MarkRule(rule="cold", plausible=False))
    harness.engine.apply_command(AdoptRules(rules=(COLD_RULE,)))
    assert list_alert_states(harness) == [("P1", "closed")]
    assert [rule["plausible"] for rule in harness.get_records("pen_rule")] == [False]
    harness.engine.apply_command(MarkRule(rule="cold", plausible=True))
    assert list_alert_states(harness) == [("P1", "closed"), ("P1", "open")]
    assert (
        "no rule 'warm'"
        in harness.engine.apply_command(MarkRule(rule="warm", plausible=True)).error
    )


def test_rule_omitted_by_new_analysis_raises_no_alert(harness):
    harness.engine.apply_command(AdoptRules(rules=()))
    harness.process_readings(make_day_readings(0, 18))
    assert list_alert_states(harness) == []
    assert [rule["confirmed"] for rule in harness.get_records("pen_rule")] == [False]


def test_duplicate_and_out_of_range_readings_are_dropped_and_counted(harness):
    harness.process_readings(make_day_readings(0, 25))
    harness.process_readings(
        [*make_day_readings(0, 25), Climate(START + 5, "P1", {"air_temp": 3000})]
    )
    assert query_water_intervals(harness, "sum(total)") == 48
    dropped = harness.engine.get_status()["readings"]["climate"]["dropped"]
    assert dropped == {"repeat": 24, "out_of_limits": 1}


@pytest.mark.parametrize("history", [False, True])
def test_retention_and_sensor_limit_bound_the_store(box, history):
    harness = box(climate={"keep_days": 8})
    for day_index in range(12):
        harness.process_readings(make_day_readings(day_index, 25), history=history)
    harness.process_readings([Climate(START + 12 * DAY + 9, "P1", {f"s{n}": 1 for n in range(70)})])
    assert query_water_intervals(harness, "count(*)") == 8 * 24 + 1
    assert harness.engine.get_status()["readings"]["climate"]["dropped"] == {"too_many": 1}


def test_silence_alert_closes_on_next_reading(harness):
    harness.process_readings(make_day_readings(0, 25))
    harness.now += 7 * HOUR
    harness.engine.run_maintenance()
    assert list_alert_states(harness, "climate_silent") == [("P1", "open")]
    harness.process_readings(make_day_readings(1, 25))
    assert list_alert_states(harness, "climate_silent") == [("P1", "closed")]


@pytest.mark.parametrize("reading_count", [1, 5])
def test_readings_dated_years_ahead_prune_nothing_and_delay_no_alert(harness, reading_count):
    harness.now = START + DAY
    harness.is_clock_trusted = False
    harness.process_readings(make_day_readings(0, 25))

    harness.process_readings(make_day_readings(3650, 25)[:reading_count])
    harness.restart()
    harness.now += DAY
    harness.process_readings(make_day_readings(1, 18))

    assert query_water_intervals(harness, "count(*)") == 48 + reading_count
    assert list_alert_states(harness) == [("P1", "open")]
