"""Whether units can explain why two sides differ as bare numbers."""

from collections import Counter
from fractions import Fraction
from itertools import chain, takewhile

from mathmark.maths.tree import Node, arguments
from mathmark.maths.units import FAMILIES
from mathmark.reasoning.steps.rules.values import Value, magnitude, operations, value_of
from mathmark.reasoning.steps.words import JOINS_NUMBERS, MEASURES, SHORT_NOUNS

_MEASURES = ("time", "data", "speed", *(name for name in FAMILIES if name.startswith(("metric", "imperial"))))
# Word problems count 30 days to a month, and 12 months to a year.
_CALENDAR = {"month": "2592000", "year yr": "31104000", "decade": "311040000"}
# The measures, and the amounts of money and numbers that are written as if they were units.
_DIMENSIONS = {
    **{
        family: {names.lower(): _CALENDAR.get(names, size) for names, size in FAMILIES[family][1].items()}
        for family in _MEASURES
    },
    "money": {"$ dollar euro usd": "1", "cent penny pennies pence ¢": "0.01"},
    "coins": {"nickel": "0.05", "dime": "0.1", "quarter": "0.25"},
    "count": {
        "pair": "2",
        "dozen": "12",
        "hundred": "100",
        "thousand k": "1e3",
        "lakh": "1e5",
        "million": "1e6",
        "billion": "1e9",
        "trillion": "1e12",
        "half halves": "1/2",
        "third": "1/3",
        "fourth": "1/4",
        "fifth": "1/5",
        "sixth": "1/6",
        "eighth": "1/8",
        "tenth": "1/10",
        "hundredth": "1/100",
    },
}
_UNITS = {
    spelling + plural: (dimension, Fraction(size))
    for dimension, units in _DIMENSIONS.items()
    for spellings, size in units.items()
    for spelling in spellings.split()
    for plural in (("", "s") if len(spelling) > 1 else ("",))
}
# Longer words are the names of things that are counted.
_MAX_SYMBOL = 3


def _names(units: list[str]) -> set[str]:
    """Each quantity's words up to any preposition: "pages in a week" are only pages."""
    leading = (takewhile(lambda word: word not in JOINS_NUMBERS - {"each"}, unit.lower().split()) for unit in units)
    said = set(chain.from_iterable(leading)) - {"per", "a", "an", "the"} | {unit for unit in units if unit == "in"}
    return {word if word in _UNITS else word.removesuffix("s") for word in said}


def _cancelled(units: list[str]) -> set[str]:
    """The measures that a rate takes away, as "3 hours x 60 minutes per hour" does the hours."""
    measures = [{name: _UNITS[name] for name in _names([unit]) if name in _UNITS} for unit in units]
    counts = Counter(measure for each in measures for measure in each.values())
    in_rates = {measure for each in measures if len(each) == 2 for measure in each.values() if counts[measure] == 2}
    return {name for each in measures for name, measure in each.items() if measure in in_rates}


def units_explain(on_left: list[str], on_right: list[str], left: Node, true: Value, stated: Value) -> bool:
    """Each list has the words that follow a side's numbers."""
    first, second = _names(on_left), _names(on_right)
    if "add" not in operations(left):
        first -= _cancelled(on_left)
    if not (true and stated and first | second):
        return False
    ratio = stated / true
    left_measures, right_measures = ({_UNITS[name] for name in names if name in _UNITS} for names in (first, second))
    measures = left_measures | right_measures
    kinds = [dimension.split()[-1].replace("coins", "money") for dimension, _ in measures]
    if len(set(kinds)) < len(kinds) or any(dimension in ("count", "coins") for dimension, _ in left_measures):
        return True  # There are two units of one kind, as in "2 hours + 30 minutes".
    for dimension, size in left_measures ^ right_measures:
        others = {other for kind, other in _UNITS.values() if kind == dimension != "count"} | {Fraction(1)}
        factors = {(other / size) ** power for other in others - {size} for power in (1, -1, 2, -2, 3, -3)}
        if any(magnitude(ratio / factor - 1) < 0.005 for factor in factors):
            return True
    symbols = {name for name in first ^ second if len(name) <= _MAX_SYMBOL or name.startswith(MEASURES)} - SHORT_NOUNS
    if symbols - {"$"} and not 0.7 < ratio.real < 1.4:
        return True  # Science has too many units to list, but few of them are nearly the same size.
    return _counts_other_things([unit for unit in on_left if unit != "$"], first & second, left, true, stated)


def _counts_other_things(nouns: list[str], shared: set[str], left: Node, true: Value, stated: Value) -> bool:
    """As in "2 cars + 3 bikes = 14 wheels" or "2 + 3 boxes = 60 eggs"."""
    if not nouns or shared or _names(nouns) <= _UNITS.keys():
        return False
    terms = arguments(left, "add")
    if terms and (len(_names(nouns)) > 1 or len(nouns) < len(terms)):
        # Counting any term twice or more would add at least the smallest of them.
        return magnitude(stated - true) >= min(magnitude(value_of(term)) for term in terms)
    if not (isinstance(true, Fraction) and isinstance(stated, Fraction)):
        return False
    return 1 in ((stated / true).denominator, (true / stated).denominator)
