"""The answer that a reply's closing sentences give, with no box and no answer line."""

import re

from mathmark.grading.find.found import Found
from mathmark.grading.find.prose import is_bare_value, without_markup
from mathmark.grading.find.spans import amount_of, in_words, stated_value
from mathmark.grading.find.stance import alternative, is_aside, is_remark
from mathmark.grading.find.wording import CONCLUSION, PART_LABEL, RETRACTION, VERDICT, plain, sentences
from mathmark.grading.patterns import any_of, lazy
from mathmark.grading.question import Question
from mathmark.grading.wanted import Kind
from mathmark.maths.tokens import MAX_CHARACTERS

_TAIL = 2_500
_MAX_SENTENCES = 6
_SHORT_REPLY = 200
# A reply of this length that ends on a word, with no full stop, was cut there.
_LONG_REPLY = 800

_DELIMITERS = (("\n\\[", "\\]"), ("\\(", "\\)"), ("\\begin{", "\\end{"))
_CHECKS = any_of("to, we can, you can, let's, let me, let us, as a, quick, sanity, double")
_COURTESIES = any_of(
    "note, indeed, hope, i hope, let me know, feel free, if you, for more, for further, see, confidence, would you, "
    "do you want, happy to, that is because, this is because, this result, this answer, this solution, this matches, "
    "this agrees, this confirms, this makes sense, this is consistent, this completes, this proves"
)
_AFTERWORD = lazy(rf"\W*(?:(?:{_CHECKS}[- ])*(?:check|verif|confirm)|{_COURTESIES})(?!.*\b(?:option|choice) )")
_PLANS = any_of("let, let's, suppose, assume, consider, try, we need, we must, we want, we will, i need, i will")
_STILL_WORKING = lazy(rf"\W*(?:(?:now|next|first|then|so|but),? )?{_PLANS}(?!.*(?:\d ?= ?\d|\b(?:so|get)\b))")
_UNABLE = any_of("cannot, can't, can not, don't, do not, am not able to, am unable to, are unable to")
_GIVING_UP = lazy(rf"\b(?:i|we) {_UNABLE} (?:\w+ly )?(?:know|solve|determine|work|answer|find|tell|help)|m not sure")
_BREAKS_OFF = lazy(r"(?:[-+=/^_({\[,:\\]|\b(?:the|of|is|and|to|we|that|by|with|[Ss]o)|[a-z\s]\.\.\.)$")
_CONCLUDES = lazy(rf"\W*{CONCLUSION}|.*\*\*[^*:]+\*\*(?!:)", re.IGNORECASE)
_OPENING_VALUE = lazy(r"[*$]*(?:-?\d+(?:[.,/]\d+)*|\(?[A-J](?:[.)] .{1,40}|\))?)[*$]*\n+\W*[A-Z][a-z]+")
_ASSIGNMENT = lazy(r"(?:\w+ )?\W*([a-z](?:_?\d)?) ?= ?[^=]{1,20}(?:, [a-z] ?= ?[^=]{1,20})*")
_SUBJECT = lazy(r"\bthe (?!answer|result|total|sum|value)([a-z]{4,}) is")
_ENDS_IN_BOLD = lazy(r"\b(?:[Ss]o|Thus|Therefore|Hence)\b.*\*\*[^*:]*\d[^*:]*\*\*\.$")
_COMMENT = lazy(r"(?:This|That) is ")
_RESERVES = lazy(any_of("but, however, no, not, never, cannot, impossible"), re.IGNORECASE)
_SAYS_SOMETHING = lazy(
    r"\b(?:is|are)\b(?! (?:the|our|it|all|correct))|\b(?:no|never|always|every|all|wins?|option|choice)\b"
)


def closing_answer(text: str, question: Question) -> Found | None:
    if len(text) <= MAX_CHARACTERS and is_bare_value(text):
        return Found(without_markup(text), without_markup(text))
    closing = sentences(text[-_TAIL:])
    if not closing or breaks_off(closing[-1]) or _loops(text) or _stops_in_a_formula(text):
        return None
    kept = _without_afterword(closing[-_MAX_SENTENCES:], question)
    if (VERDICT.match(text) or _OPENING_VALUE.match(text)) and not RETRACTION.search(text, 4):
        # The answer comes first, and its reasons follow.
        kept = [*kept[-1:], closing[0]] if len(text) < _TAIL else kept
    last = plain(kept[-1]) if kept else "?"
    if last.endswith("?") or _GIVING_UP.search(last) or _STILL_WORKING.match(last):
        return None
    if len(text) > _LONG_REPLY and text[-1].isalpha() and len(last.split()) > 4 and not re.search(r"[\d=]", last):
        return None
    found = _last_assertion(kept, question)
    is_whole_reply = found.text == text.strip("*$") and len(text.split()) <= 5
    return found._replace(is_stated=is_whole_reply)


