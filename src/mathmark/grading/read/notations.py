"""Notations that are safe to recognise only when the text is known to be an answer."""

import re
from collections.abc import Callable

from mathmark.grading.question import Question
from mathmark.grading.wanted import Kind

_BASES = {"b": 2, "o": 8, "x": 16}
_PART_LABEL = re.compile(
    r"(?:^|(?<=[\s,;{]))(?:[Pp]art )?(?:\((?:[a-e]|i{1,3})\)|[a-e]\)|^\(1\)|(?<=[ ,;])\([2-6]\))(?:[:.]|\}? |\})"
)
# The a) of (x - a) is no label.
_IN_A_FORMULA = re.compile(r"\([^()]*$|(?:[-+*/]|sin|cos|tan|ln|log|exp) ?$")
_SCALE = re.compile("dozen|thousand|myriad|million|billion")
_ENDS = re.compile(r"(?:from )?(-?[\d.]+) ?(?:\\text\{ ?to ?\}|to) ?(-?[\d.]+)")
_PLAIN_NUMBER = re.compile(r"(?!\d+-\d+$)(?:[-+\d{}/. ]|\\(?:d?frac|sqrt|pi))*+")
_MULTIPLE = re.compile(r"(\d+\.\d+) ?(?:x|×|\\times|\\text\{ ?x\})")
_BASIS_POINTS = re.compile(r"(-?[\d.]+)(?:\\[, ]| )*(?:\\text\{ ?)?(?:bps?|basis points?)\}?")
_TRUTH = re.compile(r"(?i)\b(?:true|false)\b")
_LETTER = r"\\[A-Za-z]+|[^\W\d_]"
_ACCENTS = {"hat": "_{hat}", "bar": "_{bar}", "overline": "_{bar}", "tilde": "_{tilde}", "dot": "'", "ddot": "''"}
_COMBINING = {"\u0302": "hat", "\u0304": "bar", "\u0305": "bar", "\u0303": "tilde", "\u0307": "dot", "\u0308": "ddot"}
_SHORT_SCALES = {"k": "thousand", "m": "million", "mn": "million", "mm": "million", "b": "billion", "bn": "billion"}
_MAX_LENGTH = 2_000

_Replacement = str | Callable[[re.Match[str]], str]

