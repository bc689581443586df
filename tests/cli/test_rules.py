"""`penside rules`."""

import pytest

from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json


@pytest.fixture
def baskets_file(tmp_path):
    path = tmp_path / "signs.csv"
    path.write_text("7,mucus\n7,mucus\n7\nmilk\n")
    return path


def test_json_output_has_counts_and_rules(baskets_file):
    assert run_penside_json(
        "rules", baskets_file, "--min-support", 0.5, "--min-confidence", 0.7
    ) == {
        "transactions": 4,
        "itemsets": 3,
        "rules": [{"if": ["mucus"], "then": "7", "support": 0.5, "confidence": 1, "lift": 4 / 3}],
    }


def test_chunked_json_output_is_one_object(tmp_path):
    (tmp_path / "a.csv").write_text(",".join("abcdefghijk"))
    assert len(run_penside_json("rules", tmp_path / "a.csv")["rules"]) == 11 * (2**10 - 1)


def test_add_to_extends_checkpoint(baskets_file, tmp_path):
    run_penside("rules", baskets_file, "--add-to", tmp_path / "search.npz")
    baskets_file.write_text("7,mucus\n")
    stdout = run_penside(
        "rules", baskets_file, "--add-to", tmp_path / "search.npz", "--then", "mucus"
    ).stdout
    assert "5 transactions" in stdout
    assert "0.750" in stdout


def test_rules_rejects_invalid_support_and_unknown_item(baskets_file):
    assert "write 5% as 0.05" in run_penside_expecting_error(
        "rules", baskets_file, "--min-support", 5
    )
    assert "no transaction holds 'Mucus'" in run_penside_expecting_error(
        "rules", baskets_file, "--then", "Mucus"
    )
