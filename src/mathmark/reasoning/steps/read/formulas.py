"""Cut mathematics into formulas, each a chain of sides with a relation sign between every two."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from mathmark.reasoning.steps import words
from mathmark.reasoning.steps.read.sides import Side, side_of
from mathmark.reasoning.steps.read.spans import LAYOUT, RELATION_CLUE, Span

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
    rf"""(?:[\s&]|\\[,;!\ ])*+
    (?P<side>(?:[\d+*/^_.)\ a-df-hj-zA-Z]++|\\(?:frac|cdot|times|sqrt|left(?![a-z])|right(?![a-z]))
        |-(?!>)|{_GROUP}|(?!=|\Z|{_SEPARATOR}|{_RELATION}|(?<=\ )!=)(?:\\[A-Za-z]++|\\.|.))*+)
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
_LOOSE_ENDS = "&.,\\ \t\r\n\u00a0\u2009\u202f"


@dataclass(slots=True)
class Formula:
    """`signs` are `=`, `~` (approximately), `==` (congruent), `<`, `>` or `other`. A side in words is empty."""

    sides: list[Side]
    signs: list[str]
    # Where each side starts.
    starts: list[int]
    # Words stand for its sign, and say that one expression is the other in a new form.
    is_reworded: bool = False

    @property
    def start(self) -> int:
        return self.starts[0]

    @property
    def end(self) -> int:
        return self.starts[-1] + len(self.sides[-1].text)

    def go_on(self, kept: int, other: "Formula", skipped: int) -> None:
        """Keep that many sides, and follow them with those of the other formula but for the first `skipped`."""
        self.sides[kept:], self.starts[kept:] = other.sides[skipped:], other.starts[skipped:]
        self.signs += other.signs


def _carries_on(gap: str) -> bool:
    if _ONLY_LAYOUT.fullmatch(gap):
        return True
    aside = _ASIDE.fullmatch(gap)
    return bool(aside and words.MANIPULATES.intersection(aside[1].lower().split()))


def formulas(text: str, spans: list[Span]) -> list[Formula]:
    """A line that starts with a relation sign carries on the one before."""
    found: list[Formula] = []
    last: Formula | None = None
    # The last mathematics with no relation in it. It is read only if the next line carries it on.
    expression: Span | None = None
    for span in spans:
        start, end, is_delimited = span
        # The sign may stand outside the delimiters, as in "3 x 4 = $12$".
        is_result = last and is_delimited and not last.sides[-1].text and _OPENS_MATHS.fullmatch(text, last.end, start)
        if not (is_result or RELATION_CLUE.search(text, start, end)):
            expression = span if text[start:end].strip() else expression
            continue
        for place, formula in enumerate(cut(text, span)):
            is_open = not (is_result or formula.sides[0].text)
            if is_open and expression:
                last = next(iter(deque(cut(text, expression), 1)), None)
            if last and is_result and not place:
                last.go_on(len(last.sides) - 1, formula, 0)
            elif last and is_open and _carries_on(text[last.end : formula.start]):
                last.go_on(len(last.sides), formula, 1)
            else:
                last = formula
            if last.signs and not (found and found[-1] is last):
                found.append(last)
            if len(found) > MAX_FORMULAS:
                return found[:-1]
            expression = None
    return found


def rewordings(text: str, spans: list[Span]) -> Iterator[Formula]:
    """As in "A simplifies to B", or two displays with only "Combine like terms:" between them."""
    for first, second in pairwise(span for span in spans if span[2]):
        is_near = second[0] - first[1] < 100
        if is_near and not RELATION_CLUE.search(text, first[0], second[1]) and _rewords(text[first[1] : second[0]]):
            match list(islice(cut(text, first), 2)), list(islice(cut(text, second), 2)):
                case [left], [right]:
                    yield Formula(left.sides + right.sides, ["="], [left.start, right.start], is_reworded=True)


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
    starts: list[int] = []
    for piece in _PIECE.finditer(text, start, end):
        written, sign, roughly = piece.groups()
        if not (sign or sides or written):
            continue
        side, first = written.rstrip(_LOOSE_ENDS), piece.start(1)
        if written.startswith("..", len(side)):
            side += "..."
        if not (sign and sides) and ("(" in side or side.endswith((")", "}"))):
            first, side = _unwrapped(first, side, is_first=not sides, is_last=not sign)
        sides.append(side_of(side, is_delimited))
        starts.append(first)
        if sign:
            signs.append("~" if roughly else _SIGNS[sign])
            continue
        yield Formula(sides, signs, starts)
        if piece.end() == end:
            break
        sides, signs, starts = [], [], []


def _unwrapped(start: int, text: str, *, is_first: bool, is_last: bool) -> tuple[int, str]:
    """The formula may stand in brackets or a box, or have a remark in brackets after it."""
    unclosed = text.count("(") - text.count(")")
    if is_first and unclosed > 0 and (text[0] == "(" or " (" in text):
        inner = text[1:] if text[0] == "(" else text.partition(" (")[2]
        text, start = inner, start + len(text) - len(inner)
    elif is_last and unclosed > 0 and " (" in text:
        text = text.rpartition(" (")[0].rstrip()
    elif is_last and text[-1] in ")}" and (unclosed < 0 or text.count("}") > text.count("{")):
        text = text[:-1].rstrip(" .")
    return start, text