# Applied in this order: wrappers come off first, since most of the rest match a whole answer.
_REWRITES: dict[str, tuple[str, _Replacement]] = {
    "a comment": (r"(?:^|(?<=[{}$]))%[ \t]*\n|(?<=[^\\\s])%\s*$(?<!\d%)", " "),
    "emphasis around it all": (r"^(\*\*|__)(.+)\1\.?$", r"\2"),
    "emphasis around the number": (r"^\*\*([^*]+)\*\*(?= )", r"\1"),
    "a sign in brackets after the number": (r"(?<=\d) \((?:\\?[$€£]|(\\?%|°))\)$", r"\1"),
    "a constant in words": (r"\+ ?(?:\\(?:text|mathrm)\{ ?(?:a )?const(?:ant)?\.?\}|(?:a )?const(?:ant)?\.?)$", "+ C"),
    "further terms in words": (r"(?:\\text\{ ?)?(?:higher.order terms|h\.o\.t\.?)\}?$", r"\\cdots"),
    "a span in words": (
        r"^(?:\\text\{)?(?i:(?:the )?span of|spanned by|(?:any|all) (?:non-?zero )?(?:scalar )?multiples? of) ?\}?"
        r"(.*(?:matrix|\(.+,).*)$",
        r"span(\1)",
    ),
    "a span in angle brackets": (
        r"^(?:\\left)?\\langle ?((?:\(|\\begin).+(?:\)|matrix\})) ?(?:\\right)?\\rangle$",
        r"span(\1)",
    ),
    "a residue class as a coset": (r"^(-?\d+) ?\+ ?(\d+) ?(?:\\mathbb\{Z\}|ℤ)$", r"x \\equiv \1 \\pmod{\2}"),
    "Python's module before a function": (r"\b(?:np|numpy|math|sp|sympy)\.(?=[a-z])", ""),
    "dollars that are money": (r"^([^$\\]*)\$(?=\d[^$]*$)", r"\1\\$"),
    "a decimal comma in braces": (r"(?<=\d)\{,\}(?=\d\d?(?!\d)|\d{4})|(?<=\b0)\{,\}", "."),
    "a period in brackets": (r"^(-?\d*\.\d+)\((\d+)\)$", r"\1\\overline{\2}"),
    "a programmer's base prefix": (r"^0([box])([0-9A-Fa-f]+)$", lambda match: f"{match[2].upper()}_{_BASES[match[1]]}"),
    "a numeral in brackets or under a bar": (r"\(([0-9A-F]+)\)(?=_)|\\overline\{(\d+)\}(?=_)", r"\1\2"),
    "a count with its size in front": (r"^(?:\{\})?[_^]\{?(\d+)\}? ?([CP])_\{?(\d+)\}?$", r"\1\2\3"),
    "a range with a dash": (r"^(\d+)[-–](\d+)$", r"\1 to \2"),
    "a range in words": (r"^between (\S+) and (\S+)$", r"(\1, \2)"),
    "the letter U for a union": (r"(?<=[)\]}]) ?U ?(?=[(\[{]|\\\{)|(?<=[)\]]) ?u ?(?=[(\[][^()]*,)", r"\\cup "),
    "a point in a union": (r"(?<=\\cup )\{([^{}]+)\}|^\{([^{}]+)\}(?=\\cup)", r"\\{\1\2\\}"),
    "an open interval in reversed brackets": (r"^\]([^\[\]]+)\[$", r"(\1)"),
    "the same, open on the left": (r"^\]([^\[\]]+\])$", r"(\1"),
    "the same, open on the right": (r"^(\[[^\[\]]+)\[$", r"\1)"),
    "a vector between < and >": (r"^<([^<>]+)>$", r"⟨\1⟩"),
    "an array as NumPy prints it": (
        r"^\[[-\d./ ;\[\]\n]+\]$",
        lambda match: re.sub(r"(?<=[\d\]])\s+(?=-?\d|\[)", ", ", match[0]),
    ),
    "a vector between two points": (r"\\(?:overrightarrow|vec) ?\{([A-Z]{2})\}", r"v_{\1}"),
    "a cross product, which is no product of numbers": (
        r"(?:\\times|×)(?= ?\(?\\(?:vec|mathbf|boldsymbol|hat)\b ?\{?\\?[A-Za-z])|(?<=∇) ?×|(?<=\\nabla) ?\\times",
        r"\\cross ",
    ),
    "a combining accent": (
        rf"([^\W\d_])([{''.join(_COMBINING)}])",
        lambda match: rf"\{_COMBINING[match[2]]}{{{match[1]}}}",
    ),
    "an accent, which makes another letter": (
        rf"\\(?:wide)?({'|'.join(_ACCENTS)})"
        rf"(?: ?\{{ ?(?:\\math\w\w\{{({_LETTER})\}}|({_LETTER})) ?\}}| ?(\\[a-z]+)| ([A-Za-z]))",
        lambda match: _accented(match[1], match[match.lastindex or 0]),
    ),
    "a star": (rf"({_LETTER}|\}}|_\d)\^(?:\{{ ?(?:\*|\\ast|\\star) ?\}}|\*|\\ast|\\star)", r"\1_{star}"),
    "a doubled letter that is no set": (r"\\mathbb ?\{?([EPV])\}?|\\(P)r\b", r"\1\2"),
    "a power before the subscript": (
        r"(?<![A-Za-z\\])((?!\\(?:[io]*int|sum|prod|big)|[CPA])(?:\\[A-Za-z]+|[^\W\d_]))(\^(?:\d|\{\d\}))(_(?:\w|\{[^{}]*\}))",
        r"\1\3\2",
    ),
    "the letter x before a power of ten": (r"(?<=\d) ?[xX] ?(?=10(?:\^|[⁻¹²³⁴-⁹]))", "*"),
    "that is": (r"\bi\.e\.,?", "namely"),
    "infinity in capitals": (r"\b(?:INF|Inf|INFINITY)\b", "∞"),
    "DNE": (r"\bDNE\b", r"\\text{DNE}"),
    "equations side by side": (r"(?<=[\d})a-z])\s*(?:\\q?quad|\n)\s*(?=\\?[A-Za-z]+(?:_\{?\w+\}?)? ?=)", ", "),
    "money with a short scale": (
        r"([$€£] ?[\d.,]+)(?:\\[, ]| )?(?:\\text\{ ?)?((?i:k|m[mn]?|bn?))\b\}?$",
        lambda match: f"{match[1]} {_SHORT_SCALES[match[2].lower()]}",
    ),
    "a transpose": (r"\\(?:top|intercal)\b", " T"),
    "a plain letter for a set of numbers": (r"(?:\\in|∈) ?\{?([RZNQ])\}?(?![\w(])", r"\\in\\mathbb{\1}"),
    "the reals without some points": (r"(?:ℝ|\bR) ?(?:\\|-|∖) ?\{([^{}]+)\}$", r"ℝ∖\\{\1\\}"),
    "none, for the empty set": (r"^(?i:(?:\\text\{)?none\}?\.?)$", "∅"),
    "a unit in old TeX": (r"(?:(?<=\d)|(?<=\\[,; ]))\{\\rm(?![a-z])(?:\\,| )*([A-Za-z/]+)\}", r"\\mathrm{\1}"),
    "the prefix micro": (
        r"\\mu ?(?:\\[,!])?(?=\\(?:text|mathrm) ?\{ ?[A-Za-z]{1,2}\b)|(?<=[\d{] )[μµ](?=[A-Zmgs]\b)"
        r"|(?<=\d)[μµ](?=[mgs]\b)|(?<=\\mathrm\{)\\mu ?(?=[A-Za-z])",
        r"\\text{ micro }",
    ),
    "ohms": (
        r"(?:(?<=\d)|(?<=[)}i])(?=\\[,; ]))(?:\\[,; ]| )*(?:\\(?:text|mathrm)\{ ?([kM])\} ?|([kM]))?(?:\\Omega|Ω)$",
        r"\\text{ \1\2ohm}",
    ),
    "angstroms": (
        r"(?<=[\d}])(?:\\[,; ]|[ ~])*(?:\\AA|Å|\\text\{ ?(?:Å|\\AA)\}|\\mathring\{A\})$",
        r"\\text{ angstrom}",
    ),
    "a unit that is no word": (
        r"(?<=[\d}])(?:(?:\\[,; ]|[ ~])*(?:\\mathrm\{)?[MLR]\}?_\{?\\odot\}?|\^\{\\prime ?\\prime\})$",
        r"\\text{ units}",
    ),
    "units in a fraction": (
        r"\\d?frac\{(\\(?:text|mathrm)\{[A-Za-z ]+\})\}\{(\\(?:text|mathrm)\{[A-Za-z ]+\}(?:\^\d)?)\}$",
        r"\1/\2",
    ),
    "a fraction of units": (r"\\mathrm\{\\frac\{([A-Za-z]+)\}\{([A-Za-z]+(?:\^\d)?)\}\}$", r"\\mathrm{\1/\2}"),
    "a remainder": (r"\bremainder\b", "R"),
}
_COMPILED = [(re.compile(pattern), replacement) for pattern, replacement in _REWRITES.values()]

