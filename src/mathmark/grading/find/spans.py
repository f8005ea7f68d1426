"""Pick out the value that a sentence states."""

import re
from dataclasses import dataclass

from mathmark.grading.maths import spellings
from mathmark.grading.maths.spellings import words
from mathmark.grading.question import Question
from mathmark.grading.read.units import is_unit
from mathmark.grading.read.verbal import NUMBER_WORDS, OPERATOR_PHRASES, SCALES, SUFFIX_WORDS

_MAX_LENGTH = 2_500

_PHRASES = "|".join(sorted((" ".join(phrase) for phrase in OPERATOR_PHRASES), key=len, reverse=True))
_CHUNK = re.compile(
    rf"\\[A-Za-z]+|\\.|[{{}}]|(?<![A-Za-z])(?:(?P<operator>(?i:{_PHRASES}|not|and a(?= half)))(?= )"
    r"|(?P<word>[A-Za-z]{2,}(?:['’][a-z]+)?|[aAI](?= (?!and |or |is )[a-z]{2})))"
)
_VALUE_AHEAD = re.compile(rf" (?:[-−\d$\\(√π]|[a-z]\b(?! [a-z]{{2}})|(?:{'|'.join(NUMBER_WORDS)}|half|pi)\b)")
_NOTATION = {*spellings.FUNCTIONS, *spellings.GREEK_NAMES, "mod", "infinity", "inf", "oo", "choose"}
_COPULAS = words(
    "is are was were be equals equal get gets got gives giving obtain yields becomes it's that's comes "
    "leaves leaving makes totals"
)
_FILLERS = words(
    "approximately about roughly exactly around nearly just only simply therefore thus then indeed "
    "to a an the total of either actually really still now also given by"
)
_SUBORDINATORS = words(
    "because since when if where which that as after assuming given whereas though although"
)
_HEDGES = words("or maybe perhaps possibly could might alternatively")
_CONTRASTS = words("not than of")
_OPERATORS = tuple("+-*/^=<>()$_")
_EDGES = ' \t\n,;:.?*_`"“”#'


@dataclass
class _Span:
    """A stretch of mathematics, with the prose words that lead up to it."""

    start: int
    end: int
    lead: list[str]
    is_stated: bool


def is_bare_value(text: str) -> bool:
    """Whether the text is a single piece of mathematics, with no prose about it."""
    if "\n" in text and not re.fullmatch(r"(?:\\\[|\$\$|\\begin)(?:(?!\\\[|\$\$.).)*", text, re.DOTALL):
        return False
    return not re.search(r"\d\. +\d+ ?[-+*/=]", text[:_MAX_LENGTH]) and not _prose_words(text[:_MAX_LENGTH])


def opens_with_value(sentence: str) -> bool:
    spans = _spans(sentence[:_MAX_LENGTH])
    return bool(spans) and _FILLERS.issuperset(spans[0].lead)


def value_in(sentence: str, question: Question, *, announced: bool = False) -> str | None:
    """The stated value, with any rivals offered beside it. An `announced` sentence follows "the answer is"."""
    if len(sentence) > _MAX_LENGTH:
        return sentence if announced else None
    spans = _spans(sentence)
    if spans and announced and _FILLERS.issuperset(spans[0].lead):
        spans[0].is_stated = True
    spans = _joined(sentence, _main_clause(sentence, spans), question)
    if not spans:
        return None
    bold = [span for span in spans if "**" in sentence[max(0, span.start - 4) : span.start + 1]]
    stated = [span for span in spans if span.is_stated]
    numerical = [span for span in spans if re.search(r"[\d\\π]", sentence[span.start : span.end])]
    given = set(re.findall(r"\d+(?:[.,]\d+)*", question.text))
    new = [span for span in numerical if sentence[span.start : span.end].strip("$") not in given]
    spelled = [
        span for span in spans if NUMBER_WORDS.keys() & sentence[span.start : span.end].lower().split()
    ]
    candidates = bold or stated or new or numerical or spelled
    return _tidied(sentence[candidates[-1].start : candidates[-1].end]) if candidates else None


