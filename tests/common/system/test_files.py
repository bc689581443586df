import pytest

from edge.adapters.html_report.page import ReportPage
from edge.adapters.tables.write import write_csv
from edge.common.system.files import save_file, validate_output_path
from edge.common.types.errors import UserError


def test_interrupted_write_keeps_old_file_and_removes_temporary_file(tmp_path):
    def iter_rows():
        yield from [("Bella",)] * 10_000
        raise KeyboardInterrupt

    path = tmp_path / "cows.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_csv(path, ["name"], iter_rows())
    assert {file: file.read_text() for file in tmp_path.iterdir()} == {path: "old"}


def test_save_file_follows_symlink(tmp_path):
    (tmp_path / "latest").symlink_to(tmp_path / "today")
    save_file(tmp_path / "latest", b"new")
    assert (tmp_path / "today").read_bytes() == b"new"


def test_save_file_rejects_directory(tmp_path):
    with pytest.raises(UserError, match="cannot be written"):
        save_file(tmp_path, b"new")


@pytest.mark.parametrize("existing", [b"0,1800\n1800,0\n", b'{"notes": 1}', b"<!doctype html><p>"])
def test_report_does_not_replace_a_file_of_another_kind(tmp_path, existing):
    path = tmp_path / "output"
    path.write_bytes(existing)
    with pytest.raises(UserError, match="another kind"):
        ReportPage("New").save_html(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [existing]


def test_output_replaces_its_own_kind_but_never_an_input(tmp_path):
    report, table = tmp_path / "report.html", tmp_path / "pairs.csv"
    for text in ("first", "second"):
        ReportPage(text).save_html(report)
        write_csv(table, ("date", "a"), [(text, 1)])
    assert "second" in report.read_text()
    assert "second" in table.read_text()
    with pytest.raises(UserError, match="another kind"):
        write_csv(table, ("animal", "time"), [])
    with pytest.raises(UserError, match="is an input"):
        validate_output_path(table, [tmp_path / "." / "pairs.csv"])
