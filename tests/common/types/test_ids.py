"""Every input gives an id the same canonical form."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.adapters.tables.cells.ids import restore_id
from edge.adapters.tables.formats.grid import normalize_cell
from edge.adapters.tables.write import escape_cell
from edge.common.types.ids import is_valid_id, normalize_id
from edge.common.types.times import to_datetime
from edge.features.herd.events import Tag
from tests.support.cows import START, record_events
from tests.support.messages import parse_message


def read_cell(cell):
    return restore_id(normalize_cell(cell))


def parse_tag(kind, tag):
    item = {"tag": tag, "time": START, "x": 1, "y": 2, "steps": 3}
    readings, drops = parse_message(f"penside/oakfield/in/{kind}", item)
    return readings[0].tag if readings else drops


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 421 801", "2421801"),
        ("201.0", "201"),
        ("\uff11\uff10\uff11", "101"),
        ("1.01E+02", "101"),
        ("\N{ZERO WIDTH NO-BREAK SPACE}Zoe\N{COMBINING DIAERESIS} ", "Zoë"),
        ("007", "007"),
        ("4.711", "4.711"),
        ("12E3", "12E3"),
    ],
)
def test_files_messages_and_commands_agree(box, text, expected):
    harness = box()
    record_events(harness, Tag(animal=text, time=to_datetime(START), tag=text))
    assert harness.herd.list_tags(expected, START) == [expected]
    assert read_cell(text) == parse_tag("position", text) == parse_tag("activity", text) == expected


@pytest.mark.parametrize("text", ["NaN", "2.42E+06"])
@pytest.mark.parametrize("kind", ["position", "activity"])
def test_message_with_null_or_rounded_id_is_dropped(kind, text):
    assert parse_tag(kind, text) == {"malformed": 1}


@given(st.text("0127 .,'’=+-Ee\uff10\uff17\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}", max_size=10))
def test_exported_id_reads_back_unchanged(text):
    name = normalize_id(text)
    assert normalize_id(name) == name
    assert not is_valid_id(name) or read_cell(escape_cell(name)) == name
