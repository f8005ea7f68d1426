"""Notations that are safe to recognise only when the text is known to be an answer."""

import re
from collections.abc import Callable, Iterator
from itertools import permutations
from typing import NamedTuple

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
_PATH = lazy(r"(?:[A-Z]|\d\d?)(?: ?(?:->?|[–→]|\\to|\\rightarrow) ?(?:[A-Z]|\d\d?)){2,}")
_LETTER = r"\\[A-Za-z]+|[^\W\d_]"
_ACCENTS = {"hat": "_{hat}", "bar": "_{bar}", "overline": "_{bar}", "tilde": "_{tilde}", "dot": "'", "ddot": "''"}
_COMBINING = {"\u0302": "hat", "\u0304": "bar", "\u0305": "bar", "\u0303": "tilde", "\u0307": "dot", "\u0308": "ddot"}
_SHORT_SCALES = {"k": "thousand", "m": "million", "b": "billion"}
_MAX_LENGTH = 2_000

_Replacement = str | Callable[[re.Match[str]], str]

# Applied in this order. Notation that neither these nor the parser read makes a verdict unsure.
_REWRITES: dict[str, tuple[str, _Replacement]] = {
    "a comment": (r"(?:^|(?<=[{}$]))%[ \t]*\n|(?<=[^\\\s])%\s*$(?<!\d%)", " "),
    "emphasis": (r"^(\*\*|__)((?:(?!\1).)+)\1(?= |\.?$)", r"\2"),
    "a sign in brackets after the number": (r"(?<=\d) \((?:\\?[$€£]|(\\?%|°))\)$", r"\1"),
    "further terms in words": (r"(?:\\text\{ ?)?(?:higher.order terms|h\.o\.t\.?)\}?$", r"\\cdots"),
    "an angled span": (r"^(?:\\left)?\\langle ?(\(.+,.+\)|\\begin.+\}) ?(?:\\right)?\\rangle$", r"span(\1)"),
    "a residue class as a coset": (r"^(-?\d+) ?\+ ?(\d+) ?(?:\\mathbb\{Z\}|ℤ)$", r"x \\equiv \1 \\pmod{\2}"),
    "a numeral in brackets or under a bar": (r"\(([0-9A-F]+)\)(?=_)|\\overline\{(\d+)\}(?=_)", r"\1\2"),
    "a count with its size in front": (r"^(?:\{\})?[_^]\{?(\d+)\}? ?([CP])_\{?(\d+)\}?$", r"\1\2\3"),
    "an interval that opens with ]": (r"(^|[=∈∪]|\\in|\\cup) ?(?:\\left)?\]", r"\1("),
    "one that closes with [": (r"(?<!\\)\[(?= ?(?:\.?$|∪|\\cup))", ")"),
    "a vector between < and >": (r"^<([^<>]+)>$", r"⟨\1⟩"),
    "a printed array": (r"^\[[-\d./ ;\[\]\n]+\]$", lambda match: re.sub(r"(?<=[\d\]])\s+(?=-?\d|\[)", ", ", match[0])),
    "a plain letter for a set of numbers": (r"(?:\\in|∈) ?(?:\{([RZNQ])\}|([RZNQ])(?![\w(]))", r"\\in\\mathbb{\1\2}"),
    "a cyclic group": (r"(?:\\mathbb\{Z\}|ℤ)/(\d+|n)(?:\\mathbb\{Z\}|ℤ)?", r"ℤ_{\1}"),
    "a rounding in brackets": (r"(?<=\d) ?(?:s\.f\.|d\.p\.)(?=\))", " significant figures"),
    "that is": (r"\bi\.e\.,?", "namely"),
    "a remainder": (r"(?<=\d) ?(?:\\text\{ ?remainder ?\}|remainder) ?(?=\d)", r"\\text{ R }"),
    "money with a short scale": (
        r"([$€£] ?[\d.,]+)(?:\\[, ]| )?(?:\\text\{ ?)?((?i:k|m[mn]?|bn?))\b\}?$",
        lambda match: f"{match[1]} {_SHORT_SCALES[match[2][0].lower()]}",
    ),
    "solar units": (
        r"(?<=[\d}])(?:\\[,; ]|[ ~])*(?:\\mathrm\{([MLR])\}|([MLR]))_(?:\\odot|\{\\odot\})$",
        r"\\text{ \1\2sun}",
    ),
    "seconds of arc": (r"^([\d.]+)\^\{\\prime ?\\prime\}$", r"\1\\text{ arcseconds}"),
    "seconds after minutes": (r"""((?:°|\\circ\}?)[\\, ]*\d+['′’][\\, ]*[\d.]*\d)(?:["”]|$)""", r"\1''"),
    "a fraction of units": (r"\\mathrm\{\\frac\{([A-Za-z]+)\}\{([A-Za-z]+(?:\^\d)?)\}\}$", r"\\mathrm{\1/\2}"),
    "a span in words": (
        r"^(?:\\text\{)?(?i:(?:the )?span of|spanned by|(?:any|all) (?:non-?zero )?(?:scalar )?multiples? of) ?\}?"
        r"(.*(?:matrix|\(.+,).*)$",
        r"span(\1)",
    ),
    "a constant in words": (r"\+ ?(?:\\(?:text|mathrm)\{ ?)?(?:a )?const(?:ant)?\.?\}?$", "+ C"),
    "a range in words": (r"^between (\S+) and (\S+)$", r"(\1, \2)"),
    "a quantity in two units": (r"(hours?|minutes?|feet) and (?=\d+ (?:minute|second|inch))", r"\1 "),
    "the reals without some points": (r"(?:ℝ|\bR) ?[-\\∖] ?\{([^{}]+)\}$", r"ℝ∖\\{\1\\}"),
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


def in_usual_notation(text: str, question: Question) -> str:
    if _PATH.fullmatch(text) and question.wants(Kind.PATH):
        return "→".join(re.findall(r"[A-Z]|\d+", text))
    if _PLAIN_NUMBER.fullmatch(text) or len(text) > _MAX_LENGTH:
        return text
    for pattern, replacement in _COMPILED:
        if pattern.search(text):
            text = pattern.sub(replacement, text)
    labels = list(_PART_LABEL.finditer(text))
    if len(labels) > 1 and not _IN_A_FORMULA.search(text, 0, labels[0].start()):
        text = _PART_LABEL.sub(lambda label: "," + "}" * label[0].count("}"), text)
    return text


def _in_every_order(tuples: re.Match[str]) -> str:
    listed = ([entry.strip() for entry in inside.split(",")] for inside in re.findall(r"\((.*?)\)", tuples[1]))
    orders = dict.fromkeys(order for entries in listed for order in permutations(entries))
    return ", ".join(f"({', '.join(order)})" for order in orders)


def _as_class(said: re.Match[str]) -> str:
    """In a spelling that has no value, so that it can match only another class."""
    return f"[{said[4] or int(bool(said[1]))}]_{said[2] or said[3] or said[5] or 2}"


class _Reading(NamedTuple):
    pattern: str
    replacement: _Replacement
    needs: Kind | None = None
    unless: Kind | None = None
    doubt: str = ""


_FILLER = r"(?:\\text\{|[}$ ]|\\[, ]|\b(?:(?i:all|any|every|is|positive|integers?|numbers?)|[nx])\b)*+"
_RESIDUES = (
    rf"^{_FILLER}(?:(odd)|even|(?:multiples? of|divisible by)[}}$ ]+(\d+)|(\d+) ?(?:\||\\mid)"
    rf"|(?:\\equiv|≡) ?(\d+) ?\(?\\?[pb]?mod ?\{{?(\d+)\}}?\)?){_FILLER}$"
)
_ONE_IN = r"^(\d+) ?(?:\\text\{ ?in ?\}|in) ?(\d[\d,{}]*)$"
_NOT_IMAGINARY = lazy(r"(?<![A-Za-z\\])[a-df-ik-ru-y](?![A-Za-z])|hat|vec|bf|bold|\u0302|\^(?:j|\{j\})|^[^-+^]*$")
_SECOND_READINGS = (
    _Reading(r"^[A-Z]? ?\(([^()|]+)(?:\||\\mid)([^()|]+)\)$", r"(\1, \2)"),
    _Reading(r"(True)|False", lambda truth: str(int(bool(truth[1])))),
    _Reading(r"^(-?\d*\.\d+)\((\d+)\)$", r"\1\\overline{\2}"),
    _Reading(r"^(-?\d+) and (?=\d+/\d+$)", r"\1 ", unless=Kind.SOLUTIONS),
    _Reading(r"^(\d+) to (\d+)$", r"\1:\2", unless=Kind.INTERVAL),
    _Reading(_ONE_IN, r"\1/\2", unless=Kind.RATIO),
    _Reading(_ONE_IN, r"\1:\2", doubt="a share of the whole may not be the ratio asked for"),
    _Reading(r"(?i)^(?:\\text\{)?none\}?$", "0", Kind.COUNT),
    _Reading(r"^(?:from )?(-?[\d.]+) ?(?:\\text\{ ?to ?\}|to) ?(-?[\d.]+)$", r"(\1, \2)", Kind.INTERVAL),
    _Reading(r"^(-?\d+),(\d{1,2}|\d{4,})$", r"\1.\2", unless=Kind.SOLUTIONS),
    _Reading(r"(?<=\d),(?=\d{3})", ", ", unless=Kind.COUNT),
    _Reading(r"^(\d+\.\d+) ?(?:x|×|\\times|\\text\{ ?x\})$", r"\1", Kind.MULTIPLE),
    _Reading(r"^(-?[\d.]+)(?:\\[, ]| )*(?:\\text\{ ?)?(?:bps?|basis points?)\}?$", r"\\frac{\1}{100}\\%"),
    _Reading(r"^[a-z](?:\([a-z]\)|_\w) ?(?:\\to\b|\\rightarrow|→)(?=[^=,]+$)", "limit ≈ ", unless=Kind.SOLUTIONS),
    _Reading(r"^(?:[^=]*= ?)?\\?\{([-\d., ]+)\\?\}$", r"[\1]", Kind.SEQUENCE),
    _Reading(
        r"^((?:\([^(),]+(?:,[^(),]+){1,3}\),? ?){1,9})(?:\\text\{ ?)?and (?:all |its |their )*permutations\}?$",
        _in_every_order,
    ),
    _Reading(_RESIDUES, _as_class),
    _Reading(r"\\hbar|ℏ", r"{\\frac{h}{2\\pi}}"),
    _Reading(r"(?<![A-Za-z\\_])j", lambda j: "j" if _NOT_IMAGINARY.search(j.string) else " i ", unless=Kind.POINT),
    _Reading(r"\\?log(?![_\da-z])", r"\\lg ", unless=Kind.WITH_NATURAL_LOG, doubt="log may be natural"),
)
_POINT_NAME = lazy(r"^[A-Z] ?(?=(?:\\left)?\([^()]+,[^()]+\)$)")
_STEP = lazy(r"(?:(?:\\\w+\{)?(?i:heaviside|step)\}?|(?<![A-Za-z])(?:u(?:_\{?(\d+)\}?)?|H|\\theta))(?:\\left)?\(")


def second_readings(texts: tuple[str, str], question: Question) -> Iterator[tuple[list[str], str]]:
    """The reference and the answer as they may also be meant, with any doubt that a match would leave."""
    for pattern, replacement, needs, unless, doubt in _SECOND_READINGS:
        changed = [re.sub(pattern, replacement, text) for text in texts]
        if changed != list(texts) and (not needs or question.wants(needs)) and not (unless and question.wants(unless)):
            yield changed, doubt
    if not all(map(_POINT_NAME.match, texts)):
        yield [_POINT_NAME.sub("", text) for text in texts], ""
    if question.scales:
        yield [re.sub("|".join(question.scales), "", in_usual_notation(text, question)) for text in texts], ""
    if all("propto" in text or "∝" in text for text in texts):
        yield [re.sub(r"\\propto|∝", "=", text) for text in texts], ""
    if any(map(_STEP.search, texts)) and (question.wants(Kind.WITH_STEP_FUNCTION) or "eaviside" in "".join(texts)):
        yield [_STEP.sub(r" f_u(-0\1 + ", text) for text in texts], ""
