"""Pick out the value that a sentence states."""

import re
from dataclasses import dataclass
from itertools import pairwise

from mathmark.grading.find.found import Found
from mathmark.grading.find.prose import EDGES, MAX_SENTENCE, prose_words, without_markup
from mathmark.grading.find.wording import REJECTION, VERDICT
from mathmark.grading.patterns import lazy
from mathmark.grading.question import Question
from mathmark.grading.read.asides import CHANGES_MEANING
from mathmark.grading.verbal import NUMBER_WORDS
from mathmark.grading.wanted import Kind
from mathmark.maths.spellings import GREEK_NAMES, words

_COPULAS = words(
    "is are was were be equals equal get gets got gives giving obtain yields becomes it's that's comes "
    "leaves leaving makes totals"
)
_FILLERS = words(
    "approximately about roughly exactly around nearly just only simply therefore thus then indeed "
    "to a an the total of either actually really still now also given by"
)
_SUBORDINATORS = words(
    "because since when if where which that as after assuming given whereas though although including compared versus"
)
_HEDGES = words("or maybe perhaps possibly could might alternatively")
_CONTRASTS = words("not than of")
_PREPOSITIONS = words("at for in with on from by per")
_DENIALS = words("not cannot can't isn't aren't wasn't never than except")
_OPERATIONS = words("square cube half twice double triple reciprocal opposite multiple multiples factor power")
_RESUMPTIONS = words("so therefore thus hence then or otherwise implies means gives follows obtain get leaving")
_CONCLUSIONS = words("so therefore thus hence")
_CONDITIONS = words("if since because when after")
_CLAUSE_END = lazy(r"(?:\[[^\[\]()]*[\])]|\\\{[^{}]*\\\}|[^(),:]|\([^()]*\)|[,:](?!\$? ))*+(?:,\$? |(?=:))")
# What stands before the formula in "so we replace x: y = 2" belongs to the words.
_END_OF_A_CLAUSE = lazy(r"^\$?[a-z\d/]{1,4}\$?:\s+(?=.*=)")
_RESTRICTIONS = words("odd even prime primes no multiples")
_OUTCOMES = words("wins loses impossible exist diverges")
_FALL_AFTER = lazy(r"[*$ ]+(decrease|decline|reduction|drop|loss|deficit)\b")
_FALL_BEFORE = lazy(r"\b(decrease|decline|reduction|drop|loss|deficit)[ds]? (?:of|by) \W{0,3}$")
_SECOND_THOUGHTS = words("wait actually sorry mean")
# A label such as "**Step 3:**" marks no answer.
_BOLD = lazy(r"\*\*(?=\S)[^\n]*?(?<=[^\s:])\*\*(?!:)")
_BOLD_PHRASE = lazy(
    r"\b(?:(?:is|are|we)(?: an?)?|(?i:so|thus|therefore|hence),?|exactly when) "
    r"\*\*([A-Za-z][-A-Za-z, ]+[a-z])\.?\*\*(?! ?(?:or|is|are)\b| ?[=:\d$])"
)
_THAN = lazy(r" (?:more|less|fewer) than")
_NEXT_WORD = lazy(r"[*$]* (?:or |at )?([a-z]+)")
_LEFT_SIDE = lazy(r"(?![-−(\d]|\\.?frac|\\sqrt)[^=]+=")
_OWN_VERB = lazy(r"[*$]* (?:(?!which|that)[a-z]+ )?(?:is|are)\b")
_CLOSEST_OPTION = lazy(r"\bclosest\b[a-z *]{1,30}(\([A-J]\)|[A-J]\b)")


@dataclass
class _Span:
    """A stretch of mathematics, with the prose words that lead up to it."""

    start: int
    end: int
    lead: list[str]
    is_stated: bool

    def overlaps(self, places: list[tuple[int, int]]) -> bool:
        return any(start < self.end and self.start < end for start, end in places)


def opens_with_value(sentence: str) -> bool:
    spans = _spans(sentence[:MAX_SENTENCE])
    return bool(spans) and _FILLERS.issuperset(spans[0].lead)


def in_words(sentence: str) -> Found:
    return Found(sentence.replace("**", "").strip("*_. "), sentence)


