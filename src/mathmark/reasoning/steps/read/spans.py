"""Find the stretches of a text that are mathematics, whether or not delimiters mark them."""

import re
from collections.abc import Iterator

from mathmark.maths.spellings import FUNCTIONS, SHORT_WORDS
from mathmark.maths.units import FAMILIES
from mathmark.reasoning.steps import words

# Its start and end, and whether delimiters mark it.
Span = tuple[int, int, bool]

_MAX_UNIT_WORDS = 5
_DISPLAYS = r"\{(?:align|equation|gather|eqnarray|split|multline)[a-z]*\*?\}"
# What only lays mathematics out.
LAYOUT = rf"(?:[\s$&]|\\[()\[\],;! ]|\\\\(?:\[\d+\w\w\])?|\\q?quad|\\(?:begin|end){_DISPLAYS})"
# Each choice starts with one rare character, which lets the search skip all others.
RELATION_CLUE = re.compile(r"=|≈|≡|≃|<|>|≤|≥|\\(?:approx|equiv|simeq|[lg]e)|qual(?<=equal)")

_DELIMITED = re.compile(
    rf"""\\(?:
         \(((?:[^\\]++|\\[^()])*+)\\\)
        |\[((?:[^\\]++|\\[^\[\]])*+)\\\]
        |begin{_DISPLAYS}((?:[^\\]++|\\(?!(?:begin|end){_DISPLAYS}).)*+)\\end{_DISPLAYS}
        |[\\$])
    |\$(?:
         \$([^$]*+(?:(?<=\\)\$[^$]*+)*+)\$\$
        # A price is told from mathematics by the digit after its closing sign, or the words after its number.
        |(?<!\d\$)(?![\d,.]++(?:\s++[A-Za-z][a-z]++[ ,.]|\ \([a-z]{{3}}))(?!(?<=\d\ \$)(?:[\n./)]|\ [-+=*×]\ ))
        ((?:[^$\\\n]++|\\.|\n(?!\n))++)\$(?!\ ?[\d<]|\.\d))""",
    re.VERBOSE | re.DOTALL,
)
NOTE = re.compile(r"<<([^<>\n]{1,200})>>")
_NOT_WORKING = re.compile(
    rf"{NOTE.pattern}|```(?:[^`]++|`(?!``))*+```|\[asy\](?:[^\[]++|\[(?!/?asy))*+\[/asy\]"
    r"|\*\*(?<![\w)]\*\*(?=[\w(-]))(?<! \*\*(?= ))"
)
_TABLE_ROW = re.compile(r"^ *+\|[^|\n]*+\|.*\| *+$", re.MULTILINE)

_LETTER = "A-Za-zÀ-ÖØ-öø-ɏЀ-ӿ"
_NOT_WORDS = "|".join({*FUNCTIONS, "mod", "pi", "lim", "theta", "alpha", "beta", "lambda", "omega"} - {"floor", "min"})
_SIGN = "-+−–*×·/=^"
WORD = rf"""(?<![\w\\^])(?!(?:{_NOT_WORDS})\b)(?:
     [{_LETTER}][{_LETTER}'’]{{3,}}+(?:-[a-z]{{2,}}+)*+
    # Beside a sign, two or three letters are a product unless they are a common word.
    |(?<![{_SIGN}])(?<![{_SIGN}]\ )(?=[a-zA-Z]?[a-z]?[aeiouy])[{_LETTER}][a-z'’]{{1,2}}+(?!\ ?[{_SIGN}])
    |(?=[A-Za-z]{{2}})(?i:{"|".join(sorted(SHORT_WORDS))}|min)(?![a-z])(?:-[a-z]{{2,}}+)*+
    |[aAI](?=\ [a-z]{{2}}|\ \$?\d)
    )(?![_(\d⁰-₟]|[^\W²³])"""
_PROSE = re.compile(
    rf"""(?=[{_LETTER}(])(?P<words>(?:{WORD}\ *+|\((?:{WORD}\ *+)++\)\ *+)++)
    |(?:\n|\A)\s*+(?:[-*•>\#]++\ |\(?\w{{1,2}}[.)]\ (?![-+*/×÷·x(=]))?
    |[.;?](?<!\.\.)(?![\d.])|:(?<!\ :)(?!\d)|[¦"“”`—─\u3000-\u9fff，：]++|\s\s\(\d\d?\)""",
    re.VERBOSE,
)
_AFTER_A_UNIT = re.compile(r"(?:[²³]|\^[23])? ?(?:[+*×·÷/=≈)]|[-−–] [\d$(]|x \$?\d|\\(?:times|cdot|div))")
_MEASURES = frozenset(name for _, units in FAMILIES.values() for names in units for name in names.split())


def without_asides(text: str) -> str:
    """The text with code, drawings, calculator notes and emphasis blanked out, and each character still in place."""
    if "<<" in text or "**" in text or "```" in text or "[asy]" in text:
        text = _NOT_WORKING.sub(lambda aside: " " * len(aside[0]), text)
    return _TABLE_ROW.sub(lambda row: row[0].replace("|", "¦"), text) if "|" in text else text


def spans(text: str, start: int, end: int) -> list[Span]:
    """All that delimiters mark, and what stands among words near a relation sign."""
    found: list[Span] = []
    for match in _DELIMITED.finditer(text, start, end):
        if group := match.lastindex:
            if RELATION_CLUE.search(text, start, match.start()):
                found += _among_words(text, start, match.start())
            found.append((match.start(group), match.end(group), True))
            start = match.end()
    if RELATION_CLUE.search(text, start, end):
        found += _among_words(text, start, end)
    return found


def _among_words(text: str, start: int, end: int) -> Iterator[Span]:
    for prose in _PROSE.finditer(text, start, end):
        first, last = prose.span()
        if first > start:
            if prose.lastgroup and _is_inside_calculation(text, start, prose):
                continue
            yield start, first, False
        start = last
    if end > start:
        yield start, end, False


def _is_inside_calculation(text: str, start: int, prose: re.Match[str]) -> bool:
    """Whether these words are an operation, or the unit of a number that is then calculated with."""
    before, said = text[start : prose.start()].rstrip(), prose[0].strip().lower()
    if not before:
        return False
    if before[-1] in "=≈":
        return said in words.ROUGHLY
    if before[-1] == "/":
        is_rate = before[-2:-1].isalpha() or "$" in before or said.split()[0].removesuffix("s") in _MEASURES
        if not is_rate or text[prose.start() - 1] != "/":
            return False
    elif not (before[-1].isdigit() or before[-1] in ")%}½¼¾"):
        return False
    if said in words.OPERATORS or said in ("equals", "is equal to"):
        return True
    if said == "of":
        return before[-1] == "%" or "/" in before[-4:]
    units = said.split()
    is_unit = len(units) <= _MAX_UNIT_WORDS and words.CLAUSE.isdisjoint(units)
    return is_unit and bool(_AFTER_A_UNIT.match(text, prose.end()))
