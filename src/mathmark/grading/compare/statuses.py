"""Answers that say that there is no value, or how a series behaves, in any of the usual wordings."""

import re

from mathmark.grading.compare.context import DIFFERENT, SAME, Context, Result, accept, refuse
from mathmark.grading.patterns import lazy
from mathmark.grading.wanted import Kind

_NOT = r"(?:(?:does|do|is|are|can|will) ?not|(?:does|do|is|ca)n['’]t|not|fails? to|never)"
_NULL = r"(?:the )?(?:null(?: hypothesis)?(?: h ?_? ?[0₀])?|h ?_? ?[0₀])"
# In order: the first that a text holds is its meaning.
_WORDINGS = {
    "converges conditionally": (
        rf"conditional(?:ly)? converg\w+|converg\w+ (?:only )?conditionally|^conditionally$|semi-?convergent"
        rf"|converg\w+,? but (?:it )?{_NOT} (?:converge )?absolutely(?: convergent)?"
    ),
    "converges absolutely": r"absolute(?:ly)? converg\w+|converg\w+ absolutely|^absolutely$",
    "diverges": rf"diverg\w+|{_NOT} converge(?:nt)?|non-?convergent",
    "converges": r"converge[sn]?t?|convergence",
    "does not exist": (
        rf"{_NOT} exists?|\bd\.?n\.?e\b|\\nexists|∄|undefined|{_NOT} defined|non-?existent|no limit(?: exists)?"
        r"|no such (?:\w+ ){1,2}exists?|(?:there (?:is|are|exists?) |^)no such (?:\w+ ?){1,2}$"
        r"|^no (?:\w+ ){1,3}(?:works?|exists?)$"
    ),
    "cannot be determined": (
        rf"{_NOT} (?:be )?(?:determined|answered|calculated)|unanswerable"
        r"|(?:insufficient|not enough) (?:information|data)"
    ),
    "keeps the null hypothesis": rf"(?:{_NOT} reject|accept|retain) {_NULL}|{_NULL} {_NOT} (?:be )?rejected",
    "rejects the null hypothesis": rf"^(?:we |so )?reject {_NULL}|^{_NULL} is rejected",
    "has no solution": (
        r"no (?:real )?(?:solutions?|roots?)(?: exists?)?|inconsistent|^none$|^\\(?:emptyset|varnothing)$|^∅$"
    ),
}
_PATTERNS = {status: lazy(rf"(?<![a-z])(?:{wording})(?![a-z])") for status, wording in _WORDINGS.items()}
_CUE = lazy(
    r"(?i)verg|exist|d\.?n\.?e|∄|defined|no limit|no such|no .* works?"
    r"|conditionally|absolutely|no (?:real )?(?:sol|root)"
    r"|reject|accept|retain|inconsis|determined|answer|calculated|insufficient|not enough|none|emptyset|varnothing|∅"
)
_MARKUP = lazy(r"\\(?:text\w*|math\w+|mbox|boxed)\b|\\[ ,;()\[\]]|[${}*.!]")
_REASON = lazy(
    r"^(?:since|because|as) .*?, |"
    r"[,;( ]+(?:because|since|as|by|due to|according to)\b.*| ?\((?!or\b|but\b)[a-z -]{8,}\)$"
)
_OTHER_MEANING = lazy(r"\b(?:not|or|if|when|whether|unless|maybe|perhaps|might|only|for|uniformly|pointwise)\b|n['’]t")
_NEAR = {frozenset(pair) for pair in (("diverges", "does not exist"), ("does not exist", "has no solution"))}


def status_of(text: str) -> str | None:
    if len(text) > 400 or not _CUE.search(text):
        return None
    text = _REASON.sub("", " ".join(_MARKUP.sub(" ", text).lower().split()))
    for status, pattern in _PATTERNS.items():
        if found := pattern.search(text):
            before, after = text[: found.start()], text[found.end() :]
            rest = f"{before} {after}"
            # "Converges to 2" is a value, and "converges or diverges" says nothing.
            says_more = (
                _OTHER_MEANING.search(rest)
                or re.search(r"\d", after)
                or re.search(r"\d ?[,;]|^\W*\d+\W*$", before)
                or any(p.search(rest) for p in _PATTERNS.values())
            )
            return None if says_more else status
    return None


def same_status(wanted: str, given: str, context: Context) -> Result:
    if wanted == given:
        return SAME
    if wanted == "converges" and given.startswith(wanted):
        return accept("it says how the series converges", "the reference does not say how")
    if given == "converges" and wanted.startswith(given):
        is_asked = context.question.wants(Kind.MANNER_OF_CONVERGENCE)
        return refuse("it does not say how", "" if is_asked else "the question may not ask how")
    if frozenset((wanted, given)) in _NEAR:
        return accept(
            "both say that there is no value", "" if "diverges" not in (wanted, given) else "they may differ on why"
        )
    return DIFFERENT
