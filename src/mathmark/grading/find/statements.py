"""Answers that a reply announces: "Answer: 5", "the answer is 5", "#### 5", or a correction of one."""

import re
from collections import deque

from mathmark.grading.find.found import Found
from mathmark.grading.find.prose import is_bare_value
from mathmark.grading.find.spans import in_words, opens_with_value, stated_value
from mathmark.grading.find.stance import alternative, is_remark, lead_in, sentence_around
from mathmark.grading.find.wording import PART_LABEL, PLACEHOLDER, RETRACTION, VERDICT, sentences
from mathmark.grading.patterns import any_of, lazy
from mathmark.grading.question import Question

_MAX_STATEMENTS = 12
_MAX_AFTERWORD = 60
_MAX_LENGTH = 2_500

_CUE = lazy(r"nswer|NSWER|####|\nA:|\nAns\b|orrect (?:[Oo]ption|[Cc]hoice)|inal [Rr]esult")
_ANNOUNCEMENT = lazy(
    r"""(?P<mark> \#{4,} | \nA:(?=[^\n]*\Z) | \nAns\b\.? )
    | (?:nswers?|orrect[ ]\w+|inal[ ]\w+)
      (?:[ ](?:to|for)[ ](?:the|this|your|our)[ ](?:\w+[ ])?(?:question|problem))? (?:[ ]\([^()\n]{1,30}\))?
      [*_} ]{0,6} (?: (?P<label>[:=→]|\.(?=\*\*|\})|[-–—][ ]|(?=\n))
                    | (?:,[ ]\w+,[ ])? (?:is|are|\w+(?:[ ]to)?[ ]be|remains)\b )""",
    re.IGNORECASE | re.VERBOSE,
)
_HEADING = lazy(r"(?:^|[.:!] )[\W\d]*(?:(?:the|my|final|correct|short|exact) )*[acf]$")
_UNCOMMITTED = lazy(
    any_of(
        r"if, whether, suppose, assum\w*, unless, not, check, verify, ensure, this, that, wrong, incorrect, previous"
    )
    + r"(?: that)?(?: the| our| my)?(?: final)? [acf]$|\b(?:earlier|first|your) a$"
)
_FILLERS = lazy(r"(?:[\s:：]|[*_}]+(?=[\s:])|(?:therefore|thus|indeed|then|simply|just|still)\b,?)*", re.I)
_ABOUT_THE_ANSWER = lazy(
    any_of("not, in, consistent, reasonable, valid, unique, given, expressed, rounded, based, verified, confirmed, as")
    + r"|(?:the same|independent|obtained|supposed|expected|wrong|incorrect|an? \w+ \w+ \w+)\b|(?:correct|right)\W*$"
)
_NEXT_PART = lazy(r"\W*(?:(?:part )?\(?(?:[b-h]|ii+|iv)\)|part \w\b|[2-9][.)] )", re.IGNORECASE)
_NEW_VALUE = lazy(
    r"\b(?:(?:it|that|this|result|total) (?:should|must) (?:be|have been)|(?:is|it's|that's) (?:actually|really)"
    r"|actually,? it(?:'s| is)|(?:correct|right) \w+ is|I meant?|make that|correction:)",
    re.IGNORECASE,
)


def last_statement(text: str, question: Question, start: int = 0) -> Found | None:
    """The last answer that is announced after `start` and is no remark on an earlier one, with its other parts."""
    cues = reversed(deque(_CUE.finditer(text, start), _MAX_STATEMENTS))
    announcements = filter(None, (_ANNOUNCEMENT.match(text, cue.start()) for cue in cues))
    statements = filter(None, (_announced(text, announcement, question) for announcement in announcements))
    found = next(statements, None)
    while found:
        is_conditional = is_remark(sentence_around(text, found.start, found.start), question, after_answer=True)
        earlier = next(statements, None) if is_conditional or question.asks_for_several else None
        if earlier and PART_LABEL.search(gap := text[earlier.end : found.start]) and "inal" not in gap:
            both = f"{earlier.text}, {found.text}"
            found = found._replace(text=both, statement=both, start=earlier.start).beside(found.text)
        elif earlier and is_conditional:
            found = earlier.beside(found.text)
        else:
            break
    return found


def correction(text: str, question: Question, earlier: Found) -> Found | None:
    """A value given in prose after the reply takes back its stated answer."""
    rest = text[earlier.end :][-_MAX_LENGTH:]
    retraction = RETRACTION.search(rest)
    cues = list(_NEW_VALUE.finditer(rest, retraction.start())) if retraction else []
    if not cues:
        return None
    statement = next(iter(_sentences_from(rest, cues[-1].end())), "")
    found = stated_value(statement, question, announced=True) if opens_with_value(statement) else None
    return found and found._replace(start=len(text), end=len(text))


def _announced(text: str, announcement: re.Match[str], question: Question) -> Found | None:
    start, lead = announcement.end(), lead_in(text, announcement.start())
    is_label = bool(announcement["mark"] or (announcement["label"] is not None and _HEADING.search(lead)))
    if not is_label and (announcement["label"] in ("", ".") or _UNCOMMITTED.search(lead)):
        return None
    statement, *rest = _sentences_from(text, start) or [""]
    is_plain = opens_with_value(statement)
    if PLACEHOLDER.fullmatch(statement) or (not is_label and _ABOUT_THE_ANSWER.match(statement) and not is_plain):
        return None
    # Four hashes also make a Markdown heading, and some replies put "Answer:" at the head of their whole solution.
    is_heading = re.match(r"\**\d+[.):]", statement) or not is_plain or len(re.findall(r"[A-Za-z]{3,}", statement)) > 2
    goes_on = sum(map(len, rest))
    heads_working = (start < 20 and len(statement.split()) > 4) or sum(later.count("=") for later in rest) > 3
    is_passing = heads_working if is_label else len(statement.split()) > 2 and goes_on > _MAX_AFTERWORD
    if goes_on and (
        is_heading if "#" in announcement[0] else is_passing and not (is_plain or VERDICT.match(statement))
    ):
        return None
    has_parts = re.match(r"\W*(?:(?i:part )?\(?[ai1]\)|1\. )", statement)
    while rest and (
        _NEXT_PART.match(rest[0]) if has_parts else ("=" in statement and "=" in rest[0] and is_bare_value(rest[0]))
    ):
        statement = statement.rstrip(".") + (" " if rest[0].startswith("=") else ", ") + rest.pop(0)
    statement = re.sub(r"(^|, )\d\. ", r"\1", statement) if statement.startswith("1. ") else statement
    found = stated_value(statement, question, announced=True) or in_words(statement)
    if rest and (other := alternative(rest[0], 0, 0, question)):
        found = found._replace(text=f"{found.text} or {other}", statement=f"{statement.rstrip('.')} or {other}")
    later = [] if is_plain else [stated_value(sentence, question) for sentence in rest[-2:]]
    end = min(len(text), start + len(statement))
    return found._replace(start=start, end=end).beside(*(each.text for each in later if each))


def _sentences_from(text: str, start: int) -> list[str]:
    fillers = _FILLERS.match(text, start)
    start = fillers.end() if fillers else start
    rest = text[start : start + _MAX_LENGTH]
    if "\n" not in rest and start + _MAX_LENGTH < len(text) and not re.search(r"[a-z]{3} [a-z]{2}", rest):
        return [text[start:].partition("\n")[0]]
    is_list = re.match(r"[-*•] .*\n\s*[-*•] ", rest)
    return [sentence.removeprefix(": ") for sentence in sentences(f":\n{rest}" if is_list else rest)]
