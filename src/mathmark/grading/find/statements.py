"""Answers that a reply announces: "Answer: 5", "the answer is 5", "#### 5", or a correction of one."""

import re
from collections import deque
from collections.abc import Iterator

from mathmark.grading.find.found import Found
from mathmark.grading.find.spans import opens_with_value, pick_value, value_in
from mathmark.grading.find.wording import RETRACTION, sentences
from mathmark.grading.question import Question

_MAX_STATEMENTS = 12
_MAX_AFTERWORD = 60
_MAX_LENGTH = 2_500

_CUE = re.compile(r"nswer|NSWER|####|\nA:|\nAns\b")
_ANNOUNCEMENT = re.compile(
    r"nswers?(?: (?:to|for) (?:the|this|your|our) (?:\w+ )?(?:question|problem))?(?: \([^()\n]{1,30}\))?"
    r"[*_} ]{0,6}(?:(?P<label>[:：=]|[-–—] |(?=\n))"
    r"|(?:, \w+, )?(?:is|are|(?:would|will|should|must|has to) be|remains)\b)"
    r"|(?P<mark>####+|\nA:(?=[^\n]*\Z)|\nAns\b\.?)",
    re.IGNORECASE,
)
_HEADING = re.compile(r"(?:^|\n|[.!] )[\W\d]*(?:\\text\w*\{)?(?:(?:the|my|final|correct|short) )*a$", re.IGNORECASE)
_UNCOMMITTED = re.compile(
    r"\b(?:if|whether|suppose|assum\w+|unless|not|check|verify|ensure|this|that|wrong|incorrect|previous"
    r"|earlier|first|your)(?: that)?(?: the| our| my)?(?: final)? a$",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(r"(?:[\s:：]|[*_}]+(?=[\s:])|(?:therefore|thus|indeed|then|simply|just|still)\b,?)*", re.I)
_ABOUT_THE_ANSWER = re.compile(
    r"(?:not|in|an?|correct(?=\W*$)|right(?=\W*$)|consistent|reasonable|valid|unique|given|expressed|rounded"
    r"|based|verified|confirmed|as|the same|independent|obtained|supposed|expected|wrong|incorrect) ?\b",
)
_APPROXIMATION = re.compile(r"\b(?:approximately|about|roughly)\b|≈|\\approx")
_NEW_VALUE = re.compile(
    r"\b(?:(?:it|that|this|result|total) (?:should|must) (?:be|have been)"
    r"|(?:is|it's|that's) (?:actually|really)|actually,? it(?:'s| is)|(?:correct|right) \w+ is"
    r"|I meant?|make that|correction:)",
    re.IGNORECASE,
)


def last_statement(text: str, question: Question, after: Found | None) -> Found | None:
    """The last announced answer. To overrule a box that it comes `after`, it must be a plain value."""
    for announcement, is_label in _announcements(text, after.end if after else 0):
        statement = _statement(text, announcement.end())
        if not statement or (not is_label and _ABOUT_THE_ANSWER.match(statement) and not _names_a_kind(statement)):
            continue
        value, is_guess = pick_value(statement, question, announced=True)
        found = Found(
            value or statement.strip("*_. "),
            statement,
            announcement.end(),
            doubt="the final answer was picked out of a sentence with other values" if is_guess else "",
        )
        is_plain = opens_with_value(statement)
        if announcement[0].startswith("#") and not _is_hash_answer(text, found, is_plain):
            continue
        if after and (_APPROXIMATION.search(statement) or not (is_plain or _is_short_label(statement, is_label))):
            continue
        if announcement.groupdict()["label"] is not None and _opens_the_working(text, found, is_plain):
            continue
        is_last_word = len(text) - found.end < len(statement) + _MAX_AFTERWORD
        if is_plain or is_label or is_last_word or len(statement.split()) <= 2:
            return found
    return None


def correction(text: str, question: Question, earlier: Found) -> Found | None:
    """A value given in prose after the reply takes back its stated answer."""
    rest = text[earlier.end :][-_MAX_LENGTH:]
    retraction = RETRACTION.search(rest)
    cues = list(_NEW_VALUE.finditer(rest, retraction.start())) if retraction else []
    statement = _statement(rest, cues[-1].end()) if cues else ""
    if opens_with_value(statement) and (value := value_in(statement, question, announced=True)):
        return Found(value, statement, len(text))
    return None


def _announcements(text: str, start: int) -> Iterator[tuple[re.Match[str], bool]]:
    """From the last backwards, each with whether it is a label rather than part of a sentence."""
    for cue in reversed(deque(_CUE.finditer(text, start), _MAX_STATEMENTS)):
        announcement = _ANNOUNCEMENT.match(text, cue.start())
        if announcement is None:
            continue
        before = text[max(0, cue.start() - 40) : cue.start()]
        if announcement["mark"] or (announcement["label"] is not None and _HEADING.search(before)):
            yield announcement, True
        elif announcement["label"] != "" and not _UNCOMMITTED.search(before):
            yield announcement, False


def _statement(text: str, start: int) -> str:
    """The sentence that begins here, with the next if that offers an alternative."""
    lead_in = _LEAD_IN.match(text, start)
    start = lead_in.end() if lead_in else start
    rest = text[start : start + _MAX_LENGTH]
    if "\n" not in rest and start + _MAX_LENGTH < len(text) and not re.search(r"[a-z]{3} [a-z]{2}", rest):
        return text[start:].partition("\n")[0]
    found = sentences(f":\n{rest}" if re.match(r"[-*•] .*\n\s*[-*•] ", rest) else rest)
    if len(found) > 1 and re.match(r"(?:Or|Alternatively|Maybe|Perhaps|Possibly|It (?:could|might|may))\b", found[1]):
        return f"{found[0].rstrip('.')} or {found[1]}"
    return found[0].removeprefix(": ") if found else ""


def _names_a_kind(statement: str) -> bool:
    """Whether it is "a circle" or "a + b" rather than "a whole number less than ten"."""
    return statement.startswith("a") and (opens_with_value(statement) or len(statement.split()) <= 3)


def _is_short_label(statement: str, is_label: bool) -> bool:
    return is_label and len(statement.split()) == 1


def _is_hash_answer(text: str, found: Found, is_plain: bool) -> bool:
    """Four hashes also make a Markdown heading."""
    line = text[found.end : found.end + _MAX_LENGTH].lstrip(" ").partition("\n")
    if re.match(r"\**\d+[.):] +\S", line[0]):
        return False
    return not line[2].strip() or (is_plain and len(re.findall(r"[A-Za-z]{3,}", line[0])) <= 2)


def _opens_the_working(text: str, found: Found, is_plain: bool) -> bool:
    """Some replies put "Answer:" at the head of their whole solution."""
    is_sentence = not is_plain and len(found.statement.split()) > 4
    goes_on = len(text) - found.end > len(found.statement) + 30
    heads_working = found.end < 20 or text.count("=", found.end + len(found.statement) + 2) > 3
    return is_sentence and goes_on and heads_working and not re.match(r"\W*(?:yes|no)\b", found.statement, re.I)
