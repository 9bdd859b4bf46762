"""Arithmetic for models, which are bad at it."""

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable
from datetime import date
from decimal import Context, Decimal, DecimalException, Inexact, InvalidOperation, Overflow, Underflow
from fractions import Fraction

LONGEST = 1_000
DEEPEST = 200
LARGEST_EXPONENT = 100_000
EXACT_BITS = 4_000  # a longer fraction is rounded, so that no step is slow
EXACT_DIGITS = 100
ROUNDED_DIGITS = 28
WORKING = Context(prec=120, Emax=99, Emin=-999, traps=[InvalidOperation, Overflow, Underflow])

ALLOWED = "Use numbers, + - * / // % **, parentheses, round, min, max, abs, sum and sqrt."
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "–": "-", "^": "**"})
DATE = r"\b\d{4}-[01]\d-[0-3]\d\b"
BETWEEN_DATES = re.compile(rf"({DATE}) ?- ?({DATE})")
GROUPED = r"(?<![\d.])(?<!\d,)[1-9]\d{0,2}(?:[,'’\u00a0\u2009\u202f]\d{3})+(?!,?\d)"


def calculate(expression: str) -> str:
    value = evaluate(expression)
    return f"{value:f}" if value.adjusted() > -ROUNDED_DIGITS else str(value)


def evaluate(expression: str) -> Decimal:
    """Exact where 100 digits hold the result, and else to 28. A ValueError says what is wrong."""
    if len(expression) > LONGEST:
        raise ValueError(f"The expression has over {LONGEST:,} characters. Work it out in parts.")
    source = _plain(expression)
    try:
        value = _value(ast.parse(source, mode="eval").body, source, DEEPEST)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"The expression cannot be read. {ALLOWED}") from None
    except ZeroDivisionError:
        raise ValueError("The expression divides by zero. Check its divisors.") from None
    except DecimalException:
        raise ValueError("A number is out of range. Keep sizes between 1e-999 and 1e100.") from None
    exact = Context(prec=EXACT_DIGITS)
    result = _decimal(value, exact)
    return Decimal(f"{Context(ROUNDED_DIGITS).normalize(result):f}") if exact.flags[Inexact] else result


def _plain(expression: str) -> str:
    """In Python's notation."""
    text = BETWEEN_DATES.sub(_days, expression.translate(FULL_WIDTH).translate(SIGNS))
    if re.search(DATE, text):
        raise ValueError(
            "A date can only be taken from another, for the days between: 2027-09-04 - 2027-07-01."
        )
    currencies = {sign for sign in text if unicodedata.category(sign) == "Sc"}
    if len(currencies) > 1:
        raise ValueError("The expression mixes currencies. Convert them by a rate, and leave the signs out.")
    text = re.sub(rf"(?:(?:min|max|sum)\s*)?\(|[\[\])]|{GROUPED}", _ungrouper(currencies), text)
    text = " ".join("".join(" " if sign in currencies else sign for sign in text).split())
    if re.search(r"\d% ?[-+]|% ?(?:[*/),\]]|of|$)", text):
        raise ValueError("% gives a remainder. Write a percentage as a decimal, such as 0.15 for 15%.")
    for word in re.findall(r"(?<=[\d.])[eE](?=[-+]?\d)|([^\W\d]+|[^\d\s.,+*/%()\[\]-])", text):
        if word and word not in FUNCTIONS:
            raise ValueError(f'"{word}" is not arithmetic. {ALLOWED}')
    return text


def _days(dates: re.Match[str]) -> str:
    return f"({(date.fromisoformat(dates[1]) - date.fromisoformat(dates[2])).days})"


def _ungrouper(currencies: set[str]) -> Callable[[re.Match[str]], str]:
    """Takes brackets and grouped numbers in order, as a comma in a list may also part two numbers."""
    in_list = [False]

    def ungroup(match: re.Match[str]) -> str:
        token = match[0]
        if token in ")]":
            in_list[1:] = in_list[1:-1]
        elif token[-1] in "([":
            in_list.append(token != "(")
        elif "," in token and in_list[-1] and match.string[: match.start()][-1:] not in currencies:
            raise ValueError(
                f'"{token}" may be one number or several. Drop thousands separators, and put a space after each comma.'
            )
        else:
            return re.sub(r"\D", "", token)
        return token

    return ungroup


def _value(node: ast.expr, source: str, depth: int) -> Fraction:
    if not depth:
        raise ValueError(f"The expression is over {DEEPEST} steps deep. Work it out in parts, or use sum.")
    match node:
        case ast.Constant(int() | float()):
            value = Fraction(WORKING.create_decimal(source[node.col_offset : node.end_col_offset]))
        case ast.UnaryOp(sign, operand):
            value = _value(operand, source, depth - 1) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left, sign, right):
            value = OPERATORS[type(sign)](_value(left, source, depth - 1), _value(right, source, depth - 1))
        case ast.Call(ast.Name(name), [ast.List(items) | ast.Tuple(items)] | items, []) if name in FUNCTIONS:
            numbers = [_value(item, source, depth - 1) for item in items]
            try:
                value = FUNCTIONS[name](*numbers)
            except TypeError:
                raise ValueError(f"{name} cannot take {len(numbers)} numbers. Check its commas.") from None
        case ast.Tuple():
            raise ValueError("A comma is out of place. Give one expression, and write decimals with a point.")
        case _:
            raise SyntaxError
    value = Fraction(value)
    rounded = _decimal(value)  # which also checks the range
    return value if value.denominator.bit_length() <= EXACT_BITS else Fraction(rounded)


def _decimal(value: Fraction, context: Context = WORKING) -> Decimal:
    return context.divide(value.numerator, value.denominator)


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if abs(exponent) > LARGEST_EXPONENT:
        raise ValueError(f"An exponent is too large. Keep it within {LARGEST_EXPONENT:,}.")
    bits = max(base.numerator.bit_length(), base.denominator.bit_length()) * abs(exponent)
    if not base and exponent < 0:
        raise ZeroDivisionError
    if exponent.denominator == 1 and bits <= EXACT_BITS:
        return base**exponent.numerator
    if exponent.denominator > 1 and base < 0:
        raise ValueError("A negative number has no real root. Check its sign.")
    return Fraction(WORKING.power(_decimal(base), _decimal(exponent)))


def _round(value: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as on an invoice."""
    if places.denominator > 1 or abs(places) > EXACT_DIGITS:
        raise ValueError(f"round takes a whole number of places, up to {EXACT_DIGITS}.")
    unit = Fraction(10) ** -places.numerator
    return math.floor(abs(value) / unit + Fraction(1, 2)) * (-unit if value < 0 else unit)


OPERATORS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}
FUNCTIONS: dict[str, Callable[..., Fraction]] = {
    "round": _round,
    "min": lambda first, *rest: min([first, *rest]),
    "max": lambda first, *rest: max([first, *rest]),
    "abs": Fraction.__abs__,
    "sum": lambda *numbers: sum(numbers, Fraction(0)),
    "sqrt": lambda number: _power(number, Fraction(1, 2)),
}
