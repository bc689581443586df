import pytest

from edge.adapters.tables.columns import Column, ReadOptions
from edge.adapters.tables.formats.delimited import BLOCK_BYTES
from edge.adapters.tables.read import read_table
from edge.common.types.errors import UserError


def write_animals(directory, names, encoding):
    path = directory / "herd.csv"
    path.write_text("animal,pen\n" + "".join(f"{name},1\n" for name in names), encoding=encoding)
    return path


def read_animals(path, encoding=None):
    return read_table(path, [Column("animal")], ReadOptions(encoding=encoding)).get_values("animal")


@pytest.mark.parametrize(
    ("name", "encoding"), [("Čára", "cp1250"), ("Зорька", "cp1251"), ("Zoë", "cp1252")]
)
def test_detected_code_page_is_named_in_one_warning(tmp_path, caplog, name, encoding):
    path = write_animals(tmp_path, [name], encoding)

    assert read_animals(path) == read_animals(path) == [name]

    (warning,) = caplog.messages
    assert f"{path}: detected the encoding cp125" in warning


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_unicode_is_read_without_warning(tmp_path, caplog, encoding):
    assert read_animals(write_animals(tmp_path, ["Čára"], encoding)) == ["Čára"]
    assert not caplog.messages


def test_first_accent_after_first_block_is_decoded(tmp_path):
    names = ["7" * 1000] * (BLOCK_BYTES // 1000 + 10) + ["Zoë"]
    assert read_animals(write_animals(tmp_path, names, "cp1252")) == names


def test_explicit_encoding_overrides_detection_without_warning(tmp_path, caplog):
    assert read_animals(write_animals(tmp_path, ["Zoë"], "cp850"), "cp850") == ["Zoë"]
    assert not caplog.messages


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ("cp9999", "--encoding cp9999: unknown"),
        ("hex", "--encoding hex: unknown"),
        ("utf-8", "not readable as text in utf-8"),
        ("ascii", "not readable as text in ascii"),
    ],
)
def test_wrong_encoding_raises_user_error(tmp_path, encoding, message):
    with pytest.raises(UserError, match=message):
        read_animals(write_animals(tmp_path, ["Zoë"], "cp1252"), encoding)
