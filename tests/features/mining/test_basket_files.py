import pytest

from edge.common.types.errors import UserError
from edge.features.mining.basket_files import read_transactions

EXPECTED = [["milk", "rye bread"], ["milk"], ["rye bread", "jam"]]


def write_and_read_transactions(tmp_path, text, name="a.csv", file_format=None):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_transactions(tmp_path / name, file_format)


@pytest.mark.parametrize(
    "text",
    [
        "milk,rye bread \nmilk\n\nrye bread, jam\n",
        "# Exported today\nWeek 3\n\nmilk,rye bread\nMILK\nrye bread,jam\n",
        "milk;rye bread;\nmilk;;\nrye bread;;jam\n",
        "milk,rye bread,jam\n1,1,0\n1,0,0\n0,1,1\n",
        "Week 3\n\n,milk,rye bread,jam\n0,True,True,False\n1,True,False,False\n2,False,True,True\n",
        "id;day;milk;rye bread;jam\n1;Mon;x;X;\n2;Mon;x;;\n3;Tue;;x;x\n",
        "milk,rye bread,jam\n1.00,1.0e+00,0.00\n1.00,0.0e+00,NaN\n0.00,1.0e+00,1.00\n",
        "id,milk,rye bread,jam\n0,1,1,0\n1,1,0,0\n2,0,1,1\n",
    ],
)
def test_basket_and_table_formats_parse_identically(tmp_path, text):
    assert write_and_read_transactions(tmp_path, text).baskets == EXPECTED


@pytest.mark.parametrize("text", ["0,1,2\n0,1\n1,0\n", "x,y,z\nx,y\ny,x\n", "a,b\n", "Aa,aa\nAA\n"])
def test_items_named_like_flags_are_read_as_baskets(tmp_path, text):
    assert write_and_read_transactions(tmp_path, text).baskets == [
        line.split(",") for line in text.split()
    ]


def test_all_zero_row_is_empty_transaction(tmp_path):
    baskets, (warning,) = write_and_read_transactions(
        tmp_path, "cow,a,b\nAda,0,0\nBo,1,0\nThe end\n"
    )
    assert baskets == [[], ["a"]]
    assert "'cow'" in warning


def test_spaces_separate_items_only_without_other_separator(tmp_path):
    assert write_and_read_transactions(tmp_path, "1 2 3 \n2 3 \n").baskets == [
        ["1", "2", "3"],
        ["2", "3"],
    ]
    assert write_and_read_transactions(tmp_path, "a b\nb\n", "a.dat").baskets == [["a", "b"], ["b"]]
    assert write_and_read_transactions(tmp_path, "rye bread\njam\n").baskets == [
        ["rye bread"],
        ["jam"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "empty"),
        ("a,b\n1,1\n0,0\n1,maybe\n", "row 4: b is 'maybe'"),
        ("a,b,a\n1,1,0\n", "column 3 needs a name"),
    ],
)
def test_invalid_file_error_names_cause(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        write_and_read_transactions(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.basket", "1 2\n2  3\n"),
        ("a.dat", "1 2 \n2\t3\n"),
        ("a.txt", "1 2 3\n1 1 0\n0 1 1\n"),
        ("a.txt", "Week 3\n\n1 2\n2 3\n"),
    ],
)
def test_spaces_separate_items_in_non_csv_files(tmp_path, name, text):
    assert write_and_read_transactions(tmp_path, text, name).baskets == [["1", "2"], ["2", "3"]]


def test_single_item_rows_produce_warning(tmp_path):
    (warning,) = write_and_read_transactions(tmp_path, "milk bread\nmilk jam\n").warnings
    assert "if spaces separate them" in warning