# Tried when the usual reading fails: a decimal comma, a mixed number, a named point, a ratio, a count of none.
_SECOND_READINGS = (
    (re.compile(r"^(-?\d+)(?:,|\{,\})(\d{1,2}|\d{4,})$"), r"\1.\2"),
    (re.compile(r"^(-?\d+) and (?=\d+/\d+$)"), r"\1 "),
    (re.compile(r"^[A-Z] ?(?=(?:\\left)?\([^()]+,[^()]+\)$)"), ""),
    (re.compile(r"^(\\?[A-Za-z][^=,]*?)(?:\\to\b|\\rightarrow|→)(?=[^=,]+$)"), r"\1 ≈ "),
    (re.compile(r"^(\d+) to (\d+)$"), r"\1:\2"),
    (re.compile(r"^(?:\\text\{)?none\}?$", re.IGNORECASE), "0"),
)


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


def second_reading(text: str, question: Question) -> str | None:
    if (scale := _SCALE.search(text)) and scale[0] in question.scales:
        return text.replace(scale[0], "")
    if (ends := _ENDS.fullmatch(text)) and question.wants(Kind.INTERVAL):
        return f"({ends[1]}, {ends[2]})"
    if (multiple := _MULTIPLE.fullmatch(text)) and question.is_known and "x" not in question.variables:
        return multiple[1]
    if len(_TRUTH.findall(text)) > 1:
        return _TRUTH.sub(lambda truth: str(int(truth[0].lower() == "true")), text)
    if points := _BASIS_POINTS.fullmatch(text):
        return rf"\frac{{{points[1]}}}{{100}}\%"
    if question.wants(Kind.SOLUTIONS) and not question.wants(Kind.COUNT):
        return None
    return next((pattern.sub(form, text) for pattern, form in _SECOND_READINGS if pattern.match(text)), None)
