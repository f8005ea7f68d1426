"""Compare answers given in words: yes or no, a name, a short phrase."""

import re

from mathmark.grading.maths.spellings import words
from mathmark.grading.question import Question
from mathmark.grading.read.verbal import NUMBER_WORDS, ORDINALS

_WORD = re.compile(r"\\[A-Za-z]+|[^\W\d_]+(?:['’]t)?|\d+(?:\.\d+)?|[-+<>=/^](?![A-Za-z]{2})|[,;]")
_MARKUP = re.compile(r"\\(?:text\w*|math\w+|mbox|boxed|left|right|q?quad)\b|['’]s\b")
_SAME_MEANING = {
    word: meaning
    for meaning, spellings in {
        "undefined": "dne nonexistent",
        "diverge": "divergent diverges",
        "converge": "convergent converges",
        "infinite": "infinitely infinity \\infty",
        "increasing": "increase increases",
        "decreasing": "decrease decreases",
        "maximum": "max",
        "minimum": "min",
        "counterclockwise": "anticlockwise",
        "none": "nothing",
    }.items()
    for word in spellings.split()
} | {word: str(value) for word, value in (NUMBER_WORDS | ORDINALS).items()}
_PHRASES = {
    "does not exist": "undefined",
    "doesn't exist": "undefined",
    "not defined": "undefined",
    "infinitely many": "infinite",
}
_QUADRANTS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_EMPTY = words("a an the it its they so thus therefore hence answer st nd rd th on in at of indeed")
_COPULAS = words("is are was were be")
_VERBS = _COPULAS | words("has have had will would can must does did won ran got gets came took made")
_ASIDES = words("because since than while whereas as which")
_NEGATIONS = words("not no never cannot neither nor none")
_DOUBTS = words("or maybe perhaps possibly either unsure unknown depends determined unclear")
_CATEGORIES = words(
    "function triangle angle number quadrant line lines shape series sequence solution solutions"
)
_POLARITY = {
    **dict.fromkeys(("yes", "true", "yeah", "correct"), True),
    **dict.fromkeys(("no", "false", "nope", "incorrect"), False),
}
_OPPOSITES = {
    "accept": "reject",
    "converge": "diverge",
    "even": "odd",
    "prime": "composite",
    "increasing": "decreasing",
}
_NEGATING_PREFIXES = ("un", "in", "im", "ir", "non", "dis")


def word_list(text: str) -> list[str]:
    """Lower-case words, numbers and signs, with each synonym and number word in one spelling."""
    text = " ".join(_MARKUP.sub(" ", text[:2_000]).lower().replace("{", " ").replace("}", " ").split())
    for phrase, meaning in _PHRASES.items():
        text = text.replace(phrase, meaning)
    found = _WORD.findall(text)
    return ["not" if word.endswith(("n't", "n’t")) else _SAME_MEANING.get(word, word) for word in found]


def polarity(text: str) -> bool | None:
    """True for an answer that is, or opens with, a plain yes; False for a no."""
    found = word_list(text)
    if not found or found[0] not in _POLARITY or _DOUBTS.intersection(found[:4]):
        return None
    if any(_POLARITY.get(word) is not _POLARITY[found[0]] and word in _POLARITY for word in found[1:3]):
        return None
    is_plain = (
        len(found) == 1
        or found[0] != "no"
        or re.search(r"(?i)\bno[}*]*\s*[,.;:!(–—-]|\bno (?:it|the|there|because)\b", text)
    )
    return _POLARITY[found[0]] if is_plain else None


