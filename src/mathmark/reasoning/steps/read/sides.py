"""One side of a relation. It has a tree only if all of it was read, and can be read in just one way."""

import re
from functools import lru_cache
from operator import add, mul, sub, truediv

from mathmark.maths.floats import UNDEFINED, float_value
from mathmark.maths.literals import read_number
from mathmark.maths.parser import parse
from mathmark.maths.spellings import FUNCTIONS
from mathmark.maths.tokens import plain_forms
from mathmark.maths.tree import LimitError, Node, ParseError, variables
from mathmark.reasoning.steps import words
from mathmark.reasoning.steps.lazy import lazy
from mathmark.reasoning.steps.read.spans import WORD

MAX_CHARACTERS = 500

_OPERATIONS = {"+": add, "-": sub, "*": mul, "×": mul, r"\times": mul, r"\cdot": mul, "/": truediv}
_NUMBER = r"(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,15})?"
# One number, one operation or one fraction, as most sides that have a value are.
_PLAIN = re.compile(
    rf"(-?{_NUMBER})(?: ?([-+*×/]|\\times|\\cdot) ?({_NUMBER}))?|\\d?frac\{{({_NUMBER})\}}\{{({_NUMBER})\}}"
)
_BARE = "0123456789+-*/^.(){} "
_DRESSED = re.compile(r"\\(?:text|m[ab]|q|displaystyle)|&|\$|£|€|¥|₹| x \d")
_TIMES = re.compile(r"(?<=[\w)%] )[xX](?= [-\\]?[\d$(.])(?! -[ \d]*[a-z])|(?<=\d)[xX](?=\$?\d)")
_SPOKEN = re.compile(rf"(?<!\\)\b(?:{'|'.join(sorted(words.OPERATORS, key=len, reverse=True))})\b(?! [a-z]{{2}})")
_SHARE_OF = re.compile(r"(?<=[%\d}]) ?(?:of|\\text\{ ?of ?\})(?= ?\\?[\d$(])")
_TEXT = r"\\(?:text(?:rm|normal)?|mathrm|mbox) ?\{[^{}\d]*\}"
_POWER = r"(?:[²³]|\^\{?-?[123]\}?(?!\d))?"
_SPACE = r"(?:[ ~]|\\[,;! ])*+"
_UNIT_IN_MATHS = re.compile(
    rf"(?<=[\d)}}%]){_SPACE}(?:(?:/?{_TEXT}{_POWER}|\({_TEXT}\)){_SPACE})++(?![\d(]|\\(?:left|frac))"
)
_UNIT_IN_PROSE = re.compile(rf"(?<=[\d)%}}½¼¾])\ *+(?:[/(]?{WORD}{_POWER}\)??\ *+)++(?:(?<=[a-z])\))?", re.VERBOSE)
_SYMBOL_OF_A_UNIT = re.compile(r"(?<=[\d⁰-⁹²³¹]) (?:[kMGmμµn]?(?:eV|[JNWVKTΩ]|Pa|Hz)|[μµn][ms]|m(?:/s)?[²³]?|[sg])$")
_JOINED_UNIT = re.compile(r"(?<=\d)(?:[kcm]m|kgs?|ml|lbs?|ft|mph|oz|hrs?|mins?)\b[²³]?(?!\^)")
_MONEY = re.compile(r"\\?[$£€¥₹]")
_LAYOUT = re.compile(r"&|\\q?quad|\\displaystyle")
_BRACKETED_NUMBERS = re.compile(r"gcd|lcm|min|max|[CP] ?\(", re.IGNORECASE)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_NAME = re.compile(r"\\?[^\W\d_²³¹⁰-₟¼-¾⅐-⅞]+")
_NUMERIC_NAMES = frozenset(
    slash + name
    for names in (
        " ".join(FUNCTIONS),
        "frac dfrac tfrac binom dbinom tbinom choose over times cdot div left right boxed pi π e i circ pm mp",
        "lfloor rfloor lceil rceil overline big Big bigl bigr mathbf operatorname text C P LCM GCD",
    )
    for name in names.split()
    for slash in ("", "\\")
)
_FUNCTION = r"(?:sin|cos|tan|cot|sec|csc|ln|log|exp)h?"
# The parser reads each of these in one way, and people in several.
# Here and below, a choice that opens with a character rather than a look behind is several times as quick.
_AMBIGUOUS_CALL = re.compile(
    rf"""{_FUNCTION}(?:(?:\^\{{?\d\}}?|[²³])?\ ?(?:[\w.]|\\pi|\\theta)++\ ?/          # cos 2π/3
    |(?:_\{{?\w+\}}?)?\ [\d.]++\ ?(?:[*×·]|\\cdot|\\times)(?!\ ?\\?{_FUNCTION}))  # log 4 × 2""",
    re.VERBOSE,
)
_RADICAND = r"(?:\([^()]*\)\(|[\d.]+[a-zπ(]|[a-z]{2})"
_AMBIGUOUS = re.compile(
    rf"""√{_RADICAND}|sqrt\ ?{_RADICAND}                  # √2x
    |\^\ ?-?[\d.]+/\d                                  # 8^1/3
    |\ (?<=\d\ )(?<![\^_]..)\ *\d(?!\d*/|\d\d(?!\d))   # two numbers side by side
    |\|(?:.*\|.*\||(?:(?<=\d\|)|(?<=\d\ \|)).*\||.*(?:\ \||\|\ *\d))  # the bars of a table
    |\\circ(?<![\^{{]\\circ)(?<!\^\ \\circ)|∘(?<![\^{{]∘)(?<!\^\ ∘)
    |0(?<![^-+*/ ]0)\d+(?![\d_])|:|\?|\.\.|…|dots""",
    re.VERBOSE,
)
# Its letters may be more than numbers that are multiplied.
_NOT_ALGEBRA = re.compile(
    r"""[A-Z]{2}|[A-Za-z]\d|['′ΣΔδ∂∇⟨\[%°]|d(?<![a-z\\]d)\ ?[A-Za-z\\(^²α-ω]|\^\{?[-+*(]\}|\^\{\(|[fgh]\^\S{1,4}\(
    |\\(?:vec|hat|bar|dot|ddot|tilde|math|bold|bm|over[lr]|text|Delta|delta|Sigma|partial|angle|langle|circ|\{|\|)
    |/\ ?(?:[\d.]++|[^\W\d]|\([^()]*\))(?:\^\d|[²³])?\ ?(?:[^\W\d²³]|[(√]|\\(?!cdot|times|right))  # 1/2x
    |\d\ ?[Rr]\ \d|\ \(\d+\)$|log(?!_)|[\u0300-\u036f\u20d7ₐ-ₜᵢ-ᵪ]
    |e(?<![a-z\\]e)(?![a-z^])|[a-z](?<![\\a-z].)[a-z]{3}""",
    re.VERBOSE,
)


