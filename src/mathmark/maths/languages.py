"""Put the cues of other languages into English, so that one set of rules reads them all. The rest stays as it is."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from mathmark.maths.cues import LANGUAGES
from mathmark.maths.spellings import words

_SAMPLE = 400
_ENOUGH_WORDS = 2
_ENGLISH = words("the is are of and that what how we so find therefore")
_WORD = re.compile(r"(?<![\\\w])[^\W\d_]+")
# Left uncompiled: a range of thousands of characters takes milliseconds, and most texts are ASCII.
_SCRIPTS = {name: f"[{language.script}]" for name, language in LANGUAGES.items() if language.script}
_MARKERS = {
    name: frozenset(
        word for cue in ("answer", "yes", "solve", "find") for word in language.phrases.get(cue, "").split(", ")
    )
    for name, language in LANGUAGES.items()
    if language.common
}
_COMMON = {name: words(LANGUAGES[name].common) for name in _MARKERS}
_ANY_SIGN = frozenset().union(*_MARKERS.values(), *_COMMON.values())

_PUNCTUATION = (
    {"。": ". ", "।": ". ", "，": ", ", "、": ", ", "،": ", ", "；": "; ", "：": ":", "？": "? ", "！": ". ", "（": "("}
    | {"）": ")", "＝": "=", "．": ".", "％": "%", "－": "-", "٫": ".", "٬": ","}
    | dict.fromkeys("「」『』«»¿¡\u00a0\u202f\u2009\u3000", " ")
)
_OTHER_SIGN = re.compile(rf"[{''.join(_PUNCTUATION)}]|[^\D0-9]")
_HAN_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000}
# Only where a value is stated, since these characters are also parts of ordinary words.
_HAN_NUMBER = re.compile(
    r"(?:^|(?<=[是为は:{】])|(?<=分之)|(?<=分の))[一二两三四五六七八九十零][零〇一二两三四五六七八九十百千万]{0,15}"
    r"(?=[个個人元天]?(?:[.,}\n]|です|$)|分[之の])"
)
_GROUPED_BY_POINTS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:\.\d{3})+(?![\d.]\d|\d)")
_DECIMAL_COMMA = re.compile(r"(?<![\d,.])(\d+)(?:,|\{,\})(\d+)(?!,?\d)")
_PAIR = re.compile(r"[(\[{][^;()\[\]{}]*\d,\d[^;()\[\]{}]*[)\]}]")


def language_of(text: str) -> str | None:
    """The name of the text's language in LANGUAGES, judged by its two ends; None for English or bare mathematics."""
    sample = text if len(text) <= 2 * _SAMPLE else f"{text[:_SAMPLE]} {text[-_SAMPLE:]}"
    for name, script in () if sample.isascii() else _SCRIPTS.items():
        if re.search(script, sample):
            return name
    found = set(_WORD.findall(sample.lower()))
    if found.isdisjoint(_ANY_SIGN):
        return None
    scores = {name: len(found & _COMMON[name]) + _ENOUGH_WORDS * len(found & _MARKERS[name]) for name in _COMMON}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= max(_ENOUGH_WORDS, len(found & _ENGLISH)) else None


def in_english(text: str, language: str | None) -> str:
    """The text with that language's cues in English, and with ordinary digits and punctuation."""
    if not text.isascii():
        text = re.sub(r"，(?<=\d，)(?=\d{3}(?!\d))", ",", text)
        text = _OTHER_SIGN.sub(lambda sign: _PUNCTUATION.get(sign[0]) or str(unicodedata.decimal(sign[0])), text)
        if language in ("Chinese", "Japanese"):
            text = _HAN_NUMBER.sub(_han_value, text.strip())
    return _translator(language)(text) if language else text


@cache
def _translator(name: str) -> Callable[[str], str]:
    language = LANGUAGES[name]
    english = {phrase: meaning for meaning, phrases in language.phrases.items() for phrase in phrases.split(", ")}
    choices = "|".join(map(re.escape, sorted(english, key=len, reverse=True)))
    phrase = re.compile(rf"(?<![\w\\])(?:{choices})(?!\w)" if language.has_spaces else choices, re.IGNORECASE)
    heading = (rf"\n[#*【 ]{{0,6}}(?:{language.questions}) ?\d*\** ?[:】]", "\nQuestion: ")
    patterns = [(re.compile(pattern), meaning) for pattern, meaning in (heading, *language.patterns)]

    def translated(cue: re.Match[str]) -> str:
        meaning = english.get(cue[0].lower(), cue[0])
        meaning = meaning.capitalize() if cue[0][0].isupper() else meaning
        return meaning if language.has_spaces else f" {meaning} "

    def translate(text: str) -> str:
        for pattern, meaning in patterns:
            text = pattern.sub(meaning, text)
        return re.sub(r" +(?=[ .,:](?!\d)| )", "", phrase.sub(translated, text)).strip(" ")

    return translate


def _han_value(numeral: re.Match[str]) -> str:
    total = group = digit = 0
    for character in numeral[0]:
        if character == "万":
            total, group, digit = (group + digit) * 10_000, 0, 0
        elif character in _HAN_SCALES:
            group, digit = group + (digit or 1) * _HAN_SCALES[character], 0
        else:
            digit = digit * 10 + _HAN_DIGITS[character]
    return str(total + group + digit)


def has_decimal_comma(language: str | None) -> bool:
    return language is not None and LANGUAGES[language].has_decimal_comma


def with_decimal_points(text: str) -> str:
    """1.234,5 as 1234.5. A comma between brackets stays, unless semicolons divide the items there."""
    text = _GROUPED_BY_POINTS.sub(lambda number: number[0].replace(".", ""), text)
    pairs = [pair.span() for pair in _PAIR.finditer(text) if pair[0][0] != "{" or text[: pair.start()].endswith("\\")]
    return _DECIMAL_COMMA.sub(
        lambda number: number[0] if any(a < number.start() < b for a, b in pairs) else f"{number[1]}.{number[2]}", text
    )
