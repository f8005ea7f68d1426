"""Changes to a written answer: `mutations` alter what it says, and `respellings` only how it is written.

`formulas` are random, and come with a Python function, so their values are known without the grader.
"""

import math
import random
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

LETTERS = ("x", "t", "a", "m", "g", "k", "L", "T", r"\omega", r"\theta", "v_0", "R_1")
QUESTION = "Find it in terms of $" + "$, $".join(LETTERS) + "$."

_PIECE = re.compile(r"\\(?:text|mathrm|operatorname|begin|end)\{[^{}]*\}|\\[A-Za-z]+|[A-Za-z]{3,}|.", re.DOTALL)
_EXCHANGES = {
    "+": "-", "-": "+", "<": ">", ">": "<", r"\le": "<", r"\leq": "<", r"\ge": ">", r"\geq": ">", "/": "*",
    r"\sin": r"\cos", r"\cos": r"\sin", r"\tan": r"\sin", r"\ln": r"\exp", r"\pi": r"\tau", r"\cup": r"\cap",
    r"\omega": r"\theta", r"\theta": r"\omega", r"\hbar": "h", r"\alpha": r"\beta", r"\mu": r"\nu", r"\sqrt": r"\ln",
}  # fmt: skip
_FACTORS = ("2", "x", "m", "g", r"\pi", "Ax")
_UNICODE = {
    r"\pi": "π", r"\omega": "ω", r"\theta": "θ", r"\cdot": "·", r"\times": "×", r"\infty": "∞", r"\leq": "≤",
    r"\geq": "≥", r"\cup": "∪", r"\pm": "±", r"\alpha": "α", r"\hbar": "ℏ", r"\sqrt": "√",
}  # fmt: skip


def mutations(text: str) -> Iterator[str]:
    """The text with one digit, sign or symbol changed, or with a further factor."""
    pieces = _PIECE.findall(text)
    for place, piece in enumerate(pieces):
        if piece.isdecimal():
            changed = str((int(piece) + 1) % 10)
        elif len(piece) == 1 and piece.isascii() and piece.isalpha():
            changed = "a" if piece == "x" else "x"
        else:
            changed = _EXCHANGES.get(piece, "")
        if changed:
            gap = " " if changed[-1].isalpha() and (piece[0] == "\\" or pieces[place - 1][0] == "\\") else ""
            yield "".join([*pieces[:place], gap, changed, gap, *pieces[place + 1 :]])
    for factor in _FACTORS:
        yield rf"{factor} \left({text}\right)"
        yield rf"\left({text}\right) {factor}"


def respellings(text: str) -> Iterator[str]:
    pieces = _PIECE.findall(text)
    in_unicode = "".join(_UNICODE.get(piece, "−" if piece == "-" else piece) for piece in pieces)
    yield re.sub(r"\^(?:\{2\}|2(?!\d))", "²", in_unicode).replace("_0", "₀").replace("_1", "₁")
    yield text.replace(r"\frac", r"\dfrac").replace(r"\cdot", r"\times")
    yield re.sub(r"(?<![\^{e(]) ?([-+=]) ?", r"\\;\1\\;", text)
    yield re.sub(r"([_^])([0-9A-Za-z])(?![0-9A-Za-z])", r"\1{\2}", text)
    yield (
        re.sub(r"\\frac\{([^{}]+)\}\{([^{}]+)\}", r"{(\1)/(\2)}", text) if not re.search(r"\d ?\\frac", text) else text
    )
    yield rf"\displaystyle {text}\,."
    yield f"\n{text}\n"
    yield rf"\begin{{aligned}} &{text} \end{{aligned}}"
    yield rf"\color{{blue}}{{{text}}}"
    if "=" not in text:
        yield rf"\text{{Answer}} = {text}"


class Formula(NamedTuple):
    text: str
    value: Callable[[dict[str, float]], float]


def formula(draws: random.Random, depth: int = 3) -> Formula:
    if depth == 0:
        leaf = draws.choice([*LETTERS, *LETTERS, "2", "3", "7", "12"])
        return Formula(leaf, lambda point: point[leaf] if leaf in point else int(leaf))
    (a, first), (b, second) = formula(draws, depth - 1), formula(draws, draws.randrange(depth))
    return draws.choice(
        [
            Formula(f"{a} + {b}", lambda point: first(point) + second(point)),
            Formula(rf"{a} - \left({b}\right)", lambda point: first(point) - second(point)),
            Formula(rf"\left({a}\right) \cdot \left({b}\right)", lambda point: first(point) * second(point)),
            Formula(rf"\frac{{{a}}}{{{b}}}", lambda point: first(point) / second(point)),
            Formula(rf"\left({a}\right)^2", lambda point: first(point) ** 2),
            Formula(rf"\sqrt{{{a}}}", lambda point: math.sqrt(first(point))),
            Formula(rf"\sin\left({a}\right)", lambda point: math.sin(first(point))),
        ]
    )
