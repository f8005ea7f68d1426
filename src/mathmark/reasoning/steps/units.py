"""Units of measure, as far as a calculation may convert between them without saying so."""

from fractions import Fraction

# Each unit's spellings, first the usual one, and its size.
_DIMENSIONS = {
    "time": {
        "second sec s": "1",
        "minute min": "60",
        "hour hr h": "3600",
        "day": "86400",
        "week wk": "604800",
        "month": "2592000",
        "year yr": "31104000",
        "decade": "311040000",
    },
    "metric length": {
        "mm millimeter millimetre": "0.001",
        "cm centimeter centimetre": "0.01",
        "m meter metre": "1",
        "km kilometer kilometre": "1000",
    },
    "imperial length": {
        "inch inches": "0.0254",
        "foot feet ft": "0.3048",
        "yard yd": "0.9144",
        "mile mi": "1609.344",
    },
    "metric mass": {"mg milligram": "0.001", "g gram": "1", "kg kilogram kilo": "1000", "tonne": "1000000"},
    "imperial mass": {"ounce oz": "1", "pound lb": "16", "ton": "32000"},
    "metric volume": {"ml milliliter millilitre": "0.001", "l liter litre": "1"},
    "imperial volume": {
        "teaspoon tsp": "1/6",
        "tablespoon tbsp": "1/2",
        "cup": "8",
        "pint": "16",
        "quart": "32",
        "gallon gal": "128",
    },
    "money": {"$ dollar euro usd": "1", "cent penny pennies pence ¢": "0.01"},
    "coins": {"nickel": "0.05", "dime": "0.1", "quarter": "0.25"},
    "data": {"kb kilobyte": "1", "mb megabyte": "1000", "gb gigabyte": "1000000"},
    "speed": {"mph": "0.44704", "kph kmph": "5/18"},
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
NAMES = {
    spelling + plural: spellings.split()[0]
    for units in _DIMENSIONS.values()
    for spellings in units
    for spelling in spellings.split()
    for plural in (("", "s") if len(spelling) > 1 else ("",))
}
SIZES = {names.split()[0]: Fraction(size) for units in _DIMENSIONS.values() for names, size in units.items()}
DIMENSIONS = {names.split()[0]: dimension for dimension, units in _DIMENSIONS.items() for names in units}
# A month or a year is no fixed number of weeks or days.
INEXACT = frozenset({"month", "year"})


def unit_name(word: str) -> str:
    """One name for the spellings of a unit, or for the singular and plural of any other word."""
    lowered = word.lower()
    return NAMES.get(lowered) or lowered.removesuffix("s")


def conversion_factors(unit: str) -> set[Fraction]:
    """What a number may be multiplied by on its way to or from this unit."""
    dimension = DIMENSIONS.get(unit)
    if dimension == "count":
        return {SIZES[unit], 1 / SIZES[unit]}
    ratios = {SIZES[other] / SIZES[unit] for other, kind in DIMENSIONS.items() if kind == dimension}
    return ratios | {1 / ratio for ratio in ratios}