def _prose_words(sentence: str) -> list[re.Match[str]]:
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
    word, lower = chunk[0], chunk[0].lower()
    follows_value = bool(before.strip(_EDGES)) and not before.rstrip().endswith((",", ":"))
    if chunk.lastgroup == "operator":
        is_infix = OPERATOR_PHRASES.get(tuple(lower.split()), "") in ("*", "/", "+", "^", "_")
        return (
            lower == "not"
            and follows_value
            or not _VALUE_AHEAD.match(after)
            or (is_infix and not follows_value)
        )
    if word in _NOTATION or lower in NUMBER_WORDS:
        return (
            lower == "one"
            and after[:1] == " "
            and not re.match(r" (?:hundred|thousand|half|third|\w+th)", after)
        )
    if follows_value and (lower in SCALES or lower in SUFFIX_WORDS or (is_unit(word) and lower != "in")):
        return False
    if lower in spellings.SHORT_WORDS or len(word) == 1:
        return not (len(word) == 2 and (before[-1:].isdigit() or after.lstrip()[:1] in ("+", "^")))
    touches_notation = before.rstrip(" *").endswith(_OPERATORS[:-3]) or after.lstrip(" *").startswith(
        _OPERATORS[:7]
    )
    if len(word) <= 3:
        is_glued = (
            before[-1:].isalnum() or before.endswith(("$", "(", "_", "*")) or after.startswith(("(", "_"))
        )
        return not (touches_notation or is_glued or word.isupper()) or word.istitle()
    return not re.fullmatch(r"[a-z]?(?:sqrt|sin|cos|tan|log)[a-z]?|[^aeiou]+|abc\w", word) or lower == "cost"


def _spans(sentence: str) -> list[_Span]:
    spans, lead, position = [], [], 0
    for word in (*_prose_words(sentence), None):
        raw = sentence[position : word.start() if word else len(sentence)]
        core = raw.lstrip(_EDGES.replace(".", "") + "=≈)!").removeprefix(". ")
        start = position + len(raw) - len(core)
        core = core.rstrip(_EDGES + "(")
        if re.search(r"[^\W_]|[∞∅]", core):
            meaningful = [earlier for earlier in lead if earlier not in _FILLERS]
            is_stated = bool(meaningful and meaningful[-1] in _COPULAS) or bool(re.match(r"[\s*]*[:=≈]", raw))
            spans.append(_Span(start, start + len(core), lead, is_stated or "=" in core))
            lead = []
        if word:
            lead.append(word[0].lower())
            position = word.end()
    return spans


def _main_clause(sentence: str, spans: list[_Span]) -> list[_Span]:
    """Without the reasons, conditions and contrasts that follow a stated value."""
    for index, span in enumerate(spans[1:], 1):
        lead = set(span.lead)
        if lead & {"wait", "actually", "sorry", "mean"}:
            span.is_stated = True
            return _main_clause(sentence, spans[index:])
        is_aside = (
            lead & _SUBORDINATORS
            or span.lead[-1] in _CONTRASTS
            or "(" in sentence[spans[index - 1].end : span.start]
        )
        if is_aside and spans[index - 1].is_stated and not lead & _HEDGES:
            resumed = (
                k
                for k in range(index, len(spans))
                if {"so", "therefore", "thus", "or", "otherwise"} & {*spans[k].lead}
            )
            return spans[:index] + spans[next(resumed, len(spans)) :]
    return spans


def _joined(sentence: str, spans: list[_Span], question: Question) -> list[_Span]:
    """Merge the items of a list, and alternatives, into one span each."""
    merged = spans[:1]
    for span in spans[1:]:
        previous, lead = merged[-1], span.lead
        is_item = (lead[-1] == "and" and len(lead) <= 3) or (
            len(lead) == 1
            and sentence[previous.end : span.start].rstrip().endswith(",")
            and previous.is_stated
            and question.asks_for_several
        )
        is_rival = bool(_HEDGES.intersection(lead) or "otherwise" in lead) and len(lead) <= 7
        is_range = lead == ["to"] and previous.is_stated and "=" not in sentence[span.start : span.end]
        is_part = (
            span.is_stated
            and previous.is_stated
            and "so" not in lead
            and question.asks_for_several
            and ("and" in lead or ":" in sentence[previous.end : span.start])
        )
        if is_item or is_rival or is_range or is_part:
            previous.end = span.end
        else:
            merged.append(span)
    return merged


def _tidied(value: str) -> str:
    """Without the delimiters and emphasis around it."""
    value = re.sub(r"\*\*(?![\d(a-z-])|(?<![\w)])\*\*|\\[\[\]()]|(?<!\\)\$(?!\d[\d,.]*$)", "", value).strip(
        _EDGES[:5]
    )
    if value.count(")") + value.count("]") > value.count("(") + value.count("[") and not re.match(
        r"[A-Ja-j]\)", value
    ):
        value = value.removesuffix(")")
    return value.removesuffix(".").strip("'‘’" if value[:1] in "'‘" else "").strip()