def stated_value(sentence: str, question: Question, *, announced: bool = False) -> Found | None:
    """What a sentence asserts, with its other values as rivals. An `announced` sentence follows "the answer is".

    It is not `is_stated` where the value is only a circumstance, or repeats a number of the question.
    """
    if len(sentence) > MAX_SENTENCE:
        return Found(sentence, sentence) if announced else None
    if option := _CLOSEST_OPTION.search(sentence):
        return Found(option[1], option[1])
    every = written = _spans(sentence, skip_opening_clause=True) or _spans(sentence)
    if every and announced and _FILLERS.issuperset(every[0].lead):
        every[0].is_stated = True
    every = [span for span in every if _is_asserted(span) and not REJECTION.match(sentence, span.end)]
    if question.words.isdisjoint(("more", "less", "fewer")):
        every = [span for span in every if not _THAN.match(sentence, span.end)] or every
    marks = [mark.span() for mark in _BOLD.finditer(sentence)] if "**" in sentence else []
    if (phrase := marks and _BOLD_PHRASE.search(sentence)) and len(marks) == 1 and not announced:
        return Found(phrase[1], sentence)
    is_marked = any(span.overlaps(marks) for span in every) and not any(
        _SECOND_THOUGHTS & {*span.lead} for span in every
    )
    spans = _joined(sentence, every if is_marked else _main_clause(sentence, every), question, announced)
    bold = [span for span in spans if span.overlaps(marks)]
    numerical = [span for span in spans if re.search(r"[\d\\π]", sentence[span.start : span.end])]
    new = [span for span in numerical if amount_of(sentence[span.start : span.end]) not in question.numbers]
    spelled = [span for span in spans if NUMBER_WORDS.keys() & sentence[span.start : span.end].lower().split()]
    # What follows the last "so" is the conclusion, if it has a value of its own.
    turn = max((span.start for span in spans if _CONCLUSIONS.intersection(span.lead)), default=0)
    concluded = [span for span in new if span.start >= turn > 0 and not _PREPOSITIONS.intersection(span.lead[-2:])]
    stated = [span for span in spans if span.is_stated and (span.start >= turn or not concluded)]
    if not (candidates := bold or stated or concluded or new or numerical or spelled):
        return None
    chosen = candidates[-1]
    value = without_markup(sentence[chosen.start : chosen.end])
    if not bold and _is_only_mentioned(value, chosen, sentence, question):
        return in_words(sentence).beside(value)
    if re.fullmatch(r"[\d,.]+\**!", value) and sentence.endswith("!") and not question.wants(Kind.FACTORIAL):
        value = value.rstrip("*!")
    if sign := _FALL_AFTER.match(sentence, chosen.end) or _FALL_BEFORE.search(sentence, 0, chosen.start):
        value = f"{value} {sign[1]}" if re.fullmatch(r"[\d.,$%\\ ]+", value) else value
    is_conclusion = chosen.is_stated and not _RESUMPTIONS.isdisjoint(chosen.lead)
    has_later = not bold and any(span.start > chosen.start for span in new)
    doubt = "its sentence has other values" if has_later or (len(candidates) > 1 and not is_conclusion) else ""
    others = [sentence[span.start : span.end] for span in every if not chosen.start <= span.start < chosen.end]
    is_circumstance = "=" in value and _last_of(chosen.lead) in _CONDITIONS | _PREPOSITIONS
    is_passing = not (announced or bold) and (is_circumstance or not (chosen.is_stated or chosen in new or spelled))
    rivals = (without_markup(other) for other in others if not (numerical and other.isalpha() and len(other) > 1))
    leftovers = _leftovers(sentence, written, chosen, question)
    return Found(value, sentence, is_stated=not is_passing, leftovers=leftovers).beside(*rivals, doubt=doubt)


def _leftovers(sentence: str, spans: list[_Span], chosen: _Span, question: Question) -> tuple[str, ...]:
    """The chosen value with any word beside it that changes its meaning, and the new values after it.

    What comes before it is working. Another letter's equation, or a later clause's subject, is about something else.
    """
    openers = [span for span in spans[1:] if span.start <= chosen.start and span.lead not in (["and"], ["or"])]
    first, after = (openers or spans[:1])[-1], _NEXT_WORD.match(sentence, chosen.end)
    changing = CHANGES_MEANING - question.words - {"all", "any", "every"}
    left = [sentence[chosen.start : after.end()]] if after and after[1] in changing else []
    if _last_of(first.lead) in changing:
        left.append(" ".join([*first.lead[-4:], sentence[first.start : chosen.end]]))
    for span in (span for span in spans if span.start >= chosen.end and _is_asserted(span)):
        value = without_markup(sentence[span.start : span.end])
        is_new = (span.is_stated or re.search(r"\d", value)) and amount_of(value) not in question.numbers
        name = _LEFT_SIDE.match(value)
        is_other = (name and name[0] not in sentence[chosen.start : chosen.end]) or _OWN_VERB.match(sentence, span.end)
        is_complement = _last_of(span.lead) in _COPULAS
        if (is_complement and span.lead[0] in ("which", "that")) or (is_new and (is_complement or not is_other)):
            left.append(sentence[chosen.start : span.end] if re.search(r"[<>≤≥]|\\[gl]e", value) else value)
    return tuple(dict.fromkeys(map(without_markup, left)))


