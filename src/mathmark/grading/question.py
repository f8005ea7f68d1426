"""A question, read into a typed statement of the answer that it wants."""

import re
from functools import cached_property
from typing import NamedTuple

from mathmark.grading.wanted import Form, Freedom, Kind, phrases
from mathmark.maths.languages import has_decimal_comma, in_english, language_of, with_decimal_points
from mathmark.maths.spellings import GREEK_NAMES, LETTERS
from mathmark.maths.units import Unit, read_unit

_MAX_LENGTH = 6_000

_PLACES = re.compile(
    r"\b(\d|one|two|three|four|five|six) (?:decimal|d\.?p\b|(?:digits?|places?) after)"
    r"|nearest (tenth|hundredth|thousandth|cent|penny|integer|whole)\b"
)
_FIGURES = re.compile(r"\b(\d|one|two|three|four|five|six) (?:significant|sig\b|s\.?f\b)")
_COUNTS = {
    **{word: count for count, word in enumerate(("one", "two", "three", "four", "five", "six"), 1)},
    **{"integer": 0, "whole": 0, "tenth": 1, "hundredth": 2, "cent": 2, "penny": 2, "thousandth": 3},
}
_ASKED_UNIT = re.compile(
    r"\b(?:how many|number of|in|nearest) (?:more |total |whole )?((?:square |cubic )?[a-z]+(?: per [a-z]+)?)"
)
_LETTER_RUN = re.compile(r"\\?[A-Za-z]+|[α-ωΑ-Ω]")
_MATHS = re.compile(r"\$[^$]+\$|\\\(.+?\\\)|\\\[.+?\\\]", re.DOTALL)
_NOT_A_VARIABLE = re.compile(r"(?<=\d) [mgshLNJWKVA]\b(?:/s)?|'s\b|\b[aAI] (?=[a-z]{2})|\\(?:text|mathrm) ?\{[^{}]*\}")
_SUBSCRIPTED = re.compile(r"(\\[A-Za-z]+|[A-Za-zα-ω])(?:_\{?(?:\\\w+\{)?(\w+)|(?<![A-Za-z]{2})(\d)\b)")
_FUNCTION = re.compile(r"functions? \W{0,3}([A-Za-z]+)\b|(?<![A-Za-z])([A-Za-z]+)(?:\\left)?\((?:[a-z]|\d)\)")
_BASE = re.compile(r"(?:base\W*|_\W*)(\w+)|\b(binary|ternary|octal|duodecimal|hex|same base)")
_VERB = re.compile(
    r"""(?:^|[.:;,!?)\]$\n]|\b(?:and|then|hence|now|please|fully|completely|to|you)\b)[\s*]*
    (simplify|factor(?=i[sz]e|\b)|expand|multiply\ out|rationali[sz]e|reduce|convert|(?:re)?write|express|evaluate
        |compute|calculate|find|determine|what|how|solve(?!\ the\ following\ (?:\w+\ )?(?:problem|question)))
    (?!\w*\ (?:your|the|only\ the)\ (?:final\ )?(?:answer|result|response|solution|steps))  # only how to reply
    |\b(simplify|factor|expand|calculate)\ this""",
    re.VERBOSE,
)
_FORM_VERBS = ("simplify", "factor", "expand", "multiply out", "rationalise", "rationalize", "reduce")
_NOTATION = re.compile(
    r"\b(?:as|in|to|into) (?:an? )?(?:\w+ )??(decimal|fraction|mixed|scientific|percent|degrees|radians)"
)
_SCALE = re.compile(r"\b(?:in|many) (dozen|thousand|myriad|million|billion)")
_AMOUNT = re.compile(r"(\d{1,9}(?:\.\d{1,9})?)\W{0,3}(?:(?:text|mathrm)\W+)?([A-Za-z]+)")


class Rounding(NamedTuple):
    """The decimal places or significant figures that are asked for, and whether any rounding is."""

    places: int | None
    figures: int | None
    is_asked: bool


