from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.common.types.errors import UserError
from edge.features.knowledge.rules.parser import parse_condition
from edge.features.knowledge.rules.rule_set import build_mined_rules, parse_config_rule

expressions = st.recursive(
    st.sampled_from("abc"),
    lambda inner: st.one_of(
        st.builds("not {}".format, inner),
        st.builds("({})".format, inner),
        st.builds("{} {} {}".format, inner, st.sampled_from(["and", "or"]), inner),
    ),
    max_leaves=8,
)


@given(expressions, st.sets(st.sampled_from("abc")))
def test_condition_evaluates_like_python_expression(text, present):
    expected = eval(text, {name: name in present for name in "abc"})
    assert parse_condition(text).is_satisfied(present) == expected
    assert parse_condition(str(parse_condition(text))) == parse_condition(text)


@pytest.mark.parametrize("text", ["(t AND a) Or NOT s", "t&&a || !s", "t ∧ a \N{LOGICAL OR} ¬s"])
def test_operator_aliases_are_normalized(text):
    assert str(parse_condition(text)) == "(t and a) or not s"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a sign at the end"),
        ("a and or b", "a sign before 'or'"),
        ("(a or b", r"'\)' at the end"),
        ("a, b", "'and' or 'or' before ','"),
        ("__import__('os')", "expected a sign"),
        ("(" * 500 + "a", "nested"),
        ("a or " * 500 + "a", "longer than"),
    ],
)
def test_syntax_error_names_cause(text, message):
    with pytest.raises(UserError, match=message):
        parse_condition(text)


@given(st.text("ab ()!&|.-_"))
def test_arbitrary_text_parses_or_raises_user_error(text):
    with suppress(UserError):
        assert parse_condition(text).collect_names()


def test_rule_satisfied_by_no_signs_is_rejected():
    with pytest.raises(UserError, match="no sign at all"):
        parse_config_rule("a or not b", str)


def test_mined_rules_exclude_supersets():
    groups = [(frozenset(signs), "test") for signs in ("abc", "ab", "ba", "bcd")]
    assert [rule.text for rule in build_mined_rules(groups)] == ["a and b", "b and c and d"]
