"""Units of measurement: their names, and how they convert."""

import re
from fractions import Fraction
from typing import NamedTuple


class Unit(NamedTuple):
    """`size` times the product of the base units in `dimension`, each to its power."""

    size: Fraction
    dimension: frozenset[tuple[str, int]]


# A family's units convert by round factors. Each has its dimension, then each unit's spellings, first the usual
# one, and its size.
FAMILIES: dict[str, tuple[str, dict[str, str]]] = {
    "time": ("time", {
        "second sec s": "1", "minute min": "60", "hour hr h": "3600", "day": "86400", "week wk": "604800",
        "month": "2628000", "year yr": "31536000", "decade": "315360000",
    }),
    "short time": ("time", {"ms millisecond": "1e-3", "microsecond": "1e-6", "ns nanosecond": "1e-9"}),
    "metric length": ("length", {
        "mm millimeter millimetre": "0.001", "cm centimeter centimetre": "0.01", "m meter metre": "1",
        "km kilometer kilometre": "1000",
    }),
    "rare length": ("length", {
        "nm nanometer nanometre": "1e-9", "micron micrometer micrometre": "1e-6", "dm decimeter decimetre": "0.1",
        "in": "0.0254",
    }),
    "imperial length": ("length", {
        "inch inches": "0.0254", "foot feet ft": "0.3048", "yard yd": "0.9144", "mile mi": "1609.344",
    }),
    "land": ("length^2", {"hectare": "1e4", "acre": "4046.8564224"}),
    "metric mass": ("mass", {"mg milligram": "0.001", "g gram": "1", "kg kilogram kilo": "1000", "tonne": "1e6"}),
    "imperial mass": ("mass", {"ounce oz": "28.349523125", "pound lb": "453.59237", "ton": "907184.74"}),
    "metric volume": ("length^3", {"ml mL cc milliliter millilitre": "1e-6", "L liter litre": "0.001"}),
    "imperial volume": ("length^3", {
        "teaspoon tsp": "4.92892159375e-6", "tablespoon tbsp": "1.478676478125e-5", "cup": "0.0002365882365",
        "pint": "0.000473176473", "quart": "0.000946352946", "gallon gal": "0.003785411784",
    }),
    "speed": ("length time^-1", {"mph": "0.44704", "kph kmph kmh": "5/18"}),
    "data": ("data", {"kb KB kilobyte": "1", "mb MB megabyte": "1000", "gb GB gigabyte": "1e6"}),
    "dollar": ("dollar", {"$ dollar USD": "1", "cent ¢": "0.01"}),
    "euro": ("euro", {"€ euro EUR": "1"}),
    "sterling": ("sterling", {"£ GBP": "1", "pence": "0.01"}),
    "yen": ("yen", {"¥ yen yuan": "1"}),
    "rupee": ("rupee", {"₹ rupee": "1"}),
    "frequency": ("time^-1", {"Hz hertz": "1", "kHz": "1000", "MHz": "1e6", "GHz": "1e9"}),
    "energy": ("energy", {"J joule": "1", "kJ": "1000", "erg": "1e-7", "kcal": "4184", "eV": "1.602176634e-19"}),
    "power": ("power", {"W watt": "1", "kW kilowatt": "1000"}),
    "force": ("force", {"N newton": "1", "kN": "1000"}),
    "pressure": ("pressure", {"Pa pascal": "1", "kPa": "1000", "MPa": "1e6", "atm": "101325"}),
    "voltage": ("voltage", {"V volt": "1"}),
    "current": ("current", {"A amp ampere": "1"}),
    "resistance": ("resistance", {"ohm": "1"}),
    "amount": ("amount", {"mol mole": "1"}),
    "angle": ("angle", {"rad radian": "1"}),
    "kelvin": ("kelvin", {"K kelvin": "1"}),
    "celsius": ("celsius", {"C celsius": "1"}),
    "fahrenheit": ("fahrenheit", {"F fahrenheit": "1"}),
}  # fmt: skip
_POWER_BEFORE = {"square": 2, "sq": 2, "cubic": 3, "cu": 3}

