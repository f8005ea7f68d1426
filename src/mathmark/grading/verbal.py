"""Rewrite mathematics that is spelled out in words as ordinary tokens."""

from mathmark.maths.spellings import words
from mathmark.maths.tokens import Token, tokenize

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"

NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)
}
ORDINALS = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "myriad": 10**4,
    "lakh": 10**5,
    "crore": 10**7,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}
_PARTS = {"half": 2, "halves": 2, "quarter": 4, "hundredth": 100, "thousandth": 1000} | {
    word: value for word, value in ORDINALS.items() if value > 2
}
_ORDINAL_ENDINGS = words("st nd rd th")
_RAISED_ENDINGS = {form for end in _ORDINAL_ENDINGS for form in (end, f"^{end}", f"^{{{end}}}")}
_SUFFIXES = {
    "percent": "%",
    "degree": "°",
    "degrees": "°",
    "deg": "°",
    "squared": "^2",
    "cubed": "^3",
    "factorial": "!",
}
SUFFIX_WORDS = frozenset({*_SUFFIXES, *_PARTS, *(f"{part}s" for part in _PARTS), *_ORDINAL_ENDINGS, "am", "pm"})


def _by_phrase(listed: dict[str, str]) -> dict[tuple[str, ...], str]:
    return {tuple(phrase.split()): sign for sign, phrases in listed.items() for phrase in phrases.split(", ")}


OPERATOR_PHRASES = _by_phrase(
    {
        "-": "negative, minus",
        "+": "plus",
        "±": "plus or minus",
        "*": "times, multiplied by",
        "/": "over, divided by, out of",
        "^": "to the power of, to the power",
        "_": "base, in base",
        "√": "square root of, the square root of, root",
        "∛": "cube root of",
        "<": "less than, fewer than, smaller than",
        ">": "greater than, more than, larger than",
        "<=": "at most, less than or equal to, no more than",
        ">=": "at least, greater than or equal to, no less than",
        "≠": "not equal to, does not equal",
    }
)
_WHOLE_PHRASES = _by_phrase(
    {
        "ℝ": "all real numbers, all reals, any real number, every real number, real numbers",
        "∅": "no solution, no solutions, no real solution, no real solutions, empty set, no real roots",
        "∖": "except, except for, excluding",
        "%": "per cent",
        "∞": "positive infinity",
    }
)
_PHRASES = OPERATOR_PHRASES | _WHOLE_PHRASES
_FIRST_WORDS = frozenset(phrase[0] for phrase in _PHRASES)
_OPENS_A_VALUE = {*NUMBER_WORDS, "the", "square", "root", "negative", "minus"}
_LONGEST_PHRASE = max(map(len, _PHRASES))


def in_symbols(tokens: list[Token]) -> list[Token]:
    """`minus two thirds`, `1.5 million`, `12th` and `40 percent` as the parser would have them."""
    result: list[Token] = []
    names = [token.text.lower() for token in tokens]
    if names in (["half"], ["a", "half"]):
        return tokenize("1/2")
    if len(names) == 1 and names[0] in ORDINALS:
        return tokenize(str(ORDINALS[names[0]]))
    index = 0
    while index < len(tokens):
        follows_value = bool(result) and result[-1].kind != "word" and result[-1].text not in ",=("
        length, text = (
            _ordinal_ending(names, index, result)
            or _spelled_number(names, index)
            or (_suffix(names, index, result) if follows_value else None)
            or _phrase(tokens, names, index, follows_value)
            or (0, "")
        )
        result += tokenize(text) if length else [tokens[index]]
        index += length or 1
    return result


def _ordinal_ending(names: list[str], index: int, before: list[Token]) -> tuple[int, str] | None:
    if not before or not before[-1].text.isdigit():
        return None
    for length in (5, 4, 3, 2, 1):
        if "".join(names[index : index + length]) in _RAISED_ENDINGS:
            return length, ""
    return None


def _spelled_number(names: list[str], start: int) -> tuple[int, str] | None:
    if names[start] not in NUMBER_WORDS:
        return None
    total, group, end = 0, 0, start
    for index in range(start, min(len(names), start + 30)):
        word, previous = names[index], names[end - 1] if end > start else ""
        if word in NUMBER_WORDS and (
            previous not in NUMBER_WORDS or (group % 10 == 0 < group // 20 and NUMBER_WORDS[word] < 10)
        ):
            group += NUMBER_WORDS[word]
        elif word in SCALES and group:
            total, group = (total, group * SCALES[word]) if SCALES[word] < 1000 else (total + group * SCALES[word], 0)
        elif index == end and (word == "-" or (word == "and" and previous in SCALES)):
            continue
        else:
            break
        end = index + 1
    return end - start, str(total + group)


def _suffix(names: list[str], index: int, before: list[Token]) -> tuple[int, str] | None:
    word = names[index]
    if names[index : index + 3] == ["and", "a", "half"]:
        return 3, r"\frac{1}{2}"
    if scale := SCALES.get(word.removesuffix("s")):
        return 1, f"*{scale}"
    if word in _SUFFIXES:
        return 1, _SUFFIXES[word]
    end = index + 1 + (word == "-" and index + 1 < len(names))
    parts = _PARTS.get(names[end - 1]) or _PARTS.get(names[end - 1].removesuffix("s"))
    # "5 third graders" are children, and "3 quarters" are coins.
    is_last = names[end : end + 1] in ([], ["."], ["of"])
    are_coins = word == "quarters" and names[index - 1].isdigit()
    if parts and is_last and not are_coins and before[-1].text.isdigit():
        return end - index, f"/{parts}"
    return None


def _phrase(tokens: list[Token], names: list[str], index: int, follows_value: bool) -> tuple[int, str] | None:
    if names[index] not in _FIRST_WORDS:
        return None
    for length in range(min(_LONGEST_PHRASE, len(names) - index), 0, -1):
        phrase = tuple(names[index : index + length])
        if phrase in _WHOLE_PHRASES:
            return length, _WHOLE_PHRASES[phrase]
        if phrase in OPERATOR_PHRASES and index + length < len(tokens):
            sign, after = OPERATOR_PHRASES[phrase], index + length
            precedes_value = tokens[after].kind != "word" or names[after] in _OPENS_A_VALUE
            if precedes_value and (follows_value or sign not in "*/^_"):
                return length, sign
    return None
