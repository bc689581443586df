import pytest

from edge.common.config.zones import ZoneSettings
from edge.common.types.errors import UserError
from edge.features.proximity.files.layouts import build_layout, read_layout, read_layout_in_child

HEADER = "boundary;type;pointnum;Zx;Zy\n"
TRIANGLE = [(0, 0), (2.5, 0), (0, 4)]


def format_area_rows(boundary, name):
    return f"{boundary};{name};3;0;400\n{boundary};{name};1;0;0\n{boundary};{name};2;250;0\n"


def test_cowview_areas_are_converted_to_metres_and_follow_configured_zones(tmp_path):
    path = tmp_path / "layout.csv"
    names = ("base1", "feedtable2", "Bed1", "deepstraw", "drinker3")
    path.write_text(HEADER + "".join(format_area_rows(n, name) for n, name in enumerate(names)))
    zones = ZoneSettings(layout=path, areas=[{"zone": "Brush", "corners": TRIANGLE}])

    layout = build_layout(zones, read_layout_in_child)

    assert list(layout.zones) == ["brush", "feed", "bed", "drinker"]
    assert (layout.zones["bed"], layout.walls) == ([TRIANGLE, TRIANGLE], [TRIANGLE])


def test_area_with_two_corners_is_rejected_by_name(tmp_path):
    path = tmp_path / "layout.csv"
    path.write_text(HEADER + "4;bed1;1;0;0\n4;bed1;2;9;9\n")

    with pytest.raises(UserError, match=r"boundary 4 \(bed1\) needs at least 3 corners"):
        read_layout(path)


def test_layout_in_metres_is_rejected(tmp_path):
    path = tmp_path / "layout.csv"
    path.write_text(HEADER + "1;base;1;0;0\n1;base;2;60;0\n1;base;3;0;25\n")

    with pytest.raises(UserError, match="Give them in centimetres"):
        read_layout(path)
