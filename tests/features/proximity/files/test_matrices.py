import pytest

from edge.adapters.tables.columns import ReadOptions
from edge.common.types.errors import UserError
from edge.features.proximity.files.matrices import read_matrices
from tests.support.positions import get_pair_seconds_by_date

SYMMETRIC_MATRIX = "0,10,0\n10,0,30\n0,30,0\n"
EXPECTED = {"2020-10-16": {("7", "8"): 10, ("8", "9"): 30}}


@pytest.fixture
def read_matrix_files(tmp_path):
    def write_and_read(tags="7.000000\n8.000000\n9.000000\n", **matrices):
        for directory, text in {**matrices, "tags": tags or ""}.items():
            (tmp_path / directory).mkdir()
            (tmp_path / directory / "day_20201016.csv").write_text(text)
        paths = [tmp_path / directory / "day_20201016.csv" for directory in matrices]
        return read_matrices(paths, tags and tmp_path / "tags", {"feed", "bed"}, ReadOptions())

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        SYMMETRIC_MATRIX,
        "0,10,0\n0,0,30\n0,0,0\n",
        "0;0;0\n10,0;0;0\n0;30,0;0\n",
        ",10,0\n10,,30\n0,30,",
    ],
)
def test_matrix_variants_give_same_pairs(read_matrix_files, text):
    assert get_pair_seconds_by_date(read_matrix_files(whole=text)) == EXPECTED


def test_tags_in_the_first_row_and_column_are_not_seconds(read_matrix_files):
    assert (
        get_pair_seconds_by_date(
            read_matrix_files(None, whole=",7,8,9\n7,0,10,0\n8,10,0,30\n9,0,30,0\n")
        )
        == EXPECTED
    )


def test_tags_file_may_be_one_row(read_matrix_files):
    assert (
        get_pair_seconds_by_date(read_matrix_files("7,8,9\n", whole=SYMMETRIC_MATRIX)) == EXPECTED
    )


def test_day_is_parsed_from_directory_name(tmp_path):
    paths = [tmp_path / day / "matrix.csv" for day in ("2020-10-16", "2020-10-17")]
    for path in paths:
        path.parent.mkdir()
        path.write_text(SYMMETRIC_MATRIX)
    tags = tmp_path / "tags"
    tags.mkdir()
    (tags / "2020-10-16.txt").write_text("7\n8\n9\n")
    with pytest.raises(UserError, match="has no list of tags for 2020-10-17"):
        read_matrices(paths, tags, (), ReadOptions())
    (tags / "2020-10-17.txt").write_text("4\n5\n6\n")

    days = read_matrices(paths, tags, (), ReadOptions())

    assert get_pair_seconds_by_date(days) == {
        **EXPECTED,
        "2020-10-17": {("4", "5"): 10, ("5", "6"): 30},
    }


def test_zone_matrix_is_subtracted_from_whole_barn_matrix(read_matrix_files):
    (day,) = read_matrix_files(feed="0,4,0\n4,0,0\n0,0,0\n", whole=SYMMETRIC_MATRIX)

    assert (day.zones, get_pair_seconds_by_date([day])) == (["feed", "other"], EXPECTED)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"whole": "0,1,2\n1,0,3\n"}, "2 rows and 3 columns"),
        ({"whole": "0,1,0\n2,0,0\n0,0,0\n"}, "row 1, column 2 of the matrix: differs"),
        ({"whole": "0,0,0\n0,0,-5\n0,-5,0\n"}, "row 2, column 3 of the matrix: is negative"),
        ({"whole": SYMMETRIC_MATRIX[1:]}, "the first cell is empty"),
        ({"whole": SYMMETRIC_MATRIX, "tags": "1\n2\n"}, "2 tags for the 3 rows"),
        ({"whole": SYMMETRIC_MATRIX, "tags": "1\n2\n1\n"}, "tag 1 is there twice"),
        ({"north": SYMMETRIC_MATRIX, "south": SYMMETRIC_MATRIX}, "both 2020-10-16"),
        ({"feed": SYMMETRIC_MATRIX, "bed": "0,1\n1,0\n"}, "not the same animals"),
    ],
)
def test_invalid_matrix_error_names_cause(read_matrix_files, files, message):
    with pytest.raises(UserError, match=message):
        read_matrix_files(**files)
