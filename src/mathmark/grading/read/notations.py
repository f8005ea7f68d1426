"""Notations that are safe to recognise only when the text is known to be an answer."""

import re
from collections.abc import Callable

from mathmark.grading.patterns import lazy
from mathmark.grading.question import Question
from mathmark.grading.wanted import Kind

_BASES = {"b": 2, "o": 8, "x": 16}
_PART_LABEL = lazy(
    r"(?:^|(?<=[\s,;{]))(?:[Pp]art )?(?:\((?:[a-e]|i{1,3})\)|[a-e]\)|^\(1\)|(?<=[ ,;])\([2-6]\))(?:[:.]|\}? |\})"
)
# The a) of (x - a) is no label.
_IN_A_FORMULA = lazy(r"\([^()]*$|(?:[-+*/]|sin|cos|tan|ln|log|exp) ?$")
_PLAIN_NUMBER = lazy(r"(?!\d+-\d+$)(?:[-+\d{}/. ]|\\(?:d?frac|sqrt|pi))*+")
_LETTER = r"\\[A-Za-z]+|[^\W\d_]"
_ACCENTS = {"hat": "_{hat}", "bar": "_{bar}", "overline": "_{bar}", "tilde": "_{tilde}", "dot": "'", "ddot": "''"}
_COMBINING = {"\u0302": "hat", "\u0304": "bar", "\u0305": "bar", "\u0303": "tilde", "\u0307": "dot", "\u0308": "ddot"}
_MAX_LENGTH = 2_000

_Replacement = str | Callable[[re.Match[str]], str]

# Applied in this order. Notation that neither these nor the parser read makes a verdict unsure.
_REWRITES: dict[str, tuple[str, _Replacement]] = {
    "a span in words": (
        r"^(?:\\text\{)?(?i:(?:the )?span of|spanned by|(?:any|all) (?:non-?zero )?(?:scalar )?multiples? of) ?\}?"
        r"(.*(?:matrix|\(.+,).*)$",
        r"span(\1)",
    ),
    "a constant in words": (r"\+ ?(?:\\(?:text|mathrm)\{ ?)?(?:a )?const(?:ant)?\.?\}?$", "+ C"),
    "a range in words": (r"^between (\S+) and (\S+)$", r"(\1, \2)"),
    "a quantity in two units": (r"(hours?|minutes?|feet) and (?=\d+ (?:minute|second|inch))", r"\1 "),
    "the reals without some points": (r"(?:ℝ|\bR) ?[-\\∖] ?\{([^{}]+)\}$", r"ℝ∖\\{\1\\}"),
    "a transpose": (r"\\(?:top|intercal)\b", " T"),
    "a unit in old TeX": (r"(?:(?<=\d)|(?<=\\[,; ]))\{\\rm(?![a-z])(?:\\,| )*([A-Za-z/]+)\}", r"\\mathrm{\1}"),
    "units in a fraction": (r"\\d?frac\{(\\(?:text|mathrm)\{[A-Za-z ]+\})\}\{(\\(?:text|mathrm)\{.+)\}$", r"\1/\2"),
    "dollars that are money": (r"^([^$\\]*)\$(?=\d[^$]*$)", r"\1\\$"),
    "a decimal comma in braces": (r"(?<=\d)\{,\}(?=\d\d?(?!\d)|\d{4})|(?<=\b0)\{,\}", "."),
    "a programmer's base prefix": (r"^0([box])([0-9A-Fa-f]+)$", lambda match: f"{match[2].upper()}_{_BASES[match[1]]}"),
    "a range with a dash": (r"^(\d+)[-–](\d+)$", r"\1 to \2"),
    "the letter U for a union": (r"(?<=[)\]}]) ?U ?(?=[(\[{]|\\\{)|(?<=[)\]]) ?u ?(?=[(\[][^()]*,)", r"\\cup "),
    "a point in a union": (r"(?<=\\cup )\{([^{}]+)\}|^\{([^{}]+)\}(?=\\cup)", r"\\{\1\2\\}"),
    "a combining accent": (
        rf"([^\W\d_])([{''.join(_COMBINING)}])",
        lambda match: rf"\{_COMBINING[match[2]]}{{{match[1]}}}",
    ),
    "an accent, which makes another letter": (
        rf"\\(?:wide)?({'|'.join(_ACCENTS)})"
        rf"(?: ?\{{ ?(?:\\math\w\w\{{({_LETTER})\}}|({_LETTER})) ?\}}| ?(\\[a-z]+)| ([A-Za-z]))",
        lambda match: _accented(match[1], match[match.lastindex or 0]),
    ),
    "the letter x before a power of ten": (r"(?<=\d) ?[xX] ?(?=10(?:\^|[⁻¹²³⁴-⁹]))", "*"),
    "a derivative with a slash": (r"(?<![A-Za-z])([d∂][A-Za-z])/([d∂][a-z])\b", r"\\frac{\1}{\2}"),
    "a vector between two points": (r"\\(?:overrightarrow|vec) ?\{([A-Z]{2})\}", r"v_{\1}"),
    "equations side by side": (r"(?<=[\d})a-z])\s*(?:\\q?quad|\n)\s*(?=\\?[A-Za-z]+(?:_\{?\w+\}?)? ?=)", ", "),
    "negation": (r"\\(?:neg|lnot)\b ?", "¬"),
    "there exists": (r"\\exists\b ?", "∃"),
    "DNE": (r"\bDNE\b", r"\\text{DNE}"),
    "the prefix micro": (
        r"\\mu ?(?:\\[,!])?(?=\\(?:text|mathrm) ?\{ ?[A-Za-z]{1,2}\b)|(?<=[\d{] )[μµ](?=[A-Zmgs]\b)"
        r"|(?<=\d)[μµ](?=[mgs]\b)|(?<=\\mathrm\{)\\mu ?(?=[A-Za-z])",
        r"\\text{ micro }",
    ),
    "ohms": (
        r"(?:(?<=\d)|(?<=[)}i])(?=\\[,; ]))(?:\\[,; ]| )*(?:\\(?:text|mathrm)\{ ?([kM])\} ?|([kM]))?(?:\\Omega|Ω)$",
        r"\\text{ \1\2ohm}",
    ),
}
_COMPILED = [(lazy(pattern), replacement) for pattern, replacement in _REWRITES.values()]


