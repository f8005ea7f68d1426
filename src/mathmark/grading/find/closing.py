"""The answer of a reply that neither boxes nor announces one."""

import re

from mathmark.grading.find.found import Found
from mathmark.grading.find.prose import is_bare_value, without_markup
from mathmark.grading.find.spans import pick_value
from mathmark.grading.find.wording import RETRACTION, sentences
from mathmark.grading.question import Question
from mathmark.maths.tokens import MAX_CHARACTERS

_TAIL = 2_500
_MAX_SENTENCES = 6
_SHORT_REPLY = 200
# A reply of this length that ends on a word, with no full stop, was cut there.
_LONG_REPLY = 800

_DELIMITERS = (("\n\\[", "\\]"), ("\\(", "\\)"), ("\\begin{", "\\end{"))

_ASIDE = re.compile(
    r"\W*(?:(?:to |we can |you can |let(?:'s| me| us) |as a |quick |sanity |double[- ])*(?:check|verif|confirm)"
    r"|this (?:result|answer|solution|matches|agrees|confirms|makes sense|is (?:because|consistent))"
    r"|(?:note|indeed|(?:i )?hope|let me know|feel free|if you|for more|for further|see|confidence"
    r"|that is because|would you)\b)",
    re.IGNORECASE,
)
_STILL_WORKING = re.compile(
    r"\W*(?:(?:now|next|first|then|so|but),? )?(?:let(?:'s| me| us)?\b|suppose|assume|consider|try\b"
    r"|(?:we|i) (?:need|must|want|will|should)\b)",
    re.IGNORECASE,
)
_GIVING_UP = re.compile(
    r"\b(?:I|we) (?:cannot|can't|can not|don't|do not|am (?:not able|unable)|are unable) "
    r"(?:to )?(?:know|solve|determine|work|answer|find|tell|help)|\bI(?:'m| am) not sure",
    re.IGNORECASE,
)
_BREAKS_OFF = re.compile(r"(?:[-+=/^_({\[,:\\]|\b(?:the|of|is|and|to|we|that|by|with)|[a-z\s]\.\.\.)$")
_OPENING_VERDICT = re.compile(r"\W*(?:yes|no|true|false)\**(?:[,.!:;]| [-–—]|\s*\n)", re.IGNORECASE)
_OPENING_NUMBER = re.compile(r"[*$]*(-?\d+(?:[.,/]\d+)*)[*$]*\n+\W*[A-Z][a-z]+")
_ASSIGNMENT = re.compile(r"(?:\w+ )?\W*([a-z](?:_?\d)?) ?= ?[^=]{1,20}(?:, [a-z] ?= ?[^=]{1,20})*")
_SAYS_SOMETHING = re.compile(r"\b(?:is|are)\b(?! (?:the|our|it|all|correct))")
_ENDS_IN_A_NUMBER = re.compile(r"= ?[-$\d.,/]+\W*$")
_ALTERNATIVE = re.compile(r"(?:Or|Alternatively|It (?:could|might|may) also)\b")


def closing_answer(text: str, question: Question) -> Found | None:
    if len(text) <= MAX_CHARACTERS and is_bare_value(text):
        bare = without_markup(text)
        return Found(bare, bare)
    closing = sentences(text[-_TAIL:])
    if not closing or breaks_off(closing[-1]) or _loops(text) or _stops_in_a_formula(text):
        return None
    if (opening := _OPENING_NUMBER.match(text)) and len(text) < _TAIL and not RETRACTION.search(text):
        return Found(opening[1], opening[1], is_stated=False)
    kept = _without_asides(closing, question)
    if not kept or _GIVING_UP.search(kept[-1]) or _is_still_working(kept[-1]) or kept[-1].endswith("?"):
        return None
    opens_with_verdict = _OPENING_VERDICT.match(text) and not RETRACTION.search(text, 4)
    statement = sentences(text[:_SHORT_REPLY])[0] if opens_with_verdict else kept[-1]
    if is_bare_value(statement):
        # A last line of working may be no more than that.
        is_working = "=" in statement and len(kept) > 1 and not _ENDS_IN_A_NUMBER.search(statement)
        return Found(
            without_markup(statement),
            statement,
            is_stated=False,
            doubt="the final answer was picked out of a sentence with other values" if is_working else "",
        )
    for sentence in (statement, *kept[-2:-1]):
        value, is_guess = pick_value(sentence, question)
        if value:
            return Found(
                value,
                statement,
                is_stated=False,
                doubt="the final answer was picked out of a sentence with other values"
                if is_guess or sentence != statement
                else "",
            )
        if opens_with_verdict or _SAYS_SOMETHING.search(sentence):
            break
    if len(text) > _LONG_REPLY and statement[-1].isalpha() and len(statement.split()) > 4:
        return None
    return Found(statement.strip("*_. "), statement, is_stated=False)


def _without_asides(closing: list[str], question: Question) -> list[str]:
    """The last sentences that matter, joined where they offer an alternative or name another unknown."""
    kept: list[str] = []
    for sentence in closing[-_MAX_SENTENCES:]:
        names = [_ASSIGNMENT.fullmatch(line) for line in (*kept[-1:], sentence)]
        if kept and _ALTERNATIVE.match(sentence):
            kept[-1] = f"{kept[-1].rstrip('.')} or {sentence}"
        elif kept and names[0] and names[1] and names[0][1] != names[1][1] and question.asks_for_several:
            kept[-1] = f"{kept[-1].rstrip('.')}, {sentence}"
        elif not _ASIDE.match(sentence):
            kept.append(sentence)
    return kept


def _is_still_working(sentence: str) -> bool:
    return bool(_STILL_WORKING.match(sentence)) and not re.search(r"\d ?= ?\$?\d|\b(?:so|get)\b", sentence[4:])


def breaks_off(sentence: str) -> bool:
    return bool(_BREAKS_OFF.search(sentence[-12:])) or sentence.count("{") > sentence.count("}")


def _stops_in_a_formula(text: str) -> bool:
    line = text[-_TAIL:].rpartition("\n")[2]
    opens = line.count("$$") == 1 and line.lstrip().startswith("$$") and not line.endswith("$$")
    opens |= (
        len(text) > _SHORT_REPLY and re.search(r"\$[A-Za-z\\(=|][^$]*$", line) is not None and line.count("$") % 2 == 1
    )
    return opens or any(
        text.rfind(opener) > max(text.rfind(closer), len(text) - _TAIL, -1) for opener, closer in _DELIMITERS
    )


def _loops(text: str) -> bool:
    return len(text) > _SHORT_REPLY and text[-_TAIL:].count(text[-40:]) > 3
