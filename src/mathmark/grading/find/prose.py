"""Tell the prose of a sentence from its mathematics, which seldom has delimiters that can be trusted."""

import re

from mathmark.grading.patterns import lazy
from mathmark.grading.verbal import NUMBER_WORDS, OPERATOR_PHRASES, SCALES, SUFFIX_WORDS
from mathmark.maths import spellings
from mathmark.maths.tokens import is_factor
from mathmark.maths.units import is_unit

MAX_SENTENCE = 2_500
_PHRASES = "|".join(sorted((" ".join(phrase) for phrase in OPERATOR_PHRASES), key=len, reverse=True))
_ACCENTED = "ß-öù-ɏÀÄÇÉÖÜ\u1e00-\u1eff"
_OTHER_SCRIPTS = "\u0400-\u1cff\u3040-\u9fff\uac00-\ud7af"
_FOREIGN_WORD = f"(?<![A-Za-z])[A-Za-z]*+[{_ACCENTED}][A-Za-z{_ACCENTED}]*|[{_OTHER_SCRIPTS}]+"
# A dollar sign opens a formula only if its partner closes one, since it is also money.
_FORMULA = r"\$\$[^$]+\$\$|\\\[.+?\\\]|\\\(.+?\\\)|(?<![\w\\$})\]])\$(?![\s,.])[^$]*[^\s$(*]\$(?!\d)"
_CHUNK = lazy(
    rf"{_FORMULA}|\\[A-Za-z]+|\\.|[{{}}]|(?P<foreign>{_FOREIGN_WORD})|(?<![A-Za-z])(?:(?P<operator>(?i:{_PHRASES}|between"
    r"|and a(?= half)))(?= )"
    r"|(?P<word>[A-Za-z]{2,}(?:['’][a-z]+)?|[aAI](?= (?!and |or |is )[a-z]{2})|(?<=[a-z]{2} )a(?= \$?\d)))"
)
_NUMBER_WORD = "|".join((*NUMBER_WORDS, "half", "pi"))
_VALUE_AHEAD = lazy(rf" (?:[-−\d$\\(√π]|[a-z]\b(?! [a-z]{{2}})|(?:{_NUMBER_WORD})\b)")
_NOTATION = {*spellings.FUNCTIONS, *spellings.GREEK_NAMES, "mod", "infinity", "inf", "oo", "choose", "lim"}
_FUNCTION = lazy(r" ?(?:\\[a-z]|(?:sin|cos|tan|ln|log|exp|sqrt)\b|e\^|[√π])")
_MARKUP = lazy(r"\*\*(?![\d(a-z -])|(?<![\w) ])\*\*|(?<!\\)\\[\[\]()]|(?<!\\)\$(?!\d[\d,.]*$)")
# As in "35** metres", whose opening marks lie before the value. A power has a space on both sides or neither.
_EMPHASIS = lazy(r"(?<= )\*\*(?=\S)|(?<=[^\s*_])\*\*(?= |%|°)|(?<=\d)[*_](?= [A-Za-z]{2})")
EDGES = ' \t\n,;:.?*_`"“”#'


def is_bare_value(text: str) -> bool:
    """Whether the text is a single piece of mathematics, with no prose about it."""
    if "\n" in text and not re.fullmatch(r"(?:\\\[|\$\$|\\begin(?!\{align))(?:(?!\\\[|\$\$.).)*", text, re.DOTALL):
        return False
    return not re.search(r"\d\. +\d+ ?[-+*/=]", text[:MAX_SENTENCE]) and not prose_words(text[:MAX_SENTENCE])


def prose_words(sentence: str) -> list[re.Match[str]]:
    found: list[re.Match[str]] = []
    depth = 0
    for chunk in _CHUNK.finditer(sentence):
        depth += (chunk[0] == "{") - (chunk[0] == "}")
        if depth > 0 or not chunk.lastgroup:
            continue
        before = sentence[found[-1].end() if found else 0 : chunk.start()]
        if _is_prose(chunk, before[-40:], sentence[chunk.end() : chunk.end() + 20]):
            found.append(chunk)
    return found


def _is_prose(chunk: re.Match[str], before: str, after: str) -> bool:
    """`before` reaches back to the previous prose word."""
    if chunk.lastgroup == "foreign":
        return True
    word, lower = chunk[0], chunk[0].lower()
    follows_value = bool(before.strip(EDGES)) and not before.rstrip().endswith((",", ":"))
    if chunk.lastgroup == "operator":
        is_infix = OPERATOR_PHRASES.get(tuple(lower.split())) in ("*", "/", "+", "^", "_")
        return not _VALUE_AHEAD.match(after) or (is_infix and not follows_value)
    if lower == "in" and re.search(r"(?<![\w.,/^-])(?<!= )1 $", before) and re.match(r" \d[\d,.]*+(?! [a-z])", after):
        return False
    if lower == "one":
        return after[:1] == " " and not re.match(r" (?:hundred|thousand|half|third|quarter|\w+th\b)", after)
    if word in spellings.FUNCTIONS_IF_CALLED and after.startswith(("(", "_", "{", "\\{")):
        return False
    if len(word) == 2 and word[0] == "d" and word != "do" and re.search(r"\\int|∫", before + chunk.string[:400]):
        return False
    if word in _NOTATION or lower in NUMBER_WORDS:
        return after.startswith(": ")
    if follows_value and (lower in SCALES or lower in SUFFIX_WORDS or (is_unit(word) and lower != "in")):
        return False
    if lower in spellings.SHORT_WORDS or len(word) == 1:
        # With no vowel it is short for a unit, as rpm is.
        return not is_factor(chunk) and not (follows_value and set("aeiouy").isdisjoint(lower))
    if re.search("[a-z][A-Z]", word[:4]) or after.startswith(("^", "_")) or (len(word) == 2 and _FUNCTION.match(after)):
        return False
    if len(word) <= 3:
        if follows_value and re.fullmatch(r"[b-df-hj-np-tv-xz]+(?<!s)|[abcxyz]+(?<!ay)", word):
            return False
        in_formula = re.search(r"(?:[\w$(*]|[-+/^=<>] *)$", before) or re.match(r"[(_]| *[-+*/^=<>]", after)
        is_noun = len(word) == 3 and re.search(r"\d $", before)
        return bool((word.istitle() and len(word) == 3) or is_noun or not (in_formula or word.isupper()))
    return lower == "cost" or not re.fullmatch(r"[a-z]?(?:sqrt|sin|cos|tan|log)[a-z]?|[^aeiouA-Z]+|abc\w", word)


def without_markup(value: str) -> str:
    """Without the delimiters, quotes and emphasis around it."""
    value = _MARKUP.sub("", _EMPHASIS.sub("", value)).strip(" \t\n,;`")
    depth = value.count("(") + value.count("[") - value.count(")") - value.count("]")
    if depth and not re.match(r"[A-Ja-j]\)", value):
        # The other end of a remark in brackets lies among the prose.
        value = value.removesuffix(")") if depth < 0 else re.sub(r" \([^()]*$", "", value)
    value = value if value.endswith("..") else value.removesuffix(".")
    return value.strip("'‘’" if value[:1] in "'‘" else "*").strip()
