"""The answer of a reply that neither boxes nor announces one."""

import re

from mathmark.grading.find.found import Found
from mathmark.grading.find.spans import is_bare_value, value_in
from mathmark.grading.find.wording import sentences
from mathmark.grading.question import Question

_TAIL = 2_500
_MAX_SENTENCES = 6
_SHORT_REPLY = 200

_ASIDE = re.compile(
    r"\W*(?:(?:to |we can |you can |let(?:'s| me| us) |as a |quick |sanity )*(?:double[- ])?(?:check|verif|confirm)"
    r"|note\b|indeed\b|this (?:result|answer|solution|matches|agrees|confirms|makes sense|is (?:because|consistent))"
    r"|(?:i )?hope\b|let me know|feel free|if you\b|for (?:more|further)\b|see\b|that is because|because\b"
    r"|confidence\b|would you\b)",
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
_ALTERNATIVE = re.compile(r"(?:Or|Alternatively|It (?:could|might|may) also)\b")


def closing_answer(text: str, question: Question) -> Found | None:
    if is_bare_value(text):
        bare = text.strip("*`").removesuffix(".").strip() if not text.endswith("..") else text
        return Found(bare, bare) if bare else None
    closing = sentences(text[-_TAIL:])
    if not closing or _is_unfinished(text, closing):
        return None
    if len(closing) > 1 and _ALTERNATIVE.match(closing[-1]):
        closing[-2:] = [f"{closing[-2].rstrip('.')} or {closing[-1]}"]
    kept = [sentence for sentence in closing[-_MAX_SENTENCES:] if not _ASIDE.match(sentence)]
    if not kept or _GIVING_UP.search(kept[-1]) or _STILL_WORKING.match(kept[-1]) or kept[-1].endswith("?"):
        return None
    statement = sentences(text[:_SHORT_REPLY])[0] if _OPENING_VERDICT.match(text) else kept[-1]
    if len(closing) > 1 and "\n" in text[:_SHORT_REPLY] and is_bare_value(first := text.partition("\n")[0]):
        # The answer alone on the first line, then its explanation.
        if re.fullmatch(r"\W*[\d.,/]+\W*", first) and not first.rstrip().endswith((".", ")")):
            return Found(first.strip("*. "), first)
    for sentence in (statement, *reversed(kept[-2:])):
        if value := value_in(sentence, question):
            return Found(value, statement)
        if _OPENING_VERDICT.match(sentence) or re.search(
            r"\b(?:is|are)\b(?! (?:the|our|it|all|correct))", sentence
        ):
            break
    return Found(statement.strip("*_. "), statement)


def _is_unfinished(text: str, closing: list[str]) -> bool:
    """Whether the reply stops in mid-sentence or is going round in a loop."""
    tail = text[-_TAIL:]
    if _BREAKS_OFF.search(tail[-12:]) or (len(text) > _SHORT_REPLY and tail.count(tail[-40:]) > 3):
        return True
    return closing[-1].count("{") > closing[-1].count("}")
