"""Units of measurement: their names, and how they convert."""

import re
from fractions import Fraction
from typing import NamedTuple

from mathmark.grading.question import Question


class Unit(NamedTuple):
    """`size` times the product of the base units in `dimension`, each to its power."""

    size: Fraction
    dimension: frozenset[tuple[str, int]]


_TABLE = {
    "length": {
        "1e-9": "nm nanometer nanometre",
        "1e-6": "micron micrometer micrometre",
        "0.001": "mm millimeter millimetre",
        "0.01": "cm centimeter centimetre",
        "0.1": "dm decimeter decimetre",
        "1": "m meter metre",
        "1000": "km kilometer kilometre",
        "0.0254": "in inch inches",
        "0.3048": "ft foot feet",
        "0.9144": "yd yard",
        "1609.344": "mi mile",
    },
    "mass": {
        "0.001": "mg milligram",
        "1": "g gram",
        "1000": "kg kilogram",
        "1e6": "tonne",
        "453.59237": "lb pound",
        "28.349523125": "oz ounce",
    },
    "time": {
        "0.001": "ms millisecond",
        "1": "s sec second",
        "60": "min minute",
        "3600": "h hr hour",
        "86400": "day",
        "604800": "week",
        "2629800": "month",
        "31557600": "yr year",
    },
    "length^3": {
        "1e-6": "ml mL cc milliliter millilitre",
        "0.001": "L liter litre",
        "0.003785411784": "gal gallon",
        "0.000946352946": "quart",
        "0.000473176473": "pint",
    },
    "length time^-1": {"0.44704": "mph", "5/18": "kph kmh"},
    "time^-1": {"1": "Hz hertz", "1000": "kHz", "1e6": "MHz", "1e9": "GHz"},
    "dollar": {"1": "$ dollar USD", "0.01": "cent ¢"},
    "euro": {"1": "€ euro EUR"},
    "sterling": {"1": "£ GBP", "0.01": "pence"},
    "yen": {"1": "¥ yen yuan"},
    "rupee": {"1": "₹ rupee"},
    "energy": {"1": "J joule", "1000": "kJ", "1e-7": "erg", "4184": "kcal", "1.602176634e-19": "eV"},
    "power": {"1": "W watt", "1000": "kW kilowatt"},
    "force": {"1": "N newton", "1000": "kN"},
    "pressure": {"1": "Pa pascal", "1000": "kPa", "1e6": "MPa", "101325": "atm"},
    "voltage": {"1": "V volt"},
    "current": {"1": "A amp ampere"},
    "resistance": {"1": "ohm"},
    "amount": {"1": "mol mole"},
    "angle": {"1": "rad radian"},
    "kelvin": {"1": "K kelvin"},
    "celsius": {"1": "C celsius"},
    "fahrenheit": {"1": "F fahrenheit"},
}
_POWER_BEFORE = {"square": 2, "sq": 2, "cubic": 3, "cu": 3}
_ASKED = re.compile(
    r"\b(?:how many|number of|in|nearest) (?:more |total |whole )?((?:square |cubic )?[a-z]+(?: per [a-z]+)?)"
)


def _dimension(text: str) -> frozenset[tuple[str, int]]:
    factors = (factor.partition("^") for factor in text.split())
    return frozenset((base, int(power or 1)) for base, _, power in factors)


_UNITS = {
    name: Unit(Fraction(size), _dimension(dimension))
    for dimension, sizes in _TABLE.items()
    for size, names in sizes.items()
    for name in names.split()
}


def _named(word: str) -> Unit | None:
    if word in _UNITS or len(word) < 3:
        return _UNITS.get(word)
    return _UNITS.get(word.lower()) or _UNITS.get(word.lower().removesuffix("s"))


def is_unit(word: str) -> bool:
    return _named(word) is not None or word in _POWER_BEFORE or word == "per"


def read_unit(text: str) -> Unit | None:
    """The unit that the text starts with, as in `km / h` or `square feet of tiles`; None for other nouns."""
    size, powers = Fraction(1), dict[str, int]()
    sign = scale = 1
    for word, exponent in re.findall(r"([^\s^{}*.()\d-]+)(?:[ ^{]*(- ?\d|\d))?", text)[:12]:
        if word in ("/", "per"):
            sign = -1
        elif word in _POWER_BEFORE:
            scale = _POWER_BEFORE[word]
        elif word == "micro":
            size /= Fraction(10**6) ** sign
        elif unit := _named(word):
            power = sign * scale * int(exponent.replace(" ", "") or 1)
            size, scale = size * unit.size**power, 1
            for base, own_power in unit.dimension:
                powers[base] = powers.get(base, 0) + own_power * power
        else:
            break
    return Unit(size, frozenset(powers.items())) if powers else None


def asked_unit(question: Question, like: Unit) -> Unit | None:
    """The one unit of this kind that the question asks for, as in "how many minutes" or "in metres"."""
    units = {read_unit(phrase) for phrase in _ASKED.findall(question.request)}
    alike = [unit for unit in units if unit and unit.dimension == like.dimension]
    return alike[0] if len(alike) == 1 else None
