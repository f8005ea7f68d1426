"""Turn LaTeX, plain-text or Unicode mathematics into tokens with one spelling each."""

import re
import unicodedata
from functools import lru_cache
from string import ascii_letters
from typing import Literal, NamedTuple

from mathmark.maths import spellings
from mathmark.maths.spellings import FUNCTIONS
from mathmark.maths.tree import LimitError

MAX_CHARACTERS = 10_000

Kind = Literal["number", "letter", "function", "word", "sign"]


class Token(NamedTuple):
    """`text` is the one spelling: `*` for a times sign, `1000` for 1,000, `0.1(6)` for a recurring decimal.

    A `word` is prose (units, "or", "apples"); a `sign` is any operator, bracket or unknown mark.
    `spaced` says that white space came before, and `upright` that the token stood in a text command.
    """

    kind: Kind
    text: str
    spaced: bool = False
    upright: bool = False


# What is `common` means the same wherever it stands, and needs none of the later patterns.
_SCANNER = re.compile(
    r"""(?P<common>[ ]?(?:[(){}^_,/]|\d++(?![.,A-Fe_]|\}_|\{,|\\[, ]\d|[ ]\d)|\+(?!/)|-(?!>)|\*(?!\*)
        |[A-Za-z](?![A-Za-z]|[^\0-\x7f]|(?<=[A-F])\d)|\\(?:d?frac|sqrt|cdot|times|pi)(?![A-Za-z])
        |\\left\(|\\right\)))
    |(?P<space>\s+|\\\s|\\(?:[hv]space|phantom|color|textcolor|label|tag)\*?\{[^{}]*\}|\\(?:left|right)\.
        |\b(?:np|numpy|math|sp|sympy)\.(?=[a-z]{2}))
    |(?P<recurring>\d*\.\d*+(?:\\(?:overline|bar)\s*(?:\{\d+\}|\d)|\\dot\{?\d\}?(?:\d*\\dot\{?\d\}?)?
        |(?<=\.)\(\d+\)|(?:\d\u0305)+)|\d*\.\d*?(?:\d[\u0305\u0307])+)
    |(?P<numeral>(?:\d[0-9A-F]*+|[A-F][0-9A-F]++)(?=\}?_\{?1[1-6]\b))
    |(?P<grouped>(?<![\d.])(?<!\d,)[1-9]\d{0,2}
        (?:(?:(?:,\\!\s?|\{,\}|\\,|\\?[ ])\d{3})++|(?:,\d{3})++(?!,\d)|(?:,\d\d)+,\d{3}(?!,\d))
        (?!\d)(?:\.\d+)?)
    |(?P<number>(?:\d+(?:\.\d+|\.(?=[eE][-+]?\d|[/*]\d))?|\.\d+)(?:[eE][-+−]?\d+(?!\.\d))?)
    |(?P<set>\\math(?:bb|bf)\s*(?:\{\s*[RZNQC]\s*\}|[RZNQC]))
    |(?P<styled>\\(?:math(?:bf|bb|cal|it|sf|scr)|boldsymbol|bm|vec|hat)\s*\{\s*[A-Za-z]\s*\})
    |(?P<environment>\\(?:begin\s*\{array\}\s*\{[lcr| ]*\}|(?:begin|end)\s*\{[A-Za-z*]+\}))
    |(?P<foreign>[A-Za-z]{0,30}+[ß-öù-ɏÀÄÇÉÖÜЀ-ӿ][A-Za-zß-öù-ɏЀ-ӿ]*)
    |(?P<letters>[A-Za-z]+)
    |(?P<other>\\\\(?:\[\d+\w\w\])?|\\not\s*(?:=|\\in\b)|\\mathring\{A\}|\\[A-Za-z]+|\\.|\.\.\.|\+/-|=/=|\*\*|[<>:=]=|=>|->
        |(?<![\d)}])!=|.)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱˣʸᵏᵐᵗᵃᵇ", "₀₁₂₃₄₅₆₇₈₉₊₋ₙₖₘᵢₓ"
_SPECIAL_FORMS = re.compile(f"([{_RAISED}]+⁄[{_LOWERED}]+|[¼-¾⅐-⅞])|([{_RAISED}]+)|([{_LOWERED}]+)|([①-⑳])")
_REWRITTEN = str.maketrans({"∛": r"\sqrt[3]", "∜": r"\sqrt[4]", "\u200b": "", "º": "°", "˚": "°", "ħ": "ℏ"})
_KEPT_AS_WRITTEN = re.compile("([^ℝℤℕℚℂℏℓ]+)")
_PLAIN_NAMES = {name: name for name in spellings.GREEK_NAMES - {"mu", "nu", "xi", "Xi", "ell"}} | {
    "Pi": "pi",
    **dict.fromkeys(("infinity", "Infinity", "INFINITY", "infty", "inf", "Inf", "INF", "oo"), "infinity"),
}
_EMBEDDED_NAME = re.compile(r"([a-z]{0,2}?)(sqrt|arcsin|arccos|arctan|sin|cos|tan|log|ln|pi)([a-z]?)")
_RUN_ON_COMMAND = re.compile(r"(\\(?:pi|cdot|times|sqrt|sin|cos|tan|ln|log|leq|geq|pm))([a-zA-Z])")
_CALL = re.compile(
    r"(?:\s|\}|\\[!,;])*(?:\^\{?\d\}?)?\s*(?:\{?\(|\{?\\left|\\[bB]ig|\\?\{|\\langle|(?<=Li|Cl)_|(?<=i\}|l\})_)"
)
_SIGNED_NUMBER = re.compile(r" \+\d")
_VOWELS = frozenset("aeiouAEIOU")


def tokenize(text: str) -> list[Token]:
    """Any text gives tokens; only one longer than MAX_CHARACTERS raises LimitError."""
    if not text.isascii() and len(text) <= MAX_CHARACTERS:
        text = plain_forms(text)
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"it is longer than {MAX_CHARACTERS:,} characters")
    tokens: list[Token] = []
    # For each brace that is open in a text command: whether it is such a command's own, and so gives no token.
    braces: list[bool] = []
    spaced = opens_text = False
    for match in _SCANNER.finditer(text):
        piece, group = match[0], match.lastgroup
        if group == "common":
            token = _common(piece)
            if not (braces or spaced or opens_text):
                tokens.append(token)
                continue
            spaced |= token.spaced
            if token.text == "{" and (braces or opens_text):
                braces.append(opens_text)
            if token.text == "{" and opens_text:
                opens_text = False
            elif not (token.text == "}" and braces and braces.pop()):
                tokens.append(Token(token.kind, token.text, spaced, bool(braces)))
                spaced = opens_text = False
        elif group == "space" or piece in spellings.SPACES:
            spaced = True
        elif piece in spellings.TEXT_COMMANDS:
            opens_text = True
        elif piece not in spellings.DECORATIONS:
            for kind, name in _read(match, bool(braces)):
                tokens.append(Token(kind, name, spaced, bool(braces)))
                spaced = opens_text = False
    return tokens


@lru_cache(maxsize=1024)
def _common(piece: str) -> Token:
    name, spaced = piece[-1] if piece[-1] in "()" else piece.lstrip(), piece[0] == " "
    if name.isalnum():
        return Token("number" if name.isdigit() else "letter", name, spaced)
    return Token(*_read_other(name)[0], spaced)


def plain_forms(text: str) -> str:
    """Rewrite raised, lowered, full-width and styled characters with ordinary ones."""

    def rewrite(match: re.Match[str]) -> str:
        plain = unicodedata.normalize("NFKC", match.group())
        fraction = r"\frac{" + plain.replace("⁄", "}{") + "}"
        return (fraction, f"^{{{plain}}}", f"_{{{plain}}}", f"{plain},")[(match.lastindex or 1) - 1]

    text = _SPECIAL_FORMS.sub(rewrite, text).translate(_REWRITTEN).replace(",,", ",")
    return _KEPT_AS_WRITTEN.sub(lambda match: unicodedata.normalize("NFKC", match.group()), text)


def _read(match: re.Match[str], in_text: bool) -> list[tuple[Kind, str]]:
    piece = match.group()
    if piece in spellings.FUNCTIONS_IF_CALLED and _is_called(match, in_text):
        return [("function", spellings.FUNCTIONS_IF_CALLED[piece])]
    match match.lastgroup:
        case "number":
            return [("number", piece.replace("−", "-").lower())]
        case "numeral":
            return [("number", piece)]
        case "styled":
            return [("letter", piece[piece.index("{") + 1 : -1].strip())]
        case "foreign":
            return [("word", piece)]
        case "grouped":
            return _read_grouped(match)
        case "recurring":
            start = re.search(r"[\\(]|\d[\u0305\u0307]", piece)
            assert start is not None
            period = re.sub(r"\D", "", piece[start.start() :])
            return [("number", f"{piece[: start.start()]}({period})")]
        case "letters":
            return _as_letters(piece) if not in_text and is_factor(match) else _read_letters(piece, in_text)
        case "set":
            return [("letter", spellings.NUMBER_SETS[piece.rstrip("} \t\r\n\f\v")[-1]])]
        case "environment":
            name = piece[piece.index("{") + 1 : piece.index("}")]
            return [("sign", f"begin {name}" if piece.startswith(r"\begin") else "end")]
    return _read_other(piece)


def _is_called(name: re.Match[str], in_text: bool) -> bool:
    # A closing brace may end a text command, but not the numerator of \frac{\Gamma}{2}.
    return bool(_CALL.match(name.string, name.end())) and (in_text or not name.string.startswith("}", name.end()))


def _read_grouped(match: re.Match[str]) -> list[tuple[Kind, str]]:
    piece, text = match.group(), match.string
    parts = piece.split(",")
    if len(parts) > 1 and all(part[:1] in "123456789" and "{" not in part for part in parts):
        before = text[max(0, match.start() - 12) : match.start()].rstrip(" -")
        after = text[match.end() : match.end() + 12].lstrip()
        bracketed = before.endswith(("(", "[", r"\{")) and after.startswith((")", "]", r"\}", r"\right"))
        if bracketed:
            listed: list[tuple[Kind, str]] = []
            for part in parts:
                listed += [("sign", ","), ("number", part)]
            return listed[1:]
    return [("number", re.sub(r"[^\d.]", "", piece))]


def _read_letters(run: str, in_text: bool) -> list[tuple[Kind, str]]:
    if len(run) == 1:
        return [("letter", run)]
    if run in FUNCTIONS:
        return [("function", FUNCTIONS[run])]
    if run in _PLAIN_NAMES:
        return [("letter", _PLAIN_NAMES[run])]
    if run in ("mod", "choose", "lim"):
        return [("sign", run)]
    if in_text or run in spellings.SHORT_WORDS or (run.istitle() and run.lower() in spellings.SHORT_WORDS):
        return [("word", run)]
    embedded = _EMBEDDED_NAME.fullmatch(run)
    if embedded and not (_VOWELS | {"s", "t", "g"}).intersection(embedded[1][1:] + embedded[3]):
        before, name, after = embedded.groups()
        return [*_as_letters(before), *_read_letters(name, False), *_as_letters(after)]
    is_product = len(run) < 4 or _VOWELS.isdisjoint(run) or run in ascii_letters or set(run) <= set("abcxyz")
    return _as_letters(run) if is_product else [("word", run)]


def is_factor(run: re.Match[str]) -> bool:
    """Whether a little word is really a product, as in ax + by or e^{it}."""
    if run[0].lower() not in spellings.WORDS_OR_PRODUCTS:
        return False
    before = run.string[max(0, run.start() - 2) : run.start()]
    after = run.string[run.end() : run.end() + 2]
    if after.lstrip().startswith(("^", "+", "_")):
        return not _SIGNED_NUMBER.match(run.string, run.end())
    return bool(re.search(r"[-+*/={(] ?$|\d$", before)) and not re.match(r" [\w$\\]|-[a-z]", after)


def _as_letters(run: str) -> list[tuple[Kind, str]]:
    return [("letter", letter) for letter in run]


def _read_other(piece: str) -> list[tuple[Kind, str]]:
    if piece in spellings.SIGNS:
        return [("sign", spellings.SIGNS[piece])]
    if piece in spellings.LETTERS:
        return [("letter", spellings.LETTERS[piece])]
    if piece in spellings.WORDS:
        return [("word", spellings.WORDS[piece])]
    if len(piece) == 1:
        return [("word" if piece.isalpha() else "sign", piece)]
    if piece.startswith("\\\\"):
        return [("sign", "\\\\")]
    if piece[1:] in FUNCTIONS:
        return [("function", FUNCTIONS[piece[1:]])]
    if re.fullmatch(r"\\not\s*(=|\\in)", piece):
        return [("sign", "!=" if piece.endswith("=") else "notin")]
    if run_on := _RUN_ON_COMMAND.fullmatch(piece):
        return [*_read_other(run_on[1]), ("letter", run_on[2])]
    return [("sign", piece)]