def amount_of(span: str) -> str:
    """The 2 of "2 weeks"."""
    return re.sub(r"^\$|(?:[$%]| [A-Za-z]+)$", "", span)


def _is_only_mentioned(value: str, span: _Span, sentence: str, question: Question) -> bool:
    """Whether the words are the answer, as in "no such n exists", "all odd n > 1" and "Ben wins in 3 moves"."""
    after = re.findall(r"[a-z]+", sentence[span.end : span.end + 40].lower())
    if after[:1] in (["and"], ["or"]) and not (_RESTRICTIONS | {"all", "every", "any"}).isdisjoint(after[1:2]):
        return True
    is_complement = _last_of(span.lead) in _COPULAS | _RESUMPTIONS or (_FILLERS - {"by"}).issuperset(span.lead)
    if re.fullmatch(r"[a-z]", value) or value[1:] in GREEK_NAMES - {"pi"}:
        return not is_complement or not (_COPULAS | _RESTRICTIONS | {"must"}).isdisjoint(after[:1])
    if is_complement or question.wants(Kind.COUNT):
        return False
    is_restricted = not _RESTRICTIONS.isdisjoint(span.lead[-4:]) and re.search(r"\b[a-z]\b|[<>≤≥]|than", value)
    is_circumstance = span.lead[-1] in _CONDITIONS | _PREPOSITIONS and not _OUTCOMES.isdisjoint(span.lead)
    is_verdict = VERDICT.match(sentence) and not question.is_known
    return bool(is_restricted or is_circumstance or is_verdict or question.wants(Kind.IN_WORDS))


def _spans(sentence: str, *, skip_opening_clause: bool = False) -> list[_Span]:
    spans: list[_Span] = []
    lead: list[str] = []
    position = 0
    in_opening_clause = skip_opening_clause and sentence.partition(" ")[0].lower() in _CONDITIONS | _PREPOSITIONS
    for word in (*prose_words(sentence), None):
        raw = sentence[position : word.start() if word else len(sentence)]
        if in_opening_clause and (comma := _CLAUSE_END.match(raw)):
            # The answer is not in the clause before this comma, as in "After 3 days, 31 remain".
            in_opening_clause = False
            position, raw, lead, spans = position + comma.end(), raw[comma.end() :], [], []
        core = raw.lstrip(EDGES.replace(".", "") + "=≈)!").removeprefix(". ")
        core = _END_OF_A_CLAUSE.sub("", core) if _last_of(lead) not in _COPULAS | {""} else core
        start = position + len(raw) - len(core)
        core = core.rstrip(EDGES + "(")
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
        if lead & (_SECOND_THOUGHTS - {"mean"}) or span.lead[-2:] == ["i", "mean"]:
            span.is_stated = True
            return _main_clause(sentence, spans[index:])
        if lead & _HEDGES or _has_cases(sentence) or _CONDITIONS.intersection(previous.lead):
            continue
        is_clause = bool(lead & _SUBORDINATORS) or "(" in sentence[previous.end : span.start]
        is_phrase = span.lead[-1] in _CONTRASTS | _PREPOSITIONS or span.lead[0] == "for"
        rest = spans[index:]
        if previous.is_stated and (is_clause or is_phrase):
            resumed = (k for k, later in enumerate(rest) if _resumes(later, previous))
            return spans[:index] + rest[next(resumed, len(rest)) :]
        if is_clause and previous.lead and not any(later.is_stated for later in rest):
            return spans[:index]
    return spans


def _resumes(span: _Span, stated: _Span) -> bool:
    """Whether the sentence goes on to a further conclusion, or only now reaches its main verb."""
    has_own_verb = _last_of(span.lead) in _COPULAS and not _SUBORDINATORS.intersection(span.lead)
    was_only_an_equation = bool(stated.lead) and _last_of(stated.lead) not in _COPULAS | _RESUMPTIONS | {""}
    return bool(_RESUMPTIONS.intersection(span.lead)) or (has_own_verb and was_only_an_equation)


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
    texts = [sentence[part.start : part.end] for part in (previous, span)]
    subjects = {text.partition("=")[0].strip() for text in texts if "=" in text}
    is_next_step = "=" in texts[1] and (len(subjects) > 1 or "=" not in texts[0]) and "or" not in lead
    is_next_step = is_next_step and question.is_known and not question.asks_for_several
    is_in_bold = "**" not in gap and sentence.count("**", 0, span.start) % 2 == 1
    if is_next_step and not (announced or is_in_bold):
        return False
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
