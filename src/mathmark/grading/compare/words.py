"""Compare answers given in words: yes or no, a name, a short phrase."""

import re
from itertools import pairwise

from mathmark.grading.patterns import lazy
from mathmark.grading.question import Question
from mathmark.grading.verbal import NUMBER_WORDS, ORDINALS
from mathmark.grading.wanted import Kind
from mathmark.maths.spellings import words

# Every sign counts, except punctuation, a hyphen between words, and the brackets and dollars around mathematics.
_WORD = lazy(
    r"\\[A-Za-z]+|[^\W\d_]+(?:['’]t)?|\d+(?:\.\d+)?|(?<![a-z])-|-(?! ?[a-z]{2})|[^-\w\s.:!?'’\"“”*$~&\\()–—。]"
)
_MARKUP = lazy(r"\\(?:text\w*|math\w+|mbox|boxed|left|right|q?quad|displaystyle)\b|\\[,;!]|['’]s\b")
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
    "north-": "north",
    "south-": "south",
    "counter-": "counter",
    "anti-": "anti",
    "does not exist": "undefined",
    "doesn't exist": "undefined",
    "not defined": "undefined",
    "infinitely many": "infinite",
}
_QUADRANTS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_EMPTY = words("a an the it its they so thus therefore hence answer st nd rd th on in at of indeed always")
_COPULAS = words("is are was were be")
_VERBS = _COPULAS | words("has have had will would can must does did won wins ran got gets came took made")
_ASIDES = words("because since than while whereas as which")
_NEGATIONS = words("not no never cannot neither nor none")
_DOUBTS = words("or maybe perhaps possibly either unsure unknown depends determined unclear whether if might")
_CATEGORIES = words(
    "function triangle angle number quadrant line lines shape series sequence solution solutions condition"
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
_PLAIN_NO = lazy(r"\bno[}*]*\s*[,.;:!(–—-]|\bno (?:it|the|there|because)\b", re.IGNORECASE)
_DEFEATS = words("lose loses lost loser and")
_CONCLUSIONS = words("so thus therefore hence")
_ALTERNATIVES = tuple(
    words(group)
    for group in (
        "north south east west",
        "left right",
        "stable unstable",
        "accept reject",
        "up down",
        "upward downward",
        "inward outward",
        "attractive repulsive",
        "increasing decreasing",
        "profit loss",
        "gain loss",
        "odd even",
        "converge diverge",
        "absolutely conditionally",
        "more fewer",
        "maximum minimum",
        "clockwise counterclockwise",
        "monday tuesday wednesday thursday friday saturday sunday",
        "january february march april may june july august september october november december",
    )
)
_NEGATING_PREFIXES = ("un", "in", "im", "ir", "non", "dis")


def word_list(text: str) -> list[str]:
    """Lower-case words, numbers and signs, with each synonym and number word in one spelling."""
    text = " ".join(_MARKUP.sub(" ", text[:2_000]).lower().replace("{", " ").replace("}", " ").split())
    for phrase, meaning in _PHRASES.items():
        text = text.replace(phrase, meaning)
    found = _WORD.findall(text)
    return ["not" if word.endswith(("n't", "n’t")) else _SAME_MEANING.get(word, word) for word in found]


def contradicts(reference: str, answer: str) -> bool:
    """Whether the words beside equal numbers conflict, as in "5 km north" and "5 km south"."""
    wanted, given = word_list(reference), word_list(answer)
    pairs = ((group.intersection(wanted), group.intersection(given)) for group in _ALTERNATIVES)
    return any(first and second and first.isdisjoint(second) for first, second in pairs)


def are_rivals(reference: str, answer: str, question: Question) -> bool:
    """Whether the reference is one word, and the answer ends on its opposite or is another that is offered."""
    wanted, clause = _core(word_list(reference)), _conclusion(word_list(answer))
    given = _core(clause)
    if len(wanted) != 1 or not given or wanted[0] in given or not _NEGATIONS.isdisjoint(clause):
        return False
    offered = _core(word_list(" ".join(sorted(question.words))))
    is_offered = len(given) == 1 and wanted[0] in offered and given[0] in offered
    return is_offered or contradicts(reference, given[-1]) or _are_opposites(wanted[0], given[-1])


def polarity(text: str) -> bool | None:
    """True for an answer that is, or opens with, a plain yes; False for a no."""
    found = word_list(text)
    if not found or found[0] not in _POLARITY or _DOUBTS.intersection(found[1:2]):
        return None
    opening = _POLARITY[found[0]]
    if any(_POLARITY.get(word, opening) != opening for word in found[1:4] if "or" in found[1:4] or "and" in found[1:4]):
        return None
    is_plain = len(found) == 1 or found[0] != "no" or _PLAIN_NO.search(text)
    return opening if is_plain else None


def implied_polarity(text: str, question: Question) -> bool | None:
    """The yes or no of a sentence that affirms or denies the question in the question's own words."""
    clause = _conclusion(word_list(text))
    if not clause or _DOUBTS.intersection(clause):
        return None
    if clause[-1] in _POLARITY and (len(clause) == 1 or _COPULAS.intersection(clause)):
        return _POLARITY[clause[-1]] != ("not" in clause)
    denied = sum(word in _NEGATIONS or word in ("fail", "fails") for word in clause) % 2 == 1
    asked = [word for word in word_list(question.request) if word.isalpha() and len(word) > 2]
    asked = [word for word in asked if word not in _EMPTY | _VERBS]
    opposed = any(_are_opposites(word, other) for word in clause for other in asked if word not in asked)
    echoes = bool(asked) and (asked[-1] in clause or len(set(asked) & set(clause)) >= 2)
    is_short = set(clause) <= _VERBS | _NEGATIONS | _EMPTY and bool(_VERBS.intersection(clause))
    return denied == opposed if opposed or echoes or is_short else None


def _conclusion(found: list[str]) -> list[str]:
    """The clause that a sentence leads up to, without the reasons before or after it."""
    starts = [index for index, word in enumerate(found) if word in _CONCLUSIONS or word == ";"]
    found = found[starts[-1] + 1 :] if starts else found
    if found and found[0] in _ASIDES and "," in found:
        found = found[found.index(",") + 1 :]
    return _main_clause(found[1:] if found[:1] == [","] else found)


def _are_opposites(word: str, other: str) -> bool:
    pairs = ((word, other), (other, word))
    return any(_OPPOSITES.get(a) == b or any(a == prefix + b for prefix in _NEGATING_PREFIXES) for a, b in pairs)


def _main_clause(found: list[str]) -> list[str]:
    """Up to the first reason or contrast; "less than" and the like are no contrast."""
    for index, word in enumerate(found[1:], 1):
        if word in _ASIDES or (word == "not" and found[index - 1] in (",", "and", "but")):
            return [kept for kept in found[:index] if kept not in (",", "but")]
    return found


def same_words(reference: str, answer: str, question: Question, *, whole: bool = False) -> bool:
    """The same phrase, or a sentence whose subject or complement is the other's phrase.

    With `whole`, the answer must hold all of the reference.
    """
    wanted, given = word_list(reference), word_list(answer)
    if "quadrant" in wanted + given or "quadrant" in question.words:
        wanted, given = ([_QUADRANTS.get(word, word) for word in side] for side in (wanted, given))
    if not any(word.isalpha() and (len(word) > 2 or word > "\u0400") for word in wanted + given):
        return False
    categories = _CATEGORIES.intersection(wanted), _CATEGORIES.intersection(given)
    first, second = ([word for word in _core(side) if word != "and"] for side in (wanted, given))
    if first and first == second:
        return not all(categories) or not categories[0].isdisjoint(categories[1])
    return _says(given, wanted, question) or (not whole and _says(wanted, given, question))


def _core(found: list[str]) -> list[str]:
    kept = [word for word in found if (word not in _EMPTY and word not in ",;") or (word == "a" and word is found[-1])]
    specific = [word for word in kept if word not in _CATEGORIES]

    return [word.removesuffix("s") if len(word) > 3 else word for word in specific or kept]


def _says(sentence: list[str], phrase: list[str], question: Question) -> bool:
    core, clause = _core(phrase), _conclusion(sentence)
    if (
        not core
        or "=" in phrase
        or len(sentence) <= len(phrase)
        or {"or", "either", "maybe", "perhaps"}.intersection(sentence)
    ):
        return False
    if _NEGATIONS.intersection(clause) != _NEGATIONS.intersection(phrase):
        return False
    if "than" in sentence and not question.words.intersection(clause[-1:]):
        # "Mia is slower than Tom" does not say who is faster.
        return False
    if _is_phrase(_core(clause), core, question) and len(clause) <= len(phrase) + 2:
        return True
    for index, word in enumerate(clause):
        before, after = _core(clause[:index]), _core(clause[index + 1 :])
        if word in _COPULAS and _is_phrase(after, core, question):
            return True
        is_verb = word in _VERBS or (len(word) > 3 and word.endswith(("ed", "s")) and bool(after))
        if is_verb and _is_phrase(before, core, question):
            return word not in _COPULAS or not question.is_known or _is_asked_about(after, question)
    return False


def _is_phrase(found: list[str], core: list[str], question: Question) -> bool:
    return found[: len(core)] == core and _only_echoes(found[len(core) :], question)


def _only_echoes(rest: list[str], question: Question) -> bool:
    """Whether the remaining words add nothing to the question, as "clock" after "stopped"."""
    return "and" not in rest and all(len(word) > 1 and {word, f"{word}s"} & question.words for word in rest)


def _is_asked_about(complement: list[str], question: Question) -> bool:
    """The subject of "Mia is fastest" is its answer only if the question asks who or which."""
    return question.wants(Kind.PERSON) or _only_echoes(complement, question)


def names_only(reference: str, answer: str, question: Question) -> bool:
    """Whether a sentence holds the reference's one word, and nothing that denies it or could be chosen instead."""
    wanted, clause = _core(word_list(reference)), _conclusion(word_list(answer))
    if len(wanted) != 1 or wanted[0] not in _core(clause) or len(clause) < 3:
        return False
    if _VERBS.isdisjoint(clause) and not any(a == wanted[0] and b.endswith(("s", "ed")) for a, b in pairwise(clause)):
        return False
    rivals = {word for group in _ALTERNATIVES if wanted[0] in group for word in group}
    rivals |= {name.lower() for name in question.names.intersection(re.findall(r"[A-Z][a-z]+", answer))} - _EMPTY
    spoilers = rivals - set(wanted) | _NEGATIONS | _DOUBTS | _DEFEATS
    return spoilers.isdisjoint(clause) and "than" not in word_list(answer) and question.is_known
