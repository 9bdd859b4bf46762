"""What follows a number: its currency or measure, and the period that it is for."""

import re

CURRENCIES = "$€£¥₩₹"
CODES = "USD|EUR|GBP|JPY|KRW|INR|CHF|CNY|CAD|AUD"
SPELLINGS = {
    "$": "usd dollar 달러", "€": "eur euro 유로", "£": "gbp", "¥": "jpy yen 円", "₩": "krw 원", "₹": "inr rupee",
    "chf": "franc", "cent": "pence", "minute": "min", "hour": "hr h", "day": "", "week": "", "month": "", "year": "yr",
    "g": "gram", "kg": "kilo kilogram", "tonne": "", "lb": "", "ounce": "oz", "ml": "", "litre": "liter", "gallon": "",
    "mm": "", "cm": "", "metre": "meter", "km": "kilometre kilometer", "mile": "", "foot": "feet ft", "inch": "inche",
    "mb": "megabyte", "gb": "gigabyte", "tb": "terabyte", "kw": "", "mw": "", "kwh": "", "mwh": "", "°c": "", "°f": "",
}  # fmt: skip
UNITS = {word: unit for unit, words in SPELLINGS.items() for word in (unit, *words.split())}
MEASURES = [  # those that convert exactly
    {"minute": 1, "hour": 60, "day": 1_440, "week": 10_080},
    {"month": 1, "year": 12},
    {"g": 1, "kg": 1_000, "tonne": 1_000_000},
    {"mm": 1, "cm": 10, "metre": 1_000, "km": 1_000_000},
    {"ml": 1, "litre": 1_000},
    {"mb": 1, "gb": 1_000, "tb": 1_000_000},
    {"kwh": 1, "mwh": 1_000},
    {"cent": 1} | dict.fromkeys("$€£", 100),
]
NEXT_WORD = re.compile(
    rf"(?: \(\d+)?[ \u00a0*)-]{{0,3}}(?:(?:working|business|calendar) )?"
    rf"([{CURRENCIES}](?! ?\d)|[원円]|유로|달러|°?[^\W\d_]+)"
)
NO_NOUNS = {
    "a", "an", "and", "are", "as", "at", "by", "for", "from", "in", "is", "of", "on", "or", "the", "to", "with",
}  # fmt: skip
PERIOD = re.compile(
    r"\**(?:[ /](?!and|or|with|after|plus|for|in)[^\s\d,.;:|()/]{1,15}){0,3}?"
    r"(?:(?: (?:an?|per|each|every) | ?/ ?)(?P<noun>hour|day|week|mo|month|quarter|yr|year|annum)"
    r"| (?P<adverb>hour|dai|week|month|quarter|year|annual)ly)\b",
    re.IGNORECASE,
)
PERIODS = {"mo": "month", "dai": "day", "yr": "year", "annum": "year", "annual": "year"}


def unit_at(text: str, at: int) -> tuple[str, str]:
    """The unit, if it is a known one, and what is counted in any case."""
    word = found[1].casefold() if (found := NEXT_WORD.match(text, at)) else ""
    if unit := UNITS.get(word) or UNITS.get(word.removesuffix("s")):
        return unit, unit
    return "", word[0] if word > "\u2fff" else "" if word in NO_NOUNS else word[:4].removesuffix("s")


def period_at(text: str, at: int) -> str:
    word = (found["noun"] or found["adverb"]).lower() if (found := PERIOD.match(text, at)) else ""
    return PERIODS.get(word, word)