def _accented(accent: str, letter: str) -> str:
    is_unit_vector = accent == "hat" and letter in ("i", "j", "k", r"\imath", r"\jmath")
    return f" {letter.lstrip(chr(92))[0]}" if is_unit_vector else f" {letter}{_ACCENTS[accent]}"


def in_usual_notation(text: str) -> str:
    if _PLAIN_NUMBER.fullmatch(text) or len(text) > _MAX_LENGTH:
        return text
    for pattern, replacement in _COMPILED:
        if pattern.search(text):
            text = pattern.sub(replacement, text)
    labels = list(_PART_LABEL.finditer(text))
    if len(labels) > 1 and not _IN_A_FORMULA.search(text, 0, labels[0].start()):
        text = _PART_LABEL.sub(lambda label: "," + "}" * label[0].count("}"), text)
    return text


def second_reading(text: str, question: Question) -> str:
    """The text as it may also be meant."""
    readings: tuple[tuple[bool, str, _Replacement], ...] = (
        (True, "|".join(question.scales), ""),
        (True, r"^[A-Z] ?(?=(?:\\left)?\([^()]+,[^()]+\)$)", ""),
        ("True" in text or "False" in text, r"(True)|False", lambda truth: str(int(bool(truth[1])))),
        (True, r"^(-?\d*\.\d+)\((\d+)\)$", r"\1\\overline{\2}"),
        (not question.wants(Kind.SOLUTIONS), r"^(-?\d+) and (?=\d+/\d+$)", r"\1 "),
        (question.wants(Kind.RATIO), r"^(\d+) to (\d+)$", r"\1:\2"),
        (question.wants(Kind.COUNT), r"(?i)^(?:\\text\{)?none\}?$", "0"),
        (question.wants(Kind.INTERVAL), r"^(?:from )?(-?[\d.]+) ?(?:\\text\{ ?to ?\}|to) ?(-?[\d.]+)$", r"(\1, \2)"),
        (not question.wants(Kind.SOLUTIONS), r"^(-?\d+),(\d{1,2}|\d{4,})$", r"\1.\2"),
        (not question.wants(Kind.COUNT), r"(?<=\d),(?=\d{3})", ", "),
    )
    changed = (re.sub(pattern, form, text) for applies, pattern, form in readings if applies)
    return next((other for other in changed if other != text), text)