def tree_of(source: str) -> Node | None:
    if "," in source:
        # The comma of gcd(120,180) parts two numbers, and that of 3(1,200) does not.
        is_list = ", " not in source and _BRACKETED_NUMBERS.search(source)
        source = _THOUSANDS.sub(", " if is_list else "", source)
    try:
        return read_number(source) if source.isascii() and source.replace(".", "", 1).isdigit() else parse(source)
    except (ParseError, LimitError):
        return None


class Side:
    """`text` is as written, and `source` the same without its `units`, in signs that the parser knows."""

    def __init__(self, text: str, is_delimited: bool) -> None:
        self.text, self.is_delimited = text, is_delimited
        self.units: list[str] = []
        is_bare = not text.strip(_BARE)
        self.source = "" if len(text) > MAX_CHARACTERS else text
        if self.source and not is_bare and (not is_delimited or _DRESSED.search(text)):
            self.source = self._without_units(text)
        # Its variables as far as they show without parsing, which most sides never need.
        self.glyphs: set[str] = set()
        for name in () if is_bare else _NAME.findall(self.source):
            if name not in _NUMERIC_NAMES:
                self.glyphs.update((name,) if name[0] == "\\" else name)
        self.is_numeric = bool(self.source) and not self.glyphs

    def _without_units(self, text: str) -> str:
        if len(text) == 1 and text.isalpha():
            return text
        if "$" in text or not text.isascii():
            text, prices = _MONEY.subn("", text)
            self.units += ["$"] * prices
        if "of" in text:
            text = _SHARE_OF.sub("*", text)
        text = _TIMES.sub("*", text) if not self.is_delimited else re.sub(r"(?<=\d) x (?=\d)", "*", text)
        if not self.is_delimited:
            text = _SPOKEN.sub(lambda spoken: words.OPERATORS[spoken[0]], text)
            text = _SYMBOL_OF_A_UNIT.sub(self._take_unit, _UNIT_IN_PROSE.sub(self._take_unit, text))
            text = _JOINED_UNIT.sub(self._take_unit, text)
        if "\\text" in text or "\\m" in text:
            text = _UNIT_IN_MATHS.sub(self._take_unit, text)
        return (text if "matrix" in text else _LAYOUT.sub(" ", text)).strip()

    def _take_unit(self, match: re.Match[str]) -> str:
        self.units.append(" ".join(name for name in _NAME.findall(match[0]) if name[0] != "\\"))
        # A bracket that was open before the unit is no part of it.
        return " )" if match[0].count(")") > match[0].count("(") else " "

    @lazy
    def tree(self) -> Node | None:
        if self.source.isascii() and self.source.isdigit():
            return read_number(self.source)
        source = self.source.replace("LCM", "lcm").replace("GCD", "gcd")
        if not source or source[0] in "+*/" or _AMBIGUOUS.search(source) or _AMBIGUOUS_CALL.search(source):
            return None
        return tree_of(source if source.isascii() else plain_forms(source))

    @lazy
    def value(self) -> complex | None:
        """In floats, if they can tell."""
        try:
            if not (plain := _PLAIN.fullmatch(self.source)):
                return None if self.tree is None else float_value(self.tree)
            first, sign, second, top, bottom = plain.groups()
            if top:
                return float(top) / float(bottom)
            return _OPERATIONS[sign](float(first), float(second)) if sign else float(first)
        except UNDEFINED:
            return None

    @lazy
    def is_algebra(self) -> bool:
        """Whether each letter in it stands for a number."""
        return not (self.units or _NOT_ALGEBRA.search(self.source)) and self.tree is not None

    @lazy
    def letters(self) -> frozenset[str]:
        return frozenset() if self.tree is None else variables(self.tree)


_known_side = lru_cache(maxsize=1024)(Side)


def side_of(text: str, is_delimited: bool) -> Side:
    """Working repeats its sides, so each is read once."""
    return _known_side(text, is_delimited) if len(text) <= MAX_CHARACTERS else Side(text, is_delimited)
