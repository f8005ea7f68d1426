"""Pick out the value that a sentence states."""

import re
from dataclasses import dataclass
from itertools import pairwise

from mathmark.grading.maths import spellings
from mathmark.grading.maths.spellings import words
from mathmark.grading.question import Question
from mathmark.grading.read.units import is_unit
from mathmark.grading.read.verbal import NUMBER_WORDS, OPERATOR_PHRASES, SCALES, SUFFIX_WORDS

_MAX_LENGTH = 2_500

_PHRASES = "|".join(sorted((" ".join(phrase) for phrase in OPERATOR_PHRASES), key=len, reverse=True))
_CHUNK = re.compile(
    rf"\\[A-Za-z]+|\\.|[{{}}]|(?<![A-Za-z])(?:(?P<operator>(?i:{_PHRASES}|between|and a(?= half)))(?= )"
    r"|(?P<word>[A-Za-z]{2,}(?:['’][a-z]+)?|[aAI](?= (?!and |or |is )[a-z]{2})))"
)
_NUMBER_WORD = "|".join((*NUMBER_WORDS, "half", "pi"))
_VALUE_AHEAD = re.compile(rf" (?:[-−\d$\\(√π]|[a-z]\b(?! [a-z]{{2}})|(?:{_NUMBER_WORD})\b)")
_NOTATION = {*spellings.FUNCTIONS, *spellings.GREEK_NAMES, "mod", "infinity", "inf", "oo", "choose"}
_COPULAS = words(
    "is are was were be equals equal get gets got gives giving obtain yields becomes it's that's comes "
    "leaves leaving makes totals"
)
_FILLERS = words(
    "approximately about roughly exactly around nearly just only simply therefore thus then indeed "
    "to a an the total of either actually really still now also given by"
)
_SUBORDINATORS = words("because since when if where which that as after assuming given whereas though although")
_HEDGES = words("or maybe perhaps possibly could might alternatively")
_CONTRASTS = words("not than of")
_PREPOSITIONS = words("at for in with on from by per")
_DENIALS = words("not cannot can't isn't aren't wasn't never than except")
_OPERATIONS = words("square cube half twice double triple reciprocal opposite multiple multiples factor power")
_RESUMPTIONS = words("so therefore thus or otherwise")

_ABOUT_FACTORIALS = r"factorial|!|arrange|\bways\b|permut|\borders?\b"
_MARKUP = re.compile(r"\*\*(?![\d(a-z -])|(?<![\w) ])\*\*|(?<!\\)\\[\[\]()]|(?<!\\)\$(?!\d[\d,.]*$)")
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
    """The stated value, with any rivals beside it. An `announced` sentence follows "the answer is"."""
    if len(sentence) > _MAX_LENGTH:
        return sentence if announced else None
    spans = _spans(sentence)
    if spans and announced and _FILLERS.issuperset(spans[0].lead):
        spans[0].is_stated = True
    spans = _joined(sentence, _main_clause(sentence, list(filter(_is_asserted, spans))), question, announced)
    if not spans:
        return None
    bold = [span for span in spans if "**" in sentence[max(0, span.start - 4) : span.start + 1]]
    stated = [span for span in spans if span.is_stated]
    numerical = [span for span in spans if re.search(r"[\d\\π]", sentence[span.start : span.end])]
    given = set(re.findall(r"\d+(?:[.,]\d+)*", question.text))
    new = [span for span in numerical if sentence[span.start : span.end].strip("$") not in given]
    spelled = [span for span in spans if NUMBER_WORDS.keys() & sentence[span.start : span.end].lower().split()]
    candidates = bold or stated or new or numerical or spelled
    if not candidates:
        return None
    value = sentence[candidates[-1].start : candidates[-1].end]
    is_exclamation = re.fullmatch(r"[\d,.]+\**!", value) and sentence.endswith("!")
    return without_markup(value[:-1] if is_exclamation and not question.mentions(_ABOUT_FACTORIALS) else value)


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
    """`before` reaches back to the previous prose word."""
    word, lower = chunk[0], chunk[0].lower()
    follows_value = bool(before.strip(_EDGES)) and not before.rstrip().endswith((",", ":"))
    if chunk.lastgroup == "operator":
        is_infix = OPERATOR_PHRASES.get(tuple(lower.split())) in ("*", "/", "+", "^", "_")
        return not _VALUE_AHEAD.match(after) or (is_infix and not follows_value)
    if lower == "one":
        return after[:1] == " " and not re.match(r" (?:hundred|thousand|half|third|quarter|\w+th\b)", after)
    if word in _NOTATION or lower in NUMBER_WORDS:
        return False
    if follows_value and (lower in SCALES or lower in SUFFIX_WORDS or (is_unit(word) and lower != "in")):
        return False
    if lower in spellings.SHORT_WORDS or len(word) == 1:
        is_factor = re.search(r"(?:\d|[+=^] ?)$", before) or re.match(r" ?[+^]", after)
        return not (lower in spellings.WORDS_OR_PRODUCTS and is_factor)
    if len(word) <= 3:
        in_formula = re.search(r"(?:[\w$(*]|[-+/^=<>] *)$", before) or re.match(r"[(_]| *[-+*/^=<>]", after)
        return word.istitle() or not (in_formula or word.isupper())
    return lower == "cost" or not re.fullmatch(r"[a-z]?(?:sqrt|sin|cos|tan|log)[a-z]?|[^aeiouAEIOU]+|abc\w", word)


