import pytest

from edge.adapters.tables.columns import ReadOptions
from edge.common.types.errors import UserError
from edge.features.mating.files.milk_records import read_lactations
from edge.features.mating.files.pedigree import read_pedigree
from edge.features.mating.files.proofs import read_proofs


def write_lines(tmp_path, *lines):
    path = tmp_path / "table.csv"
    path.write_text("\n".join(lines))
    return path


def test_invalid_test_days_are_skipped_and_reported(tmp_path):
    valid_rows = [f"H,007,1,2020-01-01,2020-{month:02}-15,20" for month in range(10, 0, -1)]
    invalid_rows = [
        "H,007,1,2020-01-01,2019-12-01,20",
        "H,007,1,2020-01-01,2020-02-02,999",
        valid_rows[0],
    ]
    path = write_lines(
        tmp_path, "herd,animal,parity,calving,date,milk_kg", *valid_rows, *invalid_rows
    )
    lactations, skipped_rows = read_lactations(path, ReadOptions())
    assert (lactations.animals, lactations.kg.tolist()) == (["007"], [305 * 20])
    assert skipped_rows.count == 3
    assert "row 12: the test day 2019-12-01 is before calving" in skipped_rows.examples[0]


def test_rows_without_date_are_whole_lactations(tmp_path):
    header = "animal,parity,calving,milk_kg"
    path = write_lines(tmp_path, header, "1,2,2021-01-20,9100", "1,1,2020-01-01,8000")
    assert read_lactations(path, ReadOptions())[0].kg.tolist() == [8000, 9100]
    with pytest.raises(UserError, match="test days need a date column"):
        read_lactations(write_lines(tmp_path, header, "1,1,2020-01-01,25"), ReadOptions())


def test_pedigree_skips_cycles_and_normalizes_unknown_parents(tmp_path):
    rows = ("a,S,b", "b,S,a", "c,0,NA", "d,S,a", "d,T,c", "e,?,")
    pedigree, skipped_rows, _ = read_pedigree(
        write_lines(tmp_path, "animal,sire,dam", *rows), ReadOptions()
    )
    assert pedigree == {"c": (None, None), "d": ("S", "a"), "e": (None, None)}
    assert skipped_rows.count == 3
    assert "row 2: a loop" in " ".join(skipped_rows.examples)


def test_proofs_include_configured_index(tmp_path):
    path = write_lines(
        tmp_path,
        "Bull,PTA milk (kg),NM$,available",
        "Atlas,400,810,yes",
        "Bolt,-50,,no",
        "Total,350,810,",
    )
    proofs, _ = read_proofs(path, ReadOptions(), "NM$")
    actual = [(proof.sire, proof.kg, proof.index, proof.available) for proof in proofs]
    assert actual == [("Atlas", 800, 810, True), ("Bolt", -100, None, False)]
    with pytest.raises(UserError, match="no column 'TPI'"):
        read_proofs(path, ReadOptions(), "TPI")


def test_outlier_year_is_skipped(tmp_path):
    rows = ("1,1,2020-01-01,8000", "2,1,2021-01-20,9100", "3,1,2201-01-20,7000")
    path = write_lines(tmp_path, "animal,parity,calving,milk_kg", *rows)
    lactations, skipped_rows = read_lactations(path, ReadOptions())
    assert lactations.animals == ["1", "2"]
    assert "row 4: calving 2201-01-20 is years after" in skipped_rows.examples[0]


def test_markdown_fence_is_not_read_as_animal(tmp_path):
    path = write_lines(tmp_path, "```csv", "animal,sire,dam", "a,S,b", "```")
    assert read_pedigree(path, ReadOptions())[0] == {"a": ("S", "b")}
    path = write_lines(tmp_path, "```csv", "sire,milk_kg", "Atlas,400", "```")
    assert [proof.sire for proof in read_proofs(path, ReadOptions(), None)[0]] == ["Atlas"]