def concludes(sentence: str) -> bool:
    """Whether it opens with "thus" or the like, or sets something in bold."""
    return _CONCLUDES.match(sentence) is not None


def breaks_off(sentence: str) -> bool:
    return bool(_BREAKS_OFF.search(sentence[-12:])) or sentence.count("{") > sentence.count("}")


def _last_assertion(kept: list[str], question: Question) -> Found:
    statement = kept[-1]
    is_bare = is_bare_value(statement)
    found = None if is_bare else stated_value(statement, question)
    if found and not found.doubt and concludes(statement):
        return found
    earlier = [value for sentence in kept[-2:-4:-1] if (value := stated_value(sentence, question))]
    rivals = [value.text for value in earlier]
    if is_bare:
        is_working = "=" in statement and not re.search(r"= ?[-$\d.,/]+\W*$", statement)
        doubt = "the last line may be only working" if is_working and "**" not in statement else ""
        return Found(without_markup(statement), statement).beside(*rivals, doubt=doubt)
    is_answer = concludes(statement) or VERDICT.match(statement) or question.wants(Kind.IN_WORDS)
    if earlier and not is_answer:
        # A comment may follow the answer.
        is_new = (
            found and found.is_stated and re.search(r"\d", found.text) and amount_of(found.text) not in question.numbers
        )
        is_reserved = RETRACTION.search(statement) or _RESERVES.search(statement)
        is_marked = "**" in earlier[0].statement and not (is_new or is_reserved)
        ends_in_bold = _ENDS_IN_BOLD.search(earlier[0].statement) and not is_reserved
        is_before = found and not found.is_stated and ("=" not in found.text or concludes(earlier[0].statement))
        subjects = [_SUBJECT.findall(each.lower()) for each in (earlier[0].statement, statement)]
        is_before = is_before or (
            all(subjects) and subjects[0][-1] in question.request and subjects[1][-1] not in question.words
        )
        says_nothing = not (found or _SAYS_SOMETHING.search(statement.lower()))
        is_comment = _COMMENT.match(statement) and not (is_new or _RESERVES.search(statement))
        if is_marked or ends_in_bold or is_before or says_nothing or is_comment:
            is_settled = is_marked or (is_comment and not (found or is_reserved) and earlier[0].is_stated)
            doubt = "" if is_settled else "the reply goes on after this value"
            return earlier[0].beside(found.text if found else statement, *rivals, doubt=doubt)
    if found:
        return found.beside(
            *rivals, doubt="its sentence only supposes" if is_remark(plain(statement), question) else ""
        )
    return in_words(statement).beside(*rivals)


def _without_afterword(closing: list[str], question: Question) -> list[str]:
    """The last sentences that matter, joined where they offer an alternative or name another unknown."""
    kept: list[str] = []
    for sentence in closing:
        words, names = plain(sentence), [_ASSIGNMENT.fullmatch(line) for line in (*kept[-1:], sentence)]
        is_next_part = bool(kept) and kept[-1].startswith("(a)") and PART_LABEL.match(sentence)
        if kept and (other := alternative(sentence, 0, 0, question)):
            kept[-1] = f"{kept[-1].rstrip('.')} or {other}"
        elif (
            kept
            and question.asks_for_several
            and (is_next_part or (names[0] and names[1] and names[0][1] != names[1][1]))
        ):
            kept[-1] = f"{kept[-1].rstrip('.')}, {sentence}"
        elif kept and (is_aside(words) or ((concludes(kept[-1]) or "answer" in words) and is_remark(words, question))):
            continue
        elif not _AFTERWORD.match(words):
            kept.append(sentence)
    return kept


def _stops_in_a_formula(text: str) -> bool:
    line = text[-_TAIL:].rpartition("\n")[2]
    opens = line.count("$$") == 1 and line.lstrip().startswith("$$") and not line.endswith("$$")
    opens |= len(text) > _SHORT_REPLY and line.count("$") % 2 == 1 and bool(re.search(r"\$[A-Za-z\\(=|][^$]*$", line))
    return opens or any(text.rfind(left) > max(text.rfind(right), len(text) - _TAIL, -1) for left, right in _DELIMITERS)


def _loops(text: str) -> bool:
    return len(text) > _SHORT_REPLY and text[-_TAIL:].count(text[-40:]) > 3
