"""A question, read into a typed statement of the answer that it wants. No rule searches a question's text."""

import re
from functools import cached_property
from typing import NamedTuple

from mathmark.grading.patterns import lazy, phrases
from mathmark.grading.question.formulas import QuestionFormula, formulas_in
from mathmark.grading.question.options import options_in
from mathmark.grading.wanted import Form, Freedom, Kind
from mathmark.maths.languages import has_decimal_comma, in_english, language_of, with_decimal_points
from mathmark.maths.spellings import GREEK_NAMES, LETTERS
from mathmark.maths.units import Unit, read_unit

_MAX_LENGTH = 6_000

_PLACES = lazy(
    r"\b(\d|one|two|three|four|five|six) (?:decimal|d\.?p\b|(?:digits?|places?) after)"
    r"|nearest (tenth|hundredth|thousandth|cent|penny|integer|whole)\b"
)
_FIGURES = lazy(r"\b(\d|one|two|three|four|five|six) (?:significant|sig\b|s\.?f\b)")
_COUNTS = {
    **{word: count for count, word in enumerate(("one", "two", "three", "four", "five", "six"), 1)},
    **{"integer": 0, "whole": 0, "tenth": 1, "hundredth": 2, "cent": 2, "penny": 2, "thousandth": 3},
}
_ASKED_UNIT = lazy(
    r"\b(?:how many|number of|in|nearest) (?:more |total |whole )?((?:square |cubic )?[a-z]+(?: per [a-z]+)?)"
)
# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = lazy(r"[a-zß-öù-ɏа-я]+|[^\W\d_]")
_LETTER_RUN = lazy(r"\\?[A-Za-z]+|[α-ωΑ-Ω]")
_MATHS = lazy(r"\$[^$]+\$|\\\(.+?\\\)|\\\[.+?\\\]", re.DOTALL)
_NOT_A_VARIABLE = lazy(r"(?<=\d) [mgshLNJWKVA]\b(?:/s)?|'s\b|\b[aAI] (?=[a-z]{2})|\\(?:text|mathrm) ?\{[^{}]*\}")
_SUBSCRIPTED = lazy(r"(\\[A-Za-z]+|[A-Za-zα-ω])(?:_\{?(?:\\\w+\{)?(\w+)|(?<![A-Za-z]{2})(\d)\b)")
_FUNCTION = lazy(r"functions? \W{0,3}([A-Za-z]+)\b|(?<![A-Za-z])([A-Za-z]+)(?:\\left)?\((?:[a-z]|\d)\)")
_BASE = lazy(r"(?:base\W*|_\W*)(\w+)|\b(binary|ternary|octal|duodecimal|hex|same base)")
_VERB = lazy(
    r"""(?:^|[.:;,!?)\]$\n]|\b(?:and|then|hence|now|please|fully|completely|to|you)\b)[\s*]*
    (simplify|factor(?=i[sz]e|\b)|expand|multiply\ out|rationali[sz]e|reduce|convert|(?:re)?write|express|evaluate
        |compute|calculate|find|determine|what|how|solve(?!\ the\ following\ (?:\w+\ )?(?:problem|question)))
    (?!\w*\ (?:your|the|only\ the)\ (?:final\ )?(?:answer|result|response|solution|steps))  # only how to reply
    |\b(simplify|factor|expand|calculate)\ this""",
    re.VERBOSE,
)
_FORM_VERBS = ("simplify", "factor", "expand", "multiply out", "rationalise", "rationalize", "reduce")
_NOTATION = lazy(r"\b(?:as|in|to|into) (?:an? )?(?:\w+ )??(decimal|fraction|mixed|scientific|percent|degrees|radians)")
_SCALE = lazy(r"\b(?:in|many) (dozen|thousand|myriad|million|billion)")
_AMOUNT = lazy(r"(\d{1,9}(?:\.\d{1,9})?)\W{0,3}(?:(?:text|mathrm)\W+)?([A-Za-z]+)")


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
        self._text = text if len(text) <= _MAX_LENGTH else f"{text[:half]} {text[-half:]}"
        self._wanted: dict[Kind | Freedom | Form, bool] = {}
        self.is_known = bool(self._text.strip())

    @cached_property
    def language(self) -> str | None:
        return language_of(self._text)

    @cached_property
    def _english(self) -> str:
        return in_english(self._text, self.language)

    @cached_property
    def _lower(self) -> str:
        return self._english.lower()

    @cached_property
    def writes_decimal_commas(self) -> bool:
        """Whether its own numbers show that a point groups thousands and a comma starts the decimals."""
        shows = (
            re.search(r"\d\.\d{3}(?!\d)|\d,\d\d?(?![\d,])", self._text)
            and with_decimal_points(self._text) != self._text
        )
        return bool(shows) and has_decimal_comma(self.language) and not re.search(r"\d\.\d\d?(?!\d)", self._text)

    def wants(self, *facts: Kind | Freedom | Form) -> bool:
        """Whether any of these holds."""
        for fact in facts:
            if fact not in self._wanted:
                says, unless, in_request = fact.value
                text = self.request if in_request else self._lower
                holds = self.is_known and phrases(says).search(text) and not (unless and phrases(unless).search(text))
                self._wanted[fact] = bool(holds)
            if self._wanted[fact]:
                return True
        return False

    @cached_property
    def request(self) -> str:
        """The last sentence that asks something, or else the last sentence; in lower case."""
        sentences = re.split(r"(?<=[.?!])\s+", self._lower.strip())
        return next((sentence for sentence in reversed(sentences) if "?" in sentence), sentences[-1])

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self._lower))

    @cached_property
    def names(self) -> frozenset[str]:
        """Its words that have a capital letter."""
        return frozenset(re.findall(r"[A-Z][a-z]+", self._text))

    @cached_property
    def options(self) -> dict[str, str]:
        return options_in(self._text)

    @cached_property
    def _stem(self) -> str:
        text = self._english
        for option in options_in(text).values():
            text = text.replace(option, " ") if len(option) > 2 else text
        return text

    @cached_property
    def words_outside_options(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self._stem.lower()))

    @cached_property
    def formulas(self) -> list[QuestionFormula]:
        return formulas_in(self._stem)

    @cached_property
    def tuples(self) -> list[list[str]]:
        """The names in each bracket such as (x, y)."""
        return [re.findall(r"[A-Za-z]\w*", inside) for inside in re.findall(r"\(([^()]{3,40})\)", self._text)]

    @cached_property
    def variables(self) -> frozenset[str]:
        """The letters that the question uses as mathematics, without their subscripts."""
        text = _NOT_A_VARIABLE.sub(" ", self._text)
        names = {LETTERS.get(run, run) for run in _LETTER_RUN.findall(text)}
        for formula in _MATHS.findall(text):
            names.update(*(run for run in _LETTER_RUN.findall(formula) if len(run) < 4 and run[0] != "\\"))
        return frozenset(name for name in names if len(name) == 1 or name in GREEK_NAMES)

    @cached_property
    def subscripted(self) -> frozenset[str]:
        """Its names such as v_0, spelled as the parser does."""
        found = _SUBSCRIPTED.findall(self._text)
        return frozenset(f"{LETTERS.get(letter, letter)}_{script or digit}" for letter, script, digit in found)

    @cached_property
    def functions(self) -> frozenset[str]:
        return frozenset(named or called for named, called in _FUNCTION.findall(self._text))

    @cached_property
    def numbers(self) -> frozenset[str]:
        return frozenset(re.findall(r"\d+(?:[.,]\d+)*", self._text) + re.findall(r"\d+(?:\.\d+)?", self._text))

    @cached_property
    def asks_for_several(self) -> bool:
        return self._text.count("?") > 1 or self.wants(Kind.SEVERAL)

    @cached_property
    def asks_for_order(self) -> bool:
        return self.wants(Kind.RANKING, Kind.PARTS_IN_ORDER, Kind.BLANKS)

    @cached_property
    def tasks(self) -> frozenset[str]:
        """The verbs of its task. "Expand and simplify" has two, and "Factor it. What is the sum?" only the last."""
        verbs = [found[1] or found[2] for found in _VERB.finditer(self._lower)]
        return frozenset(verbs if verbs and verbs[-1] in _FORM_VERBS else verbs[-1:])

    @cached_property
    def notation(self) -> str | None:
        """What it asks to convert a number to: `decimal`, `fraction`, `percent` and so on."""
        return found[1] if self.asks_to_convert and (found := _NOTATION.search(self._lower)) else None

    @property
    def asks_to_convert(self) -> bool:
        return not self.tasks.isdisjoint(("convert", "write", "rewrite", "express"))

    @cached_property
    def rounding(self) -> Rounding:
        places, figures = _count(_PLACES.search(self._lower)), _count(_FIGURES.search(self._lower))
        return Rounding(places, figures, places is not None or self.wants(Form.APPROXIMATE))

    @cached_property
    def bases(self) -> frozenset[str]:
        """The number bases that it names, as digits or words."""
        return frozenset(number or name for number, name in _BASE.findall(self._lower))

    @cached_property
    def scales(self) -> frozenset[str]:
        """The `million` of "in millions"."""
        return frozenset(_SCALE.findall(self._lower))

    @cached_property
    def amounts(self) -> frozenset[tuple[str, Unit]]:
        """The quantities that it gives."""
        return frozenset((amount, unit) for amount, name in _AMOUNT.findall(self._text) if (unit := read_unit(name)))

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