def test_separator_is_detected_after_many_single_item_rows(tmp_path):
    assert write_and_read_transactions(tmp_path, "milk\n" * 300 + "milk;jam\n").baskets[-1] == [
        "milk",
        "jam",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Item 1,Item 2\nmilk,rye bread\nmilk,NA\nrye bread,jam\n",
        "Item(s),Item 1,Item 2\n2,milk,rye bread\n1,milk,\n2,rye bread,jam\n",
        "Anzahl;Ware;Ware\n2;milk;rye bread\n1;milk;-\n2;rye bread;jam\n",
        "TID,first,second\nT1,milk,rye bread\nT2,milk\nT3,rye bread,jam\n",
        "Shop,\nTID,item,Notes,\n1,milk,late,\n1,rye bread,,\n2,milk,,\n3,rye bread,,\n3,jam,,\n",
        "count,a,b\n2.0,milk,rye bread\n1.0,milk,\n2.0,rye bread,jam\n",
        "Bon,Ware\n71,milk\n72,milk\n71,rye bread\n73,rye bread\n73,jam\n",
        "71,milk\n71,rye bread\n72,milk\n73,rye bread\n73,jam\n",
        "member,date,product,qty\nA,1.5.24,milk,1\nA,1.5.24,rye bread,2\nA,2.5.24,milk,1\n"
        "B,1.5.24,rye bread,1\nB,1.5.24,jam,3\n",
    ],
)
def test_headers_ids_counts_and_placeholders_are_not_items(tmp_path, text):
    transactions = write_and_read_transactions(tmp_path, text)
    assert transactions.baskets == EXPECTED
    assert transactions.warnings


def test_column_of_row_frequencies_is_rejected(tmp_path):
    with pytest.raises(UserError, match="'count' is not the number of items"):
        write_and_read_transactions(tmp_path, "count,a,b\n9,milk,jam\n4,milk,tea\n")


@pytest.mark.parametrize(
    "text",
    [
        "Kuh;Zeichen\nK1;milk\nK1;rye bread\nK2;milk\nK3;rye bread\nK3;jam\n",
        "sign,visit\nmilk,V1\nrye bread,V1\nmilk,V2\nrye bread,V3\njam,V3\n",
        "id,heat,sign\n1,7,milk\n2,7,rye bread\n3,8,milk\n4,9,rye bread\n5,9,jam\n",
        "InvoiceNo,Description,Quantity,UnitPrice,Country\n7,milk,2,1.5,UK\n7,rye bread,1,2.5,UK\n"
        "8,milk,6,1.5,NL\n9,rye bread,1,2.5,UK\n9,jam,1,3.5,UK\n",
        'id,items\n1,"milk, rye bread"\n2,milk\n3,"rye bread, jam"\n',
        "id,signs\n1,milk|rye bread\n2,milk\n3,rye bread|jam\n",
        "cow,sign 1,sign 2\n1,milk,rye bread\n2,milk\n3,rye bread,jam\nTotal: 3\n",
    ],
)
def test_other_long_and_list_layouts_parse_identically(tmp_path, text):
    assert write_and_read_transactions(tmp_path, text).baskets == EXPECTED


def test_numeric_item_ids_are_grouped(tmp_path):
    text = "order_id,product_id\n1,5\n1,2\n2,5\n"
    assert write_and_read_transactions(tmp_path, text).baskets == [["5", "2"], ["5"]]


def test_trailing_item_count_is_ignored(tmp_path):
    text = "milk,rye bread,2\nmilk,1\nrye bread,jam,2\n" * 2
    assert write_and_read_transactions(tmp_path, text).baskets == EXPECTED * 2


@pytest.mark.parametrize(
    "text",
    [
        "weight,ketosis\n" + "lame,fever\nfever,cough\nlame\n" * 2,
        "heat,mucus\n" + "lame,fever\nfever,cough\nlame\n" * 2,
        "1,lame,fever\n2,fever\n2,cough,lame\n" * 4,
    ],
)
def test_rare_first_row_and_recurring_numbers_are_items(tmp_path, text):
    baskets, warnings = write_and_read_transactions(tmp_path, text)
    assert (baskets, warnings) == ([line.split(",") for line in text.split()], [])
