import pytest

from edge.adapters.tables.columns import ReadOptions
from edge.common.types.errors import UserError
from edge.features.proximity.files.pairs import read_pairs_json, read_pairs_table
from edge.features.proximity.pairs import iter_named_pairs


def test_edited_headers_keep_zones_and_date_comes_from_file_name(tmp_path):
    path = tmp_path / "pairs 2024-05-06.csv"
    path.write_text("B;A;Seconds;Feed (s);Bed S;note\n007;12;50;20;30;friends\n")

    (day,) = read_pairs_table(path, ReadOptions())

    (pair,) = next(iter_named_pairs(day))
    assert (day.date, pair.a, pair.zones) == ("2024-05-06", "007", {"bed": 30, "feed": 20})


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,2,10,10\n2,1,10,10", "2 and 1 is there twice"),
        ("1,2,-10,-10", "negative"),
        ("1,2,50,10", "don't add up"),
    ],
)
def test_invalid_pair_error_names_cause(tmp_path, rows, message):
    path = tmp_path / "pairs.csv"
    path.write_text(f"a,b,seconds,feed_s\n{rows}\n")

    with pytest.raises(UserError, match=message):
        read_pairs_table(path, ReadOptions())


def test_unrelated_json_is_rejected(tmp_path):
    path = tmp_path / "heats.json"
    path.write_text('{"heats": []}')

    with pytest.raises(UserError, match="not the output of `penside contacts --json`"):
        read_pairs_json(path)


def test_duration_is_converted_from_unit_in_header(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("a,b,Duration (min),date\n1,2,10,2024-05-06\n")

    (day,) = read_pairs_table(path, ReadOptions(columns={"seconds": "Duration (min)"}))

    assert day.seconds.sum() == 600
