"""One side of a relation. It has a tree only if all of it was read, and can be read in just one way."""

import re
from functools import cached_property, lru_cache

from mathmark.maths.literals import read_number
from mathmark.maths.parser import parse
from mathmark.maths.spellings import FUNCTIONS
from mathmark.maths.tokens import plain_forms
from mathmark.maths.tree import LimitError, Node, ParseError, variables
from mathmark.reasoning.steps import words
from mathmark.reasoning.steps.read.spans import WORD

MAX_CHARACTERS = 500

_BARE = re.compile(r"[-+*/^\d.(){} ]*|[A-Za-z]")
_DRESSED = re.compile(r"\\(?:text|m[ab]|q|displaystyle)|[&£€¥₹]| x \d")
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
_AMBIGUOUS = re.compile(
    rf"""{_FUNCTION}(?:\^\{{?\d\}}?|[²³])?\ ?(?:[\w.]|\\pi|\\theta)++\ ?/       # cos 2π/3
    |{_FUNCTION}(?:_\{{?\w+\}}?)?\ [\d.]++\ ?(?:[*×·]|\\cdot|\\times)(?!\ ?\\?{_FUNCTION})  # log 4 × 2
    |(?:√|sqrt\ ?)(?:\([^()]*\)\(|[\d.]+[a-zπ(]|[a-z]{{2}})                    # √2x
    |\^\ ?-?[\d.]+/\d                                                       # 8^1/3
    |(?<![\^_])\d\ +\d(?!\d*/|\d\d(?!\d))                                              # two numbers side by side
    |\|.*\|.*\||\d\ ?\|.*\||\|.*(?:\ \||\|\ *\d)                               # the bars of a table
    |(?<![\^{{])(?<!\^\ )(?:\\circ|∘)|(?:^|[-+*/ ])0\d+(?![\d_])|[:?]|\.\.|…|dots""",
    re.VERBOSE,
)
# Its letters may be more than numbers that are multiplied.
_NOT_ALGEBRA = re.compile(
    r"""[A-Z]{2}|[A-Za-z]\d|['′ΣΔδ∂∇⟨\[%°]|(?<![a-z\\])d\ ?[A-Za-z\\(^²α-ω]|\^\{?[-+*(]\}|\^\{\(|[fgh]\^\S{1,4}\(
    |\\(?:vec|hat|bar|dot|ddot|tilde|math|bold|bm|over[lr]|text|Delta|delta|Sigma|partial|angle|langle|circ|\{|\|)
    |/\ ?(?:[\d.]++|[^\W\d]|\([^()]*\))(?:\^\d|[²³])?\ ?(?:[^\W\d²³]|[(√]|\\(?!cdot|times|right))  # 1/2x
    |\d\ ?[Rr]\ \d|\ \(\d+\)$|log(?!_)|[\u0300-\u036f\u20d7ₐ-ₜᵢ-ᵪ]|(?<![a-z\\])e(?![a-z^])|(?<![\\a-z])[a-z]{4}""",
    re.VERBOSE,
)


@lru_cache(maxsize=8192)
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

    def __init__(self, text: str, start: int, is_delimited: bool) -> None:
        self.text, self.start, self.end, self.is_delimited = text, start, start + len(text), is_delimited
        self.units: list[str] = []
        self.source = text
        if len(text) > MAX_CHARACTERS:
            self.source = ""
        elif not is_delimited or "$" in text or _DRESSED.search(text):
            self.source = text if _BARE.fullmatch(text) else self._without_units(text)
        names = set(_NAME.findall(self.source)) - _NUMERIC_NAMES
        # Its variables as far as they show without parsing, which most sides never need.
        self.glyphs = {glyph for name in names for glyph in ((name,) if name[0] == "\\" else name)}
        self.is_numeric = bool(self.source) and not names

    def _without_units(self, text: str) -> str:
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

    @cached_property
    def tree(self) -> Node | None:
        if self.source.isascii() and self.source.isdigit():
            return tree_of(self.source)
        source = self.source.replace("LCM", "lcm").replace("GCD", "gcd")
        if not source or source[0] in "+*/" or _AMBIGUOUS.search(source):
            return None
        return tree_of(source if source.isascii() else plain_forms(source))

    @cached_property
    def is_algebra(self) -> bool:
        """Whether each letter in it stands for a number."""
        return not (self.units or _NOT_ALGEBRA.search(self.source)) and self.tree is not None

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset() if self.tree is None else variables(self.tree)