def _spans(sentence: str) -> list[_Span]:
    spans: list[_Span] = []
    lead: list[str] = []
    position = 0
    for word in (*_prose_words(sentence), None):
        raw = sentence[position : word.start() if word else len(sentence)]
        if lead and not spans and lead[0] in _SUBORDINATORS | _PREPOSITIONS and "(" not in raw:
            # Only the opening clause lies before the comma, as in "After 3 days, 31 remain".
            clause, comma, rest = raw.partition(", ")
            if comma and rest.strip(_EDGES):
                position, raw, lead = position + len(clause) + 2, rest, []
        core = raw.lstrip(_EDGES.replace(".", "") + "=≈)!").removeprefix(". ")
        start = position + len(raw) - len(core)
        core = core.rstrip(_EDGES + "(")
        if re.search(r"[^\W_]|[∞∅]", core):
            is_stated = _last_of(lead) in _COPULAS or bool(re.match(r"[\s*]*[:≈]", raw)) or "=" in raw
            spans.append(_Span(start, start + len(core), lead, is_stated))
            lead = []
        if word:
            lead.append(word[0].lower())
            position = word.end()
    return spans


def _last_of(lead: list[str], skipped: frozenset[str] = _FILLERS) -> str:
    return next((word for word in reversed(lead) if word not in skipped), "")


def _is_asserted(span: _Span) -> bool:
    """Not so in "it cannot be 31" or "it is the square of 31"."""
    is_operand = _last_of(span.lead, frozenset({"of"})) in _OPERATIONS and span.lead[-1] in ("of", "twice")
    return _last_of(span.lead, _FILLERS | {"be", "equal"}) not in _DENIALS and not is_operand


def _main_clause(sentence: str, spans: list[_Span]) -> list[_Span]:
    """Without the reasons, conditions and contrasts that follow a value."""
    for index, (previous, span) in enumerate(pairwise(spans), 1):
        lead = set(span.lead)
        if lead & {"wait", "actually", "sorry"} or span.lead[-2:] == ["i", "mean"]:
            span.is_stated = True
            return _main_clause(sentence, spans[index:])
        if lead & _HEDGES or _has_cases(sentence):
            continue
        in_brackets = "(" in sentence[previous.end : span.start]
        qualifies = span.lead[-1] in _CONTRASTS | _PREPOSITIONS or in_brackets or lead & _SUBORDINATORS
        is_late_clause = lead & _SUBORDINATORS and not _SUBORDINATORS.intersection(previous.lead[-2:])
        if (qualifies and previous.is_stated) or (is_late_clause and previous.lead and not span.is_stated):
            resumed = (k for k in range(index, len(spans)) if _RESUMPTIONS.intersection(spans[k].lead))
            return spans[:index] + spans[next(resumed, len(spans)) :]
    return spans


def _has_cases(sentence: str) -> bool:
    return sentence.count(" if ") > 1


def _joined(sentence: str, spans: list[_Span], question: Question, announced: bool) -> list[_Span]:
    """Merge the items of a list, and alternatives, into one span each."""
    merged = spans[:1]
    for span in spans[1:]:
        if _continues(merged[-1], span, sentence, question, announced):
            merged[-1].end = span.end
            merged[-1].start = _with_label(sentence, merged[-1].start) if span.is_stated else merged[-1].start
        else:
            merged.append(span)
    return merged


def _with_label(sentence: str, start: int) -> int:
    """Where the "width =" before a value begins, since parts are matched by name."""
    label = re.search(r"[A-Za-z]+\** ?(?:[=:]| is)[ *$]*$", sentence[max(0, start - 40) : start])
    return start - len(label[0]) if label else start


def _continues(previous: _Span, span: _Span, sentence: str, question: Question, announced: bool) -> bool:
    lead, gap = span.lead, sentence[previous.end : span.start]
    if (lead[-1] == "and" and len(lead) <= 3) or (previous.is_stated and _has_cases(sentence)):
        return True
    if len(lead) <= 7 and (_HEDGES.intersection(lead) or "otherwise" in lead):
        return True
    if lead == ["to"]:
        is_range = previous.is_stated or previous.lead[-2:] in (["from"], ["is", "from"])
        return is_range and "=" not in sentence[span.start : span.end]
    is_next_part = len(lead) <= (6 if span.is_stated else 2) and ("and" in lead or bool(re.search("[,;]", gap)))
    if not is_next_part or _RESUMPTIONS.intersection(lead):
        return False
    if announced and previous.is_stated and span.is_stated and (previous.lead or "=" in gap):
        return True
    return (previous.is_stated or announced) and question.asks_for_several


def without_markup(value: str) -> str:
    """Without the delimiters, quotes and emphasis around it."""
    value = _MARKUP.sub("", value).strip(" \t\n,;`")
    is_unopened = value.count(")") + value.count("]") > value.count("(") + value.count("[")
    if is_unopened and not re.match(r"[A-Ja-j]\)", value):
        value = value.removesuffix(")")
    value = value if value.endswith("..") else value.removesuffix(".")
    return value.strip("'‘’" if value[:1] in "'‘" else "*").strip()