# Units of science, each as a size times others. Those in the first table take a prefix.
_PREFIXED = {
    "N newton": "1 kg m s^-2", "J joule": "1 N m", "W watt": "1 J s^-1", "Pa pascal": "1 N m^-2",
    "C coulomb": "1 A s", "V volt": "1 W A^-1", "ohm Omega": "1 V A^-1", "F farad": "1 C V^-1", "Wb weber": "1 V s",
    "T tesla": "1 Wb m^-2", "H": "1 Wb A^-1", "eV electronvolt": "1.602176634e-19 J", "cal calorie": "4.184 J",
    "Wh": "3600 J", "bar": "1e5 Pa", "pc parsec": "3.0856775814913673e16 m", "barn": "1e-28 m^2",
}  # fmt: skip
_UNPREFIXED = {
    "erg": "1e-7 J", "dyne dyn": "1e-5 N", "atm": "101325 Pa", "torr mmHg": "133.322368 Pa", "psi": "6894.757293 Pa",
    "gauss": "1e-4 T", "angstrom": "1e-10 m", "AU": "149597870700 m", "amu": "1.6605390666e-27 kg",
    "hp HP horsepower": "745.69987 W", "Msun": "1.98841e30 kg", "Lsun": "3.828e26 W", "Rsun": "6.957e8 m",
    "arcsecond": "4.84813681109536e-6 rad", "kbit kilobit": "0.125 kb", "Mbit megabit": "125 kb",
}  # fmt: skip
_TAKES_A_PREFIX = "m s g A K L Hz mol rad yr meter metre second gram amp ampere hertz " + " ".join(_PREFIXED)
_PREFIXES = {
    "f femto": -15, "p pico": -12, "n nano": -9, "micro": -6, "m milli": -3, "k kilo": 3, "M mega": 6, "G giga": 9,
    "T tera": 12,
}  # fmt: skip
_NO_UNITS = frozenset({"pm", "Ms", "famp", "Tamp", "Mamp"})
_DEGREES = {"C": "celsius", "F": "fahrenheit"}
_UNIT_WORD = re.compile(r"([^\s^{}*.()\d-]+)(?:[ ^{]*(- ?\d|\d))?")


def _dimension(text: str) -> frozenset[tuple[str, int]]:
    factors = (factor.partition("^") for factor in text.split())
    return frozenset((base, int(power or 1)) for base, _, power in factors)


_UNITS = {
    name: Unit(Fraction(size), _dimension(dimension))
    for dimension, units in FAMILIES.values()
    for names, size in units.items()
    for name in names.split()
}


def _named(word: str) -> Unit | None:
    if word in _UNITS or len(word) < 3:
        return _UNITS.get(word)
    # MW and mW differ, but Miles and miles do not.
    return _UNITS.get(word.lower()) or _UNITS.get(word.lower().removesuffix("s"))


def is_unit(word: str) -> bool:
    return _named(word) is not None or word in _POWER_BEFORE or word == "per"


def read_unit(text: str) -> Unit | None:
    """The unit that the text starts with, as in `km / h` or `square feet of tiles`; None for other nouns."""
    return split_unit(text)[0]


def split_unit(text: str) -> tuple[Unit | None, str]:
    """The unit that the text starts with, and the words after it."""
    size, powers, rest = Fraction(1), dict[str, int](), ""
    sign = scale = 1
    is_degree = False
    text = text.replace(" squared", "^2").replace(" cubed", "^3")
    for match in list(_UNIT_WORD.finditer(text))[:16]:
        word, exponent = match[1], match[2] or "1"
        if word in ("/", "per"):
            sign = -1
        elif word in _POWER_BEFORE:
            scale = _POWER_BEFORE[word]
        elif word in ("micro", "mu"):
            size /= Fraction(10**6) ** sign
        elif unit := _named(_DEGREES.get(word, word) if is_degree else word):
            power = sign * scale * int(exponent.replace(" ", ""))
            size, scale = size * unit.size**power, 1
            for base, own_power in unit.dimension:
                powers[base] = powers.get(base, 0) + own_power * power
        elif word != "°":
            rest = text[match.start() :]
            break
        is_degree = word == "°"
    return (Unit(size, frozenset(item for item in powers.items() if item[1])), rest) if powers else (None, text)


def _add_units_of_science() -> None:
    for names, definition in (_PREFIXED | _UNPREFIXED).items():
        size, _, others = definition.partition(" ")
        unit = read_unit(others)
        assert unit is not None
        _UNITS.update(dict.fromkeys(names.split(), Unit(unit.size * Fraction(size), unit.dimension)))
    for prefixes, power in _PREFIXES.items():
        scale = Fraction(10) ** power
        for name in _TAKES_A_PREFIX.split():
            unit = Unit(_UNITS[name].size * scale, _UNITS[name].dimension)
            _UNITS.update(dict.fromkeys({prefix + name for prefix in prefixes.split()} - _NO_UNITS, unit))


_add_units_of_science()
