"""Cut mathematics into formulas, each a chain of sides with a relation sign between every two."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from mathmark.reasoning.steps import words
from mathmark.reasoning.steps.read.sides import Side
from mathmark.reasoning.steps.read.spans import LAYOUT, RELATION_CLUE, Span, delimited, spans

MAX_FORMULAS = 3_000
_SIGNS = {
    spelling: sign
    for sign, spellings in {
        "=": ("=", "equals", "is equal to"),
        "~": ("≈", "≃", r"\approx", r"\simeq"),
        "==": ("≡", r"\equiv"),
        "<": ("<", "<=", "≤", r"\le", r"\leq", r"\leqslant", r"\lt"),
        ">": (">", ">=", "≥", r"\ge", r"\geq", r"\geqslant", r"\gt"),
        "other": ("≠", "!=", "==", ":=", "=/=", r"\ne", r"\neq", r"\not=", r"\sim", "∼", r"\in", "∈", "∝", r"\propto"),
    }.items()
    for spelling in spellings
}
_ARROWS = r"[=-]>|[⇒⟹⇔→∴]|\\(?:implies|iff|therefore|to|(?:[Ll]ong|[Ll]eft)*[Rr]ightarrow)(?![a-z])"
_RELATION = "|".join(
    re.escape(sign) + ("(?![a-z])" if sign[-1].isalpha() else "")
    for sign in sorted(_SIGNS, key=len, reverse=True)
    if sign != "!="
)
_CLAUSE = rf"\\(?:text|mbox)\ ?\{{[ ,(]*(?i:{'|'.join(sorted(words.CLAUSE | {'for', 'by', 'at'}))})\b[^{{}}]*\}}"
_SEPARATOR = (
    rf"{_ARROWS}|{_CLAUSE}|\\\\(?:\[\d+\w\w\])?|\\q?quad(?!\ *\(?\\(?:text\{{\ ?\(?mod|pmod))|\\tag\{{\w*\}}"
    r"|;|,(?!(?<=\d,)(?:\d|\\!))|\\(?:begin|end)\{(?:align[a-z]*\*?|cases|split|gathered)\}|\\boxed\{(?=[^{}]*=)"
)


def _nested(opener: str, inside: str, closer: str) -> str:
    group = rf"{opener}{inside}*+{closer}"
    for _ in range(4):
        group = rf"{opener}(?:{inside}++|{group})*+{closer}"
    return group


_GROUP = "|".join(
    (
        _nested(r"\{", "[^{}]", r"\}"),
        _nested(r"[(\[]", r"[^()\[\]=≈]", r"[)\]]"),
        r"\\begin\{(?:[a-zB]?matrix|array)\}(?:[^\\]++|\\(?!end|begin).)*+\\end",
    )
)
_PIECE = re.compile(
    rf"""(?P<side>(?:[\d+*/^_.)\ a-df-hj-zA-Z]++|\\(?:frac|cdot|times|sqrt|left(?![a-z])|right(?![a-z]))
        |(?!{_SEPARATOR}|{_RELATION}|(?<=\ )!=)(?:{_GROUP}|\\[A-Za-z]++|\\.|.))*+)
    (?:{_SEPARATOR}|(?P<sign>{_RELATION}|!=)
        (?P<roughly>\ ?(?:~|{"|".join(sorted(words.ROUGHLY, reverse=True))}))?|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_ONLY_LAYOUT = re.compile(f"{LAYOUT}*+")
# As in "Simplify the terms:" between two displays.
_ASIDE = re.compile(rf"{LAYOUT}++([A-Za-z,' ]{{1,80}}):\s*+(?:\\\[|\$\$)\s*+")
_BECOMES = re.compile(
    rf"[.,]?{LAYOUT}*+[.,]? ?(?:(?:which|[Tt]his(?: expression)?) )?(?:further )?"
    rf"(?:{'|'.join(words.BECOMES)}):?{LAYOUT}++"
)
_OPENS_MATHS = re.compile(r" *(?:\$|\\\()")
_EDGES = re.compile(r"(?:[\s&]|\\[,;! ])*+(.*[^\s&.,\\]|)", re.DOTALL)


@dataclass(slots=True)
class Formula:
    """`signs` are `=`, `~` (approximately), `==` (congruent), `<`, `>` or `other`. A side in words is empty."""

    sides: list[Side]
    signs: list[str]
    # Words stand for its sign, and say that one expression is the other in a new form.
    is_reworded: bool = False

    @property
    def start(self) -> int:
        return self.sides[0].start

    @property
    def end(self) -> int:
        return self.sides[-1].end


def _carries_on(gap: str) -> bool:
    if _ONLY_LAYOUT.fullmatch(gap):
        return True
    aside = _ASIDE.fullmatch(gap)
    return bool(aside and words.MANIPULATES.intersection(aside[1].lower().split()))


def formulas(text: str, start: int, end: int) -> list[Formula]:
    return list(islice((formula for formula in _joined(text, start, end) if formula.signs), MAX_FORMULAS))


def _joined(text: str, start: int, end: int) -> Iterator[Formula]:
    """A line that starts with a relation sign carries on the one before."""
    last: Formula | None = None
    # The last mathematics with no relation in it. It is read only if the next line carries it on.
    expression: Span | None = None
    for span in spans(text, start, end):
        if last and span[2] and not last.sides[-1].text and _OPENS_MATHS.fullmatch(text, last.end, span[0]):
            # The sign stands outside the delimiters, as in "3 x 4 = $12$".
            first, *others = [*cut(text, span)] or [Formula([last.sides[-1]], [])]
            last.sides[-1:], last.signs = first.sides, last.signs + first.signs
            for formula in others:
                yield last
                last = formula
            expression = None
            continue
        if not RELATION_CLUE.search(text, span[0], span[1]):
            expression = span if text[span[0] : span[1]].strip() else expression
            continue
        for formula in cut(text, span):
            is_open = not formula.sides[0].text
            if is_open and expression:
                yield from [last] if last else ()
                last = next(reversed([*cut(text, expression)]), None)
            if is_open and last and _carries_on(text[last.end : formula.start]):
                last.sides += formula.sides[1:]
                last.signs += formula.signs
            else:
                yield from [last] if last else ()
                last = formula
            expression = None
    yield from [last] if last else ()


def rewordings(text: str, start: int) -> Iterator[Formula]:
    """As in "A simplifies to B", or two displays with only "Combine like terms:" between them."""
    for first, second in pairwise(delimited(text, start)):
        gap = text[first[1] : second[0]]
        if len(gap) < 100 and not RELATION_CLUE.search(text, first[0], second[1]) and _rewords(gap):
            left, right = list(cut(text, first)), list(cut(text, second))
            if len(left) == len(right) == 1:
                yield Formula(left[0].sides + right[0].sides, ["="], is_reworded=True)


def _rewords(gap: str) -> bool:
    if _BECOMES.fullmatch(gap):
        return True
    aside = _ASIDE.fullmatch(gap) if gap.startswith(("\\]", "$$")) else None
    said = set(aside[1].lower().replace(",", " ").split()) if aside else set()
    return bool(said & words.RESTATES) and said <= words.RESTATES | words.OF_A_WHOLE


def cut(text: str, span: Span) -> Iterator[Formula]:
    start, end, is_delimited = span
    sides: list[Side] = []
    signs: list[str] = []
    for piece in _PIECE.finditer(text, start, end):
        sign = piece["sign"]
        if sign or sides or piece["side"].strip():
            sides.append(_side(piece, is_delimited, is_first=not sides, is_last=not sign))
        if sign:
            signs.append("~" if piece["roughly"] else _SIGNS[sign])
        elif sides:
            yield Formula(sides, signs)
            sides, signs = [], []


def _side(piece: re.Match[str], is_delimited: bool, *, is_first: bool, is_last: bool) -> Side:
    if (bare := piece["side"].strip(" ")).isalnum():
        return Side(bare, piece.string.index(bare, piece.start()), is_delimited)
    edges = _EDGES.match(piece.string, *piece.span("side"))
    assert edges
    text, start = edges[1], edges.start(1)
    if piece.string.startswith(("...", ".."), edges.end()):
        text += "..."
    # The formula may stand in brackets or a box, or have a remark in brackets after it.
    unclosed = text.count("(") - text.count(")")
    if is_first and unclosed > 0 and (text[0] == "(" or " (" in text):
        inner = text[1:] if text[0] == "(" else text.partition(" (")[2]
        text, start = inner, start + len(text) - len(inner)
    elif is_last and unclosed > 0 and " (" in text:
        text = text.rpartition(" (")[0].rstrip()
    elif is_last and text and (unclosed < 0 or text.count("}") > text.count("{")) and text[-1] in ")}":
        text = text[:-1].rstrip(" .")
    return Side(text, start, is_delimited)
