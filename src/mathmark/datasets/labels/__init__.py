"""The rules that label a problem whose file does not, and the spellings of labels."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from mathmark.datasets.labels.subject_cues import CUES
from mathmark.files.rows import name_key

SUBJECTS = tuple(CUES)
PROBLEM_TYPES = ("computational", "word problem", "conceptual", "proof")
TIERS = ("primary", "intermediate", "advanced")
LEVEL = re.compile(r"(?:level|l)? ?(?P<whole>\d{1,3})(?:[.,]0+|(?P<fraction>[.,]\d+))?", re.IGNORECASE)

_UNIVERSITY_SUBJECTS = frozenset({"Calculus", "Linear Algebra", "Statistics", "Optimisation", "Finance"})
_SCHOOL_SUBJECTS = frozenset({"Prealgebra", "Word Problems"})
_SUBJECT_SPELLINGS = {name_key(subject): subject for subject in (*SUBJECTS, *_SCHOOL_SUBJECTS)} | {
    "optimization": "Optimisation",
    "countingprobability": "Counting & Probability",
}
_WORDS_UP_TO_LEVEL = (25, 30, 35, 40)

_TOKEN = re.compile(r"[a-z]+|%")
_DOLLAR_VARIABLE = re.compile(r"\$[a-z]\b")
# Letters that seldom stand alone in prose, unlike a, I, the s of 's and the p of p.m.
_VARIABLES = frozenset("bcfhjknqruvwxyz")
_PROOF = re.compile(
    r"(?:^|[.?!:;,)$\]\n]|\b(?:and|then|hence|otherwise))\s?"
    r"(?:prove|disprove|(?:show|verify|argue|deduce|demonstrate),? (?:that|by|using|the|\$)|give a proof)"
)
_PROOF_WORDS = frozenset({"prove", "disprove", "show", "verify", "argue", "deduce", "demonstrate", "proof"})
_RESULT_WORDS = frozenset({"find", "compute", "calculate", "evaluate", "determine", "solve", "what", "many"})
_CONCEPT_WORDS = frozenset(
    {"explain", "why", "describe", "discuss", "outline", "interpret", "comment", "justify", "compare"}
    | {"sketch", "state", "define", "reason", "reasons", "example"}
)
_CONCEPT_REQUEST = re.compile(
    r"(?:^|[.?!,)\n] ?|\b(?:and|briefly|carefully) )"
    r"(?:explain|why|describe|discuss|outline|interpret|comment|justify|compare|sketch|state the"
    r"|define (?:the|an?|what)\b[^=]{0,80}$|give (?:an? )?(?:reason|example))"
)
_CONCEPT_QUESTION = re.compile(
    r"how (?:can|could|would|do) (?:you|we|one)\b"
    r"|what (?:can you say|does .{1,40} (?:mean|tell)|is meant|properties)"
)


def _index_cues() -> dict[str, list[tuple[str, str, int]]]:
    """A cue's longest token -> (its phrase or "", subject, weight), so a problem is scanned once."""
    index: dict[str, list[tuple[str, str, int]]] = {}
    for subject, cues_by_weight in CUES.items():
        for weight, cues in cues_by_weight.items():
            for cue in cues.split(", "):
                token = max(_TOKEN.findall(cue), key=len)
                for form in (token, f"{token}s"):
                    index.setdefault(form, []).append(("" if cue == token else cue, subject, weight))
    return index


_CUE_INDEX = _index_cues()
_CUE_TOKENS = frozenset(_CUE_INDEX)


class Wording:
    """A text, read once for all the rules."""

    __slots__ = ("has_variables", "text", "tokens")

    def __init__(self, text: str) -> None:
        self.text = text.lower()
        self.tokens = set(_TOKEN.findall(self.text))
        self.has_variables = (
            not _VARIABLES.isdisjoint(self.tokens) or "^" in text or bool(_DOLLAR_VARIABLE.search(self.text))
        )


def guess_subject(wording: Wording) -> str:
    """The subject whose cues weigh most. Without any, variables mean Algebra and their lack Prealgebra."""
    scores = {"Algebra": 2.5} if wording.has_variables else {"Prealgebra": 2.5}
    for token in wording.tokens & _CUE_TOKENS:
        for phrase, subject, weight in _CUE_INDEX[token]:
            if phrase in wording.text:
                scores[subject] = scores.get(subject, 0) + weight
    return max(sorted(scores), key=scores.__getitem__)


def guess_problem_type(wording: Wording) -> str:
    tokens = wording.tokens
    if not tokens.isdisjoint(_PROOF_WORDS) and _PROOF.search(wording.text):
        return "proof"
    is_request = not tokens.isdisjoint(_CONCEPT_WORDS) and _CONCEPT_REQUEST.search(wording.text)
    if is_request or _CONCEPT_QUESTION.search(wording.text):
        return "conceptual"
    is_story = len(tokens) >= 15 and not wording.has_variables and "\\frac" not in wording.text
    return "word problem" if is_story and any(map(str.isdigit, wording.text)) else "computational"


def asks_for_result(wording: Wording) -> bool:
    return not wording.tokens.isdisjoint(_RESULT_WORDS)


def guess_tier(subject: str | None, level: int | None) -> str | None:
    if subject in _UNIVERSITY_SUBJECTS or (level or 0) >= 5:
        return "advanced"
    if subject in _SCHOOL_SUBJECTS and (level or 0) <= 3:
        return "primary"
    return None if level is None else "intermediate"


def length_level(text: str) -> int:
    return bisect_left(_WORDS_UP_TO_LEVEL, len(text.split(maxsplit=_WORDS_UP_TO_LEVEL[-1]))) + 1


def is_known_subject(name: str) -> bool:
    return name_key(name) in (*_SUBJECT_SPELLINGS, "combinatorics")


def subject_name(name: str) -> str:
    """Our spelling of a subject that we know, and the user's of any other. Of a path, the broadest branch."""
    name = name.removeprefix("Mathematics -> ").partition(" -> ")[0]
    return _SUBJECT_SPELLINGS.get(name_key(name), name)


def spelled_as(name: str, known: Sequence[str]) -> str:
    return next((label for label in known if name_key(name) in (name_key(label), name_key(f"{label}s"))), name)