def implied_polarity(text: str, question: Question) -> bool | None:
    """The yes or no of a sentence that affirms or denies the question in the question's own words."""
    found = word_list(text)
    clause = (
        found[len(found) - found[::-1].index(",") :]
        if "," in found and found[0] in _ASIDES | {"z", "so"}
        else found
    )
    clause = _main_clause(clause)
    if _DOUBTS.intersection(clause):
        return None
    denied = sum(word in _NEGATIONS or word in ("fail", "fails") for word in clause) % 2 == 1
    if clause and clause[-1] in _POLARITY and _COPULAS.intersection(clause):
        return _POLARITY[clause[-1]] != denied
    asked = [
        word
        for word in word_list(question.request)
        if word.isalpha() and len(word) > 2 and word not in _EMPTY | _VERBS
    ]
    opposed = any(_are_opposites(word, other) for word in clause for other in asked if word not in asked)
    echoes = bool(asked) and (asked[-1] in clause or len(set(asked) & set(clause)) >= 2)
    is_short = (
        bool(clause) and set(clause) <= _VERBS | _NEGATIONS | _EMPTY and bool(_VERBS.intersection(clause))
    )
    return denied == opposed if opposed or echoes or is_short else None


def _are_opposites(word: str, other: str) -> bool:
    pairs = ((word, other), (other, word))
    return any(
        _OPPOSITES.get(a) == b or any(a == prefix + b for prefix in _NEGATING_PREFIXES) for a, b in pairs
    )


def _main_clause(found: list[str]) -> list[str]:
    """Up to the first reason or contrast; "less than" and the like are no contrast."""
    for index, word in enumerate(found[1:], 1):
        if word in _ASIDES or (word == "not" and found[index - 1] in (",", "and", "but")):
            return [kept for kept in found[:index] if kept not in (",", "but")]
    return found


def same_words(reference: str, answer: str, question: Question) -> bool:
    """The same phrase, or a sentence whose subject or complement is the other's phrase."""
    wanted, given = word_list(reference), word_list(answer)
    if "quadrant" in wanted + given or "quadrant" in question.words:
        wanted, given = ([_QUADRANTS.get(word, word) for word in side] for side in (wanted, given))
    if not all(any(word.isalpha() and len(word) > 2 for word in side) for side in [wanted + given]):
        return False
    if _core(wanted) and _core(wanted) == _core(given):
        return True
    return _says(given, wanted, question) or _says(wanted, given, question)


def _core(found: list[str]) -> list[str]:
    kept = [
        word
        for word in found
        if (word not in _EMPTY and word not in ",;") or (word == "a" and word is found[-1])
    ]
    specific = [word for word in kept if word not in _CATEGORIES]
    # "Right triangle" is "right", but not "right angle"; a lone category word stays.
    return [word.removesuffix("s") if len(word) > 3 else word for word in specific or kept]


def _says(sentence: list[str], phrase: list[str], question: Question) -> bool:
    core = _core(phrase)
    clause = _main_clause(sentence)
    if (
        not core
        or len(sentence) <= len(phrase)
        or {"or", "either", "maybe", "perhaps"}.intersection(sentence)
    ):
        return False
    if _NEGATIONS.intersection(clause) != _NEGATIONS.intersection(phrase):
        return False
    if _core(clause) == core and "than" not in sentence:
        return True
    for index, word in enumerate(clause):
        before, after = _core(clause[:index]), _core(clause[index + 1 :])
        if word in _COPULAS and after[: len(core)] == core and _only_echoes(after[len(core) :], question):
            return True
        is_verb = word in _VERBS or (len(word) > 3 and word.endswith(("ed", "s")))
        if is_verb and before[: len(core)] == core and _only_echoes(before[len(core) :], question) and index:
            if word in _VERBS or after:
                return word not in _COPULAS or not question.is_known or _is_asked_about(after, question)
    return (
        _core(clause)[: len(core)] == core
        and question.is_known
        and _only_echoes(_core(clause)[len(core) :], question)
        and len(clause) <= len(phrase) + 2
    )


def _only_echoes(rest: list[str], question: Question) -> bool:
    """Whether the remaining words add nothing to the question, as "clock" after "stopped"."""
    return "and" not in rest and all(word in question.words or f"{word}s" in question.words for word in rest)


def _is_asked_about(complement: list[str], question: Question) -> bool:
    """ "Evelyn is the fastest" names Evelyn only if the question asks who or which."""
    return question.mentions(r"\b(?:who|whose|which|what day|name)\b") or _only_echoes(complement, question)
