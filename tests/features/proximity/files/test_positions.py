import pytest

from edge.adapters.tables.columns import ReadOptions
from edge.common.types.errors import UserError
from edge.common.types.readings import Fix
from edge.features.proximity.files.positions import read_fixes
from edge.features.proximity.positions.types import join_fixes

START = 1_602_806_400
ROWS = [f"FA,00{n % 3},00AB,{START + n}500,{n},-250,190" for n in range(60)]
FIXES = [Fix(START + n + 0.5, f"00{n % 3}", n / 100, -2.5) for n in range(60)]


@pytest.fixture
def read_with_row(tmp_path, monkeypatch):
    monkeypatch.setattr("edge.adapters.tables.formats.delimited.BLOCK_BYTES", 400)

    def write_and_read(row_41):
        (tmp_path / "FA.csv").write_text("\n".join([*ROWS[:40], row_41, *ROWS[41:]]))
        return join_fixes(list(read_fixes(tmp_path / "FA.csv", ReadOptions()))).to_readings()

    return write_and_read


@pytest.mark.parametrize(
    "row",
    [
        ROWS[40],
        f"\n{ROWS[40]}",
        ROWS[40].replace(",40,", ",40.0,"),
        ROWS[40].replace(",001,", ',"001",'),
        ROWS[40].replace("500,", ".5,"),
    ],
)
def test_cowview_fallback_reader_yields_each_fix_once(read_with_row, row):
    assert read_with_row(row) == FIXES


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (ROWS[40].replace(",40,", ",40,5,"), "row 41: has more cells"),
        (ROWS[40].replace(",001,", ",,"), "row 41: tag has no value"),
        ("FA,001,00AB,5000,1,1,190", "row 41: time '5000' is not between"),
    ],
)
def test_invalid_cowview_row_error_names_row(read_with_row, row, message):
    with pytest.raises(UserError, match=message):
        read_with_row(row)
