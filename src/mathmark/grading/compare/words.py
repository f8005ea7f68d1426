"""Compare answers given in words: yes or no, a name, a short phrase."""

import re

from mathmark.grading.compare.context import DIFFERENT, SAME, Result
from mathmark.grading.patterns import lazy
from mathmark.grading.question import Question
from mathmark.grading.read.asides import CHANGES_MEANING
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
    "non-": "non",
    "player 1": "first player",
    "player 2": "second player",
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
_GUESSES = words("or either maybe perhaps")
_SHORT_PHRASE = 3
_IT_IS = lazy(r"(?i)^(?:this|that|it|the statement) is (?=\W*(?:true|false))")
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
        "node spiral saddle",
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
    """Whether a short reference has a word that the answer replaces by its opposite, or by another that is offered."""
    wanted, clause = _core(word_list(reference)), _conclusion(word_list(answer))
    own, others = set(wanted) - set(_core(clause)), set(_core(clause)) - set(wanted) - _VERBS
    if len(wanted) > _SHORT_PHRASE or not _NEGATIONS.isdisjoint(clause + wanted[1:]) or _DOUBTS.intersection(clause):
        return False
    if _DEFEATS.intersection(clause) or "than" in word_list(answer):
        return False
    offered = set(_core(word_list(" ".join(sorted(question.words)))))
    names = {name.lower() for name in question.names}
    is_offered = len(own) == 1 and (
        (len(others) == 1 and own | others <= offered) or (own <= names and bool(others & names))
    )
    are_ordinals = all(any(map(str.isdecimal, side)) for side in (own, others)) and not re.search(
        r"\d", reference + answer
    )
    return is_offered or are_ordinals or any(_are_opposites(a, b) or contradicts(a, b) for a in own for b in others)


def polarity(text: str) -> bool | None:
    """True for an answer that is, or opens with, a plain yes; False for a no."""
    found = word_list(_IT_IS.sub("", text))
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
    if clause[0] in _POLARITY and clause[1] == ",":
        return polarity(" ".join(clause)) if CHANGES_MEANING.intersection(clause) <= _NEGATIONS else None
    denials = sum(word in _NEGATIONS or word in ("fail", "fails") for word in clause)
    if denials > 1:
        return None  # The second may cancel the first, or repeat it.
    denied = denials == 1
    if clause[-1] in ("possible", "impossible") and question.words & {"can", "possible", "exist", "exists"}:
        return denied == (clause[-1] == "impossible")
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


def same_words(reference: str, answer: str, question: Question, *, whole: bool = False) -> Result:
    """The same phrase, or a sentence that says the other's phrase. With `whole`, the answer must hold all of it."""
    wanted, given = word_list(reference), word_list(answer)
    if "quadrant" in wanted + given or "quadrant" in question.words:
        wanted, given = ([_QUADRANTS.get(word, word) for word in side] for side in (wanted, given))
    if not any(word.isalpha() and (len(word) > 2 or word > "\u0400") for word in wanted + given):
        return DIFFERENT
    categories = _CATEGORIES.intersection(wanted), _CATEGORIES.intersection(given)
    first, second = ([word for word in _core(side) if word != "and"] for side in (wanted, given))
    if first and first == second:
        return Result(not all(categories) or not categories[0].isdisjoint(categories[1]))
    return _says(given, wanted, question) or (DIFFERENT if whole else _says(wanted, given, question))


def _says(sentence: list[str], phrase: list[str], question: Question) -> Result:
    """Whether its conclusion holds the phrase, and nothing that denies it or could be chosen instead.

    That is sure if the phrase is its complement, or if its other words are the question's.
    """
    clause = _conclusion(sentence)
    core, said = _core(phrase), _core(clause)
    start = next((k for k in range(len(said)) if core and said[k : k + len(core)] == core), None)
    if start is None or "=" in phrase or len(sentence) <= len(phrase) or _GUESSES.intersection(sentence):
        return DIFFERENT
    before, after = said[:start], said[start + len(core) :]
    if not all(map(str.isalnum, core)) and not all(map(str.isalpha, before[-1:] + after[:1])):
        return DIFFERENT  # It is a piece of a longer formula.
    is_complement = bool(before) and before[-1] in _COPULAS
    is_subject = bool(after) and (
        after[0] in _VERBS or after[0].endswith("ed") or after[0] == "from" or f"{after[0]}s" in clause
    )
    rivals = {word for group in _ALTERNATIVES if core[0] in group for word in group}
    rivals |= (
        {name.lower() for name in question.names} - _EMPTY - _VERBS if core[0].title() in question.names else set()
    )
    spoilers = (_NEGATIONS | _DOUBTS | _DEFEATS).intersection(clause) | rivals.intersection(
        after if is_complement else before + after
    )
    is_compared = "than" in sentence and not question.words.intersection(clause[-1:])
    if spoilers - set(phrase) or is_compared or (before and not (is_complement or is_subject or _has_verb(clause))):
        return DIFFERENT
    rest = after if is_complement else before + after
    is_asked = is_subject and not before and (question.wants(Kind.PERSON) or not question.is_known)
    if is_asked or all(word in _VERBS or (len(word) > 1 and {word, f"{word}s"} & question.words) for word in rest):
        return SAME
    return Result(question.is_known and _has_verb(clause), "", "its words were picked out of a sentence")


def _has_verb(clause: list[str]) -> bool:
    return not _VERBS.isdisjoint(clause) or any(word.endswith(("ed", "s")) for word in clause[1:-1])


def _core(found: list[str]) -> list[str]:
    kept = [word for word in found if (word not in _EMPTY and word not in ",;") or (word == "a" and word is found[-1])]
    specific = [word for word in kept if word not in _CATEGORIES]

    return [word.removesuffix("s") if len(word) > 3 else word for word in specific or kept]
