from decimal import Decimal

import pytest
from convener.services.tools import calculate, evaluate
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("expression", "answer"),
    [
        ("0.1 + 0.2", "0.3"),
        ("1 / 3 * 3", "1"),
        ("2 / 3", "0.6666666666666666666666666667"),
        ("12345678901234567890.12 * 1000 + 0.000000000001", "12345678901234567890120.000000000001"),
        ("2 ** 100", "1267650600228229401496703205376"),
        ("-2 ** 2 + 2 ^ 3 * 2", "12"),
        ("-7 // 2", "-4"),
        ("7.5 % 2", "1.5"),
        ("1.5e3 + 2E-2", "1500.02"),
        ("2027-12-24 - 2027-11-11", "43"),
        ("(2028-03-07 − 2028-02-01) / 7 + 1", "6"),
        ("1e-40", "1E-40"),
        ("round(2.665, 2) + round(-0.5) + round(1250, -2)", "1301.67"),
        ("min(3, 1.5) + max([1,2]) + abs(-1) + sum(1, 2) + sum((3, 4))", "14.5"),
        ("sqrt(1.44) + 8 ** (1/3) + sqrt(2) ** 2 + sqrt(0)", "5.2"),
        ("round(1000 * (1 + 0.05 / 365) ** (365 * 30), 2)", "4481.23"),
        ("$1,200.50 × 12 − $6 ÷ 2", "14403"),
        ("（１２＋3）＊￥1,000,000", "15000000"),
        ("1'200 €\n + 1\u202f000 €", "2200"),
        ("round(1,200 * 1.19, 2)", "1428"),
        ("max($1,200, $950) + min(2 * (1,000 + 1), 5000)", "3202"),
    ],
)
def test_arithmetic_is_exact_as_people_write_it(expression, answer):
    assert calculate(expression) == answer
    assert evaluate(expression) == Decimal(answer)


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("2027-12-24 + 30", "A date can only"),
        ("2027-02-30 - 2027-01-01", "day"),
        ("", "cannot be read"),
        ("1 200 + 3", "cannot be read"),
        ("2(3)", "cannot be read"),
        ("[1] * 5", "cannot be read"),
        ("3,5 * 2", "comma"),
        ("0,125 * 2", "comma"),
        ("1.200,50", "comma"),
        ("sum(100,200,300)", "one number or several"),
        ("$5 + €3", "mixes currencies"),
        ("200 * 15%", "percentage"),
        ("200 * 15% - 4", "percentage"),
        ("2²", '"²" is not arithmetic'),
        ("5 # 3", '"#" is not arithmetic'),
        ("3 * price", '"price" is not arithmetic'),
        ("print(1)", '"print" is not arithmetic'),
        ("1 % 0", "by zero"),
        ("0 ** -0.5", "by zero"),
        ("sqrt(-1)", "no real root"),
        ("abs(1, 2)", "abs cannot take 2"),
        ("round(1, 1e9)", "places"),
        ("9 ** 9 ** 9", "exponent"),
        ("9 ** 99999", "out of range"),
        ("1e99 * 1e99", "out of range"),
        ("1e-999999999", "out of range"),
        ("-" * 300 + "1", "deep"),
        ("1+" * 500 + "1", "1,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_unclear_or_too_large_is_refused_with_the_reason(expression, reason):
    with pytest.raises(ValueError, match=reason):
        calculate(expression)


@given(st.lists(st.sampled_from([*"019.,+-*/%()[] e$", "**", "sum(", "round(", "sqrt(", "max"])).map("".join))
def test_any_text_gives_a_number_or_one_line(expression):
    try:
        assert evaluate(expression).is_finite()
    except ValueError as error:
        assert "\n" not in str(error)