class Question:
    """Each fact is read once, on first use, since most comparisons need none."""

    def __init__(self, text: str | None) -> None:
        text = text or ""
        half = _MAX_LENGTH // 2
        self.text = text if len(text) <= _MAX_LENGTH else f"{text[:half]} {text[-half:]}"
        self._wanted: dict[Kind | Freedom | Form, bool] = {}
        self.is_known = bool(self.text.strip())

    @cached_property
    def language(self) -> str | None:
        return language_of(self.text)

    @cached_property
    def english(self) -> str:
        return in_english(self.text, self.language)

    @cached_property
    def lower(self) -> str:
        return self.english.lower()

    @cached_property
    def writes_decimal_commas(self) -> bool:
        """Whether its own numbers show that a point groups thousands and a comma starts the decimals."""
        shows = (
            re.search(r"\d\.\d{3}(?!\d)|\d,\d\d?(?![\d,])", self.text) and with_decimal_points(self.text) != self.text
        )
        return bool(shows) and has_decimal_comma(self.language) and not re.search(r"\d\.\d\d?(?!\d)", self.text)

    def wants(self, *facts: Kind | Freedom | Form) -> bool:
        """Whether any of these holds."""
        for fact in facts:
            if fact not in self._wanted:
                says, unless, in_request = fact.value
                text = self.request if in_request else self.lower
                holds = self.is_known and phrases(says).search(text) and not (unless and phrases(unless).search(text))
                self._wanted[fact] = bool(holds)
            if self._wanted[fact]:
                return True
        return False

    @cached_property
    def request(self) -> str:
        """The last sentence that asks something, or else the last sentence; in lower case."""
        sentences = re.split(r"(?<=[.?!])\s+", self.lower.strip())
        return next((sentence for sentence in reversed(sentences) if "?" in sentence), sentences[-1])

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"[a-z]+", self.lower))

    @cached_property
    def variables(self) -> frozenset[str]:
        """The letters that the question uses as mathematics, without their subscripts."""
        text = _NOT_A_VARIABLE.sub(" ", self.text)
        names = {LETTERS.get(run, run) for run in _LETTER_RUN.findall(text)}
        for formula in _MATHS.findall(text):
            names.update(*(run for run in _LETTER_RUN.findall(formula) if len(run) < 4 and run[0] != "\\"))
        return frozenset(name for name in names if len(name) == 1 or name in GREEK_NAMES)

    @cached_property
    def subscripted(self) -> frozenset[str]:
        """Its names such as v_0, spelled as the parser does."""
        found = _SUBSCRIPTED.findall(self.text)
        return frozenset(f"{LETTERS.get(letter, letter)}_{script or digit}" for letter, script, digit in found)

    @cached_property
    def functions(self) -> frozenset[str]:
        return frozenset(named or called for named, called in _FUNCTION.findall(self.text))

    @cached_property
    def numbers(self) -> frozenset[str]:
        return frozenset(re.findall(r"\d+(?:\.\d+)?", self.text))

    @cached_property
    def asks_for_several(self) -> bool:
        return self.text.count("?") > 1 or self.wants(Kind.SEVERAL)

    @cached_property
    def asks_for_order(self) -> bool:
        return self.wants(Kind.RANKING, Kind.PARTS_IN_ORDER, Kind.BLANKS)

    @cached_property
    def tasks(self) -> frozenset[str]:
        """The verbs of its task. "Expand and simplify" has two, and "Factor it. What is the sum?" only the last."""
        verbs = [found[1] or found[2] for found in _VERB.finditer(self.lower)]
        return frozenset(verbs if verbs and verbs[-1] in _FORM_VERBS else verbs[-1:])

    @cached_property
    def notation(self) -> str | None:
        """What it asks to convert a number to: `decimal`, `fraction`, `percent` and so on."""
        return found[1] if self.asks_to_convert and (found := _NOTATION.search(self.lower)) else None

    @property
    def asks_to_convert(self) -> bool:
        return not self.tasks.isdisjoint(("convert", "write", "rewrite", "express"))

    @cached_property
    def rounding(self) -> Rounding:
        places, figures = _count(_PLACES.search(self.lower)), _count(_FIGURES.search(self.lower))
        return Rounding(places, figures, places is not None or self.wants(Form.APPROXIMATE))

    @cached_property
    def bases(self) -> frozenset[str]:
        """The number bases that it names, as digits or words."""
        return frozenset(number or name for number, name in _BASE.findall(self.lower))

    @cached_property
    def scales(self) -> frozenset[str]:
        """The `million` of "in millions"."""
        return frozenset(_SCALE.findall(self.lower))

    @cached_property
    def amounts(self) -> frozenset[tuple[str, Unit]]:
        """The quantities that it gives."""
        return frozenset((amount, unit) for amount, name in _AMOUNT.findall(self.text) if (unit := read_unit(name)))

    @cached_property
    def units(self) -> frozenset[Unit]:
        """Every unit that it names."""
        named = (read_unit(word) for word in self.words if len(word) > 2)
        return frozenset(filter(None, named)) | {unit for _, unit in self.amounts}

    def asked_unit(self, like: Unit) -> Unit | None:
        """The one unit of this kind that is asked for, as in "how many minutes" or "in metres"."""
        units = {read_unit(phrase) for phrase in _ASKED_UNIT.findall(self.request)}
        alike = [unit for unit in units if unit and unit.dimension == like.dimension]
        return alike[0] if len(alike) == 1 else None


def _count(match: re.Match[str] | None) -> int | None:
    if match is None:
        return None
    word = match[match.lastindex or 1]
    return int(word) if word.isdecimal() else _COUNTS[word]
